/* Work that goes on in the background, a step at a time. The simulation links its own version of
 * this module, which takes the steps itself. */
#pragma once

#include "offsetctl/base/time.h"

/* Returns how long to rest before the next step, or OC_WORK_DONE. */
typedef oc_duration oc_step(void *item);
#define OC_WORK_DONE INT64_C(-1)

typedef struct oc_worker oc_worker;

oc_worker *oc_worker_start(oc_step *step, void *item);
/* Whether the last step has returned, after waiting up to `patience` for that. */
bool oc_worker_finished(oc_worker *worker, oc_duration patience);
/* Waits for the last step, so first ask the work to end. */
void oc_worker_free(oc_worker *worker);
