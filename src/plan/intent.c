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
        /* Where a rollback restores only metadata, the offset proves nothing. */
        if (move->target == move->before && move->target_data != NULL &&
            !oc_commit_data_equal(oc_commit_of(commits, move->partition).data, move->target_data))
            return oc_format(arena, "%s does not have the metadata of the backup",
                             oc_partition_text(arena, move->partition));
    }
    return NULL;
}

/* A log that is cut fast would otherwise block `earliest` every time. */
static void follow_start(oc_move *move, int64_t start) {
    move->target = move->earliest = start;
    move->latest = OC_MAX(move->latest, start);
    move->target_data = NULL;
    move->record_time = 0;
}

void oc_plan_follow_start(oc_status *status, const oc_observation *later, oc_arena *arena) {
    OC_UNSHARE(arena, status->moves);
    OC_EACH (move, status->moves) {
        const oc_log_range *log = oc_observed_log(later, move->partition);
        if (move->follows_start && log != NULL && log->earliest > move->target)
            follow_start(move, log->earliest);
    }
    oc_status_total(status);
}

static oc_fault recheck_log(const oc_move *move, const oc_observation *later, oc_arena *arena) {
    const oc_log_range *log = oc_observed_log(later, move->partition);
    if (log == NULL)
        return (oc_fault){OC_REASON_PARTITION_UNAVAILABLE,
                          oc_format(arena, "%s went away just before the write",
                                    oc_partition_text(arena, move->partition))};
    if (log->fault.reason != OC_REASON_NONE || move->target == OC_NO_OFFSET ||
        (move->notes & OC_MOVE_LEFT_IN_PLACE) != 0 ||
        ((move->target >= log->earliest || move->follows_start) &&
         move->target <= log->high_watermark))
        return log->fault;
    return (oc_fault){OC_REASON_OUT_OF_RANGE,
                      oc_format(arena,
                                "just before the write, offset %" PRId64 " was outside %s, which "
                                "ran from %" PRId64 " to %" PRId64,
                                move->target, oc_partition_text(arena, move->partition),
                                log->earliest, log->high_watermark)};
}

