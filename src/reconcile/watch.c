/* Between full passes: a cheap look, with no fetch, at whatever is being waited for. */
#include "offsetctl/base/clock.h"
#include "state.h"

#define BETWEEN_LOOKS (INT64_C(400))
#define BETWEEN_POLLS (INT64_C(100)) /* With only a recovery to look at, which asks no cluster. */
#define BETWEEN_STRIKE_OFFS (5 * OC_SECOND)

static bool is_watched(const oc_plan_item *item) {
    return oc_action_watches(item->action) && item->observed->fault.reason == OC_REASON_NONE;
}

static oc_observation watched_groups(const oc_plan *plan, const oc_observation *of,
                                     oc_arena *arena) {
    oc_texts names = {0};
    OC_EACH (item, plan->items)
        if (item->observed == of && is_watched(item))
            OC_PUSH(arena, names, item->status.group);
    oc_texts_sort_unique(&names);
    oc_observation observed = {.config = of->config};
    OC_EACH (name, names)
        OC_PUSH(arena, observed.groups,
                (oc_group){.name = *name, .topics = oc_observed_group(of, *name)->topics});
    return observed;
}

static bool activity_changed(const oc_plan *plan, const oc_observation *now) {
    OC_EACH (then, plan->observations)
        for (size_t i = 0; then->config == now->config && i < now->groups.len; i++)
            if (now->activity[i] != oc_observed_activity(then, now->groups.items[i].name))
                return true;
    return false;
}

static bool clusters_changed(oc_controller *c) {
    oc_arena *arena = oc_arena_new();
    oc_observations glances = {0};
    bool changed = false;
    OC_EACH (observed, c->plan.observations) {
        oc_observation glance = watched_groups(&c->plan, observed, arena);
        if (observed->fault.reason != OC_REASON_NONE)
            changed |= oc_fleet_is_back(c->fleet, observed->config);
        else if (glance.groups.len > 0)
            OC_PUSH(arena, glances, glance);
    }
    oc_fleet_glance(c->fleet, glances, arena);
    OC_EACH (glance, glances)
        changed |= activity_changed(&c->plan, glance);
    oc_arena_free(arena);
    return changed;
}

/* Deliveries are struck off in batches, so that a long queue does not cost a commit each. */
static bool has_deliveries_to_record(const oc_controller *c) {
    oc_deliveries counts = oc_notifier_count(c->notifier);
    bool overdue = oc_clock_uptime() - c->passed_at >= BETWEEN_STRIKE_OFFS;
    return counts.pending > 0 ? overdue : counts.settled > 0;
}

static bool finds_reset_undone(oc_controller *c) {
    return oc_followed_due_in(&c->followed) == 0 &&
           oc_followed_look(&c->followed, c->fleet, &c->plan, oc_ledger_current(c->ledger));
}

bool oc_watch_finds_work(oc_controller *c) {
    if (oc_drains_poll(&c->drains) || oc_tasks_poll(&c->tasks) ||
        (c->wake_at != 0 && oc_clock_uptime() >= c->wake_at))
        return true;
    return c->result.fresh && (c->news.len > 0 || has_deliveries_to_record(c) ||
                               clusters_changed(c) || finds_reset_undone(c));
}

static bool has_anything_to_watch(const oc_controller *c) {
    oc_deliveries owed = oc_notifier_count(c->notifier);
    bool any = c->drains.runs != NULL ||
               (c->result.fresh && owed.pending + owed.failing + owed.settled > 0);
    OC_EACH (observed, c->plan.observations)
        any |= observed->fault.reason != OC_REASON_NONE;
    OC_EACH (item, c->plan.items)
        any |= oc_action_watches(item->action);
    return any;
}

oc_duration oc_watch_due_in(const oc_controller *c) {
    oc_duration due = INT64_MAX, quiet_ends = oc_fleet_next_quiet(c->fleet);
    if (has_anything_to_watch(c)) {
        due = BETWEEN_LOOKS;
        if (quiet_ends != 0 && c->result.fresh)
            due = OC_MIN(due, quiet_ends - oc_clock_uptime());
    } else if (oc_tasks_working(&c->tasks)) {
        due = BETWEEN_POLLS;
    }
    oc_duration next_look = oc_followed_due_in(&c->followed);
    if (next_look != OC_UNSET && c->result.fresh)
        due = OC_MIN(due, next_look);
    if (c->wake_at != 0)
        due = OC_MIN(due, c->wake_at - oc_clock_uptime());
    return due == INT64_MAX ? OC_UNSET : OC_MAX(due, 0);
}
