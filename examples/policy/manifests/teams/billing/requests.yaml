apiVersion: offsetctl/v1
kind: OffsetReset
metadata:
  name: replay-last-ten
spec:
  group: billing
  to: {shift: -10}
---
# Refused: this folder may touch only billing's groups.
apiVersion: offsetctl/v1
kind: OffsetReset
metadata:
  name: reach-over
spec:
  group: analytics
  to: earliest
