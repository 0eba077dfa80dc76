/* Topics, and the bounds of their queues. */
#include <stdlib.h>
#include <string.h>

#include "rocketmq.h"

static bool is_reply_topic(const oc_rmq_layout *layout, const char *topic) {
    return OC_ANY(cluster, layout->clusters,
                  oc_starts_with(topic, *cluster) &&
                      strcmp(topic + strlen(*cluster), "_REPLY_TOPIC") == 0);
}

/* Each cluster and each broker also has a topic of its own name. */
static bool is_internal(const oc_rmq_layout *layout, const char *topic) {
    static const char *const patterns[] = {
        "rmq_sys_*",        "RMQ_SYS_*",           "TBW102",
        "BenchmarkTest",    "SCHEDULE_TOPIC_XXXX", "SELF_TEST_TOPIC",
        "CHECKPOINT_TOPIC", "OFFSET_MOVED_EVENT",  "TRANS_CHECK_MAX_TIME_TOPIC"};
    for (size_t i = 0; i < OC_COUNT(patterns); i++)
        if (oc_glob_name(patterns[i], topic))
            return true;
    return oc_texts_have(layout->clusters, topic) || is_reply_topic(layout, topic) ||
           oc_texts_have(layout->foreign, topic) ||
           OC_SEARCH(layout->brokers, &topic, oc_by_name) != NULL;
}

int oc_rmq_list_topics(oc_texts *out, oc_broker *broker, oc_arena *arena, oc_error *err) {
    *out = (oc_texts){0};
    oc_rmq_client *client = oc_rmq_start(broker);
    oc_rmq_layout layout;
    if (oc_rmq_locate(&layout, client, (oc_texts){0}, arena, err) < 0)
        return -1;
    oc_rmq_calls calls = {0};
    const oc_rmq_call *call =
        oc_rmq_add(&calls, oc_rmq_name_server(client), OC_RMQ_GET_TOPICS, NULL, arena);
    oc_rmq_exchange(client, calls, arena);
    oc_rmq_value listed;
    if (oc_rmq_table(&listed, call, "topicList", err) < 0)
        return -1;
    for (oc_rmq_entry entry = {.of = listed}; oc_rmq_next(&entry);) {
        const char *topic = oc_rmq_text(arena, entry.value);
        if (topic == NULL)
            return oc_rmq_malformed(call, "the list of topics", err);
        if (!is_internal(&layout, topic) && oc_role_of_topic(topic) != OC_TOPIC_RETRIES)
            OC_PUSH(arena, *out, topic);
    }
    oc_texts_sort_unique(out);
    return 0;
}

/* A topic's queues on one broker, as a part of topic->partitions. */
typedef struct {
    oc_topic *topic;
    size_t first, count, writable;
} stretch;

static void ask_bounds(oc_rmq_calls *calls, oc_topic *topic, const oc_rmq_queues *queues,
                       oc_arena *arena) {
    stretch *part = OC_NEW(arena, stretch);
    *part =
        (stretch){topic, topic->partitions.len, (size_t)queues->readable, (size_t)queues->writable};
    for (int32_t id = 0; id < queues->readable; id++)
        OC_PUSH(arena, topic->partitions,
                (oc_log_range){.partition = {topic->name, queues->broker.name, id},
                               .earliest = OC_NO_OFFSET,
                               .latest = OC_NO_OFFSET,
                               .high_watermark = OC_NO_OFFSET});
    oc_rmq_add(calls, queues->broker.master, OC_RMQ_GET_BOUNDS,
               OC_RMQ_FIELDS({"topic", topic->name}), arena)
        ->subject = part;
}

static int read_bounds(const stretch *part, const oc_rmq_call *call, oc_error *err) {
    oc_rmq_value table;
    if (oc_rmq_table(&table, call, "offsetTable", err) < 0)
        return -1;
    oc_log_range *ranges = part->topic->partitions.items;
    for (oc_rmq_entry entry = {.of = table}; oc_rmq_next(&entry);) {
        int64_t id = 0, start = 0, end = 0;
        if (!oc_rmq_int(&id, oc_rmq_get(entry.key, "queueId")) ||
            !oc_rmq_int(&start, oc_rmq_get(entry.value, "minOffset")) ||
            !oc_rmq_int(&end, oc_rmq_get(entry.value, "maxOffset")) || id < 0 || start < 0 ||
            end < start)
            return oc_rmq_malformed(call, "a queue's bounds", err);
        if ((size_t)id >= part->count)
            continue; /* It can be written, but no consumer reads it. */
        oc_log_range *range = &ranges[part->first + (size_t)id];
        range->earliest = start;
        range->latest = range->high_watermark = end;
    }
    for (size_t i = 0; i < OC_MIN(part->count, part->writable); i++)
        if (ranges[part->first + i].latest == OC_NO_OFFSET)
            return oc_fail(err, OC_REASON_PARTITION_UNAVAILABLE,
                           "%s has fewer queues of \"%s\" than the name server says", call->address,
                           part->topic->name);
    return 0;
}

