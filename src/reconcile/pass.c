/* A pass has six steps, and this file has them in order: fetch, plan, record, act, report and
 * follow up. The first three are one compare-and-swap on the ledger. Nothing is stopped or written
 * until that has won, and it begins again whenever another writer comes first. */
#include "apply.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/forge/pull_requests.h"
#include "rows.h"
#include "source.h"
#include "state.h"

static void report_error(oc_controller *c, const oc_error *err) {
    oc_problems_add(&c->result.report.errors, err, c->pass_arena);
    c->result.fresh = false;
}

/* Lets go of the last pass, unless a write that it began still reads its plan. */
static void begin(oc_controller *c) {
    oc_arena *arena = oc_arena_new();
    OC_UNSHARE(arena, c->memories);
    OC_EACH (memory, c->memories) {
        memory->name = oc_text_copy(arena, memory->name);
        memory->attempt = oc_text_copy(arena, memory->attempt);
    }
    OC_UNSHARE(arena, c->announcements);
    OC_EACH (each, c->announcements) {
        each->name = oc_text_copy(arena, each->name);
        each->verdict = oc_text_copy(arena, each->verdict);
        each->advice = oc_text_copy(arena, each->advice);
    }
    c->results = oc_results_copy(arena, c->results);
    if (oc_apply_is_under_way(c->clusters))
        oc_arena_keep(arena, c->pass_arena);
    else
        oc_ledger_sweep(c->ledger);
    oc_arena_free(c->pass_arena);
    c->pass_arena = arena;
    c->plan = (oc_plan){0};
    c->wake_at = 0;
    c->result = (oc_pass_result){.report.style = OC_REPORT_RESULT, .fetched = true, .fresh = true};
}

/* 1. Fetch */

static int read_manifests(oc_controller *c, oc_error *err) {
    const char *revision;
    if (oc_source_fetch(&revision, c->source, c->pass_arena, err) < 0)
        return -1;
    if (oc_text_equal(revision, c->revision))
        return 0;
    oc_arena_free(c->manifests_arena);
    c->manifests_arena = oc_arena_new();
    c->revision = NULL;
    if (oc_read_manifests(&c->manifests, c->source, revision, c->config->source_path,
                          c->manifests_arena, err) < 0)
        return -1;
    c->revision = oc_text_copy(c->manifests_arena, revision);
    return 0;
}

static oc_pin_input pin_input(const oc_controller *c) {
    return (oc_pin_input){c->config, oc_ledger_current(c->ledger), c->source, c->revision,
                          &c->manifests};
}

/* The ledger has just been fetched, and must come first. Were the manifests the older of the two, a
 * request that another replica has just recorded would look deleted, and be cancelled for good. */
static int fetch(oc_controller *c, oc_error *err) {
    if (oc_results_save(&c->results, oc_controller_update(c), err) < 0)
        return -1;
    if (c->manifests_arena == NULL && oc_release_abandoned_holds(c, err) < 0)
        return -1;
    if (read_manifests(c, err) < 0)
        return -1;
    oc_arena_keep(c->pass_arena, c->manifests_arena);
    oc_pin_input pin = pin_input(c);
    return oc_pin_check(&pin, err);
}

/* 2. Plan */

/* The ledger does not know when a resource without a record was first seen, nor which open intents
 * are this process's. The memory of an item that is to be written gets its attempt later. */
static void remember(oc_controller *c) {
    c->memories = (oc_memories){0};
    OC_EACH (item, c->plan.items) {
        bool open = item->status.phase == OC_PHASE_APPLYING && item->memory.attempt != NULL;
        if (item->record == NULL || open || item->action == OC_ACTION_WRITE)
            OC_PUSH(c->pass_arena, c->memories,
                    (oc_memory){item->status.name, item->status.kind, item->first_seen,
                                open ? item->memory.attempt : NULL, item->memory.settle_at});
    }
    OC_SORT(c->memories, oc_by_memory);
}

static oc_memory *memory_of(const oc_controller *c, const oc_status *status) {
    return OC_SEARCH(c->memories, (&(oc_memory){.name = status->name, .kind = status->kind}),
                     oc_by_memory);
}

/* A forge that is well answers in time for the resource's first record, and its first event. */
#define PATIENCE_WITH_FORGE OC_SECOND

