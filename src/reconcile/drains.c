#include "drains.h"

#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"
#include "offsetctl/base/thread.h"
#include "offsetctl/hooks.h"

#define BETWEEN_CHECKS OC_SECOND
#define FIRST_RETRY OC_SECOND
#define LONGEST_RETRY OC_MINUTE
#define LONGEST_INSPECTION (5 * OC_SECOND)
#define BRIEFLY OC_SECOND
#define BETWEEN_POLLS INT64_C(20)

typedef enum { CALL_NONE, CALL_STOP, CALL_CHECK, CALL_START } call_kind;

typedef struct {
    call_kind kind;
    oc_hook_call call;
    oc_duration stop_by;
    oc_stage stage;
    bool failed;
    oc_error detail;
} errand;

typedef struct oc_drain_run run;
struct oc_drain_run {
    run *next;
    oc_arena *arena;
    oc_hold hold; /* As it was when we began; only its first holder. */
    oc_stage stage, reported;
    oc_error detail;
    bool orphaned; /* The ledger has no hold for it, so nobody else would start them. */
    call_kind due;
    oc_duration stop_by, check_at, retry_at, retry_pause;
    oc_job *job;
    errand errand; /* The job's. */
};

static int make_call(oc_hook_call *out, const oc_config *config, const oc_hold *hold,
                     oc_error *err) {
    const oc_hook_config *hook = oc_config_hook(config, hold->hook);
    if (hook == NULL || (hook->kind != OC_HOOK_KUBERNETES && hook->kind != OC_HOOK_STOP_START))
        return oc_fail(err, OC_REASON_HOOK_FAILED, "the config has no drain hook \"%s\"",
                       hold->hook);
    const char *name = hold->holders.len > 0 ? hold->holders.items[0].name : "";
    *out = (oc_hook_call){hook, name, hold->cluster, hold->group, hold->restore, hook->timeout};
    return oc_config_require(hook->unresolved, err);
}

static void check_hook(errand *e, oc_arena *arena) {
    static const oc_stage stages[] = {[OC_HOOK_STOPPING] = OC_STAGE_STOPPING,
                                      [OC_HOOK_STOPPED] = OC_STAGE_STOPPED,
                                      [OC_HOOK_OVERRIDDEN] = OC_STAGE_OVERRIDDEN};
    oc_hook_state state;
    const char *detail = NULL;
    if (oc_hook_check(&state, &detail, &e->call, arena, &e->detail) < 0)
        return;
    e->stage = stages[state];
    oc_error_set(&e->detail, OC_REASON_NONE, "%s", detail != NULL ? detail : "");
}

static void run_errand(void *item, oc_arena *unused) {
    (void)unused;
    errand *e = item;
    oc_arena *arena = oc_arena_new();
    if (e->kind == CALL_START) {
        e->failed = e->failed || oc_hook_start(&e->call, arena, &e->detail) < 0;
        e->stage = e->failed ? OC_STAGE_START_FAILED : OC_STAGE_STARTED;
    } else if (e->kind == CALL_STOP && oc_clock_uptime() >= e->stop_by) {
        e->stage = OC_STAGE_NONE; /* Another may have the hold by now; it must be taken anew. */
    } else if (e->kind == CALL_STOP &&
               (e->failed || oc_hook_stop(&e->call, arena, &e->detail) < 0)) {
        e->stage = OC_STAGE_STOP_FAILED;
    } else if (!e->failed) {
        if (e->kind == CALL_STOP)
            e->stage = OC_STAGE_STOPPING;
        check_hook(e, arena);
    }
    oc_arena_free(arena);
}

