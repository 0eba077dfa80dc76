/* A full pass, from the fetch to the report. */
#include "abandoned.h"
#include "apply.h"
#include "decisions.h"
#include "invalid.h"
#include "merge_times.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/kinds.h"
#include "pin.h"
#include "rows.h"
#include "state.h"

enum { MOST_RACES = 5 };

static void report_error(oc_controller *c, const oc_error *err) {
    oc_problems_add(&c->result.report.errors, err, c->pass_arena);
    c->result.fresh = false;
}

static void begin(oc_controller *c) {
    oc_arena_free(c->pass_arena);
    oc_ledger_sweep(c->ledger);
    c->pass_arena = oc_arena_new();
    c->plan = (oc_plan){0};
    c->wrote = false;
    c->wake_at = 0;
    c->result = (oc_pass_result){.report.style = OC_REPORT_RESULT, .fetched = true, .fresh = true};
}

static int read_manifests(oc_controller *c, oc_error *err) {
    const char *revision;
    if (oc_source_fetch(&revision, c->source, c->pass_arena, err) < 0)
        return -1;
    if (oc_text_equal(revision, c->revision))
        return 0;
    oc_arena_free(c->manifests_arena);
    c->manifests_arena = oc_arena_new();
    c->revision = NULL;
    const oc_tree *tree;
    const char *path = c->config->source_path;
    if (oc_source_tree(&tree, c->source, revision, c->manifests_arena, err) < 0 ||
        oc_manifests_load(&c->manifests, oc_all_kinds, tree, (oc_texts){&path, 1, 1},
                          c->manifests_arena, err) < 0)
        return -1;
    c->revision = oc_text_copy(c->manifests_arena, revision);
    return 0;
}

static int save_results(oc_controller *c, oc_error *err) {
    oc_journal blank = oc_controller_journal(c, c->pass_arena);
    return oc_results_save(&c->results, &blank, err);
}

static oc_pin_input pin_input(const oc_controller *c) {
    return (oc_pin_input){c->config, oc_ledger_current(c->ledger), c->source, c->revision,
                          &c->manifests};
}

/* The ledger comes first. Were the manifests the older of the two, a request that another replica
 * has just recorded would look deleted, and be cancelled for good. */
static int fetch(oc_controller *c, oc_error *err) {
    if (oc_ledger_refresh(c->ledger, err) < 0 || save_results(c, err) < 0)
        return -1;
    if (c->manifests_arena == NULL && oc_release_abandoned_holds(c, err) < 0)
        return -1;
    if (read_manifests(c, err) < 0)
        return -1;
    oc_pin_input pin = pin_input(c);
    return oc_pin_check(&pin, err);
}

static int make_plan(oc_controller *c, oc_error *err) {
    const oc_ledger_view *view = oc_ledger_current(c->ledger);
    oc_map merged_at;
    if (oc_find_merge_times(&merged_at, c->source, c->revision, &c->manifests, view, c->pass_arena,
                            err) < 0)
        return -1;
    const oc_ledger_times *times = oc_controller_times(c);
    oc_plan_input input = {.config = c->config,
                           .manifests = &c->manifests,
                           .ledger = view,
                           .now = times->now,
                           .uptime = times->uptime,
                           .times = times,
                           .leaving = c->leaving,
                           .scope = c->config->source_path,
                           .owner = c->owner,
                           .started = c->started,
                           .merged_at = merged_at,
                           .trails = c->trails,
                           .memories = c->memories,
                           .hooks = oc_drains_progress(&c->drains, view, c->pass_arena),
                           .tasks = oc_tasks_collect(&c->tasks, c->pass_arena)};
    c->plan = oc_plan_begin(&input, c->pass_arena);
    oc_fleet_observe(c->fleet, &c->plan);
    oc_hook_inspections inspections = oc_plan_decide(&c->plan);
    oc_drains_inspect(&c->drains, inspections, c->pass_arena);
    oc_plan_new_holds(&c->plan, inspections);
    c->wake_at = c->plan.wake_at != 0 ? input.uptime + (c->plan.wake_at - input.now) : 0;
    c->awaits_lease = oc_has_abandoned_lease(view, times);
    return 0;
}

