apiVersion: v1
kind: ServiceAccount
metadata:
  name: offsetctl
---
# Bound nowhere, so the controller starts with no rights. To let it drain consumers in a namespace:
#   kubectl -n NAMESPACE create rolebinding offsetctl-drain \
#     --clusterrole offsetctl-drain --serviceaccount offsetctl:offsetctl
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: offsetctl-drain
rules:
  # The count of replicas, and nothing else of the workload.
  - apiGroups: [apps]
    resources: [deployments/scale, statefulsets/scale]
    verbs: [get, patch]
  # Scaling a StatefulSet down may delete its volumes, which only the whole object shows.
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get]
  # A pod that is terminating may still be consuming.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Optional: refuses a drain that an autoscaler would undo, before anything is stopped.
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
---
# Bind this one too, but only where a hook names a `scaledObject`. Whoever may edit a ScaledObject can
# make KEDA send the secrets of its workload to any address.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: offsetctl-drain-keda
rules:
  - apiGroups: [keda.sh]
    resources: [scaledobjects]
    verbs: [get, patch]
  # A ScaledObject may scale an Argo Rollout.
  - apiGroups: [argoproj.io]
    resources: [rollouts/scale]
    verbs: [get, patch]
---
# A hook with a `kafkaConnector` needs only this one. Whoever may edit a KafkaConnector can read its
# config, and can make the connector send its data to any address.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: offsetctl-drain-strimzi
rules:
  - apiGroups: [kafka.strimzi.io]
    resources: [kafkaconnectors]
    verbs: [get, patch]
