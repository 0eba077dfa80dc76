apiVersion: v1
kind: Service
metadata:
  name: offsetctl
spec:
  # While git is away the pod is not ready, but its dashboard and metrics still work.
  publishNotReadyAddresses: true
  ports:
    - {name: http, port: 9464, targetPort: http}
    # Point an Ingress at this port alone: it serves nothing but /webhook.
    - {name: webhook, port: 9465, targetPort: webhook}
