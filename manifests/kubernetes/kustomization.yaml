# The controller. An overlay gives it your image and config: see docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: offsetctl
resources:
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
  - service.yaml
labels:
  - pairs: {app.kubernetes.io/name: offsetctl}
    includeSelectors: true
# The name gets a hash of the content, so a change to the config replaces the pod.
configMapGenerator:
  - name: offsetctl
    files: [config.yaml]
