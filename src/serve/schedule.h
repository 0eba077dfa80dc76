/* When the next pass is due, and of which kind. Pure; times are on the boot clock. */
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
