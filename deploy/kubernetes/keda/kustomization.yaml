# The base, with autoscaling. Needs KEDA, and a Prometheus that loads ../../prometheus/rules.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gavel
resources:
  - ../base
  - scaled-objects.yaml
patches:
  - target: {kind: ScaledObject}
    patch: |-
      - {op: add, path: /spec/minReplicaCount, value: 1}
      - {op: add, path: /spec/maxReplicaCount, value: 10}
      - {op: add, path: /spec/triggers/0/metadata/serverAddress, value: "http://prometheus.monitoring.svc:9090"}
      # Tasks for each pod: the same as GAVEL_CONCURRENCY.
      - {op: add, path: /spec/triggers/0/metadata/threshold, value: "8"}
      # A missing figure is an error, and not an empty queue.
      - {op: add, path: /spec/triggers/0/metadata/ignoreNullValues, value: "false"}