static void collect(run *r) {
    if (r->due != CALL_NONE)
        return; /* It has been overtaken. */
    r->stage = r->errand.stage;
    r->detail = r->errand.detail;
    r->check_at = oc_clock_uptime() + BETWEEN_CHECKS;
    if (r->stage == OC_STAGE_STARTED)
        oc_log(OC_LOG_INFO, "hook %s: started the consumers again", r->hold.hook);
    if (r->stage != OC_STAGE_START_FAILED)
        return;
    oc_log(OC_LOG_ERROR, "hook %s: the consumers are still stopped: %s", r->hold.hook,
           r->detail.message);
    r->retry_pause = OC_MIN(OC_MAX(2 * r->retry_pause, FIRST_RETRY), LONGEST_RETRY);
    r->retry_at = oc_clock_uptime() + r->retry_pause;
}

static void await_call(run *r, oc_duration patience) {
    if (r->job != NULL && oc_job_finish(&r->job, patience))
        collect(r);
}

static void advance(const oc_drains *drains, run *r, oc_duration patience) {
    await_call(r, patience);
    if (r->job != NULL)
        return;
    bool stopping = r->stage == OC_STAGE_STOPPING || r->stage == OC_STAGE_STOPPED;
    if (r->due == CALL_NONE && stopping && oc_clock_uptime() >= r->check_at)
        r->due = CALL_CHECK;
    if (r->due == CALL_NONE)
        return;
    r->errand = (errand){.kind = r->due, .stop_by = r->stop_by, .stage = r->stage};
    r->errand.failed = make_call(&r->errand.call, drains->config, &r->hold, &r->errand.detail) < 0;
    r->due = CALL_NONE;
    r->job = oc_job_start(run_errand, &r->errand, NULL);
    await_call(r, patience);
}

static run *find_run(const oc_drains *drains, const char *hook) {
    run *r = drains->runs;
    while (r != NULL && !oc_text_equal(r->hold.hook, hook))
        r = r->next;
    return r;
}

/* Texts are only ever added to the run's arena, since a call may still be using the old ones. */
static run *run_for(oc_drains *drains, const oc_hold *hold) {
    run *r = find_run(drains, hold->hook);
    if (r == NULL) {
        oc_arena *arena = oc_arena_new();
        r = OC_NEW(arena, run);
        *r = (run){.next = drains->runs, .arena = arena};
        drains->runs = r;
    }
    r->hold = (oc_hold){.hook = oc_text_copy(r->arena, hold->hook),
                        .restore = oc_text_copy(r->arena, hold->restore),
                        .cluster = oc_text_copy(r->arena, hold->cluster),
                        .group = oc_text_copy(r->arena, hold->group),
                        .owner = oc_text_copy(r->arena, hold->owner),
                        .deadline = hold->deadline};
    if (hold->holders.len > 0)
        OC_PUSH(r->arena, r->hold.holders,
                (oc_holder){.name = oc_text_copy(r->arena, hold->holders.items[0].name)});
    return r;
}

static void drop_run(oc_drains *drains, run *r) {
    run **link = &drains->runs;
    while (*link != r)
        link = &(*link)->next;
    *link = r->next;
    oc_job_finish(&r->job, -1);
    oc_arena_free(r->arena);
}

static void stop(oc_drains *drains, const oc_hold *hold, oc_duration stop_by) {
    run *r = run_for(drains, hold);
    oc_log(OC_LOG_INFO, "hook %s: stopping the consumers", hold->hook);
    r->stage = r->reported = OC_STAGE_STOP_CALLED;
    oc_error_set(&r->detail, OC_REASON_NONE, "its stop call has not returned");
    r->due = CALL_STOP;
    r->stop_by = stop_by;
    advance(drains, r, 0);
}

static bool retry_is_due(const run *r) {
    return r->stage == OC_STAGE_START_FAILED && r->job == NULL && oc_clock_uptime() >= r->retry_at;
}