static void put_news(oc_controller *c, oc_journal *journal) {
    OC_EACH (news, c->news) {
        const oc_record *was = oc_view_record(c->plan.in.ledger, news->kind, news->name);
        if (was == NULL || oc_text_equal(was->verdict, news->verdict))
            continue;
        oc_record *record = oc_journal_edit(journal, news->kind, news->name);
        if (news->type == OC_EVENT_CAUGHT_UP && record->verdict != NULL /* It was undone. */)
            continue;
        record->verdict = news->verdict;
        oc_journal_notify(
            journal, record,
            (oc_event){.type = news->type, .verdict = news->verdict, .advice = news->advice});
    }
}

static oc_duration intent_ends(const oc_journal *intents, const oc_plan_item *item) {
    return oc_clock_uptime() + oc_plan_intent_length(intents->config, item);
}

static void add_result(oc_controller *c, const oc_journal *intents, const oc_plan_item *item,
                       const char *attempt, bool withdrawn) {
    oc_result result = {item->status, attempt, withdrawn, intent_ends(intents, item)};
    oc_results_add(&c->results, &result);
}

/* Without a won commit nothing is written. One that may still land is taken back if it does. */
static void abandon_intents(oc_controller *c, const oc_journal *journal, const char *attempt,
                            oc_swap push) {
    oc_fault fault = {OC_REASON_LEDGER_FAILED, "its intent did not reach the ledger"};
    OC_EACH (item, c->plan.items) {
        if (item->action == OC_ACTION_WRITE ||
            (item->question == OC_QUESTION_MOVES && item->status.phase == OC_PHASE_APPLYING))
            item->status = oc_plan_outcome(&c->plan, item, &(oc_write_facts){.held_back = fault},
                                           c->pass_arena)
                               .status;
        if (item->action == OC_ACTION_WRITE && push == OC_SWAP_UNKNOWN)
            add_result(c, journal, item, attempt, true);
    }
}

static void wake_at(oc_controller *c, oc_duration at) {
    if (c->wake_at == 0 || at < c->wake_at)
        c->wake_at = at;
}

static void follow_up(oc_controller *c, const oc_applied *applied, const char *attempt,
                      oc_duration deadline) {
    oc_plan_item *item = applied->item;
    const oc_outcome *outcome = &applied->outcome;
    item->status = outcome->status;
    item->action = outcome->action;
    c->wrote = true;
    if (outcome->action == OC_ACTION_NONE)
        item->holds = NULL;
    if (outcome->action == OC_ACTION_AWAIT) {
        item->memory.attempt = attempt;
        item->memory.settle_at = outcome->again_at;
        wake_at(c, OC_MIN(outcome->again_at, deadline));
    } else if (outcome->again_at != 0) {
        wake_at(c, outcome->again_at);
    }
}

static void write_offsets(oc_controller *c, const oc_journal *intents, const char *attempt,
                          oc_duration send_by) {
    oc_applieds written = oc_apply(c->fleet, &c->plan, send_by);
    if (written.len == 0)
        return;
    OC_EACH (applied, written) {
        follow_up(c, applied, attempt, intent_ends(intents, applied->item));
        add_result(c, intents, applied->item, attempt, applied->outcome.withdrawn);
    }
    oc_drains_release(&c->drains, &c->plan, (oc_finished_items){0});
    oc_error err;
    if (save_results(c, &err) < 0)
        report_error(c, &err);
}

/* False if another writer came first: then the plan is void. */
static bool act(oc_controller *c) {
    oc_error err;
    const char *attempt = oc_random_id(c->pass_arena);
    oc_duration send_by = oc_clock_uptime() + c->config->apply_timeout / 2;
    oc_journal journal = oc_controller_journal(c, c->pass_arena);
    oc_outbox_record(c->notifier, &journal, false);
    oc_swap push = OC_SWAP_FAILED;
    if (oc_journal_plan(&journal, &c->plan, attempt, c->source, c->revision, &err) == 0) {
        oc_followed_record(&c->followed, &journal, &c->plan);
        put_news(c, &journal);
        oc_journal_invalid(&journal, c->plan.in.manifests);
        oc_pin_input pin = pin_input(c);
        journal.change.source = oc_pin_if_missing(&pin);
        push = oc_journal_push(&journal, &err);
    }
    if (push != OC_SWAP_WON)
        abandon_intents(c, &journal, attempt, push);
    if (push == OC_SWAP_LOST)
        return false;
    oc_drains_follow(&c->drains, &c->plan, push == OC_SWAP_WON, send_by);
    if (push != OC_SWAP_WON) {
        report_error(c, &err);
        return true;
    }
    oc_tasks_follow(&c->tasks, &c->plan, attempt, send_by);
    write_offsets(c, &journal, attempt, send_by);
    return true;
}

