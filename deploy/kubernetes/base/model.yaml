# A patch for the roles that call a model. The others never see its key.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-model-role
spec:
  template:
    spec:
      containers:
        - name: gavel
          env:
            - name: GAVEL_MODEL_URL
              valueFrom: {secretKeyRef: {name: gavel, key: GAVEL_MODEL_URL}}
            - name: GAVEL_MODEL
              valueFrom: {secretKeyRef: {name: gavel, key: GAVEL_MODEL}}
            - name: GAVEL_API_KEY
              valueFrom: {secretKeyRef: {name: gavel, key: GAVEL_API_KEY, optional: true}}
            - name: GAVEL_CONCURRENCY
              value: "8"
