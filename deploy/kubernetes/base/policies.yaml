apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nats
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: nats}
---
# A role without a pod only delays its cases.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gavel
spec:
  maxUnavailable: 25%
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: gavel}
---
# Clients may come from anywhere, routes only from other nodes. The monitoring port stays closed.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nats
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: nats}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: client}]
    - ports: [{port: cluster}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: nats}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: postgres
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: postgres}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: postgres}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: gavel}
