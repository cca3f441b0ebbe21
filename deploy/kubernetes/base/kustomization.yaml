# Needs a Secret named gavel: see docs/guides/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gavel
resources:
  - namespace.yaml
  - ../../nats
  - nats.yaml
  - postgres.yaml
  - roles.yaml
  - api.yaml
  - policies.yaml
patches:
  - path: worker.yaml
    target: {kind: Deployment, labelSelector: "app.kubernetes.io/component notin (api)"}
  - path: model.yaml
    target: {kind: Deployment, labelSelector: "app.kubernetes.io/component notin (api,gate,converge)"}
  - path: reader.yaml
    target: {kind: Deployment, labelSelector: "app.kubernetes.io/component=facts"}
configMapGenerator:
  - name: playbook
    files: [playbook.yaml]
