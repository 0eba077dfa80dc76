/* The target `before`: the backup of an earlier request. */
#include "targets.h"

const oc_record *oc_target_backup(const oc_plan *plan, const oc_plan_item *item,
                                  const oc_target *target) {
    const oc_record *record = oc_view_record(plan->in.ledger, item->status.kind, target->name);
    return record != NULL && record->intent.attempt != NULL ? record : NULL;
}

const oc_record *oc_item_backup(oc_plan *plan, oc_plan_item *item, const oc_target *to) {
    const oc_record *record = oc_view_record(plan->in.ledger, item->status.kind, to->name);
    if (record == NULL) {
        oc_texts names = {0};
        OC_EACH (other, plan->in.ledger->records)
            if ((*other)->status.kind == item->status.kind)
                OC_PUSH(plan->arena, names, (*other)->status.name);
        oc_item_refuse(plan, item, to->at, OC_REASON_UNKNOWN_REQUEST,
                       "the ledger has no request \"%s\"%s", to->name,
                       oc_suggest(plan->arena, to->name, names));
    } else if (record->intent.attempt == NULL) {
        oc_item_refuse(plan, item, to->at, OC_REASON_UNKNOWN_REQUEST,
                       "request \"%s\" is %s, and has no backup", to->name,
                       oc_phase_name(record->status.phase));
    }
    return oc_target_backup(plan, item, to);
}

static bool check(oc_plan *plan, oc_plan_item *item, const oc_target *to) {
    const oc_record *backup = oc_item_backup(plan, item, to);
    if (backup == NULL)
        return false;
    return (oc_text_equal(backup->status.group, item->status.group) &&
            oc_item_is_on_cluster(plan, item, backup->status.cluster)) ||
           oc_item_refuse(plan, item, to->at, OC_REASON_INVALID_TARGET,
                          "request \"%s\" moved group \"%s\" on cluster \"%s\", not this one",
                          to->name, backup->status.group, backup->status.cluster);
}

static bool check_topic(oc_plan *plan, oc_plan_item *item, const oc_target *to,
                        const oc_topic *topic) {
    return oc_item_check_topic_id(plan, item, topic, oc_target_backup(plan, item, to), to->at);
}

static oc_moves backed_up(const oc_plan *plan, const oc_plan_item *item, const oc_target *target) {
    const oc_record *backup = oc_target_backup(plan, item, target);
    return backup != NULL ? backup->status.moves : (oc_moves){0};
}

static bool find(oc_offset *out, const oc_plan *plan, const oc_plan_item *item,
                 const oc_target *target, oc_partition partition) {
    oc_moves moves = backed_up(plan, item, target);
    const oc_move *move = OC_SEARCH(moves, &partition, oc_by_partition);
    if (move != NULL)
        *out = (oc_offset){partition, move->before, move->before_data};
    return move != NULL;
}

static const oc_partition *listed(const oc_plan *plan, const oc_plan_item *item,
                                  const oc_target *target, size_t index) {
    oc_moves moves = backed_up(plan, item, target);
    return index < moves.len ? &moves.items[index].partition : NULL;
}

static const char *text(const oc_plan_item *item, const oc_target *target, oc_arena *arena) {
    (void)item;
    return oc_format(arena, "the offsets from before \"%s\"", target->name);
}

OC_TARGET_PLANNER(BEFORE) = {.check = check,
                             .check_topic = check_topic,
                             .find = find,
                             .listed = listed,
                             .text = text,
                             .may_remove = true,
                             .traits.reads_backup = true};
