apiVersion: offsetctl/v1
kind: OffsetReset
metadata:
  name: skip-stale-alerts
spec:
  group: alerts
  reason: Alerts from the outage are too old to be worth sending
  to: latest
  # The end moves on between the review and the merge, so the limit is checked again then.
  limits: {maxSkipped: 500000}
