apiVersion: offsetctl/v1
kind: OffsetReset
metadata:
  name: skip-orders-3-812
spec:
  group: billing
  reason: The record is not valid JSON; its order was invoiced by hand
  topics:
    - name: orders
      partitions: [3]
      to: {shift: 1}
      expect: {3: 812}
  limits: {maxSkipped: 1}
