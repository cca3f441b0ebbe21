# kustomization.yaml adds the settings that these share.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: gavel-prefilter
spec:
  scaleTargetRef: {name: gavel-prefilter}
  triggers:
    - type: prometheus
      metadata: {query: 'queue:gavel_backlog:max{queue="prefilter"}'}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: gavel-blue
spec:
  scaleTargetRef: {name: gavel-blue}
  triggers:
    - type: prometheus
      metadata: {query: 'queue:gavel_backlog:max{queue="blue"}'}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: gavel-red
spec:
  scaleTargetRef: {name: gavel-red}
  triggers:
    - type: prometheus
      metadata: {query: 'queue:gavel_backlog:max{queue="red"}'}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: gavel-facts
spec:
  scaleTargetRef: {name: gavel-facts}
  triggers:
    - type: prometheus
      metadata: {query: 'queue:gavel_backlog:max{queue="facts"}'}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: gavel-judge
spec:
  scaleTargetRef: {name: gavel-judge}
  triggers:
    - type: prometheus
      metadata: {query: 'queue:gavel_backlog:max{queue="judge"}'}