static oc_fault recheck_topics(const oc_plan_item *item, const oc_observation *later,
                               oc_arena *arena) {
    OC_EACH (was, item->topics) {
        const oc_topic *topic = oc_observed_topic(later, was->topic);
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

oc_fault oc_plan_recheck(const oc_plan_item *item, const oc_observation *later, oc_arena *arena) {
    if (later->fault.reason != OC_REASON_NONE)
        return later->fault;
    OC_EACH (broker, item->observed->info.brokers)
        if (!oc_texts_have(later->info.brokers, *broker))
            return (oc_fault){
                OC_REASON_PARTITION_UNAVAILABLE,
                oc_format(arena, "broker \"%s\" went away just before the write", *broker)};
    const oc_group *was = oc_observed_group(item->observed, item->status.group);
    const oc_group *group = oc_observed_group(later, item->status.group);
    if (group->fault.reason != OC_REASON_NONE)
        return group->fault;
    if (group->active)
        return oc_activity_fault(later, group, OC_ACTIVITY_MEMBERS, arena);
    if (group->unsure.reason != OC_REASON_NONE)
        return group->unsure;
    if (oc_texts_have(later->in_transaction, group->name) ||
        !oc_commits_equal(was->commits, group->commits))
        return oc_activity_fault(later, group, OC_ACTIVITY_MOVING, arena);
    return recheck_topics(item, later, arena);
}

static const char *recorded_id(const oc_record *record, const char *topic) {
    OC_EACH (was, record->intent.topics)
        if (oc_text_equal(was->topic, topic))
            return was->id;
    return NULL;
}

static bool has_shrunk(const oc_topic *topic, const oc_record *earlier) {
    OC_EACH (log, topic->partitions) {
        const oc_move *move = OC_SEARCH(earlier->status.moves, &log->partition, oc_by_partition);
        if (move != NULL && log->fault.reason == OC_REASON_NONE &&
            log->high_watermark < oc_move_end(move))
            return true;
    }
    return false;
}

/* Where topics have no ids, only an end that has gone down gives a new one away. */
bool oc_check_topic_id(oc_plan *plan, oc_plan_item *item, const oc_topic *topic,
                       const oc_record *earlier, oc_position at) {
    const char *id = recorded_id(earlier, topic->name);
    bool has_ids = id != NULL && topic->id != NULL;
    if (has_ids ? !oc_text_equal(id, topic->id) : has_shrunk(topic, earlier))
        return oc_item_refuse(plan, item, at, OC_REASON_TOPIC_RECREATED,
                              "topic \"%s\" was recreated after request \"%s\", so the offsets "
                              "recorded then stand for other records",
                              topic->name, earlier->status.name);
    if (!has_ids)
        oc_item_warn(plan, item,
                     "the broker gives no topic ids, so make sure that no topic was recreated "
                     "after request \"%s\": its offsets would stand for other records",
                     earlier->status.name);
    return true;
}

/* Why the broker's offsets prove nothing just now. */
static oc_fault cannot_settle(oc_plan *plan, const oc_plan_item *item, const oc_group *group) {
    oc_fault fault = oc_cluster_fault(plan, item->observed);
    if (fault.reason != OC_REASON_NONE)
        return fault;
    if (group->fault.reason != OC_REASON_NONE)
        return group->fault;
    if (group->denied.len > 0)
        return (oc_fault){
            OC_REASON_NOT_AUTHORIZED,
            oc_format(plan->arena, "not authorized for topic \"%s\"", group->denied.items[0])};
    OC_EACH (was, item->record->intent.topics) {
        const oc_topic *topic = oc_observed_topic(item->observed, was->topic);
        if (topic->fault.reason == OC_REASON_PARTITION_UNAVAILABLE)
            return (oc_fault){OC_REASON_PARTITION_UNAVAILABLE,
                              oc_format(plan->arena, "a broker of \"%s\" is away", topic->name)};
    }
    return group->unsure;
}

/* The writer may have followed the log's start to anywhere between the target and today's. */
static void find_followed_starts(oc_status *status, const oc_observation *observed,
                                 oc_offsets commits, oc_arena *arena) {
    OC_UNSHARE(arena, status->moves);
    OC_EACH (move, status->moves) {
        const oc_log_range *log = oc_observed_log(observed, move->partition);
        int64_t commit = oc_offsets_find(commits, move->partition);
        if (move->follows_start && log != NULL && commit != move->before && commit > move->target &&
            commit <= log->earliest)
            follow_start(move, commit);
    }
    oc_status_total(status);
}

void oc_plan_settle(oc_plan *plan, oc_plan_item *item) {
    oc_arena *arena = plan->arena;
    const oc_group *group = oc_observed_group(item->observed, item->status.group);
    oc_fault fault = cannot_settle(plan, item, group);
    if (fault.reason != OC_REASON_NONE) {
        oc_item_set(plan, item, OC_PHASE_APPLYING, fault.reason,
                    "the result cannot be read yet: %s", fault.message);
        return;
    }
    bool ours = oc_text_equal(item->memory.attempt, item->record->intent.attempt);
    oc_status found = item->status;
    find_followed_starts(&found, item->observed, group->commits, arena);
    const char *difference = oc_plan_difference(found.moves, group->commits, arena);
    if (difference == NULL)
        item->status = found;
    if (difference != NULL && ours)
        fault = (oc_fault){OC_REASON_READ_BACK_DIFFERS,
                           oc_format(arena, "the write was sent, but now %s", difference)};
    else if (difference != NULL)
        fault = (oc_fault){OC_REASON_INTENT_EXPIRED,
                           oc_format(arena,
                                     "its writer left no result, and %s. It may have been applied "
                                     "and then consumed again",
                                     difference)};
    else if (group->active && item->observed->info.accepts_live_writes)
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
    const oc_topic *topic = oc_observed_topic(item->observed, recorded->partition.topic);
    const oc_log_range *log = oc_item_log(plan, item, topic, recorded->partition, to.at);
    if (log == NULL || !oc_item_check_fault(plan, item, to.at, log->fault))
        return false;
    *out = oc_move_from(log, oc_observed_group(item->observed, item->status.group));
    if ((recorded->notes & OC_MOVE_LEFT_IN_PLACE) != 0) {
        out->notes = OC_MOVE_LEFT_IN_PLACE;
        return true;
    }
    out->target = recorded->target;
    out->target_data = recorded->target_data;
    out->already_read = recorded->already_read;
    out->record_time = recorded->record_time;
    if (recorded->follows_start && out->target < out->earliest)
        follow_start(out, out->earliest);
    if (!oc_target_fit(out, plan, item, &to))
        return false;
    out->follows_start = recorded->follows_start;
    return true;
}

static bool check_retry_subject(oc_plan *plan, oc_plan_item *item) {
    oc_position at = item->manifest->at;
    if (!oc_item_check_fault(plan, item, OC_NOWHERE, oc_cluster_fault(plan, item->observed)))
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

/* The manifest's `expect` and `direction` hold for today's commits too. */
static void apply_conditions(oc_plan *plan, oc_plan_item *item, oc_moves today) {
    oc_scope scope = oc_request_scope(plan, item, plan->arena);
    OC_EACH (wanted, scope) {
        oc_move_refs moves = oc_moves_of(plan, today, wanted);
        if (moves.len > 0 && wanted->entry != NULL)
            oc_check_expected(plan, item, wanted->entry,
                              oc_observed_topic(item->observed, wanted->topic.name));
        OC_EACH (move, moves)
            oc_target_keep_direction(*move, wanted->to);
    }
}

void oc_plan_retry(oc_plan *plan, oc_plan_item *item) {
    oc_status *status = &item->status;
    status->warnings = (oc_texts){0}; /* They were about the earlier attempt. */
    if (!check_retry_subject(plan, item))
        return;
    oc_moves today = {0};
    OC_EACH (recorded, status->moves) {
        oc_move move;
        if (!retry_move(&move, plan, item, recorded))
            return;
        OC_PUSH(plan->arena, today, move);
    }
    apply_conditions(plan, item, today);
    if (!oc_item_is_ready(item))
        return;
    item->topics = item->record->intent.topics;
    status->moves = today;
    oc_status_total(status);
    oc_warn_of_moves(plan, item);
    if (oc_check_limits(plan, item, status))
        status->message = oc_format(
            plan->arena, "writes the recorded targets again, which now replays %s and skips %s",
            oc_plural(plan->arena, status->replayed, "record"),
            oc_thousands(plan->arena, status->skipped));
}
