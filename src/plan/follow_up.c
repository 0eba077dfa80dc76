/* Whether an applied request still stands. */
#include <inttypes.h>

#include "parts.h"

/* A day longer than Kafka keeps commits by default. */
#define FOLLOWED_FOR (8 * OC_DAY)
/* No member joins, consumes and leaves unseen between two looks that are this close. */
#define CLOSE_LOOKS (2 * OC_SECOND)

typedef enum { STANDS, CONSUMED, OVERWRITTEN, LOST, STATE_COUNT } commit_state;

static oc_time applied_at(const oc_record *record) {
    OC_EACH (entry, record->history)
        if (entry->phase == OC_PHASE_APPLIED)
            return entry->at;
    return record->intent.at;
}

bool oc_is_followed(const oc_plan *plan, const oc_record *record) {
    if (record == NULL || !record->status.kind->planner->keeps_backup ||
        record->status.group == NULL || !oc_in_scope(plan->in.scope, record->status.file) ||
        record->status.phase != OC_PHASE_APPLIED || record->intent.attempt == NULL ||
        plan->in.now - record->intent.at > FOLLOWED_FOR)
        return false;
    /* A person's word that it was applied says nothing of where the group is now. */
    return oc_recorded_status(record).reason == OC_REASON_NONE;
}

const oc_cluster_config *oc_cluster_to_follow(const oc_plan *plan, const oc_record *record) {
    oc_plan_item item = {.status = record->status};
    if (oc_item_moved_since(plan, &item, record->status.moves, record->intent.at))
        return NULL;
    return oc_plan_cluster(plan, record->status.cluster);
}

oc_follow_up oc_follow_up_begin(const oc_plan *plan, const oc_record *record) {
    if (record->intent.at >= plan->in.started)
        return (oc_follow_up){.state = OC_FOLLOW_UNTOUCHED, .looked_at = applied_at(record)};
    bool caught_up = record->verdict != NULL;
    return (oc_follow_up){.state = caught_up ? OC_FOLLOW_CONSUMED : OC_FOLLOW_UNSEEN};
}

/* A consumer that replays also comes to where the group was, and goes on to the end of the log. So
 * a commit there counts only if it is nearer to where the group was than to the end, or comes
 * too soon for any member. */
static bool is_back(const oc_move *move, int64_t commit, int64_t end, bool closely_watched) {
    if (move->before == OC_NO_OFFSET || commit < move->before)
        return false;
    if (commit >= end)
        return commit == move->before && closely_watched;
    int64_t beyond = commit - move->before;
    return beyond <= (move->before - move->target) / 2 && beyond < end - commit;
}

static commit_state state_of_commit(const oc_move *move, int64_t commit, const oc_log_range *log,
                                    const oc_follow_up *known, oc_time now) {
    if (commit == move->target || move->target == OC_NO_OFFSET)
        return STANDS;
    if (commit == OC_NO_OFFSET)
        return LOST;
    if (move->target > move->before)
        return move->before != OC_NO_OFFSET && commit < move->target ? OVERWRITTEN : CONSUMED;
    /* A partition that stayed is consumed from there by the old consumer and the new alike. */
    if (move->target == move->before)
        return STANDS;
    int64_t end = OC_MAX(log->latest, log->high_watermark);
    bool back = known->state == OC_FOLLOW_UNTOUCHED &&
                is_back(move, commit, end, now - known->looked_at <= CLOSE_LOOKS);
    return back ? OVERWRITTEN : CONSUMED;
}

static bool can_be_read(const oc_plan *plan, const oc_record *record,
                        const oc_observation *observed) {
    const oc_group *group = oc_observed_group(observed, record->status.group);
    if (oc_cluster_fault(plan, observed).reason != OC_REASON_NONE ||
        group->fault.reason != OC_REASON_NONE || group->unsure.reason != OC_REASON_NONE ||
        group->denied.len > 0)
        return false;
    OC_EACH (written, record->intent.topics) {
        const oc_topic *topic = oc_observed_topic(observed, written->topic);
        if (topic->fault.reason != OC_REASON_NONE || !oc_text_equal(topic->id, written->id))
            return false;
    }
    OC_EACH (move, record->status.moves) {
        const oc_log_range *log = oc_observed_log(observed, move->partition);
        if (log == NULL || log->fault.reason != OC_REASON_NONE)
            return false;
    }
    return true;
}

static oc_fault lost(oc_texts partitions, oc_arena *arena) {
    return (oc_fault){OC_REASON_COMMITS_LOST,
                      oc_format(arena,
                                "it was applied, but the commits of %s have vanished, and may have "
                                "expired. A consumer would now start by its own reset policy. To "
                                "move the group again, merge a request with a new name",
                                oc_texts_join(arena, partitions, 3))};
}

static oc_fault overwritten(oc_texts partitions, oc_arena *arena) {
    return (oc_fault){OC_REASON_OVERWRITTEN,
                      oc_format(arena,
                                "it was applied, but something may have committed over it, such as "
                                "a consumer that uses assign() and was never stopped: %s. Look in "
                                "the consumers' logs for where they started. If that was not at "
                                "the targets, stop them, and merge a request with a new name",
                                oc_texts_join(arena, partitions, 3))};
}

void oc_follow_up_update(oc_follow_up *known, const oc_plan *plan, const oc_record *record,
                         const oc_observation *observed, oc_time now, oc_arena *arena) {
    if (!can_be_read(plan, record, observed))
        return;
    const oc_group *group = oc_observed_group(observed, record->status.group);
    if (group->active && known->state == OC_FOLLOW_UNTOUCHED)
        known->state = OC_FOLLOW_JOINED;
    oc_texts with[STATE_COUNT] = {{0}};
    bool replays = false;
    OC_EACH (move, record->status.moves) {
        int64_t commit = oc_offsets_find(group->commits, move->partition);
        commit_state met =
            state_of_commit(move, commit, oc_observed_log(observed, move->partition), known, now);
        replays |= commit > move->target && commit < move->before && move->target != OC_NO_OFFSET;
        if (met == STANDS)
            continue;
        const char *text = oc_partition_text(arena, move->partition);
        if (met == OVERWRITTEN)
            text =
                oc_format(arena, "%s was moved from %" PRId64 " to %" PRId64 " and is at %" PRId64,
                          text, move->before, move->target, commit);
        OC_PUSH(arena, with[met], text);
    }
    known->looked_at = now;
    if (with[LOST].len > 0)
        *known = (oc_follow_up){OC_FOLLOW_UNDONE, now, lost(with[LOST], arena)};
    else if (with[OVERWRITTEN].len > 0 && !replays)
        *known = (oc_follow_up){OC_FOLLOW_UNDONE, now, overwritten(with[OVERWRITTEN], arena)};
    else if (with[CONSUMED].len > 0)
        known->state = OC_FOLLOW_CONSUMED;
    else if (known->state == OC_FOLLOW_UNSEEN)
        known->state = group->active ? OC_FOLLOW_JOINED : OC_FOLLOW_UNTOUCHED;
}
