/* A recovery needs its main group to stand still, and its progress to itself. */
#include "planning.h"

static bool is_running(const oc_plan_item *item) {
    return item->status.phase == OC_PHASE_APPLYING;
}

static bool has_say(const oc_plan_item *item) {
    return item->manifest != NULL && (item->question != OC_QUESTION_NONE || is_running(item));
}

static bool is_due(const oc_plan *plan, const oc_plan_item *reset) {
    return is_running(reset) || (oc_item_is_undecided(reset) && reset->not_before <= plan->in.now);
}

static void take_turns(oc_plan *plan, oc_plan_item *recovery, oc_plan_item *reset) {
    const char *group = reset->status.group;
    if (!oc_text_equal(group, recovery->status.group) &&
        !oc_text_equal(group, oc_recovery_spec_of(recovery->manifest)->recovery_group))
        return;
    if (is_running(recovery))
        oc_item_refuse(plan, reset, reset->manifest->at, OC_REASON_CONFLICT,
                       "recovery \"%s\" (%s) is running and uses this group; this goes on after it",
                       recovery->status.name, recovery->status.file);
    else if (oc_item_is_undecided(recovery) && is_due(plan, reset))
        oc_item_set(plan, recovery, OC_PHASE_WAITING, OC_REASON_REQUEST_PENDING,
                    "%s, but request \"%s\" comes first", recovery->status.message,
                    reset->status.name);
}

static void check_rival(oc_plan *plan, oc_plan_item *recovery, const oc_plan_item *other) {
    const oc_manifest *mine = recovery->manifest, *theirs = other->manifest;
    if (is_running(recovery) ||
        !oc_text_equal(oc_recovery_spec_of(mine)->recovery_group,
                       oc_recovery_spec_of(theirs)->recovery_group) ||
        !oc_text_equal(oc_dead_letter_topic(mine, plan->arena),
                       oc_dead_letter_topic(theirs, plan->arena)))
        return;
    oc_item_refuse(plan, recovery, mine->at, OC_REASON_CONFLICT,
                   "recovery \"%s\" (%s) is unfinished and has the same dead letters; %s",
                   other->status.name, other->status.file,
                   is_running(other) ? "this goes on after it" : "delete one of the two");
    oc_recovery_of(recovery)->step = OC_RECOVERY_REST;
    recovery->action = OC_ACTION_NONE;
    recovery->transient = false;
}

void oc_recovery_take_turns(oc_plan *plan, oc_plan_item *recovery) {
    if (!has_say(recovery))
        return;
    OC_EACH (other, plan->items) {
        if (other == recovery || !other->status.kind->once || !has_say(other) ||
            !oc_items_share_cluster(plan, recovery, other))
            continue;
        if (other->status.kind == recovery->status.kind)
            check_rival(plan, recovery, other);
        else
            take_turns(plan, recovery, other);
    }
}
