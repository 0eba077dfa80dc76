/* Ties a request to the commits that its reviewer saw. */
#include <inttypes.h>

#include "planning.h"

void oc_reset_check_expected(oc_plan *plan, oc_plan_item *item, const oc_reset_topic *entry,
                             const oc_topic *topic) {
    const oc_group *group = oc_observed_group(item->observed, item->status.group);
    OC_EACH (expected, entry->expect) {
        const oc_log_range *log =
            oc_item_log(plan, item, topic, expected->partition, entry->expect_at);
        int64_t commit = log != NULL ? oc_offsets_find(group->commits, log->partition) : 0;
        if (log != NULL && commit != expected->offset)
            oc_item_refuse(plan, item, entry->expect_at, OC_REASON_OFFSET_MOVED,
                           "%s was expected at %" PRId64 ", but %s",
                           oc_partition_text(plan->arena, log->partition), expected->offset,
                           commit == OC_NO_OFFSET
                               ? "has no commit"
                               : oc_format(plan->arena, "is at %" PRId64, commit));
    }
}

/* No edit releases a shift, since the records to skip stay the same. Only another group does. */
oc_offsets oc_reset_recall_shifts(const oc_record *record, const oc_status *status) {
    if (record == NULL || !oc_text_equal(record->status.group, status->group) ||
        !oc_text_equal(record->status.cluster, status->cluster))
        return (oc_offsets){0};
    oc_offsets shifts = oc_reset_record_of(record)->shifts_from;
    shifts.cap = shifts.len; /* So that adding one copies them. */
    return shifts;
}

static bool is_expected(const oc_reset_topic *entry, oc_partition partition) {
    oc_partition named = {.broker = partition.broker, .id = partition.id};
    oc_partition bare = {.id = partition.id};
    return entry != NULL && (OC_SEARCH(entry->expect, &named, oc_by_partition) != NULL ||
                             OC_SEARCH(entry->expect, &bare, oc_by_partition) != NULL);
}

void oc_reset_fix_expected(oc_move *move, const oc_scope_topic *wanted) {
    if (oc_target_traits_of(wanted->part.to).is_relative &&
        is_expected(wanted->entry, move->partition))
        move->notes &= ~(unsigned)OC_MOVE_MOVING;
}

static bool is_bound(const oc_plan_item *item, const oc_scope_topic *wanted, const oc_move *move) {
    const oc_target *to = wanted->part.to;
    return oc_target_traits_of(to).is_relative && to->value > 0 &&
           !oc_reset_spec_of(item->manifest)->allow_moved &&
           !is_expected(wanted->entry, move->partition);
}

bool oc_reset_check_shift(oc_plan *plan, oc_plan_item *item, const oc_scope_topic *wanted,
                          const oc_move *move) {
    if (!is_bound(item, wanted, move))
        return true;
    const oc_record *record = item->record;
    int64_t first = oc_offsets_find(oc_reset_recall_shifts(record, &item->status), move->partition);
    if (first == OC_NO_OFFSET) {
        const oc_move *shown = oc_plan_has_new_spec(item)
                                   ? NULL
                                   : OC_SEARCH(record->status.moves, move, oc_by_partition);
        first = shown != NULL ? shown->before : move->before;
        oc_reset_plan *own = item->own;
        OC_PUSH(plan->arena, own->shifts_from, (oc_offset){move->partition, first, NULL});
    }
    return first == move->before ||
           oc_item_refuse(
               plan, item, wanted->part.to->at, OC_REASON_OFFSET_MOVED,
               "%s was at %" PRId64 " when the request was first recorded, but is at %" PRId64
               ", so the shift would skip other records. If that is intended, set allowMoved: true",
               oc_partition_text(plan->arena, move->partition), first, move->before);
}

void oc_reset_check_retried_shift(oc_plan *plan, oc_plan_item *item, const oc_scope_topic *wanted,
                                  const oc_move *move) {
    const oc_move *tried = OC_SEARCH(item->record->status.moves, move, oc_by_partition);
    if (is_bound(item, wanted, move) && move->before != tried->before &&
        move->before != tried->target)
        oc_item_refuse(plan, item, wanted->part.to->at, OC_REASON_OFFSET_MOVED,
                       "%s was to be shifted from %" PRId64 " to %" PRId64
                       ", but has moved since. Call the request off with `resolve --as skipped`, "
                       "or set allowMoved: true to move only what is still behind its target",
                       oc_partition_text(plan->arena, move->partition), tried->before,
                       tried->target);
}
