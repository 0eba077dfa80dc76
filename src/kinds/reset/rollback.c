/* What a rollback passes over without skipping it, because the group has read it already. */
#include "planning.h"

typedef OC_VEC(const oc_record *) records;

static records writes_before(const oc_plan *plan, const oc_record *backup) {
    records found = {0};
    OC_EACH (each, plan->in.ledger->records) {
        const oc_record *other = *each;
        if (other != backup && other->intent.attempt != NULL &&
            other->intent.at <= backup->intent.at &&
            other->status.kind->planner->progress_group == NULL &&
            oc_text_equal(other->status.group, backup->status.group) &&
            oc_text_equal(other->status.cluster, backup->status.cluster))
            OC_PUSH(plan->arena, found, other);
    }
    return found;
}

/* A group has read up to its commit, unless a skip of ours put it there. */
static int64_t read_up_to(oc_partition partition, int64_t commit, records earlier) {
    for (size_t i = 0; i < earlier.len && commit > 0;) {
        oc_moves moves = earlier.items[i++]->status.moves;
        const oc_move *move = OC_SEARCH(moves, &partition, oc_by_partition);
        if (move != NULL && move->target == commit && oc_move_skipped(move) > 0) {
            commit = OC_MAX(move->before, move->already_read);
            i = 0; /* Another skip may have led there. */
        }
    }
    return commit;
}

void oc_reset_note_already_read(const oc_plan *plan, oc_plan_item *item,
                                const oc_scope_topic *wanted) {
    records earlier = writes_before(plan, oc_target_backup(plan, item, wanted->part.to));
    oc_move_refs moves = oc_target_moves(plan, item, item->status.moves, &wanted->part);
    OC_EACH (ref, moves) {
        oc_move *move = *ref;
        if (oc_move_skipped(move) > 0 && move->target != OC_NO_OFFSET)
            move->already_read = read_up_to(move->partition, move->target, earlier);
    }
}
