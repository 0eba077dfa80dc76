# Must see every order, also on a partition that is added later.
apiVersion: offsetctl/v1
kind: ConsumerGroup
metadata:
  name: billing
spec:
  topics:
    - name: orders
      initial: earliest
      outOfRange: earliest
---
# Has no use for old records: after a long stop it goes on from six hours ago.
apiVersion: offsetctl/v1
kind: ConsumerGroup
metadata:
  name: analytics
spec:
  topics:
    - name: orders
      initial: latest
      atLeast: {ago: 6h}
  cooldown: 10m
  limits: {maxSkipped: 1000000}
---
# Starts from the first record on every run.
apiVersion: offsetctl/v1
kind: ConsumerGroup
metadata:
  name: rehearsal
spec:
  topics:
    - name: orders
      exactly: earliest
