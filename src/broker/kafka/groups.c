/* Groups: their members and commits, by whichever way the cluster allows. */
#include "kafka.h"

/* The broker leaves out the commits on a topic that we may not describe, and says nothing. */
static int find_denied(oc_kafka_client *client, oc_groups groups, oc_arena *arena,
                       oc_arena *scratch, oc_error *err) {
    oc_kafka_catalog unseen = {.arena = scratch};
    OC_EACH (group, groups)
        OC_EACH (topic, group->topics)
            if (OC_SEARCH(group->commits, topic, oc_by_name) == NULL)
                oc_kafka_catalog_add(&unseen, *topic);
    oc_kafka_begin(client); /* A group whose coordinator is away has used up the time. */
    if (oc_kafka_describe(client, &unseen, err) < 0)
        return -1;
    OC_EACH (group, groups) {
        OC_EACH (name, group->topics) {
            const oc_kafka_topic *topic = oc_map_get(&unseen.by_name, *name);
            oc_fault fault = topic != NULL ? topic->fault : (oc_fault){0};
            if (fault.reason == OC_REASON_NOT_AUTHORIZED)
                oc_texts_add(&group->denied, *name, arena);
            if (fault.reason == OC_REASON_PARTITION_UNAVAILABLE && !group->fault.reason)
                group->fault = (oc_fault){fault.reason, oc_text_copy(arena, fault.message)};
        }
    }
    return 0;
}

int oc_kafka_read_groups(oc_broker *broker, oc_groups groups, unsigned flags, oc_arena *arena,
                         oc_error *err) {
    oc_kafka *kafka = (oc_kafka *)broker;
    oc_kafka_client *client = oc_kafka_admin(broker);
    bool done = false;
    if (oc_kafka_read_directly(&done, kafka, groups, flags, arena, err) < 0 ||
        (!done && oc_kafka_read_by_library(kafka, groups, flags, arena, err) < 0))
        return -1;
    oc_arena *scratch = oc_arena_new();
    oc_kafka_calls by_name = {0};
    int rc = find_denied(client, groups, arena, scratch, err);
    if (rc == 0 && flags & OC_READ_STABLE)
        rc = oc_kafka_ask_first_commits(&by_name, kafka, groups, scratch, err);
    oc_kafka_take_faults(by_name, arena);
    oc_arena_free(scratch);
    return rc;
}
