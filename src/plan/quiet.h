#pragma once

#include "offsetctl/plan.h"

/* The longer quiet period of a group that has been committing with no members. */
typedef struct {
    oc_duration gap, period;
    oc_time last_commit, until;
} oc_long_quiet;
oc_long_quiet oc_long_quiet_of(const oc_plan *plan, const oc_plan_item *item);