static oc_plan begin_plan(oc_controller *c, oc_plan_input *input) {
    oc_reviews_forget_gone(
        &c->reviews, oc_manifests_settle_names(input->manifests, input->ledger, c->pass_arena),
        c->revision);
    oc_arena_keep(c->pass_arena, c->reviews.arena);
    input->reviews = c->reviews.by_key;
    return oc_plan_begin(input, c->pass_arena);
}

static int make_plan(oc_controller *c, oc_error *err) {
    const oc_ledger_view *view = oc_ledger_current(c->ledger);
    const char *path = c->config->source_path;
    const oc_tree *tree;
    oc_manifests *manifests = OC_NEW(c->pass_arena, oc_manifests);
    oc_map merged_at;
    if (oc_source_tree(&tree, c->source, c->revision, c->pass_arena, err) < 0 ||
        oc_refuse_namesakes(manifests, &c->manifests, tree, path, view, c->pass_arena, err) < 0 ||
        oc_find_merge_times(&merged_at, c->source, c->revision, path, manifests, view,
                            c->pass_arena, err) < 0)
        return -1;
    const oc_ledger_times *times = oc_controller_times(c);
    oc_searches_collect(&c->clusters->searches, 0);
    oc_reviews_collect(&c->reviews, 0);
    oc_plan_input input = {.config = c->config,
                           .manifests = manifests,
                           .ledger = view,
                           .now = times->now,
                           .uptime = times->uptime,
                           .times = times,
                           .leaving = c->leaving,
                           .scope = path,
                           .owner = c->owner,
                           .started = c->started,
                           .merged_at = merged_at,
                           .trails = c->trails,
                           .searches = c->clusters->searches.by_key,
                           .asks_forge = oc_forge_can_be_asked(&c->config->forge),
                           .memories = c->memories,
                           .hooks = oc_drains_progress(&c->drains, view, c->pass_arena),
                           .tasks = oc_tasks_collect(&c->tasks, c->pass_arena)};
    c->plan = begin_plan(c, &input);
    if (oc_reviews_follow(&c->reviews, &c->plan, c->source, c->revision) &&
        oc_reviews_collect(&c->reviews, PATIENCE_WITH_FORGE))
        c->plan = begin_plan(c, &input);
    oc_observe(c->clusters, &c->plan);
    oc_hook_inspections inspections = oc_plan_decide(&c->plan);
    oc_searches_follow(&c->clusters->searches, &c->plan);
    oc_reviews_follow(&c->reviews, &c->plan, c->source, c->revision);
    oc_drains_inspect(&c->drains, inspections, c->pass_arena);
    oc_plan_new_holds(&c->plan, inspections);
    c->wake_at = c->plan.wake_at != 0 ? input.uptime + (c->plan.wake_at - input.now) : 0;
    c->awaits_lease = oc_has_abandoned_lease(view, times);

    remember(c);
    c->outcomes = oc_alloc(c->pass_arena, c->plan.items.len, sizeof *c->outcomes);
    OC_EACH (item, c->plan.items)
        c->outcomes[item - c->plan.items.items] =
            (oc_outcome){.status = item->status, .action = item->action};
    return 0;
}

/* 3. Record */

static void record_announcements(const oc_controller *c, oc_update *update) {
    OC_EACH (each, c->announcements) {
        const oc_record *was = oc_view_record(update->base, each->kind, each->name);
        if (was == NULL || oc_text_equal(was->verdict, each->verdict))
            continue;
        oc_record *record = oc_update_edit(update, each->kind, each->name);
        if (each->type == OC_EVENT_CAUGHT_UP && record->verdict != NULL /* It was undone. */)
            continue;
        record->verdict = each->verdict;
        oc_update_notify(
            update, record,
            (oc_event){.type = each->type, .verdict = each->verdict, .advice = each->advice});
    }
}

