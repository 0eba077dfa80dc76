#include "recoveries.h"

#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"
#include "recovery_run.h"

enum { BETWEEN_REDRAWS_MS = 200 };

static bool is_working(oc_recovery_run *run) {
    return run->worker != NULL && !oc_worker_finished(run->worker, 0);
}

oc_recovery_states oc_recoveries_states(oc_recoveries *all, oc_arena *arena) {
    oc_recovery_states states = {0};
    size_t kept = 0;
    OC_EACH (each, all->runs) {
        oc_recovery_run *run = *each;
        if (run->unwanted && !is_working(run)) {
            oc_run_free(run);
            continue;
        }
        all->runs.items[kept++] = run;
        if (!run->unwanted)
            OC_PUSH(arena, states, oc_run_collect(run, arena));
    }
    all->runs.len = kept;
    return states;
}

bool oc_recovery_needs_lease(const oc_plan_item *item) {
    return item->recovery != NULL &&
           (item->recovery->step == OC_RECOVERY_START || item->recovery->step == OC_RECOVERY_RENEW);
}

static oc_recovery_run *find_run(const oc_recoveries *all, const char *name) {
    OC_EACH (run, all->runs)
        if (!(*run)->unwanted && oc_text_equal((*run)->state.name, name))
            return *run;
    return NULL;
}

/* A catch-up is halted, but stays until the ledger has what it came to. */
static void review(oc_recovery_run *run, const oc_plan_item *item) {
    const oc_recovery_plan *plan = item != NULL ? item->recovery : NULL;
    bool leased = plan != NULL && item->status.phase == OC_PHASE_APPLYING &&
                  run->state.attempt != NULL && item->record != NULL &&
                  oc_text_equal(item->record->intent.attempt, run->state.attempt);
    if (leased && plan->step != OC_RECOVERY_START) {
        if (plan->step == OC_RECOVERY_REST)
            oc_run_halt(run);
        return;
    }
    run->state.attempt = NULL;
    run->state.noted_drained &= plan != NULL && plan->drained;
    bool open = plan != NULL && item->manifest != NULL &&
                oc_text_equal(item->manifest->digest, run->state.digest) &&
                item->status.phase != OC_PHASE_FAILED && !oc_phase_is_over(item->status.phase);
    run->unwanted = !open || run->catch_up != NULL;
    if (run->unwanted) {
        oc_run_permit(run, 0);
        oc_run_halt(run);
    }
}

static oc_recovery_run *run_for(oc_recoveries *all, const oc_plan_item *item) {
    oc_recovery_run *run = find_run(all, item->status.name);
    if (run != NULL)
        return run;
    if (all->arena == NULL)
        all->arena = oc_arena_new();
    OC_PUSH(all->arena, all->runs, oc_run_new(item->manifest));
    return *OC_LAST(all->runs);
}

void oc_recoveries_follow(oc_recoveries *all, const oc_plan *plan, const char *attempt,
                          oc_duration permit) {
    OC_EACH (run, all->runs)
        if (!(*run)->unwanted)
            review(*run, oc_plan_find(plan, OC_KIND_RECOVERY, (*run)->state.name));
    OC_EACH (item, plan->items) {
        oc_recovery_step step = item->recovery != NULL ? item->recovery->step : OC_RECOVERY_REST;
        if (step == OC_RECOVERY_SURVEY && !plan->in.leaving)
            oc_run_survey(run_for(all, item), item, plan->in.dry_run);
        if (oc_recovery_needs_lease(item))
            oc_run_permit(run_for(all, item), permit);
        if (step == OC_RECOVERY_START)
            oc_run_start(run_for(all, item), item->recovery, attempt);
    }
}

bool oc_recoveries_poll(oc_recoveries *all) {
    bool news = false;
    OC_EACH (each, all->runs) {
        oc_recovery_run *run = *each;
        if (run->worker != NULL && !run->announced && !is_working(run))
            news = run->announced = true;
    }
    return news;
}

bool oc_recoveries_working(const oc_recoveries *all) {
    OC_EACH (run, all->runs)
        if ((*run)->worker != NULL && !(*run)->announced)
            return true;
    return false;
}

bool oc_recoveries_leased(const oc_recoveries *all, const oc_config *config) {
    OC_EACH (run, all->runs)
        if ((*run)->state.attempt != NULL &&
            ((*run)->permit + config->apply_timeout > oc_clock_uptime()))
            return true;
    return false;
}

static const char *reading_text(const oc_recovery_run *run, oc_arena *arena) {
    return oc_format(arena, "read %s of %s",
                     oc_plural(arena, oc_survey_records_read(run->survey), "dead letter"),
                     run->order.topic);
}

static void show(oc_status *status, oc_recovery_run *run, oc_arena *arena) {
    if (status->reason == OC_REASON_SURVEYING) {
        bool reads = run->state.surveying && run->survey != NULL;
        status->message = reads ? reading_text(run, arena) : "reading the dead letters";
    } else if (status->phase == OC_PHASE_APPLYING && run->state.attempt != NULL) {
        oc_recovery_state state = run->state;
        if (run->catch_up != NULL)
            state.advance = oc_catch_up_advance(run->catch_up, arena);
        oc_plan_show_progress(status, &state, arena);
    }
}

void oc_recoveries_show(oc_recoveries *all, oc_report *report) {
    oc_arena_free(all->shown);
    all->shown = NULL;
    for (size_t i = 0; all->runs.len > 0 && i < report->rows.len; i++) {
        oc_status *status = &report->rows.items[i].status;
        oc_recovery_run *run =
            status->kind == OC_KIND_RECOVERY ? find_run(all, status->name) : NULL;
        if (run == NULL)
            continue;
        if (all->shown == NULL)
            all->shown = oc_arena_new();
        show(status, run, all->shown);
    }
}

bool oc_recoveries_await(oc_recoveries *all) {
    bool any = false;
    OC_EACH (each, all->runs) {
        oc_recovery_run *run = *each;
        any |= run->worker != NULL;
        while (run->worker != NULL && !oc_worker_finished(run->worker, BETWEEN_REDRAWS_MS)) {
            oc_arena *scratch = oc_arena_new();
            if (run->survey != NULL)
                oc_progress("%s: %s", run->state.name, reading_text(run, scratch));
            oc_arena_free(scratch);
        }
    }
    oc_progress_end();
    return any;
}

void oc_recoveries_interrupt(oc_recoveries *all) {
    OC_EACH (run, all->runs) {
        if ((*run)->catch_up != NULL && is_working(*run))
            oc_run_halt(*run);
        else
            oc_run_stop(*run);
    }
}

void oc_recoveries_stop(oc_recoveries *all) {
    OC_EACH (run, all->runs)
        oc_run_halt(*run);
    OC_EACH (run, all->runs)
        oc_run_stop(*run);
}

void oc_recoveries_clear(oc_recoveries *all) {
    oc_recoveries_stop(all);
    OC_EACH (run, all->runs)
        oc_run_free(*run);
    oc_arena_free(all->shown);
    oc_arena_free(all->arena);
    *all = (oc_recoveries){0};
}
