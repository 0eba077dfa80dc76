/* Asked for all of a group's commits, the broker looks only at partitions that have one. So a
 * partition's first commit, waiting in an open transaction, shows only when it is asked for by
 * name. */
#include "kafka.h"
#include "offsetctl/base/clock.h"

static void send_named(oc_kafka_call *call, oc_kafka_client *client,
                       rd_kafka_AdminOptions_t *options) {
    const oc_group *group = call->subject;
    const oc_partitions *bare = call->context;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)bare->len);
    OC_EACH (partition, *bare)
        rd_kafka_topic_partition_list_add(list, partition->topic, partition->id);
    rd_kafka_AdminOptions_set_require_stable_offsets(options, 1);
    rd_kafka_ListConsumerGroupOffsets_t *named =
        rd_kafka_ListConsumerGroupOffsets_new(group->name, list);
    rd_kafka_ListConsumerGroupOffsets(client->handle, &named, 1, options, client->events);
    rd_kafka_ListConsumerGroupOffsets_destroy(named);
    rd_kafka_topic_partition_list_destroy(list);
}

static rd_kafka_resp_err_t receive_named(oc_kafka_call *call, rd_kafka_event_t *event) {
    (void)call;
    const rd_kafka_topic_partition_list_t *list = oc_kafka_commits_in(event);
    if (list == NULL)
        return RD_KAFKA_RESP_ERR__BAD_MSG;
    /* A commit that is there now has come since the first read. */
    for (int i = 0; i < list->cnt; i++)
        if (list->elems[i].err == RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT ||
            list->elems[i].offset >= 0)
            return RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/* None for a group that could not be moved anyway, nor for a share group, which has no
 * transactions. */
static oc_texts topics_of(const oc_group *group, oc_arena *arena) {
    oc_texts topics = {0};
    if (group->active || group->type == OC_GROUP_SHARE || group->fault.reason != OC_REASON_NONE)
        return topics;
    OC_EACH (topic, group->topics)
        OC_PUSH(arena, topics, *topic);
    for (oc_offsets rest = group->commits; rest.len > 0;)
        OC_PUSH(arena, topics, oc_offsets_take_topic(&rest).items->partition.topic);
    oc_texts_sort_unique(&topics);
    return topics;
}

static oc_partitions without_commits(const oc_group *group, oc_kafka_catalog *catalog,
                                     oc_arena *arena) {
    oc_partitions bare = {0};
    oc_texts topics = topics_of(group, arena);
    OC_EACH (name, topics) {
        size_t count = oc_kafka_catalog_add(catalog, *name)->leaders.len;
        oc_offsets commits = oc_offsets_on(group->commits, *name);
        /* The commits' own name compares without being read. */
        oc_partition each = {.topic = commits.len > 0 ? commits.items->partition.topic : *name};
        for (; (size_t)each.id < count; each.id++)
            if (oc_offsets_find(commits, each) == OC_NO_OFFSET)
                OC_PUSH(arena, bare, each);
    }
    return bare;
}

int oc_kafka_ask_first_commits(oc_kafka_calls *out, oc_kafka *kafka, oc_groups groups,
                               oc_arena *arena, oc_error *err) {
    static const oc_kafka_request request = {send_named, receive_named, 0};
    oc_kafka_client *client = &kafka->admin;
    oc_kafka_catalog *catalog = &kafka->recent;
    oc_arena_free(catalog->arena);
    *catalog = (oc_kafka_catalog){.arena = oc_arena_new()};
    kafka->recent_at = oc_clock_uptime();
    OC_EACH (group, groups) {
        oc_texts topics = topics_of(group, arena);
        OC_EACH (name, topics)
            oc_kafka_catalog_add(catalog, *name);
    }
    oc_kafka_begin(client);
    if (oc_kafka_describe(client, catalog, err) < 0)
        return -1;
    OC_EACH (group, groups) {
        oc_partitions bare = without_commits(group, catalog, arena);
        if (bare.len > 0)
            OC_PUSH(arena, *out,
                    (oc_kafka_call){.request = &request,
                                    .subject = group,
                                    .context = oc_copy(arena, &bare, 1, sizeof bare)});
    }
    return oc_kafka_run(client, *out, err);
}