/* Before 5.3 the table has only the queues that can be written. The others are asked for one by
 * one, the start first, so that it cannot have passed the end. */
static void read_missing_bound(oc_rmq_client *client, const oc_rmq_layout *layout, oc_topics topics,
                               oc_rmq_request_code code, oc_arena *arena) {
    oc_rmq_calls calls = {0};
    oc_error err;
    OC_EACH (topic, topics)
        OC_EACH (range, topic->partitions) {
            const char *master = NULL;
            if (topic->fault.reason == OC_REASON_NONE && range->fault.reason == OC_REASON_NONE &&
                range->latest == OC_NO_OFFSET &&
                oc_rmq_master(&master, layout, range->partition.broker, &err) == 0)
                oc_rmq_add(&calls, master, code,
                           OC_RMQ_FIELDS({"topic", topic->name},
                                         {"queueId", oc_rmq_number(arena, range->partition.id)}),
                           arena)
                    ->subject = range;
        }
    oc_rmq_exchange(client, calls, arena);
    OC_EACH (call, calls) {
        oc_log_range *range = call->subject;
        int64_t offset = 0;
        int rc = oc_rmq_check(call, &err);
        if (rc == 0 &&
            (!oc_rmq_reply_count(&offset, &call->reply, "offset") || offset < range->earliest))
            rc = oc_rmq_malformed(call, "a queue's bounds", &err);
        if (rc < 0) {
            range->fault = oc_rmq_queue_fault(arena, &err);
            range->earliest = OC_NO_OFFSET;
        } else if (code == OC_RMQ_GET_START) {
            range->earliest = offset;
        } else {
            range->latest = range->high_watermark = offset;
        }
    }
}

/* 0 if the broker does not say. */
static oc_duration retention_in(const oc_rmq_call *call, oc_arena *arena) {
    const char *setting = oc_rmq_setting(call, "fileReservedTime", arena);
    long hours = setting != NULL ? strtol(setting, NULL, 10) : 0;
    return hours > 0 && hours <= INT32_MAX ? hours * OC_HOUR : 0;
}

/* Retention is a setting of the broker, so a topic has the shortest among its brokers'. */
static void read_retention(oc_rmq_client *client, const oc_rmq_layout *layout, oc_topics topics,
                           oc_arena *arena) {
    oc_rmq_calls calls = {0};
    OC_EACH (broker, layout->brokers)
        if (broker->master != NULL)
            oc_rmq_add(&calls, broker->master, OC_RMQ_GET_CONFIG, NULL, arena)->subject = broker;
    oc_rmq_exchange(client, calls, arena);
    OC_EACH (call, calls) {
        oc_duration retention = retention_in(call, arena);
        OC_EACH (topic, topics) {
            const oc_rmq_route *route = oc_map_get(&layout->routes, topic->name);
            if (retention > 0 && OC_SEARCH(route->queues, call->subject, oc_by_name) != NULL &&
                (topic->retention == 0 || retention < topic->retention))
                topic->retention = retention;
        }
    }
}

int oc_rmq_read_topics(oc_broker *broker, oc_topics topics, unsigned flags, oc_arena *arena,
                       oc_error *err) {
    oc_rmq_client *client = oc_rmq_start(broker);
    oc_texts names = {0};
    OC_EACH (topic, topics)
        OC_PUSH(arena, names, topic->name);
    oc_rmq_layout layout;
    if (oc_rmq_locate(&layout, client, names, arena, err) < 0)
        return -1;

    oc_rmq_calls calls = {0};
    OC_EACH (topic, topics) {
        const oc_rmq_route *route = oc_map_get(&layout.routes, topic->name);
        *topic = (oc_topic){.name = topic->name,
                            .fault = route->fault,
                            .internal = is_internal(&layout, topic->name)};
        if (route->fault.reason == OC_REASON_NONE)
            OC_EACH (queues, route->queues)
                ask_bounds(&calls, topic, queues, arena);
    }
    oc_rmq_exchange(client, calls, arena);
    OC_EACH (call, calls) {
        const stretch *part = call->subject;
        oc_error why;
        if (read_bounds(part, call, &why) < 0)
            part->topic->fault = oc_rmq_queue_fault(arena, &why);
    }
    read_missing_bound(client, &layout, topics, OC_RMQ_GET_START, arena);
    read_missing_bound(client, &layout, topics, OC_RMQ_GET_END, arena);
    OC_EACH (topic, topics)
        if (topic->fault.reason != OC_REASON_NONE)
            topic->partitions.len = 0;
    if ((flags & OC_READ_SETTINGS) != 0)
        read_retention(client, &layout, topics, arena);
    return 0;
}
