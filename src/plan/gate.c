/* The last word on an item that has its moves: is it time, and is its group drained? */
#include "gate.h"

#include "drain.h"
#include "pause.h"
#include "quiet.h"

static bool check_not_before(oc_plan *plan, oc_plan_item *item) {
    oc_time from = item->not_before;
    if (plan->in.now >= from)
        return true;
    oc_plan_wake(plan, from);
    oc_item_tell(plan, item, OC_REASON_NOT_BEFORE, "not before %s; then it %s",
                 oc_time_text(plan->arena, from), item->status.message);
    return false;
}

static bool drains_itself(const oc_plan_item *item) {
    return item->manifest->drain.hook.name != NULL && item->may_drain;
}

static void wait_for_group(oc_plan *plan, oc_plan_item *item, oc_activity activity) {
    const oc_group *group = oc_observed_group(item->observed, item->status.group);
    oc_fault fault = oc_activity_fault(item->observed, group, activity, plan->arena);
    const char *hook = drains_itself(item) ? item->manifest->drain.hook.name : NULL;
    const char *then = hook != NULL ? oc_format(plan->arena, "Hook \"%s\" drains it, then", hook)
                                    : "Once it is drained,";
    oc_item_set(plan, item, OC_PHASE_WAITING, fault.reason, "%s. %s %s%s", fault.message, then,
                item->status.kind->once ? "this " : "", item->status.message);
    item->transient = activity == OC_ACTIVITY_SETTLING;
    item->action = item->transient ? OC_ACTION_DRAIN : OC_ACTION_WATCH;
}

void oc_plan_gate(oc_plan *plan, oc_plan_item *item) {
    const oc_planner *planner = item->status.kind->planner;
    if (!check_not_before(plan, item) || !oc_pause_check(plan, item, drains_itself(item)) ||
        (planner->may_start != NULL && !planner->may_start(plan, item)))
        return;
    if (planner->has_no_group) {
        item->action = plan->in.dry_run ? OC_ACTION_NONE : OC_ACTION_WRITE;
        return;
    }
    oc_activity activity = oc_observed_activity(item->observed, item->status.group);
    oc_long_quiet quiet = oc_long_quiet_of(plan, item);
    bool lengthened = activity != OC_ACTIVITY_MEMBERS && activity != OC_ACTIVITY_UNSURE &&
                      plan->in.now < quiet.until;
    if (lengthened) {
        activity = OC_ACTIVITY_MOVING;
        oc_plan_wake(plan, quiet.until);
    }
    if (plan->in.leaving && activity != OC_ACTIVITY_MEMBERS && activity != OC_ACTIVITY_UNSURE)
        activity = OC_ACTIVITY_SETTLING;
    if (drains_itself(item) && !plan->in.dry_run && !plan->in.leaving)
        oc_plan_drain(plan, item, activity);
    else if (activity != OC_ACTIVITY_DRAINED)
        wait_for_group(plan, item, activity);
    else
        item->action = plan->in.dry_run ? OC_ACTION_NONE : OC_ACTION_WRITE;
    if (lengthened)
        item->status.message = oc_format(
            plan->arena, "%s. Its commits have come up to %s apart, so its quiet period is %s",
            item->status.message, oc_duration_text(plan->arena, quiet.gap),
            oc_duration_text(plan->arena, quiet.period));
    if (!item->status.kind->once &&
        (item->status.phase == OC_PHASE_WAITING || oc_item_is_undecided(item)))
        item->status.phase = OC_PHASE_DRIFTED;
}
