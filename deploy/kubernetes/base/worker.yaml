# A patch for every Deployment in roles.yaml.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-role
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: gavel}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gavel}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7421"
    spec:
      automountServiceAccountToken: false
      # A Service named gavel would otherwise set GAVEL_ variables, which are read as flags.
      enableServiceLinks: false
      # Longer than --drain, so that answers which are paid for get stored.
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
            - --listen=off
            - --metrics-listen=0.0.0.0:7421
            - --replicas=3
            - --drain=25s
            - --log-format=json
          env:
            - name: GAVEL_ROLES
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/component']"}}
            - name: NATS_GAVEL_PASSWORD
              valueFrom: {secretKeyRef: {name: gavel, key: NATS_GAVEL_PASSWORD}}
            - name: GAVEL_NATS
              value: nats://gavel:$(NATS_GAVEL_PASSWORD)@nats:4222
            - name: POSTGRES_PASSWORD
              valueFrom: {secretKeyRef: {name: gavel, key: POSTGRES_PASSWORD}}
            - name: GAVEL_DATABASE
              value: postgres://gavel:$(POSTGRES_PASSWORD)@postgres:5432/gavel
          ports:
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
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: playbook, mountPath: /playbook, readOnly: true}
      volumes:
        - name: playbook
          configMap: {name: playbook}
