apiVersion: offsetctl/v1
kind: OffsetReset
metadata:
  name: undo-skip-billing-backlog
spec:
  group: billing
  reason: Real orders were mixed in with the load test
  to: {before: skip-billing-backlog}
