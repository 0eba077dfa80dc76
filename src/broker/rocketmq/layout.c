#include "layout.h"

#include "offsetctl/clock.h"
#include "offsetctl/stream.h"

enum { MOST_BROKERS = 1024, MOST_QUEUES = 65536, MASTER_ID = 0, PERM_WRITE = 2 };

const char *oc_rmq_name_server(const oc_rmq_client *client) {
    return client->config->name_servers.items[client->name_server];
}

int oc_rmq_master(const char **out, const oc_rmq_layout *layout, const char *broker,
                  oc_error *err) {
    const oc_rmq_broker *found = OC_SEARCH(layout->brokers, &broker, oc_by_name);
    *out = found != NULL ? found->master : NULL;
    if (*out == NULL)
        return oc_fail(err, OC_REASON_PARTITION_UNAVAILABLE, "broker \"%s\" has no master",
                       broker != NULL ? broker : "");
    return 0;
}

static bool read_broker(oc_rmq_broker *out, oc_rmq_entry listed, oc_arena *arena) {
    *out = (oc_rmq_broker){.name = oc_rmq_text(arena, listed.key)};
    oc_rmq_value nodes = oc_rmq_get(listed.value, "brokerAddrs");
    for (oc_rmq_entry node = {.of = nodes}; oc_rmq_next(&node);) {
        int64_t id = 0;
        const char *address = oc_rmq_text(arena, node.value);
        if (!oc_rmq_int(&id, node.key) || address == NULL)
            return false;
        if (id == MASTER_ID)
            out->master = address;
    }
    return out->name != NULL && oc_rmq_is_object(nodes) &&
           (out->master == NULL || oc_stream_is_address(out->master));
}

static int read_brokers(oc_rmq_layout *out, const oc_rmq_call *call, oc_arena *arena,
                        oc_error *err) {
    oc_rmq_value body;
    if (oc_rmq_table(&body, call, NULL, err) < 0)
        return -1;
    for (oc_rmq_entry entry = {.of = oc_rmq_get(body, "brokerAddrTable")}; oc_rmq_next(&entry);) {
        oc_rmq_broker broker;
        if (!read_broker(&broker, entry, arena) || out->brokers.len == MOST_BROKERS)
            return oc_rmq_malformed(call, "the list of brokers", err);
        OC_PUSH(arena, out->brokers, broker);
    }
    OC_SORT(out->brokers, oc_by_name);
    for (oc_rmq_entry entry = {.of = oc_rmq_get(body, "clusterAddrTable")}; oc_rmq_next(&entry);)
        OC_PUSH(arena, out->clusters, oc_rmq_text(arena, entry.key));
    if (out->brokers.len == 0)
        return oc_fail(err, OC_REASON_CLUSTER_UNREACHABLE, "%s: no broker is registered",
                       call->address);
    return 0;
}

static bool read_queue_count(int32_t *out, oc_rmq_value data, const char *name) {
    int64_t count = 0;
    bool valid = oc_rmq_int(&count, oc_rmq_get(data, name)) && count >= 0 && count <= MOST_QUEUES;
    *out = valid ? (int32_t)count : 0;
    return valid;
}

static bool read_queues(oc_rmq_queues *out, oc_rmq_value data, oc_arena *arena) {
    int64_t perm = 0;
    *out = (oc_rmq_queues){.broker.name = oc_rmq_text(arena, oc_rmq_get(data, "brokerName"))};
    return out->broker.name != NULL && oc_rmq_int(&perm, oc_rmq_get(data, "perm")) &&
           read_queue_count(&out->readable, data, "readQueueNums") &&
           ((perm & PERM_WRITE) == 0 || read_queue_count(&out->writable, data, "writeQueueNums"));
}

/* The addresses in a route are not used: with enableActingMaster it lists a slave as the master. */
static int read_route(const oc_rmq_layout *layout, const oc_rmq_call *call, oc_arena *arena,
                      oc_error *err) {
    oc_rmq_route *route = call->subject;
    if (oc_rmq_answered(call, OC_RMQ_NO_TOPIC)) {
        const char *topic = call->request.fields.items[0].value;
        route->fault = (oc_fault){OC_REASON_UNKNOWN_TOPIC,
                                  oc_format(arena, "no broker has a topic \"%s\"", topic)};
        return 0;
    }
    oc_rmq_value listed;
    if (oc_rmq_table(&listed, call, "queueDatas", err) < 0)
        return -1;
    for (oc_rmq_entry entry = {.of = listed}; oc_rmq_next(&entry);) {
        oc_rmq_queues queues;
        oc_error lost;
        if (!read_queues(&queues, entry.value, arena) || route->queues.len == MOST_BROKERS)
            return oc_rmq_malformed(call, "a route", err);
        if (oc_rmq_master(&queues.broker.master, layout, queues.broker.name, &lost) < 0)
            route->fault = oc_fault_of(arena, &lost);
        OC_PUSH(arena, route->queues, queues);
    }
    OC_SORT(route->queues, oc_by_name);
    return 0;
}

static int ask_name_server(oc_rmq_layout *out, oc_rmq_client *client, oc_texts topics,
                           oc_arena *arena, oc_error *err) {
    *out = (oc_rmq_layout){0};
    const char *address = oc_rmq_name_server(client);
    oc_rmq_calls calls = {0};
    oc_rmq_add(&calls, address, OC_RMQ_GET_BROKERS, NULL, arena);
    OC_EACH (topic, topics) {
        if (oc_map_get(&out->routes, *topic) != NULL)
            continue;
        oc_rmq_route *route = OC_NEW(arena, oc_rmq_route);
        oc_map_put(&out->routes, *topic, route, arena);
        oc_rmq_add(&calls, address, OC_RMQ_GET_ROUTE, OC_RMQ_FIELDS({"topic", *topic}), arena)
            ->subject = route;
    }
    oc_rmq_exchange(client, calls, arena);
    if (read_brokers(out, &calls.items[0], arena, err) < 0)
        return -1;
    for (size_t i = 1; i < calls.len; i++)
        if (read_route(out, &calls.items[i], arena, err) < 0)
            return -1;
    return 0;
}

/* A name server that hangs must leave time for the others, and for the brokers after them. */
static oc_rmq_deadline share_of(oc_rmq_deadline whole, size_t untried) {
    if (untried == 1)
        return whole;
    oc_duration now = oc_clock_uptime();
    oc_duration end = now + (whole.answer_by - now) / (oc_duration)(untried + 1);
    return (oc_rmq_deadline){OC_MIN(whole.send_by, end), end};
}

int oc_rmq_locate(oc_rmq_layout *out, oc_rmq_client *client, oc_texts topics, oc_arena *arena,
                  oc_error *err) {
    oc_rmq_deadline whole = client->deadline;
    size_t count = client->config->name_servers.len;
    oc_texts failures = {0};
    while (failures.len < count) {
        client->deadline = share_of(whole, count - failures.len);
        int rc = ask_name_server(out, client, topics, arena, err);
        client->deadline = whole;
        if (rc == 0)
            return 0;
        OC_PUSH(arena, failures, oc_text_copy(arena, err->message));
        client->name_server = (client->name_server + 1) % count;
    }
    return oc_fail(err, err->reason, "name server %s", oc_texts_join(arena, failures, 3));
}