/* Does nothing if they have been started already, or a start is under way or not yet due again. */
static void start(oc_drains *drains, const oc_hold *hold) {
    run *r = find_run(drains, hold->hook);
    if (r == NULL || r->stage < OC_STAGE_STARTING) {
        oc_hold copy = *hold; /* It may be the run's own. */
        r = run_for(drains, &copy);
        r->stage = r->reported = OC_STAGE_STARTING;
    } else if (!retry_is_due(r)) {
        return;
    }
    r->due = CALL_START;
    advance(drains, r, 0);
}

/* The runs take turns, so that a call that hangs holds up no other hook's start. */
void oc_drains_wait(oc_drains *drains, oc_duration patience) {
    oc_duration began = oc_clock_uptime();
    for (bool calling = true; calling && oc_clock_uptime() - began < patience;) {
        calling = false;
        for (run *r = drains->runs; r != NULL; r = r->next) {
            await_call(r, BETWEEN_POLLS);
            if (r->due == CALL_START)
                advance(drains, r, 0);
            calling |= r->job != NULL;
        }
    }
}

void oc_drains_clear(oc_drains *drains) {
    while (drains->runs != NULL)
        drop_run(drains, drains->runs);
}

bool oc_drains_poll(oc_drains *drains) {
    bool news = false;
    for (run *r = drains->runs; r != NULL; r = r->next) {
        advance(drains, r, 0);
        news |= r->stage != r->reported || retry_is_due(r);
        r->reported = r->stage;
    }
    return news;
}

bool oc_drains_busy(const oc_drains *drains) {
    for (const run *r = drains->runs; r != NULL; r = r->next)
        if (r->reported != OC_STAGE_START_FAILED || r->stage != r->reported || r->job != NULL)
            return true;
    return false;
}

static bool is_foreign(const oc_drains *drains, const oc_hold *hold) {
    return hold != NULL && !oc_text_equal(hold->owner, drains->owner);
}

/* A start of ours says nothing about a hold that someone else has had a hand in since. */
static bool is_outdated(const oc_drains *drains, const run *r, const oc_hold *hold) {
    return hold == NULL ||
           (is_foreign(drains, hold) &&
            (r->hold.deadline != hold->deadline || !oc_text_equal(r->hold.owner, hold->owner)));
}

oc_hooks_progress oc_drains_progress(oc_drains *drains, const oc_ledger_view *view,
                                     oc_arena *arena) {
    oc_hooks_progress all = {0};
    oc_drains_poll(drains);
    for (run *r = drains->runs, *next; r != NULL; r = next) {
        next = r->next;
        const oc_hold *hold = oc_view_hold(view, r->hold.hook);
        bool outdated = is_outdated(drains, r, hold);
        /* Our stop may have landed after the start of whoever took over. */
        r->orphaned = hold == NULL && (r->orphaned || r->stage < OC_STAGE_STARTING);
        if (r->orphaned)
            start(drains, &r->hold);
        bool ended = r->stage == OC_STAGE_STARTED || (r->stage > OC_STAGE_STARTED && !r->orphaned);
        if (outdated && ended && r->job == NULL)
            drop_run(drains, r);
        else if (!outdated || hold == NULL)
            OC_PUSH(arena, all,
                    (oc_hook_progress){oc_text_copy(arena, r->hold.hook), r->stage,
                                       oc_text_copy(arena, r->detail.message)});
    }
    return all;
}

typedef struct {
    const oc_config *config;
    oc_hold *hold;
    oc_fault fault;
} inspection;

static void inspect(void *item, oc_arena *arena) {
    inspection *in = item;
    oc_hook_call call;
    oc_error err;
    int rc = make_call(&call, in->config, in->hold, &err);
    call.timeout = rc == 0 ? OC_MIN(call.timeout, LONGEST_INSPECTION) : 0;
    if (rc < 0 || oc_hook_inspect(&in->hold->restore, &call, arena, &err) < 0)
        in->fault = (oc_fault){OC_REASON_DRAIN_FAILED,
                               oc_format(arena,
                                         "hook \"%s\" cannot be used, so nothing was "
                                         "stopped: %s",
                                         in->hold->hook, err.message)};
}

