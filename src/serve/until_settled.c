/* The loop as `reconcile` runs it. */
#include "loop.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"
#include "offsetctl/base/thread.h"
#include "offsetctl/serve.h"

enum { BETWEEN_REDRAWS_MS = 200 };

typedef struct {
    oc_controller *controller;
    oc_duration began, wait;
    const oc_pass_result *last; /* NULL before the first pass. */
} command;

static const oc_status *first_waiting(const oc_report *report, size_t *count) {
    const oc_status *first = NULL;
    *count = 0;
    OC_EACH (row, report->rows)
        if (oc_status_is_work(&row->status, report->style) && (*count)++ == 0)
            first = &row->status;
    return first;
}

static void show_progress(const oc_status *first, size_t count, oc_duration elapsed) {
    oc_arena *arena = oc_arena_new();
    oc_progress("[%s] %s%s: %s: %s", oc_duration_rough(arena, elapsed / OC_SECOND * OC_SECOND),
                first->name, count > 1 ? oc_format(arena, " and %zu more", count - 1) : "",
                oc_phase_text(arena, first), first->message != NULL ? first->message : "");
    oc_arena_free(arena);
}

static bool goes_on(void *context) {
    const command *c = context;
    if (c->last == NULL)
        return true;
    size_t count;
    const oc_status *first = first_waiting(&c->last->report, &count);
    oc_duration elapsed = oc_clock_uptime() - c->began;
    if (oc_stop_requested() || (!c->last->busy && (first == NULL || elapsed >= c->wait)))
        return false;
    if (first != NULL)
        show_progress(first, count, elapsed);
    return true;
}

static const oc_pass_result *run_pass(void *context, oc_pass_kind kind) {
    command *c = context;
    c->last = oc_controller_pass(c->controller, kind);
    return c->last;
}

static void on_signal(int number) {
    (void)number;
    oc_stop_request();
}

void oc_serve_until_settled(oc_controller *controller, oc_duration interval, oc_duration wait) {
    oc_signals_catch(on_signal);
    command c = {.controller = controller, .began = oc_clock_uptime(), .wait = wait};
    oc_loop_run(&(oc_loop){.goes_on = goes_on,
                           .pass = run_pass,
                           .context = &c,
                           .interval = OC_MAX(interval, OC_SECOND),
                           .longest_sleep = BETWEEN_REDRAWS_MS});
}
