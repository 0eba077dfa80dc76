/* The last word on an item that has its moves: is it time, and is its group drained? */
#include "planner.h"

static const char *members_text(const oc_group *group, oc_arena *arena) {
    if (group->members.len == 0)
        return oc_format(arena, "the group is %s", group->state != NULL ? group->state : "in use");
    oc_texts names = {0};
    bool any_static = false;
    OC_EACH (member, group->members) {
        const char *name = member->instance_id != NULL ? member->instance_id : member->client_id;
        any_static |= member->instance_id != NULL;
        OC_PUSH(arena, names,
                oc_format(arena, "%s on %s", name != NULL ? name : member->id,
                          member->host != NULL ? member->host : "an unknown host"));
    }
    return oc_format(arena, "the group has %s (%s)%s",
                     oc_plural(arena, (int64_t)names.len, "member"), oc_texts_join(arena, names, 3),
                     any_static ? "; a static member stays until its session times out" : "");
}

oc_fault oc_activity_fault(const oc_observation *observed, const oc_group *group,
                           oc_activity activity, oc_arena *arena) {
    if (activity == OC_ACTIVITY_MEMBERS)
        return (oc_fault){OC_REASON_GROUP_ACTIVE, members_text(group, arena)};
    if (activity == OC_ACTIVITY_UNSURE)
        return group->unsure;
    if (activity != OC_ACTIVITY_MOVING)
        return (oc_fault){OC_REASON_COMMITS_MOVING,
                          "the group has no members, and its commits are being watched"};
    return (oc_fault){OC_REASON_COMMITS_MOVING,
                      oc_texts_have(observed->in_transaction, group->name)
                          ? "the group has no members, but an open transaction holds commits of its"
                          : "the group has no members, but something still commits for it, such "
                            "as a consumer that uses assign()"};
}

static bool check_not_before(oc_plan *plan, oc_plan_item *item) {
    oc_time from = item->status.kind == OC_KIND_RESET ? item->manifest->reset.not_before : 0;
    if (plan->in.now >= from)
        return true;
    oc_plan_wake(plan, from);
    oc_item_set(plan, item, OC_PHASE_WAITING, OC_REASON_NOT_BEFORE, "not before %s; then it %s",
                oc_time_text(plan->arena, from), item->status.message);
    return false;
}

/* The cooldown also follows a correction that went wrong, unless the rules were edited since. */
static bool check_cooldown(oc_plan *plan, oc_plan_item *item) {
    const oc_record *record = item->record;
    if (item->status.kind != OC_KIND_GROUP || record == NULL || record->corrected_at == 0)
        return true;
    oc_status recorded = oc_recorded_status(record);
    bool failed = oc_plan_correction_failed(&recorded);
    if (failed && !oc_text_equal(record->digest, item->manifest->digest))
        return true;
    oc_time until =
        oc_ledger_time(plan->in.times, record->corrected_at) + item->manifest->rules.cooldown;
    if (plan->in.now >= until)
        return true;
    oc_plan_wake(plan, until);
    if (failed)
        oc_item_set(plan, item, recorded.phase, recorded.reason, "%s", recorded.message);
    else
        oc_item_set(plan, item, OC_PHASE_DRIFTED, OC_REASON_COOLDOWN, "%s, but not before %s",
                    item->status.message, oc_time_text(plan->arena, until));
    return false;
}

static bool drains_itself(const oc_plan_item *item) {
    return item->manifest->drain.hook.name != NULL &&
           (item->status.kind != OC_KIND_GROUP || item->may_drain);
}

static void wait_for_group(oc_plan *plan, oc_plan_item *item, oc_activity activity) {
    const oc_group *group = oc_observed_group(item->observed, item->status.group);
    oc_fault fault = oc_activity_fault(item->observed, group, activity, plan->arena);
    const char *hook = drains_itself(item) ? item->manifest->drain.hook.name : NULL;
    const char *then = hook != NULL ? oc_format(plan->arena, "Hook \"%s\" drains it, then", hook)
                                    : "Once it is drained,";
    oc_item_set(plan, item, OC_PHASE_WAITING, fault.reason, "%s. %s %s%s", fault.message, then,
                item->status.kind == OC_KIND_GROUP ? "" : "this ", item->status.message);
    item->transient = activity == OC_ACTIVITY_SETTLING;
    item->action = item->transient ? OC_ACTION_DRAIN : OC_ACTION_WATCH;
}

void oc_plan_gate(oc_plan *plan, oc_plan_item *item) {
    if (!check_not_before(plan, item) || !oc_check_pause(plan, item, drains_itself(item)) ||
        !check_cooldown(plan, item))
        return;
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
    if (item->status.kind == OC_KIND_GROUP &&
        (item->status.phase == OC_PHASE_WAITING || oc_item_is_ready(item)))
        item->status.phase = OC_PHASE_DRIFTED;
}
