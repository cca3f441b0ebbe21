# worker.yaml fills these in. Those that call a model set no replicas, so that an autoscaler can.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gavel-gate
  labels: {app.kubernetes.io/component: gate}
spec:
  replicas: 2
  selector: {matchLabels: {app.kubernetes.io/component: gate}}
  template: {metadata: {labels: {app.kubernetes.io/component: gate}}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gavel-prefilter
  labels: {app.kubernetes.io/component: prefilter}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: prefilter}}
  template: {metadata: {labels: {app.kubernetes.io/component: prefilter}}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gavel-blue
  labels: {app.kubernetes.io/component: blue}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: blue}}
  template: {metadata: {labels: {app.kubernetes.io/component: blue}}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gavel-red
  labels: {app.kubernetes.io/component: red}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: red}}
  template: {metadata: {labels: {app.kubernetes.io/component: red}}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gavel-converge
  labels: {app.kubernetes.io/component: converge}
spec:
  replicas: 2
  selector: {matchLabels: {app.kubernetes.io/component: converge}}
  template: {metadata: {labels: {app.kubernetes.io/component: converge}}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gavel-facts
  labels: {app.kubernetes.io/component: facts}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: facts}}
  template: {metadata: {labels: {app.kubernetes.io/component: facts}}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gavel-judge
  labels: {app.kubernetes.io/component: judge}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: judge}}
  template: {metadata: {labels: {app.kubernetes.io/component: judge}}}
