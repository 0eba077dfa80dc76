apiVersion: offsetctl/v1
kind: OffsetReset
metadata:
  name: start-pricing-as-a-cluster
spec:
  # A new name, because the broadcasting group "pricing" has no offsets on the broker to carry over.
  group: pricing-shared
  createGroup: true
  reason: The broadcasting clients were stopped at this time, and the clustering ones go on from it
  to: {time: 2025-12-24T17:00:00+08:00}
  topics: [orders]
