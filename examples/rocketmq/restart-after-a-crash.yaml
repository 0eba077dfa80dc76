apiVersion: offsetctl/v1
kind: OffsetReset
metadata:
  name: billing-after-the-crash
spec:
  group: billing
  reason: The service committed messages whose invoices were still in memory when it crashed
  # Each queue goes back by 100 messages, or to its start if it has fewer.
  to: {shift: -100, outOfRange: clamp}
  limits: {maxSkipped: 0}
