apiVersion: offsetctl/v1
kind: OffsetReset
metadata:
  name: reprocess-analytics-dec-24
spec:
  group: analytics
  reason: Release 4.2 counted refunds as sales
  # By the brokers' clocks: whatever they stored from this time on is consumed again.
  to: {time: 2025-12-24T17:00:00+08:00}
  direction: back
  topics: [orders]
  limits: {maxSkipped: 0, maxReplayed: 2000000}