/* One commit has the intents with their backups, the holds, the new phases and their events. */
static int record(oc_controller *c, oc_update *update, oc_error *err) {
    c->attempt = oc_random_id(c->pass_arena);
    c->send_by = oc_clock_uptime() + c->config->apply_timeout / 2;
    *update = oc_controller_update(c);
    oc_outbox_record(c->notifier, update, false);
    if (oc_update_put_plan(update, &c->plan, c->attempt, c->source, c->revision, err) < 0)
        return -1;
    oc_follow_ups_record(&c->follow_ups, update, &c->plan, c->outcomes);
    record_announcements(c, update);
    oc_time rewind_due = oc_rewinds_record(&c->rewinds, update, &c->plan);
    if (rewind_due != 0)
        oc_controller_wake(c, c->plan.in.uptime + (rewind_due - c->plan.in.now));
    oc_update_put_errors(update, c->plan.in.manifests);
    oc_pin_input pin = pin_input(c);
    update->change.source = oc_pin_if_missing(&pin);
    return 0;
}

/* One try of the compare-and-swap. */
static int fetch_plan_and_record(oc_update *update, void *controller, oc_error *err) {
    oc_controller *c = controller;
    if (c->plan.arena != NULL)
        begin(c);
    return fetch(c, err) < 0 || make_plan(c, err) < 0 ? -1 : record(c, update, err);
}

/* 4. Act */

/* Without a won commit nothing is written. One that may still land is taken back if it does. */
static void withdraw_intents(oc_controller *c, oc_swap swap) {
    oc_write_facts facts = {
        .held_back = {OC_REASON_LEDGER_FAILED, "its intent did not reach the ledger"}};
    OC_EACH (item, c->plan.items) {
        oc_outcome *outcome = &c->outcomes[item - c->plan.items.items];
        if (item->action == OC_ACTION_WRITE ||
            (item->question == OC_QUESTION_MOVES && item->status.phase == OC_PHASE_APPLYING))
            *outcome = oc_plan_outcome(&c->plan, item, &facts, c->pass_arena);
        if (item->action == OC_ACTION_WRITE && swap == OC_SWAP_UNKNOWN)
            OC_PUSH(c->pass_arena, c->results,
                    (oc_result){*outcome, c->attempt,
                                oc_clock_uptime() + oc_plan_intent_length(c->config, item)});
    }
}

bool oc_pass_collect_outcomes(oc_controller *c) {
    oc_results results = oc_apply_collect(c->clusters, c->pass_arena);
    if (results.len > 0)
        OC_RESERVE(c->pass_arena, c->results, results.len);
    OC_EACH (result, results) {
        const oc_outcome *outcome = &result->outcome;
        OC_PUSH(c->pass_arena, c->results, *result);
        const oc_plan_item *item =
            oc_plan_find(&c->plan, outcome->status.kind, outcome->status.name);
        if (item != NULL)
            c->outcomes[item - c->plan.items.items] = *outcome;
        oc_memory *memory = memory_of(c, &outcome->status);
        if (memory != NULL && outcome->action == OC_ACTION_AWAIT)
            memory->settle_at = outcome->again_at;
        else if (memory != NULL)
            memory->attempt = NULL;
        if (outcome->again_at != 0)
            oc_controller_wake(c, OC_MIN(outcome->again_at, result->keep_until));
    }
    return results.len > 0;
}

/* True if some write has ended. A later pass collects those on a slow cluster. */
static bool write_offsets(oc_controller *c) {
    OC_EACH (item, c->plan.items)
        if (item->action == OC_ACTION_WRITE) {
            oc_memory *memory = memory_of(c, &item->status);
            memory->attempt = c->attempt;
            memory->settle_at = INT64_MAX;
        }
    oc_apply_start(c->clusters, &c->plan, c->attempt, c->send_by);
    oc_clusters_wait(c->clusters);
    if (!oc_pass_collect_outcomes(c))
        return false;
    oc_finished_items finished = {0};
    OC_EACH (item, c->plan.items)
        if (item->action == OC_ACTION_WRITE &&
            c->outcomes[item - c->plan.items.items].action == OC_ACTION_NONE)
            OC_PUSH(c->pass_arena, finished, item);
    oc_drains_release(&c->drains, &c->plan, finished);
    oc_error err;
    if (oc_results_save(&c->results, oc_controller_update(c), &err) < 0)
        report_error(c, &err);
    return true;
}

