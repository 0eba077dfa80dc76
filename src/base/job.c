#include <signal.h>
#include <stdlib.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/base/thread.h"

struct oc_job {
    oc_work *work;
    void *item;
    oc_arena *arena;
    pthread_t thread;
    oc_lock lock;
    enum { RUNNING, DONE, ABANDONED } state;
};

static void free_job(oc_job *job) {
    oc_lock_destroy(&job->lock);
    free(job);
}

static void *run_job(void *argument) {
    oc_job *job = argument;
    job->work(job->item, job->arena);
    oc_lock_take(&job->lock);
    bool is_abandoned = job->state == ABANDONED;
    job->state = DONE;
    oc_lock_wake(&job->lock);
    oc_lock_release(&job->lock);
    if (is_abandoned)
        free_job(job);
    return NULL;
}

oc_job *oc_job_start(oc_work *work, void *item, oc_arena *arena) {
    oc_job *job = malloc(sizeof *job);
    OC_ASSERT(job != NULL);
    *job = (oc_job){.work = work, .item = item, .arena = arena};
    oc_lock_init(&job->lock);
    int failure = pthread_create(&job->thread, NULL, run_job, job);
    OC_ASSERT(failure == 0);
    return job;
}

bool oc_job_finish(oc_job **job, oc_duration patience) {
    oc_job *self = *job;
    if (self == NULL)
        return true;
    oc_duration now = oc_clock_uptime();
    oc_duration until = patience < 0 ? OC_FOREVER : now + OC_MIN(patience, OC_FOREVER - now);
    oc_lock_take(&self->lock);
    while (self->state != DONE && oc_lock_wait(&self->lock, until))
        continue;
    bool done = self->state == DONE;
    oc_lock_release(&self->lock);
    if (!done)
        return false;
    pthread_join(self->thread, NULL);
    free_job(self);
    *job = NULL;
    return true;
}

void oc_job_abandon(oc_job *job) {
    pthread_detach(job->thread);
    oc_lock_take(&job->lock);
    bool done = job->state == DONE;
    job->state = ABANDONED;
    oc_lock_release(&job->lock);
    if (done)
        free_job(job);
}

static void do_nothing(int number) {
    (void)number;
}

void oc_job_interrupt(oc_job *job) {
    sigaction(SIGURG, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);
    pthread_kill(job->thread, SIGURG);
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
