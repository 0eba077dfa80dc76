/* What a rollback takes from the request that it undoes. */
#include "planner.h"

bool oc_check_backup(oc_plan *plan, oc_plan_item *item, const oc_target *to) {
    const oc_record *backup = oc_backup_of(plan, to);
    if (backup == NULL) {
        const oc_record *record = oc_view_record(plan->in.ledger, OC_KIND_RESET, to->name);
        if (record != NULL)
            return oc_item_refuse(plan, item, to->at, OC_REASON_UNKNOWN_REQUEST,
                                  "request \"%s\" is %s, and has no backup", to->name,
                                  oc_phase_name(record->status.phase));
        oc_texts names = {0};
        OC_EACH (other, plan->in.ledger->records)
            if ((*other)->status.kind == OC_KIND_RESET)
                OC_PUSH(plan->arena, names, (*other)->status.name);
        return oc_item_refuse(plan, item, to->at, OC_REASON_UNKNOWN_REQUEST,
                              "the ledger has no request \"%s\"%s", to->name,
                              oc_suggest(plan->arena, to->name, names));
    }
    return (oc_text_equal(backup->status.group, item->status.group) &&
            oc_same_cluster(plan, item, backup->status.cluster)) ||
           oc_item_refuse(plan, item, to->at, OC_REASON_INVALID_TARGET,
                          "request \"%s\" moved group \"%s\" on cluster \"%s\", not this one",
                          to->name, backup->status.group, backup->status.cluster);
}

typedef OC_VEC(const oc_record *) records;

static records writes_before(const oc_plan *plan, const oc_record *backup) {
    records found = {0};
    OC_EACH (each, plan->in.ledger->records) {
        const oc_record *other = *each;
        if (other != backup && other->intent.attempt != NULL &&
            other->intent.at <= backup->intent.at && other->status.kind != OC_KIND_RECOVERY &&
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

void oc_note_already_read(const oc_plan *plan, oc_plan_item *item, const oc_scope_topic *wanted) {
    records earlier = writes_before(plan, oc_backup_of(plan, wanted->to));
    oc_move_refs moves = oc_moves_of(plan, item->status.moves, wanted);
    OC_EACH (ref, moves) {
        oc_move *move = *ref;
        if (oc_move_skipped(move) > 0 && move->target != OC_NO_OFFSET)
            move->already_read = read_up_to(move->partition, move->target, earlier);
    }
}
