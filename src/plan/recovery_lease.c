/* A recovery that runs: taking its lease, renewing it, and what came of it. */
#include "recovery.h"

enum { MOST_SETBACKS = 5, RENEWALS_A_LEASE = 4 };

static oc_recovered total_of(const oc_recovery_state *state, oc_arena *arena) {
    oc_recovered total = state->base;
    total.delivered += state->advance.delivered;
    total.skipped += state->advance.skipped;
    total.may_lag = !state->ended;
    OC_UNSHARE(arena, total.moves);
    OC_EACH (move, total.moves)
        move->target = oc_offsets_find(state->advance.positions, move->partition);
    return total;
}

static void show_figures(oc_status *status, const oc_recovered *recovered) {
    status->replayed = recovered->delivered;
    status->skipped = recovered->skipped;
    status->moves = recovered->moves;
}

void oc_plan_show_progress(oc_status *status, const oc_recovery_state *state, oc_arena *arena) {
    oc_recovered total = total_of(state, arena);
    int64_t whole = status->backlog != NULL ? status->backlog->records : 0;
    show_figures(status, &total);
    status->message = oc_format(arena, "delivered %s of %s", oc_thousands(arena, total.delivered),
                                oc_plural(arena, whole, "dead letter"));
}

/* It goes on in the next pass, so its consumers stay stopped. A new survey gives its figures. */
static void suspend(oc_plan *plan, oc_plan_item *item, oc_reason reason, const char *why) {
    const oc_recovered *done = &item->recovery->recovered;
    oc_item_set(plan, item, OC_PHASE_WAITING, reason, "paused after %s: %s",
                oc_plural(plan->arena, done->delivered, "record"), why);
    item->status.replayed = item->status.skipped = 0;
    item->status.moves = (oc_moves){0};
    item->status.backlog = NULL;
    item->keeps_hold = item->manifest != NULL && !plan->in.leaving;
    item->busy = true;
    oc_plan_wake(plan, plan->in.now + 1);
}

static void complete(oc_plan *plan, oc_plan_item *item, const oc_recovery_state *state) {
    oc_item_set(plan, item, OC_PHASE_APPLIED, OC_REASON_NONE, "delivered %s, up to the noted end",
                oc_plural(plan->arena, item->recovery->recovered.delivered, "dead letter"));
    if (state->advance.kept_blocked > 0)
        oc_item_warn(plan, item, "%s got new dead letters meanwhile, and stayed blocked",
                     oc_plural(plan->arena, state->advance.kept_blocked, "key"));
}

static bool is_deleted(const oc_plan *plan, const oc_plan_item *item) {
    return item->manifest == NULL &&
           !oc_manifests_may_hide(plan->in.manifests, item->status.name, item->status.file);
}

static bool is_current(const oc_plan_item *item, const oc_recovery_state *state) {
    return item->manifest != NULL && oc_text_equal(item->manifest->digest, state->digest);
}

static bool is_hopeless(const oc_recovery_state *state) {
    oc_reason reason = state->advance.fault.reason;
    bool woke = reason == OC_REASON_GROUP_ACTIVE || reason == OC_REASON_COMMITS_MOVING;
    return oc_recovery_has_failed(reason) ||
           (reason != OC_REASON_NONE && !woke && state->setbacks >= MOST_SETBACKS);
}

static void conclude(oc_plan *plan, oc_plan_item *item, const oc_recovery_state *state) {
    oc_fault fault = state->advance.fault;
    if (state->advance.complete)
        complete(plan, item, state);
    else if (is_deleted(plan, item))
        oc_item_set(plan, item, OC_PHASE_CANCELLED, OC_REASON_NONE, "its manifest was deleted");
    else if (is_hopeless(state))
        oc_plan_mark_failed(&item->status, OC_PHASE_FAILED, fault, plan->arena);
    else if (fault.reason != OC_REASON_NONE)
        suspend(plan, item, fault.reason, fault.message);
    else
        suspend(plan, item, OC_REASON_INTERRUPTED,
                is_current(item, state) ? "its controller stopped, or took a new config"
                                        : "its manifest changed");
}

