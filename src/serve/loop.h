/* The one loop that runs passes. */
#pragma once

#include "schedule.h"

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
