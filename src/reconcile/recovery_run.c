#include "recovery_run.h"

#include "offsetctl/base/clock.h"

#define AFTER_FAILED_SURVEY (4 * OC_SECOND)

oc_recovery_run *oc_run_new(const oc_manifest *manifest) {
    oc_arena *own = oc_arena_new();
    oc_recovery_run *run = OC_NEW(own, oc_recovery_run);
    run->own = own;
    run->state.name = oc_text_copy(own, manifest->name);
    run->state.digest = oc_text_copy(own, manifest->digest);
    return run;
}

static oc_arena *renew(oc_arena **arena) {
    oc_arena_free(*arena);
    return *arena = oc_arena_new();
}

static void drop_work(oc_recovery_run *run) {
    oc_worker_free(run->worker);
    oc_catch_up_free(run->catch_up);
    oc_survey_free(run->survey);
    oc_broker_close(run->broker);
    oc_arena_free(run->work_arena);
    run->worker = NULL;
    run->catch_up = NULL;
    run->survey = NULL;
    run->broker = NULL;
    run->work_arena = NULL;
    run->state.surveying = false;
}

void oc_run_halt(oc_recovery_run *run) {
    if (run->catch_up != NULL)
        oc_catch_up_halt(run->catch_up);
    else if (run->worker != NULL && run->survey != NULL)
        oc_survey_halt(run->survey);
}

void oc_run_free(oc_recovery_run *run) {
    oc_run_halt(run);
    drop_work(run);
    oc_arena_free(run->findings_arena);
    oc_arena_free(run->lease_arena);
    oc_arena_free(run->own);
}

static oc_recovery_order copy_order(oc_recovery_order order, oc_arena *arena) {
    const char **texts[] = {&order.name,           &order.cluster, &order.group,
                            &order.recovery_group, &order.topic,   &order.to_topic};
    for (size_t i = 0; i < OC_COUNT(texts); i++)
        *texts[i] = oc_text_copy(arena, *texts[i]);
    OC_UNSHARE(arena, order.skip);
    OC_EACH (skip, order.skip)
        skip->partition = oc_partition_copy(arena, skip->partition);
    return order;
}

static oc_spans copy_spans(oc_spans spans, oc_arena *arena) {
    OC_UNSHARE(arena, spans);
    OC_EACH (span, spans)
        span->partition = oc_partition_copy(arena, span->partition);
    return spans;
}

/* A dry run calls no hook, and may well lack their programs and secrets. */
static int open_survey(oc_recovery_run *run, const oc_plan_item *item, bool dry_run,
                       oc_error *err) {
    if ((!dry_run && oc_recovery_check_hooks(&run->order, run->work_arena, err) < 0) ||
        oc_broker_open(&run->broker, item->cluster, run->order.timeout, err) < 0)
        return -1;
    run->survey = oc_survey_new(&run->order, run->broker, run->spans, item->recovery->counted);
    return 0;
}

static oc_duration take_step(void *item) {
    oc_recovery_run *run = item;
    if (run->catch_up != NULL)
        return oc_catch_up_step(run->catch_up);
    return run->survey != NULL ? oc_survey_step(run->survey) : OC_WORK_DONE;
}

static void start_worker(oc_recovery_run *run) {
    run->announced = false;
    run->worker = oc_worker_start(take_step, run);
}

void oc_run_survey(oc_recovery_run *run, const oc_plan_item *item, bool dry_run) {
    const oc_recovery_plan *plan = item->recovery;
    bool repeats = run->state.survey_fault.reason != OC_REASON_NONE && !item->transient;
    if (run->worker != NULL ||
        (repeats && (dry_run || oc_clock_uptime() < run->failed_at + AFTER_FAILED_SURVEY)))
        return;
    if (run->survey == NULL || !oc_text_equal(run->topic_id, plan->clearance.topic_id) ||
        !oc_survey_extend(run->survey, plan->spans)) {
        drop_work(run);
        oc_arena *arena = renew(&run->work_arena);
        run->order = copy_order(plan->order, arena);
        run->spans = copy_spans(plan->spans, arena);
        run->topic_id = oc_text_copy(arena, plan->clearance.topic_id);
        (void)open_survey(run, item, dry_run, &run->failure);
    }
    run->state.surveying = true;
    run->state.noted_drained = plan->drained;
    start_worker(run);
}

static void collect_survey(oc_recovery_run *run) {
    oc_arena *arena = renew(&run->findings_arena);
    oc_findings *findings = OC_NEW(arena, oc_findings);
    oc_worker_free(run->worker);
    run->worker = NULL;
    run->state.surveying = false;
    run->state.findings = findings;
    run->state.topic_id = oc_text_copy(arena, run->topic_id);
    run->state.survey_fault = (oc_fault){0};
    if (run->survey != NULL && oc_survey_findings(findings, run->survey, arena, &run->failure) == 0)
        return;
    findings->spans = copy_spans(run->spans, arena);
    run->state.survey_fault = oc_fault_of(arena, &run->failure);
    run->failed_at = oc_clock_uptime();
    drop_work(run);
}

void oc_run_start(oc_recovery_run *run, const oc_recovery_plan *plan, const char *attempt) {
    OC_ASSERT(run->survey != NULL && run->worker == NULL);
    oc_arena *arena = renew(&run->lease_arena);
    oc_recovery_state *state = &run->state;
    state->attempt = oc_text_copy(arena, attempt);
    state->base = plan->recovered;
    state->base.group = oc_text_copy(arena, state->base.group);
    state->base.moves = oc_moves_copy(arena, state->base.moves);
    state->base.backup = oc_commits_copy(arena, state->base.backup);
    state->advance = (oc_advance){0};
    state->ended = false;
    state->findings = NULL; /* The catch-up uses the survey up. */
    run->catch_up = oc_catch_up_new(run->survey, &plan->clearance);
    oc_catch_up_permit(run->catch_up, run->permit);
    start_worker(run);
}

void oc_run_permit(oc_recovery_run *run, oc_duration until) {
    run->permit = until;
    if (run->catch_up != NULL)
        oc_catch_up_permit(run->catch_up, until);
}

static void collect_catch_up(oc_recovery_run *run) {
    oc_recovery_state *state = &run->state;
    oc_worker_free(run->worker);
    run->worker = NULL;
    state->advance = oc_catch_up_advance(run->catch_up, run->lease_arena);
    state->ended = true;
    state->ended_at = oc_clock_uptime();
    bool in_vain = state->advance.fault.reason != OC_REASON_NONE &&
                   oc_letters_total(state->advance.done).delivered == 0;
    state->setbacks = in_vain ? state->setbacks + 1 : 0;
    drop_work(run);
}

oc_recovery_state oc_run_collect(oc_recovery_run *run, oc_arena *arena) {
    if (run->worker != NULL && oc_worker_finished(run->worker, 0))
        (run->catch_up != NULL ? collect_catch_up : collect_survey)(run);
    oc_recovery_state state = run->state;
    if (run->catch_up != NULL)
        state.advance = oc_catch_up_advance(run->catch_up, arena);
    return state;
}

void oc_run_stop(oc_recovery_run *run) {
    oc_run_halt(run);
    if (run->catch_up != NULL)
        collect_catch_up(run);
    drop_work(run);
    run->state.findings = NULL;
    run->state.survey_fault = (oc_fault){0};
}
