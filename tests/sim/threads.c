/* Replaces clock.h and the jobs of thread.h. A thread is a fiber of its process. */
#include <pthread.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/base/crypto.h"
#include "offsetctl/base/thread.h"
#include "process.h"
#include "wrap.h"

oc_time oc_clock_now(void) {
    return SIM_EPOCH + sim_now() + sim_own_process()->host->skew;
}

oc_duration oc_clock_uptime(void) {
    return OC_HOUR + sim_now();
}

void oc_clock_sleep(oc_duration duration) {
    sim_sleep(OC_MAX(duration, 1));
    sim_step();
}

const char *oc_random_id(oc_arena *arena) {
    uint64_t bits = sim_random();
    return oc_hex(arena, (oc_bytes){(const char *)&bits, sizeof bits});
}

/* An operator ends a process between its passes. */
bool oc_stop_requested(void) {
    return false;
}

/* Its holder is a sleeping fiber of this very thread. */
SIM_WRAP(int, pthread_mutex_lock, pthread_mutex_t *mutex) {
    while (pthread_mutex_trylock(mutex) != 0)
        sim_sleep(sim_between(1, 20));
    return 0;
}

struct oc_job {
    oc_work *work;
    void *item;
    oc_arena *arena;
    sim_event done;
};

static void run_job(void *item) {
    oc_job *job = item;
    job->work(job->item, job->arena);
    sim_signal(&job->done);
}

oc_job *oc_job_start(oc_work *work, void *item, oc_arena *arena) {
    oc_job *job = OC_NEW(history.arena, oc_job);
    *job = (oc_job){.work = work, .item = item, .arena = arena};
    sim_spawn(run_job, job, sim_own_life());
    sim_sleep(0);
    return job;
}

bool oc_job_finish(oc_job **job, oc_duration patience) {
    if (*job != NULL && !sim_await(&(*job)->done, patience < 0 ? SIM_FOREVER : patience))
        return false;
    *job = NULL;
    return true;
}

/* Fibers never allocate at the same moment, so they can share the arena. */
void oc_parallel(oc_work *work, void *items, size_t count, size_t size, oc_arena *arena) {
    if (count == 0)
        return;
    oc_job *first = count > 1 ? oc_job_start(work, items, arena) : NULL;
    if (count > 1)
        oc_parallel(work, (char *)items + size, count - 1, size, arena);
    else
        work(items, arena);
    oc_job_finish(&first, -1);
}
