/* What ends the loop's sleep: signals, and pushes. There is one for the process. */
#pragma once

#include "offsetctl/base/time.h"

enum { OC_BELL_PUSH = 1, OC_BELL_RELOAD = 2 };

/* Before any other thread starts, since they must inherit the blocked signals: a thread of its own
 * takes them, so that none interrupts a push or a commit. SIGTERM and SIGINT request the stop. */
void oc_bell_install(void);
void oc_bell_remove(void);

void oc_bell_ring(unsigned why); /* On any thread. */
/* Sleeps for at most `longest`, and gives all that has rung since the last call. */
unsigned oc_bell_wait(oc_duration longest);
