/* Decisions about an intent that is in the ledger already: whether to write it after all, what came
 * of it, and writing it again. */
#include <inttypes.h>

#include "planner.h"

static const char *offset_text(oc_arena *arena, int64_t offset) {
    return offset == OC_NO_OFFSET ? "no commit" : oc_format(arena, "%" PRId64, offset);
}

const char *oc_plan_difference(oc_moves moves, oc_offsets commits, oc_arena *arena) {
    OC_EACH (move, moves) {
        int64_t commit = oc_offsets_find(commits, move->partition);
        if (commit != move->target)
            return oc_format(arena, "%s has %s, where the target is %s and the backup %s",
                             oc_partition_text(arena, move->partition), offset_text(arena, commit),
                             offset_text(arena, move->target), offset_text(arena, move->before));
    }
    return NULL;
}

static bool same_commits(oc_offsets a, oc_offsets b) {
    for (size_t i = 0; a.len == b.len && i < a.len; i++)
        if (a.items[i].offset != b.items[i].offset || oc_by_partition(&a.items[i], &b.items[i]))
            return false;
    return a.len == b.len;
}

static oc_fault recheck_log(const oc_move *move, const oc_snapshot *later, oc_arena *arena) {
    const oc_log_range *log = oc_snapshot_log(later, move->partition);
    if (log == NULL)
        return (oc_fault){OC_REASON_PARTITION_UNAVAILABLE,
                          oc_format(arena, "%s went away just before the write",
                                    oc_partition_text(arena, move->partition))};
    if (log->fault.reason != OC_REASON_NONE || move->target == OC_NO_OFFSET ||
        (move->target >= log->earliest && move->target <= log->latest))
        return log->fault;
    return (oc_fault){OC_REASON_OUT_OF_RANGE,
                      oc_format(arena,
                                "just before the write, offset %" PRId64 " was outside %s, which "
                                "ran from %" PRId64 " to %" PRId64,
                                move->target, oc_partition_text(arena, move->partition),
                                log->earliest, log->latest)};
}

static oc_fault recheck_topics(const oc_plan_item *item, const oc_snapshot *later,
                               oc_arena *arena) {
    OC_EACH (was, item->topics) {
        const oc_topic *topic = oc_snapshot_topic(later, was->topic);
        if (topic->fault.reason != OC_REASON_NONE)
            return topic->fault;
        if (!oc_text_equal(topic->id, was->id))
            return (oc_fault){
                OC_REASON_TOPIC_RECREATED,
                oc_format(arena, "topic \"%s\" was recreated just before the write", was->topic)};
    }
    OC_EACH (move, item->status.moves) {
        oc_fault fault = recheck_log(move, later, arena);
        if (fault.reason != OC_REASON_NONE)
            return fault;
    }
    return (oc_fault){0};
}

oc_fault oc_plan_recheck(const oc_plan_item *item, const oc_snapshot *later, oc_arena *arena) {
    if (later->fault.reason != OC_REASON_NONE)
        return later->fault;
    OC_EACH (broker, item->snapshot->info.brokers)
        if (!oc_texts_have(later->info.brokers, *broker))
            return (oc_fault){
                OC_REASON_PARTITION_UNAVAILABLE,
                oc_format(arena, "broker \"%s\" went away just before the write", *broker)};
    const oc_group *was = oc_snapshot_group(item->snapshot, item->status.group);
    const oc_group *group = oc_snapshot_group(later, item->status.group);
    if (group->fault.reason != OC_REASON_NONE)
        return group->fault;
    if (group->active)
        return oc_activity_fault(later, group, OC_ACTIVITY_MEMBERS, arena);
    if (group->unsure.reason != OC_REASON_NONE)
        return group->unsure;
    if (oc_texts_have(later->in_transaction, group->name) ||
        !same_commits(was->commits, group->commits))
        return oc_activity_fault(later, group, OC_ACTIVITY_MOVING, arena);
    return recheck_topics(item, later, arena);
}

/* Where topics have no ids, only an end that has gone down gives a new one away. */
static bool was_recreated(const oc_topic *topic, const oc_record *earlier) {
    OC_EACH (was, earlier->intent.topics)
        if (was->id != NULL && topic->id != NULL && oc_text_equal(was->topic, topic->name))
            return !oc_text_equal(was->id, topic->id);
    OC_EACH (log, topic->partitions) {
        const oc_move *move = OC_SEARCH(earlier->status.moves, &log->partition, oc_by_partition);
        if (move != NULL && log->fault.reason == OC_REASON_NONE && log->latest < move->latest)
            return true;
    }
    return false;
}

bool oc_check_topic_id(oc_plan *plan, oc_plan_item *item, const oc_topic *topic,
                       const oc_record *earlier, oc_position at) {
    return !was_recreated(topic, earlier) ||
           oc_item_refuse(plan, item, at, OC_REASON_TOPIC_RECREATED,
                          "topic \"%s\" was recreated after request \"%s\", so the offsets "
                          "recorded then stand for other records",
                          topic->name, earlier->status.name);
}