/* Whether what has just ended lets something else go ahead. */
static bool lets_another_proceed(const oc_controller *c, bool wrote) {
    bool ended = wrote, awaited = false, draining = false;
    OC_EACH (item, c->plan.items) {
        const oc_status *status = &c->outcomes[item - c->plan.items.items].status;
        bool settled = item->question == OC_QUESTION_RESULT && status->phase != OC_PHASE_APPLYING;
        ended |= settled;
        awaited |= oc_reason_has(status->reason, OC_REASON_AWAITS_OTHER) ||
                   (settled && !status->kind->once);
        draining |= status->reason == OC_REASON_DRAINING || status->reason == OC_REASON_HOOK_BUSY;
    }
    OC_EACH (next, c->plan.holds)
        if (next->action == OC_HOLD_DELETE && (draining || next->hold.failure != NULL))
            return true; /* The hook is free, or RestartFailed no longer holds. */
    return ended && awaited;
}

static void act(oc_controller *c, oc_swap swap) {
    if (swap != OC_SWAP_WON)
        withdraw_intents(c, swap);
    if (swap == OC_SWAP_LOST) {
        oc_controller_wake(c, c->plan.in.uptime);
        return;
    }
    oc_drains_follow(&c->drains, &c->plan, swap == OC_SWAP_WON, c->send_by);
    if (swap != OC_SWAP_WON)
        return;
    oc_tasks_follow(&c->tasks, &c->plan, c->attempt, c->send_by);
    bool wrote = write_offsets(c);
    if (lets_another_proceed(c, wrote))
        oc_controller_wake(c, c->plan.in.uptime);
}

/* After a failure nothing is stopped or written, but no consumer stays stopped past its lease. */
static void act_without_remote(oc_controller *c) {
    oc_error ignored; /* With no cache there is nothing to restart from. */
    if (oc_ledger_current(c->ledger)->tip == NULL)
        (void)oc_ledger_load_cached(c->ledger, &ignored);
    const oc_ledger_view *view = oc_ledger_current(c->ledger);
    const oc_ledger_times *times = oc_controller_times(c);
    oc_drains_poll(&c->drains);
    c->wake_at = 0;
    c->awaits_lease = false;
    OC_EACH (hold, view->holds) {
        oc_duration left = oc_drains_release_lapsed(&c->drains, *hold, times);
        if (left > 0)
            oc_controller_wake(c, times->uptime + left);
        c->awaits_lease |= oc_hold_looks_abandoned(*hold, times);
    }
    oc_drains_retry_starts(&c->drains);
    if (oc_results_pending(&c->results, times->uptime) || oc_tasks_leased(&c->tasks, c->config))
        oc_controller_wake(c, times->uptime + OC_SECOND);
}

/* 5. Report */

static void report(oc_controller *c) {
    oc_report *out = &c->result.report;
    const oc_ledger_view *view = oc_ledger_current(c->ledger);
    out->revision = c->revision;
    c->result.ledger = view;
    if (c->plan.arena != NULL) {
        c->result.manifests = c->plan.in.manifests;
        oc_rows_from_plan(out, &c->plan, c->outcomes, view, c->started);
    } else {
        c->result.manifests = c->revision != NULL ? &c->manifests : NULL;
        oc_rows_from_ledger(out, view, c->started, c->pass_arena);
    }
}

/* 6. Follow up */

/* Events go out only now that the ledger has them. */
static void follow_up(oc_controller *c) {
    oc_update now = oc_controller_update(c);
    oc_outbox_send(c->notifier, &now);
    if (oc_follow_ups_look(&c->follow_ups, c->clusters, &c->plan, now.base))
        oc_controller_wake(c, c->plan.in.uptime);
}

void oc_pass_run(oc_controller *c) {
    oc_pass_collect_outcomes(c);
    begin(c);

    oc_error err;
    oc_update update = {.ledger = c->ledger};
    oc_swap swap = OC_SWAP_FAILED;
    if (oc_ledger_refresh(c->ledger, &err) == 0)
        swap = oc_update_commit(&update, fetch_plan_and_record, c, &err);
    if (swap == OC_SWAP_FAILED || swap == OC_SWAP_UNKNOWN)
        report_error(c, &err);

    if (update.config != NULL) /* The last try got as far as its commit. */
        act(c, swap);
    else
        c->plan = (oc_plan){0};
    if (!c->result.fresh)
        act_without_remote(c);

    report(c);
    if (c->result.fresh)
        follow_up(c);
    else
        c->plan = (oc_plan){0};
    c->announcements.len = 0; /* What did not reach the ledger is announced again. */
    c->passed_at = oc_clock_uptime();
}
