# A patch for the facts role, which downloads and runs the reader when a playbook needs it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: facts
spec:
  template:
    spec:
      containers:
        - name: gavel
          resources:
            limits: {memory: 1536Mi}
          volumeMounts:
            - {name: reader, mountPath: /home/nonroot/.cache}
      volumes:
        - name: reader
          emptyDir: {sizeLimit: 2Gi}