static void give_up_hold(oc_plan *plan, const char *hook, oc_fault fault) {
    OC_EACH (next, plan->holds)
        if (oc_text_equal(next->hold.hook, hook))
            *next = (oc_hold_plan){.hold = next->hold, .step = OC_HOLD_KEEP};
    OC_EACH (item, plan->items) {
        if (!oc_text_equal(item->holds, hook))
            continue;
        item->status.phase = OC_PHASE_BLOCKED;
        item->status.reason = fault.reason;
        item->status.message = fault.message;
        item->holds = NULL;
        item->action = OC_ACTION_NONE;
    }
}

/* It happens between the fetch and the commit, so winning the commit proves that no other process
 * had them stopped at the time. */
void oc_drains_inspect(const oc_drains *drains, oc_plan *plan) {
    OC_VEC(inspection) inspections = {0};
    OC_EACH (next, plan->holds)
        if (oc_view_hold(plan->in.ledger, next->hold.hook) == NULL)
            OC_PUSH(plan->arena, inspections,
                    (inspection){.config = drains->config, .hold = &next->hold});
    OC_PARALLEL(inspect, inspections, plan->arena);
    OC_EACH (each, inspections)
        if (each->fault.reason != OC_REASON_NONE)
            give_up_hold(plan, each->hold->hook, each->fault);
}

void oc_drains_follow(oc_drains *drains, const oc_plan *plan, bool won, oc_duration stop_by) {
    OC_EACH (next, plan->holds) {
        run *r = find_run(drains, next->hold.hook);
        bool taken_over = is_foreign(drains, oc_view_hold(plan->in.ledger, next->hold.hook));
        if (next->step == OC_HOLD_TAKE && won && oc_clock_uptime() < stop_by) {
            stop(drains, &next->hold, stop_by);
        } else if (next->step == OC_HOLD_DELETE && won) {
            drop_run(drains, r);
        } else if (next->step == OC_HOLD_RETURN) {
            if (r != NULL && taken_over && r->stage == OC_STAGE_STARTING)
                r->due = CALL_START; /* The one under way may be older than their stop. */
            start(drains, &next->hold);
        }
    }
}

void oc_drains_release(oc_drains *drains, const oc_plan *plan) {
    OC_EACH (next, plan->holds) {
        run *r = find_run(drains, next->hold.hook);
        bool needed = false;
        OC_EACH (item, plan->items)
            needed |= oc_text_equal(item->holds, next->hold.hook);
        if (r == NULL || needed || r->stage >= OC_STAGE_STARTING)
            continue;
        start(drains, &next->hold);
        advance(drains, r, BRIEFLY);
    }
}

/* Our own start follows our own stop, so it need not wait for the longer lease of a stop call. */
oc_duration oc_drains_release_lapsed(oc_drains *drains, const oc_hold *hold,
                                     const oc_ledger_times *times) {
    oc_time end = is_foreign(drains, hold)
                      ? oc_lease_end(times, hold->owner, hold->deadline)
                      : oc_ledger_time(times, hold->at) + drains->config->apply_timeout;
    if (times->now < end && hold->failure == NULL)
        return end - times->now;
    start(drains, hold);
    return 0;
}

void oc_drains_retry_starts(oc_drains *drains) {
    for (run *r = drains->runs; r != NULL; r = r->next)
        if (r->stage == OC_STAGE_START_FAILED)
            start(drains, &r->hold);
}

void oc_drains_release_own(oc_drains *drains, const oc_ledger_view *view) {
    OC_EACH (hold, view->holds)
        if (oc_text_equal((*hold)->owner, drains->owner))
            start(drains, *hold);
    /* Where another has taken over, our stop may have landed after its start. */
    for (run *r = drains->runs; r != NULL; r = r->next)
        start(drains, &r->hold);
    oc_drains_wait(drains, INT64_MAX);
}
