#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "offsetctl/system.h"

struct oc_job {
    oc_work *work;
    void *item;
    oc_arena *arena;
    pthread_t thread;
};

static void *run_job(void *argument) {
    oc_job *job = argument;
    job->work(job->item, job->arena);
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

static bool join(pthread_t thread, oc_duration patience) {
    if (patience < 0)
        return pthread_join(thread, NULL) == 0;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    int64_t nanoseconds = until.tv_nsec + patience % OC_SECOND * 1000000;
    until.tv_sec += patience / OC_SECOND + nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

bool oc_job_finish(oc_job **job, oc_duration patience) {
    if (*job != NULL && !join((*job)->thread, patience))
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
