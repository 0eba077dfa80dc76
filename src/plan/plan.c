/* The decisions that follow once the clusters have been observed, in their order. */
#include "clusters.h"
#include "conflict.h"
#include "drain.h"
#include "gate.h"
#include "outcome.h"
#include "pause.h"

#define LOOK_AGAIN_AFTER (5 * OC_SECOND)

/* A later pass decides it. Until then it stays as the ledger has it. */
static void put_off(oc_plan *plan, oc_plan_item *item) {
    if (item->record != NULL)
        item->status = oc_recorded_status(item->record);
    else
        oc_item_set(plan, item, OC_PHASE_WAITING, OC_REASON_NONE,
                    "cluster \"%s\" has not answered yet", item->status.cluster);
    item->current = false;
    item->transient = true;
    item->action = OC_ACTION_PREPARE;
}

static void answer_question(oc_plan *plan, oc_plan_item *item) {
    if (item->question == OC_QUESTION_MOVES)
        item->status.kind->planner->propose(plan, item);
    else if (item->question == OC_QUESTION_RETRY)
        item->status.kind->planner->retry(plan, item);
    else
        oc_plan_settle(plan, item);
    /* Nothing signals that a partition or a coordinator is back. */
    bool waits = item->status.phase == OC_PHASE_WAITING || item->status.phase == OC_PHASE_APPLYING;
    if (waits && item->observed != NULL && item->observed->fault.reason == OC_REASON_NONE)
        oc_plan_wake(plan, plan->in.now + LOOK_AGAIN_AFTER);
}

oc_hook_inspections oc_plan_decide(oc_plan *plan) {
    OC_EACH (item, plan->items) {
        if (oc_item_is_late(item))
            put_off(plan, item);
        else if (item->question != OC_QUESTION_NONE)
            answer_question(plan, item);
    }
    oc_plan_conflicts(plan);
    OC_EACH (item, plan->items)
        if (oc_item_is_undecided(item))
            oc_plan_gate(plan, item);
    OC_EACH (item, plan->items)
        if (item->status.kind->planner->finish != NULL && !oc_item_is_late(item))
            item->status.kind->planner->finish(plan, item);
    oc_hook_inspections inspections = oc_plan_holds(plan);
    OC_EACH (item, plan->items) {
        if (item->action == OC_ACTION_WRITE) {
            item->status.phase = OC_PHASE_APPLYING;
            item->status.reason = OC_REASON_NONE;
        } else if (oc_item_is_undecided(item)) {
            item->status.phase = OC_PHASE_READY; /* It is a dry run. */
        }
        oc_pause_flapping(plan, item);
    }
    oc_clusters_remember(plan);
    return inspections;
}