/* Every item is given its new memory, so that none points into the old ones once they are freed. */
static void keep_memories(oc_controller *c) {
    oc_arena *arena = oc_arena_new();
    oc_memories memories = {0};
    OC_EACH (item, c->plan.items) {
        oc_memory *memory = &item->memory;
        bool open = item->status.phase == OC_PHASE_APPLYING && memory->attempt != NULL;
        memory->first_seen = item->first_seen;
        memory->attempt = open ? oc_text_copy(arena, memory->attempt) : NULL;
        if (item->record == NULL || open)
            oc_map_put(&memories.of_kind[item->status.kind - oc_kinds],
                       oc_text_copy(arena, item->status.name),
                       oc_copy(arena, memory, 1, sizeof *memory), arena);
    }
    oc_arena_free(c->memories_arena);
    c->memories_arena = arena;
    c->plan.in.memories = c->memories = memories;
}

static bool waits_for_another(const oc_plan_item *item) {
    return oc_reason_has(item->status.reason, OC_REASON_AWAITS_OTHER);
}

/* Whether what has just ended lets something else go ahead. */
static bool has_cleared_the_way(const oc_plan *plan, bool wrote) {
    bool ended = wrote, awaited = false;
    OC_EACH (item, plan->items) {
        bool settled =
            item->question == OC_QUESTION_RESULT && item->status.phase != OC_PHASE_APPLYING;
        ended |= settled;
        awaited |= waits_for_another(item) || (settled && item->status.kind == OC_KIND_GROUP);
    }
    OC_EACH (next, plan->holds)
        OC_EACH (item, plan->items)
            if (next->step == OC_HOLD_DELETE && item->status.reason == OC_REASON_DRAINING)
                return true;
    OC_EACH (next, plan->holds)
        if (next->step == OC_HOLD_DELETE && next->hold.failure != NULL)
            return true; /* RestartFailed no longer holds. */
    return ended && awaited;
}

/* Nothing is stopped or written, but no consumer stays stopped past its lease. */
static void get_by_offline(oc_controller *c) {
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
            wake_at(c, times->uptime + left);
        c->awaits_lease |= oc_hold_looks_abandoned(*hold, times);
    }
    oc_drains_retry_starts(&c->drains);
    if (oc_results_pending(&c->results, times->uptime) || oc_tasks_leased(&c->tasks, c->config))
        wake_at(c, times->uptime + OC_SECOND);
}

static void publish(oc_controller *c, bool planned) {
    oc_report *report = &c->result.report;
    const oc_ledger_view *view = oc_ledger_current(c->ledger);
    report->revision = c->revision;
    c->result.ledger = view;
    c->result.manifests = c->revision != NULL ? &c->manifests : NULL;
    if (planned) {
        c->result.manifests = c->plan.in.manifests;
        oc_rows_from_plan(report, &c->plan, view, c->started);
    } else {
        oc_rows_from_ledger(report, view, c->started, c->pass_arena);
    }
    oc_journal blank = oc_controller_journal(c, c->pass_arena);
    if (c->result.fresh)
        oc_outbox_send(c->notifier, &blank);
}

void oc_pass_run(oc_controller *c) {
    bool planned = false, acted = false;
    for (int race = 0; race < MOST_RACES && !acted; race++) {
        oc_error err;
        begin(c);
        planned = fetch(c, &err) == 0 && make_plan(c, &err) == 0;
        if (!planned) {
            report_error(c, &err);
            break;
        }
        acted = act(c);
        keep_memories(c);
    }
    if (!c->result.fresh)
        get_by_offline(c);
    else if (!acted || has_cleared_the_way(&c->plan, c->wrote))
        wake_at(c, c->plan.in.uptime);
    publish(c, planned);
    if (c->result.fresh &&
        oc_followed_look(&c->followed, c->fleet, &c->plan, oc_ledger_current(c->ledger)))
        wake_at(c, c->plan.in.uptime);
    if (!c->result.fresh)
        c->plan = (oc_plan){0};
}
