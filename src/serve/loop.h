/* One loop runs the passes. Its schedule says when the next is due and of which kind, with no I/O.
 * Times are on the boot clock. */
#pragma once

#include "offsetctl/reconcile.h"

/* All zeros is a fetch at once. */
typedef struct {
    oc_duration fetch_at, watch_at;
    oc_duration calm_until; /* A push waits for this, so that a burst of them costs one pass. */
    oc_duration retry_pause;
} oc_schedule;

oc_duration oc_schedule_next(oc_pass_kind *kind, const oc_schedule *schedule, oc_duration now);
void oc_schedule_push(oc_schedule *schedule);
void oc_schedule_passed(oc_schedule *schedule, oc_pass_kind kind, const oc_pass_result *result,
                        oc_duration interval, oc_duration now);

typedef struct {
    /* Asked before each pass and each sleep. It may change the schedule and the interval. */
    bool (*goes_on)(void *context);
    const oc_pass_result *(*pass)(void *context, oc_pass_kind kind);
    void *context;
    oc_duration interval;      /* Between two fetches. */
    oc_duration longest_sleep; /* A signal or oc_signals_wake() ends a sleep earlier. */
    oc_schedule schedule;
} oc_loop;

void oc_loop_run(oc_loop *loop);
