#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/base/system.h"

enum { POLL_MS = 2 };

struct oc_job {
    oc_work *work;
    void *item;
    oc_arena *arena;
    pthread_t thread;
    atomic_bool done;
};

static void *run_job(void *argument) {
    oc_job *job = argument;
    job->work(job->item, job->arena);
    job->done = true;
    return NULL;
}

oc_job *oc_job_start(oc_work *work, void *item, oc_arena *arena) {
    oc_job *job = malloc(sizeof *job);
    OC_ASSERT(job != NULL);
    *job = (oc_job){.work = work, .item = item, .arena = arena};
    int failure = pthread_create(&job->thread, NULL, run_job, job);
    OC_ASSERT(failure == 0);
    return job;
}

/* pthread_timedjoin_np() would go by the wall clock. */
static bool join(oc_job *job, oc_duration patience) {
    oc_duration began = oc_clock_uptime();
    while (!job->done && oc_clock_uptime() - began < patience)
        oc_clock_sleep(POLL_MS);
    return (patience < 0 || job->done) && pthread_join(job->thread, NULL) == 0;
}

bool oc_job_finish(oc_job **job, oc_duration patience) {
    if (*job != NULL && !join(*job, patience))
        return false;
    free(*job);
    *job = NULL;
    return true;
}

void oc_parallel(oc_work *work, void *items, size_t count, size_t size, oc_arena *arena) {
    if (count == 0)
        return;
    oc_job **jobs = (oc_job **)oc_alloc(arena, count, sizeof *jobs);
    for (size_t i = 1; i < count; i++)
        jobs[i] = oc_job_start(work, (char *)items + i * size, oc_arena_new());
    work(items, arena);
    for (size_t i = 1; i < count; i++) {
        oc_arena *own = jobs[i]->arena;
        oc_job_finish(&jobs[i], -1);
        oc_arena_adopt(arena, own);
    }
}
