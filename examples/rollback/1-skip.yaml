apiVersion: offsetctl/v1
kind: OffsetReset
metadata:
  name: skip-billing-backlog
spec:
  group: billing
  reason: The backlog is traffic from the load test
  to: latest
  limits: {maxSkipped: 100000}