static void go_on(oc_plan *plan, oc_plan_item *item, const oc_recovery_state *state) {
    oc_duration period = plan->in.config->apply_timeout / RENEWALS_A_LEASE;
    oc_time due = oc_stamp_time(plan->in.stamps, item->record->intent.at) + period;
    oc_plan_show_progress(&item->status, state, plan->arena);
    item->busy = true;
    if (!is_current(item, state))
        return;
    item->recovery->step = plan->in.now >= due ? OC_RECOVERY_RENEW : OC_RECOVERY_GO_ON;
    oc_plan_wake(plan, plan->in.now >= due ? plan->in.now + period : due);
}

void oc_plan_lease(oc_plan *plan, oc_plan_item *item) {
    const oc_intent *lease = &item->record->intent;
    const oc_recovery_state *state = oc_recovery_state_of(plan, item);
    oc_recovery_plan *next = oc_recovery_begin(plan, item);
    oc_time end = oc_lease_end(plan->in.stamps, lease->attempt, lease->deadline);
    if (state != NULL && state->attempt != NULL && oc_text_equal(state->attempt, lease->attempt)) {
        next->recovered = total_of(state, plan->arena);
        if (state->ended)
            conclude(plan, item, state);
        else
            go_on(plan, item, state);
    } else if (plan->in.now < end) {
        oc_plan_wake(plan, end);
    } else {
        suspend(plan, item, OC_REASON_INTERRUPTED, "its controller let the lease run out");
    }
}

static bool has_new_ends(oc_spans surveyed, oc_spans now) {
    for (size_t i = 0; i < now.len; i++)
        if (surveyed.items[i].end != now.items[i].end)
            return true;
    return false;
}

static void start(oc_plan *plan, oc_plan_item *item, const oc_findings *findings) {
    oc_recovered *recovered = &item->recovery->recovered;
    oc_moves moves = item->status.moves;
    OC_EACH (move, moves) {
        const oc_move *earlier = OC_SEARCH(recovered->moves, &move->partition, oc_by_partition);
        move->target = move->before;
        move->before = earlier != NULL ? OC_MIN(earlier->before, move->before) : move->before;
    }
    *recovered = (oc_recovered){recovered->delivered + findings->uncounted,
                                recovered->skipped + findings->uncounted_skips, moves, true,
                                item->recovery->order.recovery_group};
    item->recovery->step = OC_RECOVERY_START;
    item->status.phase = OC_PHASE_APPLYING;
    item->status.reason = OC_REASON_NONE;
    item->busy = true;
    item->watch = false;
    oc_plan_wake(plan, plan->in.now + plan->in.config->apply_timeout / RENEWALS_A_LEASE);
}

/* The end is noted once after the drain. Others may go on writing, and the catch-up watches that.
 */
static void start_when_surveyed(oc_plan *plan, oc_plan_item *item, const oc_recovery_state *state) {
    oc_recovery_plan *next = item->recovery;
    item->apply = false;
    next->drained = true;
    if (state->surveying ||
        (!state->noted_drained && has_new_ends(state->findings->spans, next->spans)))
        oc_recovery_await_survey(plan, item);
    else
        start(plan, item, state->findings);
}

/* Until it starts, its figures are of what is left. From then on they are of what is done, and its
 * backlog includes what earlier attempts delivered. */
static void show_done(oc_plan *plan, oc_plan_item *item) {
    oc_status *status = &item->status;
    const oc_recovered *done =
        item->recovery != NULL ? &item->recovery->recovered : &item->record->recovered;
    show_figures(status, done);
    if (item->task != OC_TASK_RESOLVE || status->backlog == NULL)
        return;
    oc_backlog *whole = oc_copy(plan->arena, status->backlog, 1, sizeof *whole);
    whole->records += done->delivered;
    status->backlog = whole;
}

void oc_plan_recovery_starts(oc_plan *plan) {
    OC_EACH (item, plan->items) {
        if (item->status.kind != OC_KIND_RECOVERY)
            continue;
        if (item->apply)
            start_when_surveyed(plan, item, oc_recovery_state_of(plan, item));
        oc_phase phase = item->status.phase;
        if (phase == OC_PHASE_APPLYING || phase == OC_PHASE_FAILED || oc_phase_is_over(phase))
            show_done(plan, item);
    }
}
