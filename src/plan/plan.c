#include "recovery.h"

#define LOOK_AGAIN_AFTER (5 * OC_SECOND)

static void resolve(oc_plan *plan, oc_plan_item *item) {
    if (item->status.kind == OC_KIND_RESET) {
        oc_plan_reset(plan, item);
    } else if (item->status.kind == OC_KIND_GROUP) {
        oc_plan_rules(plan, item);
        oc_note_own_starts(plan, item);
    } else {
        oc_plan_recovery(plan, item);
    }
}

static void do_task(oc_plan *plan, oc_plan_item *item) {
    switch (item->question) {
    case OC_QUESTION_NONE:
        return;
    case OC_QUESTION_MOVES:
        resolve(plan, item);
        break;
    case OC_QUESTION_RETRY:
        oc_plan_retry(plan, item);
        break;
    case OC_QUESTION_RESULT:
        oc_plan_settle(plan, item);
        break;
    }
    /* Nothing signals that a partition or a coordinator is back. */
    bool waits = item->status.phase == OC_PHASE_WAITING || item->status.phase == OC_PHASE_APPLYING;
    if (waits && item->observed->fault.reason == OC_REASON_NONE)
        oc_plan_wake(plan, plan->in.now + LOOK_AGAIN_AFTER);
}

oc_hook_inspections oc_plan_decide(oc_plan *plan) {
    OC_EACH (item, plan->items)
        do_task(plan, item);
    oc_plan_conflicts(plan);
    oc_plan_recovery_conflicts(plan);
    OC_EACH (item, plan->items)
        if (item->question != OC_QUESTION_NONE && oc_item_is_ready(item))
            oc_plan_gate(plan, item);
    oc_plan_recovery_starts(plan);
    oc_hook_inspections inspections = oc_plan_holds(plan);
    OC_EACH (item, plan->items) {
        oc_damp_flapping(plan, item);
        if (item->action == OC_ACTION_WRITE) {
            item->status.phase = OC_PHASE_APPLYING;
            item->status.reason = OC_REASON_NONE;
        }
    }
    oc_remember_clusters(plan);
    return inspections;
}
