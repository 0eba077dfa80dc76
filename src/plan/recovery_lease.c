/* A recovery that runs: taking its lease, renewing it, and what came of it. */
#include "recovery.h"

#include <inttypes.h>

enum { MOST_SETBACKS = 5, RENEWALS_A_LEASE = 4 };

static const oc_letter_count *sum_of(oc_letter_count a, oc_letter_count b, oc_arena *arena) {
    oc_letter_count sum = oc_letters_add(a, b);
    return oc_copy(arena, &sum, 1, sizeof sum);
}

static oc_recovered total_of(const oc_recovery_state *state, oc_arena *arena) {
    const oc_advance *advance = &state->advance;
    oc_recovered total = state->base;
    total.may_lag = !state->ended || advance->in_doubt;
    OC_UNSHARE(arena, total.moves);
    for (size_t i = 0; i < advance->positions.len; i++) {
        const oc_offset *position = &advance->positions.items[i];
        oc_letter_count done = advance->done.items[i];
        oc_move *move = OC_SEARCH(total.moves, &position->partition, oc_by_partition);
        OC_ASSERT(move != NULL);
        move->letters = sum_of(oc_move_letters(move), done, arena);
        move->target = position->offset;
        total.delivered += done.delivered;
        total.skipped += done.skipped;
    }
    return total;
}

void oc_plan_show_progress(oc_status *status, const oc_recovery_state *state, oc_arena *arena) {
    oc_recovered total = total_of(state, arena);
    int64_t whole = status->backlog != NULL ? status->backlog->records : 0;
    oc_recovery_show_done(status, &total);
    status->message = oc_format(arena, "delivered %s of %s", oc_thousands(arena, total.delivered),
                                oc_plural(arena, whole, "dead letter"));
}

