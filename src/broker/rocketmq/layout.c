#include "layout.h"

#include "offsetctl/base/clock.h"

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

static int read_clusters(oc_rmq_layout *out, oc_rmq_value table, const oc_rmq_call *call,
                         oc_texts wanted, oc_arena *arena, oc_error *err) {
    for (oc_rmq_entry entry = {.of = table}; oc_rmq_next(&entry);) {
        const char *name = oc_rmq_text(arena, entry.key);
        if (name == NULL)
            return oc_rmq_malformed(call, "the list of clusters", err);
        OC_PUSH(arena, out->clusters, name);
    }
    oc_texts_sort_unique(&out->clusters);
    OC_EACH (name, wanted)
        if (out->clusters.len > 0 && !oc_texts_have(out->clusters, *name))
            return oc_fail(err, OC_REASON_CLUSTER_UNREACHABLE,
                           "%s: clusterNames has \"%s\", but brokers are registered only for %s",
                           call->address, *name, oc_texts_join(arena, out->clusters, 5));
    return 0;
}

static bool is_wanted(const char *broker, oc_rmq_value clusters, oc_texts wanted, oc_arena *arena) {
    OC_EACH (name, wanted)
        for (oc_rmq_entry member = {.of = oc_rmq_get(clusters, *name)}; oc_rmq_next(&member);)
            if (oc_text_equal(oc_rmq_text(arena, member.value), broker))
                return true;
    return wanted.len == 0;
}

static int read_brokers(oc_rmq_layout *out, const oc_rmq_call *call, oc_texts wanted,
                        oc_arena *arena, oc_error *err) {
    oc_rmq_value body;
    if (oc_rmq_table(&body, call, NULL, err) < 0)
        return -1;
    oc_rmq_value clusters = oc_rmq_get(body, "clusterAddrTable");
    if (read_clusters(out, clusters, call, wanted, arena, err) < 0)
        return -1;
    for (oc_rmq_entry entry = {.of = oc_rmq_get(body, "brokerAddrTable")}; oc_rmq_next(&entry);) {
        oc_rmq_broker broker;
        const char *name = oc_rmq_text(arena, entry.key);
        if (name != NULL && !is_wanted(name, clusters, wanted, arena)) {
            OC_PUSH(arena, out->foreign, name);
            continue;
        }
        if (!read_broker(&broker, entry, arena) || out->brokers.len == MOST_BROKERS)
            return oc_rmq_malformed(call, "the list of brokers", err);
        OC_PUSH(arena, out->brokers, broker);
    }
    OC_SORT(out->brokers, oc_by_name);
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

static oc_fault no_such_topic(const char *topic, oc_arena *arena) {
    return (oc_fault){OC_REASON_UNKNOWN_TOPIC,
                      oc_format(arena, "no broker has a topic \"%s\"", topic)};
}

/* A static topic's queues are logical. Some requests take and give those, and others the physical
 * queues behind them, so a write could land on another queue or offset than was read. */
static bool is_static(oc_rmq_value route) {
    return oc_rmq_next(&(oc_rmq_entry){.of = oc_rmq_get(route, "topicQueueMappingByBroker")});
}

static oc_fault route_fault(const oc_rmq_route *route, const char *topic, const char *foreign,
                            oc_arena *arena) {
    /* Another cluster's group of the same name has retries and dead letters of its own. */
    if (foreign != NULL && oc_role_of_topic(topic) == OC_TOPIC_ORDINARY)
        return (oc_fault){OC_REASON_UNSUPPORTED,
                          oc_format(arena,
                                    "topic \"%s\" has queues on broker \"%s\", which clusterNames "
                                    "leaves out",
                                    topic, foreign)};
    return foreign != NULL && route->queues.len == 0 ? no_such_topic(topic, arena) : route->fault;
}

/* The addresses in a route are not used: with enableActingMaster it lists a slave as the master. */
static int read_route(const oc_rmq_layout *layout, const oc_rmq_call *call, oc_arena *arena,
                      oc_error *err) {
    oc_rmq_route *route = call->subject;
    const char *topic = call->request.fields.items[0].value, *foreign = NULL;
    if (oc_rmq_answered(call, OC_RMQ_NO_TOPIC)) {
        route->fault = no_such_topic(topic, arena);
        return 0;
    }
    oc_rmq_value body;
    if (oc_rmq_table(&body, call, NULL, err) < 0)
        return -1;
    oc_rmq_value listed = oc_rmq_get(body, "queueDatas");
    if (!oc_rmq_is_array(listed))
        return oc_rmq_malformed(call, "queueDatas", err);
    if (is_static(body)) {
        route->fault = (oc_fault){
            OC_REASON_UNSUPPORTED,
            oc_format(arena, "\"%s\" is a static topic, which offsetctl does not support", topic)};
        return 0;
    }
    for (oc_rmq_entry entry = {.of = listed}; oc_rmq_next(&entry);) {
        oc_rmq_queues queues;
        oc_error lost;
        if (!read_queues(&queues, entry.value, arena) || route->queues.len == MOST_BROKERS)
            return oc_rmq_malformed(call, "a route", err);
        if (oc_texts_have(layout->foreign, queues.broker.name)) {
            foreign = queues.broker.name;
            continue;
        }
        if (oc_rmq_master(&queues.broker.master, layout, queues.broker.name, &lost) < 0)
            route->fault = oc_fault_of(arena, &lost);
        OC_PUSH(arena, route->queues, queues);
    }
    OC_SORT(route->queues, oc_by_name);
    route->fault = route_fault(route, topic, foreign, arena);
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
    if (read_brokers(out, &calls.items[0], client->config->cluster_names, arena, err) < 0)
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
