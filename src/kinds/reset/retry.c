/* Writing the recorded targets again, as a person has asked. */
#include "planning.h"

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
        oc_move_follow_start(out, out->earliest);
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
        !oc_item_is_on_cluster(plan, item, item->status.cluster))
        return oc_item_refuse(plan, item, at, OC_REASON_INVALID_TARGET,
                              "the recorded targets are for group \"%s\" on cluster \"%s\", and "
                              "the manifest now names another",
                              item->status.group, item->status.cluster);
    if (oc_item_group(plan, item, oc_reset_spec_of(item->manifest)->create_group) == NULL)
        return false;
    OC_EACH (was, item->record->intent.topics) {
        const oc_topic *topic = oc_item_topic(plan, item, was->topic, at);
        if (topic == NULL || !oc_item_check_topic_id(plan, item, topic, item->record, at))
            return false;
    }
    return true;
}

/* The manifest's `expect` and `direction` hold for today's commits too. */
static void apply_conditions(oc_plan *plan, oc_plan_item *item, oc_moves today) {
    oc_scope scope = oc_reset_scope(plan, item, plan->arena);
    OC_EACH (wanted, scope) {
        oc_move_refs moves = oc_target_moves(plan, item, today, &wanted->part);
        if (moves.len > 0 && wanted->entry != NULL)
            oc_reset_check_expected(plan, item, wanted->entry,
                                    oc_observed_topic(item->observed, wanted->part.topic.name));
        OC_EACH (move, moves)
            oc_target_keep_direction(*move, wanted->part.to);
    }
}

void oc_reset_retry(oc_plan *plan, oc_plan_item *item) {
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
    if (!oc_item_is_undecided(item))
        return;
    item->topics = item->record->intent.topics;
    item->creates_group = oc_reset_spec_of(item->manifest)->create_group;
    status->moves = today;
    oc_status_total(status);
    oc_reset_warn_of_moves(plan, item);
    if (oc_item_check_limits(plan, item, status))
        status->message = oc_format(
            plan->arena, "writes the recorded targets again, which now replays %s and skips %s",
            oc_plural(plan->arena, status->replayed, "record"),
            oc_thousands(plan->arena, status->skipped));
}
