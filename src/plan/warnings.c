/* What a reviewer should know about moves that their figures do not show. */
#include "offsetctl/plan.h"

void oc_item_warn_of_partitions(oc_plan *plan, oc_plan_item *item, int64_t count,
                                const char *what) {
    if (count > 0)
        oc_item_warn(plan, item, "%s: %s", oc_plural(plan->arena, count, "partition"), what);
}

/* The record's time is 0 where the log is empty, or the broker does not give it. */
static bool reaches_past_retention(oc_move_refs moves, oc_time time) {
    OC_EACH (ref, moves) {
        const oc_move *move = *ref;
        if (move->earliest > 0 && move->target == move->earliest &&
            (move->record_time == 0 || move->record_time > time))
            return true;
    }
    return false;
}

void oc_item_warn_of_time(oc_plan *plan, oc_plan_item *item, const oc_topic_target *wanted) {
    oc_time time = oc_target_time(item, wanted->to);
    if (time > item->observed->asked_at)
        oc_item_warn(plan, item, "%s is in the future, so the target is the end of the log",
                     oc_time_text(plan->arena, time));
    else if (time != OC_UNSET &&
             reaches_past_retention(oc_target_moves(plan, item, item->status.moves, wanted), time))
        oc_item_warn(plan, item,
                     "retention has deleted the start of \"%s\", and no record from before %s is "
                     "left, so some records since then may be gone",
                     wanted->topic.name, oc_time_text(plan->arena, time));
}

void oc_item_warn_of_log(oc_plan *plan, oc_plan_item *item) {
    int64_t deleted_unread = 0, odd_timestamps = 0, in_transaction = 0;
    OC_EACH (move, item->status.moves) {
        if (move->before != OC_NO_OFFSET)
            deleted_unread += OC_MAX(move->earliest - OC_MAX(move->before, move->already_read), 0);
        odd_timestamps += (move->notes & OC_MOVE_ODD_TIMESTAMP) != 0;
        in_transaction += oc_move_end(move) > move->latest;
    }
    if (deleted_unread > 0)
        oc_item_warn(plan, item,
                     "retention has already deleted %s that the group had not read; they are not "
                     "counted as skipped",
                     oc_plural(plan->arena, deleted_unread, "record"));
    oc_item_warn_of_partitions(
        plan, item, odd_timestamps,
        "a record's timestamp is before 2000 or in the future, so a time may find "
        "the wrong place");
    oc_item_warn_of_partitions(
        plan, item, in_transaction,
        "an open transaction holds the stable end below the high watermark, and the "
        "counts go by the high watermark");
}
