/* Counts the notifications that this process has given up on. The counts outlive a reload of the
 * config. Safe on any thread. */
#pragma once

#include "offsetctl/config.h"

typedef struct {
    const char *receiver;
    int64_t count;
    oc_time last_at; /* 0 if there has been none. */
} oc_drop_count;
typedef OC_VEC(oc_drop_count) oc_drop_counts;

/* Adding 0 makes the receiver known, so that its metric exists before the first drop. */
void oc_drops_add(const char *receiver, size_t events);
oc_drop_counts oc_drops_so_far(oc_arena *arena);
