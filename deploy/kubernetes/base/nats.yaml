# Gives each node a name, before it is ready: nodes need each other to become so.
apiVersion: v1
kind: Service
metadata:
  name: nats-nodes
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: nats}
  ports:
    - {name: cluster, port: 6222}
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  selector: {app.kubernetes.io/name: nats}
  ports:
    - {name: client, port: 4222}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  serviceName: nats-nodes
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: nats}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nats}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      # Two nodes on one machine would lose the quorum together.
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector:
            matchLabels: {app.kubernetes.io/name: nats}
      containers:
        - name: nats
          image: nats:2.14.10-alpine
          command: [sh, -c]
          # NATS would accept an empty password.
          args:
            - |
              : "${NATS_GAVEL_PASSWORD:?}" "${NATS_PRODUCER_PASSWORD:?}" "${NATS_SUBSCRIBER_PASSWORD:?}" "${NATS_ROUTE_PASSWORD:?}"
              exec nats-server --config /etc/nats/nats.conf
          env:
            - name: NATS_SERVER_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: NATS_GAVEL_PASSWORD
              valueFrom: {secretKeyRef: {name: gavel, key: NATS_GAVEL_PASSWORD}}
            - name: NATS_PRODUCER_PASSWORD
              valueFrom: {secretKeyRef: {name: gavel, key: NATS_PRODUCER_PASSWORD}}
            - name: NATS_SUBSCRIBER_PASSWORD
              valueFrom: {secretKeyRef: {name: gavel, key: NATS_SUBSCRIBER_PASSWORD}}
            - name: NATS_ROUTE_PASSWORD
              valueFrom: {secretKeyRef: {name: gavel, key: NATS_ROUTE_PASSWORD}}
            - name: NATS_ROUTES
              value: >-
                ["nats://route:$(NATS_ROUTE_PASSWORD)@nats-0.nats-nodes:6222",
                "nats://route:$(NATS_ROUTE_PASSWORD)@nats-1.nats-nodes:6222",
                "nats://route:$(NATS_ROUTE_PASSWORD)@nats-2.nats-nodes:6222"]
            - name: GOMEMLIMIT
              value: 1600MiB
          ports:
            - {name: client, containerPort: 4222}
            - {name: cluster, containerPort: 6222}
            - {name: monitor, containerPort: 8222}
          # Passes once the node's streams have caught up, so a rolling restart keeps its quorum.
          startupProbe:
            httpGet: {port: monitor, path: /healthz}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 180
          readinessProbe:
            httpGet: {port: monitor, path: "/healthz?js-server-only=true"}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {port: monitor, path: "/healthz?js-enabled-only=true"}
            periodSeconds: 30
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/nats, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - name: config
          configMap: {name: nats}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
