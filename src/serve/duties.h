/* What a pass means for the monitor: what to expect of each group, and whom to tell. Pure. */
#pragma once

#include "offsetctl/lag.h"
#include "offsetctl/serve.h"

/* A resource that may have news, and the verdict that its record has already. */
typedef struct {
    const char *name; /* NULL if there is none. */
    oc_verdict announced;
} oc_listener;

typedef struct {
    const char *group, *cluster; /* The cluster as the resources name it; or NULL. */
    oc_expectations expected;
    oc_listener rules; /* A ConsumerGroup with `health`. */
    oc_listener reset; /* The latest OffsetReset, if it left records to read. */
} oc_duty;
typedef OC_VEC(oc_duty) oc_duties;

/* One for each group that has a resource, sorted by group. The expectations have no window yet.
 * Everything is copied into `arena`. */
oc_duties oc_duties_of(const oc_pass_result *result, oc_time now, oc_arena *arena);
/* Adds what is news about the duty's group, copied into `arena`. */
void oc_duty_announce(oc_announcements *news, const oc_duty *duty, const oc_group_lag *group,
                      oc_arena *arena);
