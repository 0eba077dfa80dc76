/* The topics that a request is about. */
#include "planner.h"

/* Streams starts these names with the application's id, which is the group's. */
bool oc_is_streams_topic(const char *group, const char *topic) {
    if (oc_ends_with(topic, "-repartition"))
        return true;
    return oc_starts_with(topic, group) &&
           (oc_ends_with(topic, "-changelog") ||
            oc_ends_with(topic, "-subscription-registration-topic") ||
            oc_ends_with(topic, "-subscription-response-topic"));
}

const oc_record *oc_backup_of(const oc_plan *plan, const oc_target *target) {
    const oc_record *record = oc_view_record(plan->in.ledger, OC_KIND_RESET, target->name);
    return record != NULL && record->intent.attempt != NULL ? record : NULL;
}

/* The partitions come sorted, so a repeat is always the last topic. */
static void add_default(oc_scope *scope, const char *topic, const oc_target *to, oc_arena *arena) {
    if (scope->len == 0 || !oc_text_equal(OC_LAST(*scope)->topic.name, topic))
        OC_PUSH(arena, *scope, (oc_scope_topic){.topic = {topic, to->at}, .to = to});
}

static void add_committed(oc_scope *scope, const oc_plan_item *item, const char *name,
                          oc_arena *arena) {
    const oc_group *group = oc_observed_group(item->observed, name);
    if (group == NULL)
        return;
    const char *previous = NULL;
    OC_EACH (commit, group->commits) {
        const char *topic = commit->partition.topic;
        if (topic != previous && oc_role_of_topic(topic) != OC_TOPIC_RETRIES &&
            !oc_is_streams_topic(name, topic))
            add_default(scope, topic, &item->manifest->reset.to, arena);
        previous = topic;
    }
}

static oc_scope default_scope(const oc_plan *plan, const oc_plan_item *item, oc_arena *arena) {
    const oc_target *to = &item->manifest->reset.to;
    oc_scope scope = {0};
    if (to->kind == OC_TARGET_FILE) {
        OC_EACH (row, to->offsets)
            add_default(&scope, row->partition.topic, to, arena);
    } else if (to->kind == OC_TARGET_BEFORE) {
        const oc_record *backup = oc_backup_of(plan, to);
        for (size_t i = 0; backup != NULL && i < backup->status.moves.len; i++)
            add_default(&scope, backup->status.moves.items[i].partition.topic, to, arena);
    } else {
        add_committed(&scope, item, item->status.group, arena);
        if (scope.len == 0 && to->kind == OC_TARGET_GROUP)
            add_committed(&scope, item, to->name, arena);
    }
    return scope;
}

oc_scope oc_request_scope(const oc_plan *plan, const oc_plan_item *item, oc_arena *arena) {
    const oc_reset_spec *spec = &item->manifest->reset;
    if (spec->topics.len == 0)
        return default_scope(plan, item, arena);
    oc_scope scope = {0};
    OC_EACH (entry, spec->topics)
        OC_PUSH(arena, scope, (oc_scope_topic){entry->topic, &entry->to, entry});
    return scope;
}

static size_t first_on_topic(oc_moves moves, const char *topic) {
    size_t low = 0, high = moves.len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (oc_text_compare(moves.items[middle].partition.topic, topic) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A manifest leaves out the topic, and may leave out the broker. */
static bool selects(const oc_reset_topic *entry, oc_partition partition) {
    if (entry == NULL || entry->partitions.len == 0)
        return true;
    oc_partition named = {.broker = partition.broker, .id = partition.id};
    oc_partition bare = {.id = partition.id};
    return OC_SEARCH(entry->partitions, &named, oc_by_partition) != NULL ||
           OC_SEARCH(entry->partitions, &bare, oc_by_partition) != NULL;
}

oc_move_refs oc_moves_of(const oc_plan *plan, oc_moves moves, const oc_scope_topic *wanted) {
    oc_move_refs found = {0};
    for (size_t i = first_on_topic(moves, wanted->topic.name); i < moves.len; i++) {
        oc_partition partition = moves.items[i].partition;
        if (!oc_text_equal(partition.topic, wanted->topic.name))
            break;
        if (selects(wanted->entry, partition) && !oc_target_leaves_out(plan, wanted->to, partition))
            OC_PUSH(plan->arena, found, &moves.items[i]);
    }
    return found;
}
