#include "offsetctl/broker.h"

int oc_broker_open(oc_broker **out, const oc_cluster_config *config, oc_duration timeout,
                   oc_error *err) {
    *out = NULL;
    if (oc_config_require(config->unresolved, err) < 0)
        return -1;
    switch (config->kind) {
    case OC_BROKER_KAFKA:
        return oc_kafka_open(out, config, timeout, err);
    case OC_BROKER_ROCKETMQ:
        return oc_rocketmq_open(out, config, timeout, err);
    }
    oc_panic(__FILE__, __LINE__, "unknown kind of broker");
}

void oc_broker_close(oc_broker *broker) {
    if (broker != NULL)
        broker->ops->close(broker);
}