/* Why the broker's offsets prove nothing just now. */
static oc_fault cannot_settle(oc_plan *plan, const oc_plan_item *item, const oc_group *group) {
    oc_fault fault = oc_cluster_fault(plan, item->snapshot);
    if (fault.reason != OC_REASON_NONE)
        return fault;
    if (group->fault.reason != OC_REASON_NONE)
        return group->fault;
    if (group->denied.len > 0)
        return (oc_fault){
            OC_REASON_NOT_AUTHORIZED,
            oc_format(plan->arena, "not authorized for topic \"%s\"", group->denied.items[0])};
    OC_EACH (was, item->record->intent.topics) {
        const oc_topic *topic = oc_snapshot_topic(item->snapshot, was->topic);
        if (topic->fault.reason == OC_REASON_PARTITION_UNAVAILABLE)
            return (oc_fault){OC_REASON_PARTITION_UNAVAILABLE,
                              oc_format(plan->arena, "a broker of \"%s\" is away", topic->name)};
    }
    return group->unsure;
}

void oc_plan_settle(oc_plan *plan, oc_plan_item *item) {
    oc_arena *arena = plan->arena;
    const oc_group *group = oc_snapshot_group(item->snapshot, item->status.group);
    oc_fault fault = cannot_settle(plan, item, group);
    if (fault.reason != OC_REASON_NONE) {
        oc_item_set(plan, item, OC_PHASE_APPLYING, fault.reason,
                    "the result cannot be read yet: %s", fault.message);
        return;
    }
    bool ours = oc_text_equal(item->memo.attempt, item->record->intent.attempt);
    const char *difference = oc_plan_difference(item->status.moves, group->commits, arena);
    if (difference != NULL && ours)
        fault = (oc_fault){OC_REASON_READ_BACK_DIFFERS,
                           oc_format(arena, "the write was sent, but now %s", difference)};
    else if (difference != NULL)
        fault = (oc_fault){OC_REASON_INTENT_EXPIRED,
                           oc_format(arena,
                                     "its writer left no result, and %s. It may have been applied "
                                     "and then consumed again",
                                     difference)};
    else if (group->active && item->snapshot->info.accepts_live_writes)
        fault = (oc_fault){OC_REASON_READ_BACK_DIFFERS,
                           "a client came online before the write could be confirmed, and may "
                           "still write its old offsets over it"};
    if (fault.reason == OC_REASON_NONE)
        oc_plan_mark_applied(&item->status, arena);
    else
        oc_plan_mark_failed(&item->status, OC_PHASE_INDETERMINATE, fault, arena);
}

/* The recorded target, with today's commit and log. */
static bool retry_move(oc_move *out, oc_plan *plan, oc_plan_item *item, const oc_move *recorded) {
    oc_target to = {.kind = OC_TARGET_BEFORE, .at = item->manifest->at};
    const oc_topic *topic = oc_snapshot_topic(item->snapshot, recorded->partition.topic);
    const oc_log_range *log = oc_item_log(plan, item, topic, recorded->partition, to.at);
    if (log == NULL || !oc_item_check_fault(plan, item, to.at, log->fault))
        return false;
    *out = oc_move_from(log, oc_snapshot_group(item->snapshot, item->status.group));
    out->target = recorded->target;
    return oc_target_fit(out, plan, item, &to);
}

static bool check_retry_subject(oc_plan *plan, oc_plan_item *item) {
    oc_position at = item->manifest->at;
    if (!oc_item_check_fault(plan, item, OC_NOWHERE, oc_cluster_fault(plan, item->snapshot)))
        return false;
    if (!oc_text_equal(item->manifest->group.name, item->status.group) ||
        !oc_same_cluster(plan, item, item->status.cluster))
        return oc_item_refuse(plan, item, at, OC_REASON_INVALID_TARGET,
                              "the recorded targets are for group \"%s\" on cluster \"%s\", and "
                              "the manifest now names another",
                              item->status.group, item->status.cluster);
    if (oc_item_group(plan, item, item->manifest->reset.create_group) == NULL)
        return false;
    OC_EACH (was, item->record->intent.topics) {
        const oc_topic *topic = oc_item_topic(plan, item, was->topic, at);
        if (topic == NULL || !oc_check_topic_id(plan, item, topic, item->record, at))
            return false;
    }
    return true;
}

void oc_plan_retry(oc_plan *plan, oc_plan_item *item) {
    if (!check_retry_subject(plan, item))
        return;
    oc_status today = {0};
    OC_EACH (recorded, item->status.moves) {
        oc_move move;
        if (!retry_move(&move, plan, item, recorded))
            return;
        OC_PUSH(plan->arena, today.moves, move);
    }
    item->topics = item->record->intent.topics;
    oc_status_total(&today);
    if (oc_check_limits(plan, item, &today))
        item->status.message = oc_format(
            plan->arena, "writes the recorded targets again, which now replays %s and skips %s",
            oc_plural(plan->arena, today.replayed, "record"),
            oc_thousands(plan->arena, today.skipped));
}
