# The operator's side: where things are. The manifest refers to the hooks by name alone.
source:
  url: ${MANIFESTS_URL}
clusters:
  prod:
    kafka: {bootstrap.servers: "${KAFKA_BOOTSTRAP}"}
hooks:
  order-app:
    stop: {url: "http://127.0.0.1:${ORDERS_PORT}/consumer/stop"}
    start: {url: "http://127.0.0.1:${ORDERS_PORT}/consumer/start"}
  orders-retry:
    url: "http://127.0.0.1:${ORDERS_PORT}/retry"
  orders-flags:
    redis: {url: "${REDIS_URL}", del: "blocked:{key}"}
