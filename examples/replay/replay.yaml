apiVersion: offsetctl/v1
kind: OffsetReset
metadata:
  name: replay-billing-dec-24
spec:
  group: billing
  reason: Release 4.2 dropped invoices
  # With no `topics`, every topic that the group has commits on moves.
  to: {time: 2025-12-24T09:00:00Z}
  direction: back
  limits: {maxSkipped: 0, maxReplayed: 2000000}
---
apiVersion: offsetctl/v1
kind: OffsetReset
metadata:
  name: replay-analytics-dec-24
spec:
  group: analytics
  reason: Revenue figures lack the dropped invoices
  to: {time: 2025-12-24T09:00:00Z}
  direction: back
  topics: [orders]
  limits: {maxSkipped: 0}
