# The HTTP API and the console. These pods run no role, so they get no model's key.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gavel-api
  labels: {app.kubernetes.io/component: api}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: gavel, app.kubernetes.io/component: api}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gavel, app.kubernetes.io/component: api}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7421"
    spec:
      automountServiceAccountToken: false
      # The Service below would otherwise set GAVEL_ variables, which are read as flags.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gavel
          image: gavel:local
          args:
            - serve
            - --playbook=/playbook/playbook.yaml
            - --roles=none
            - --listen=0.0.0.0:7420
            - --metrics-listen=0.0.0.0:7421
            - --replicas=3
            - --log-format=json
          env:
            - name: GAVEL_TOKENS
              valueFrom: {secretKeyRef: {name: gavel, key: GAVEL_TOKENS}}
            - name: NATS_GAVEL_PASSWORD
              valueFrom: {secretKeyRef: {name: gavel, key: NATS_GAVEL_PASSWORD}}
            - name: GAVEL_NATS
              value: nats://gavel:$(NATS_GAVEL_PASSWORD)@nats:4222
            - name: POSTGRES_PASSWORD
              valueFrom: {secretKeyRef: {name: gavel, key: POSTGRES_PASSWORD}}
            - name: GAVEL_DATABASE
              value: postgres://gavel:$(POSTGRES_PASSWORD)@postgres:5432/gavel
          ports:
            - {name: http, containerPort: 7420}
            - {name: metrics, containerPort: 7421}
          startupProbe:
            httpGet: {port: metrics, path: /healthz}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {port: metrics, path: /readyz}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {port: metrics, path: /healthz}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: playbook, mountPath: /playbook, readOnly: true}
            # The index, which is rebuilt after a restart.
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: playbook
          configMap: {name: playbook}
        - name: scratch
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: gavel-api
spec:
  selector: {app.kubernetes.io/name: gavel, app.kubernetes.io/component: api}
  ports:
    - {name: http, port: 7420, targetPort: http}
