# Refused: the policy lets payments skip nothing, whatever the manifest allows.
apiVersion: offsetctl/v1
kind: OffsetReset
metadata:
  name: skip-ahead
spec:
  group: payments
  reason: The consumer is too far behind
  to: latest
  limits: {maxSkipped: 1000000}
