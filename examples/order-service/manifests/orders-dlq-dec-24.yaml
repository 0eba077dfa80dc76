apiVersion: offsetctl/v1
kind: DeadLetterRecovery
metadata:
  name: orders-dlq-dec-24
spec:
  group: order-service
  reason: The lamps are back in stock
  topic: order-events-dlq
  deliver: {hook: orders-retry}
  unblock: {hook: orders-flags}
  rate: 200
  drain: {hook: order-app}