/* It goes on in the next pass, so its consumers stay stopped. A new survey gives its figures. */
static void suspend(oc_plan *plan, oc_plan_item *item, oc_reason reason, const char *why) {
    const oc_recovered *done = &item->recovery->recovered;
    oc_item_set(plan, item, OC_PHASE_WAITING, reason, "paused after %s: %s",
                oc_plural(plan->arena, done->delivered, "record"), why);
    oc_recovery_clear_figures(&item->status);
    item->action =
        item->manifest != NULL && !plan->in.leaving ? OC_ACTION_PREPARE : OC_ACTION_AWAIT;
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

static const char *skip_entry(oc_offset place, oc_arena *arena) {
    const char *quote = place.partition.broker != NULL ? "\"" : "";
    return oc_format(arena, "{partition: %s%s%s, offset: %" PRId64 "}", quote,
                     oc_partition_label(arena, place.partition), quote, place.offset);
}

/* The ways on give up very different amounts, so the message says what each does. */
static void fail(oc_plan *plan, oc_plan_item *item, const oc_advance *advance) {
    oc_arena *arena = plan->arena;
    const oc_recovery_spec *spec = item->manifest != NULL ? &item->manifest->recovery : NULL;
    const char *name = item->status.name, *skipping = "";
    if (advance->stopped_at.partition.topic != NULL && spec != NULL)
        skipping = oc_format(
            arena,
            spec->skip.len > 0 ? " To give up this letter alone, add `%s` to the manifest's `skip`."
                               : " To give up this letter alone, add `skip: [%s]` to the manifest.",
            skip_entry(advance->stopped_at, arena));
    int64_t whole = item->status.backlog != NULL ? item->status.backlog->records : 0;
    int64_t left = OC_MAX(whole - item->recovery->recovered.delivered, 0);
    oc_item_set(plan, item, OC_PHASE_FAILED, advance->fault.reason,
                "%s. To go on from here, run `offsetctl resolve %s --as retry`.%s `--as skipped` "
                "ends the whole recovery, with %s undelivered%s",
                advance->fault.message, name, skipping, oc_plural(arena, left, "dead letter"),
                spec != NULL && spec->unblock.name != NULL ? " and their keys blocked" : "");
}

static void conclude(oc_plan *plan, oc_plan_item *item, const oc_recovery_state *state) {
    oc_fault fault = state->advance.fault;
    if (state->advance.failed_unblocks > 0)
        oc_item_warn(
            plan, item,
            "the hook did not unblock %s whose last letter was skipped; the log says which",
            oc_plural(plan->arena, state->advance.failed_unblocks, "key"));
    if (state->advance.complete)
        complete(plan, item, state);
    else if (is_deleted(plan, item))
        oc_item_set(plan, item, OC_PHASE_CANCELLED, OC_REASON_NONE, "its manifest was deleted");
    else if (is_hopeless(state))
        fail(plan, item, &state->advance);
    else if (fault.reason != OC_REASON_NONE)
        suspend(plan, item, fault.reason, fault.message);
    else
        suspend(plan, item, OC_REASON_INTERRUPTED,
                is_current(item, state) ? "its controller stopped, or took a new config"
                                        : "its manifest changed");
}

static void go_on(oc_plan *plan, oc_plan_item *item, const oc_recovery_state *state) {
    oc_duration period = plan->in.config->apply_timeout / RENEWALS_A_LEASE;
    oc_time due = oc_ledger_time(plan->in.times, item->record->intent.at) + period;
    oc_plan_show_progress(&item->status, state, plan->arena);
    item->action = OC_ACTION_AWAIT;
    if (!is_current(item, state))
        return;
    item->recovery->step = plan->in.now >= due ? OC_RECOVERY_RENEW : OC_RECOVERY_GO_ON;
    oc_plan_wake(plan, plan->in.now >= due ? plan->in.now + period : due);
}

void oc_plan_lease(oc_plan *plan, oc_plan_item *item) {
    const oc_intent *lease = &item->record->intent;
    const oc_recovery_state *state = oc_recovery_state_of(plan, item);
    oc_recovery_plan *next = oc_recovery_begin(plan, item);
    oc_time end = oc_lease_end(plan->in.times, lease->attempt, lease->deadline);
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

/* Adds what the ledger has not counted, and makes the progress the start of the survey's spans. */
static oc_moves moves_so_far(oc_moves earlier, oc_moves left, const oc_findings *findings,
                             oc_arena *arena) {
    oc_moves moves = {0};
    for (size_t i = 0; i < left.len; i++) {
        oc_move move = left.items[i];
        const oc_move *was = OC_SEARCH(earlier, &move.partition, oc_by_partition);
        move.target = move.before;
        move.before = was != NULL ? OC_MIN(was->before, move.before) : move.before;
        move.letters = sum_of(was != NULL ? oc_move_letters(was) : (oc_letter_count){0},
                              findings->uncounted.items[i], arena);
        OC_PUSH(arena, moves, move);
    }
    OC_EACH (was, earlier) /* An edit may have changed the topic. */
        if (OC_SEARCH(left, &was->partition, oc_by_partition) == NULL)
            OC_PUSH(arena, moves, *was);
    OC_SORT(moves, oc_by_partition);
    return moves;
}

static void start(oc_plan *plan, oc_plan_item *item, const oc_findings *findings) {
    oc_recovered *recovered = &item->recovery->recovered;
    oc_letter_count uncounted = oc_letters_total(findings->uncounted);
    *recovered = (oc_recovered){
        .delivered = recovered->delivered + uncounted.delivered,
        .skipped = recovered->skipped + uncounted.skipped,
        .moves = moves_so_far(recovered->moves, item->status.moves, findings, plan->arena),
        .may_lag = true,
        .group = item->recovery->order.recovery_group,
        .backup = item->recovery->clearance.progress,
        .passes_over = recovered->passes_over || findings->backlog.other_groups > 0};
    item->recovery->step = OC_RECOVERY_START;
    item->status.phase = OC_PHASE_APPLYING;
    item->status.reason = OC_REASON_NONE;
    item->action = OC_ACTION_AWAIT;
    oc_plan_wake(plan, plan->in.now + plan->in.config->apply_timeout / RENEWALS_A_LEASE);
}

/* The end is noted once after the drain. Others may go on writing, and the catch-up watches that.
 */
static void start_when_surveyed(oc_plan *plan, oc_plan_item *item, const oc_recovery_state *state) {
    oc_recovery_plan *next = item->recovery;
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
    oc_phase was = item->record != NULL ? item->record->status.phase : OC_PHASE_WAITING;
    if (item->question == OC_QUESTION_MOVES || was == OC_PHASE_WAITING || was == OC_PHASE_BLOCKED)
        oc_recovery_turn_to_done(status, done, plan->arena);
    else
        oc_recovery_show_done(status, done);
}

void oc_plan_recovery_starts(oc_plan *plan, oc_plan_item *item) {
    if (item->action == OC_ACTION_WRITE)
        start_when_surveyed(plan, item, oc_recovery_state_of(plan, item));
    oc_phase phase = item->status.phase;
    if (phase == OC_PHASE_APPLYING || phase == OC_PHASE_FAILED || oc_phase_is_over(phase))
        show_done(plan, item);
}
