#include "groups.h"

typedef struct {
    oc_fault unknown; /* The broker's config could not be read. */
    bool on_rocksdb;
    bool resets_queues; /* Otherwise the stock tool's request resets a whole topic, by time. */
} service;

static bool is_on(const oc_rmq_call *config, const char *name, oc_arena *arena) {
    return oc_text_equal(oc_rmq_setting(config, name, arena), "true");
}

oc_rmq_pop_services oc_rmq_read_pop_services(oc_rmq_client *client, oc_rmq_rosters rosters,
                                             oc_arena *arena) {
    oc_rmq_pop_services services = {0};
    oc_rmq_calls calls = {0};
    OC_EACH (roster, rosters) {
        if (roster->version < OC_RMQ_V5_3_2)
            continue;
        service *its = OC_NEW(arena, service);
        oc_map_put(&services.by_broker, roster->broker.name, its, arena);
        oc_rmq_add(&calls, roster->broker.master, OC_RMQ_GET_CONFIG, NULL, arena)->subject = its;
    }
    oc_rmq_exchange(client, calls, arena);
    OC_EACH (call, calls) {
        service *its = call->subject;
        oc_error err;
        if (oc_rmq_check(call, &err) < 0)
            its->unknown = oc_fault_of(arena, &err);
        its->on_rocksdb = is_on(call, "popConsumerKVServiceEnable", arena);
        its->resets_queues = is_on(call, "useServerSideResetOffset", arena);
    }
    return services;
}

bool oc_rmq_pop_ignores_commits(const oc_rmq_pop_services *services, const char *broker) {
    const service *its = oc_map_get(&services->by_broker, broker);
    return its != NULL && its->on_rocksdb;
}

int oc_rmq_pop_check(const oc_rmq_pop_services *services, oc_offset target, oc_error *err) {
    const char *broker = target.partition.broker;
    const service *its = oc_map_get(&services->by_broker, broker);
    if (its != NULL && its->unknown.reason != OC_REASON_NONE)
        return oc_fail(err, its->unknown.reason, "cannot read the config of broker \"%s\": %s",
                       broker, its->unknown.message);
    if (its == NULL || !its->on_rocksdb || (its->resets_queues && target.offset != OC_NO_OFFSET))
        return 0;
    return oc_fail(err, OC_REASON_UNSUPPORTED,
                   "broker \"%s\" has popConsumerKVServiceEnable, so POP consumers would %s",
                   broker,
                   its->resets_queues ? "not notice that a commit was removed"
                                      : "ignore a reset unless useServerSideResetOffset is on");
}
