#include "offsetctl/base/worker.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "offsetctl/base/clock.h"

enum { POLL_MS = 2 };

struct oc_worker {
    oc_step *step;
    void *item;
    pthread_t thread;
    atomic_bool finished;
};

static void *take_steps(void *argument) {
    oc_worker *worker = argument;
    for (oc_duration rest; (rest = worker->step(worker->item)) != OC_WORK_DONE;)
        oc_clock_sleep(rest);
    worker->finished = true;
    return NULL;
}

oc_worker *oc_worker_start(oc_step *step, void *item) {
    oc_worker *worker = malloc(sizeof *worker);
    OC_ASSERT(worker != NULL);
    *worker = (oc_worker){.step = step, .item = item};
    int failure = pthread_create(&worker->thread, NULL, take_steps, worker);
    OC_ASSERT(failure == 0);
    return worker;
}

bool oc_worker_finished(oc_worker *worker, oc_duration patience) {
    oc_duration until = oc_clock_uptime() + patience;
    while (!worker->finished && oc_clock_uptime() < until)
        oc_clock_sleep(POLL_MS);
    return worker->finished;
}

void oc_worker_free(oc_worker *worker) {
    if (worker == NULL)
        return;
    pthread_join(worker->thread, NULL);
    free(worker);
}
