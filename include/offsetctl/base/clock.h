/* The time, chance and the request to stop are all that differs from one run to the next, so they
 * are gathered here, and the simulation links its own version of them. Any thread may call these
 * functions. */
#pragma once

#include "offsetctl/base/time.h"

oc_time oc_clock_now(void);
/* The boot clock, for deadlines: it never jumps, and it keeps counting while suspended. */
oc_duration oc_clock_uptime(void);
void oc_clock_sleep(oc_duration duration);

/* 32 random hex digits. */
const char *oc_random_id(oc_arena *arena);

/* Asks loops to finish the step that they are in and return. */
void oc_stop_request(void);
bool oc_stop_requested(void);
