#include "task.h"

#include <stdatomic.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/base/thread.h"

enum { MOST_THREADS = 32, INTERRUPTS = 10, BETWEEN_INTERRUPTS_MS = 10 };
enum { COMMITTED = 1, GIVEN_UP = 2 };

struct oc_git_task {
    oc_git_task_work *work;
    void *context;
    oc_arena *arena;
    _Atomic oc_duration progress_at;
    atomic_int state; /* In one word, so that each side sees whether the other came first. */
    bool committed;   /* The caller's own. */
};

static atomic_int threads;

oc_git_task *oc_git_task_new(oc_git_task_work *work, void *context, oc_arena *arena) {
    oc_git_task *task = OC_NEW(arena, oc_git_task);
    *task = (oc_git_task){.work = work, .context = context, .arena = arena};
    return task;
}

void oc_git_task_free(oc_git_task *task) {
    oc_arena_free(task->arena);
}

/* `keeper` keeps the task alive, in case the caller walks away. */
static void run_work(void *item, oc_arena *keeper) {
    oc_git_task *task = item;
    task->work(task, task->context);
    threads--;
    oc_arena_free(keeper);
}

/* An interrupt makes libgit2's poll() fail, and so closes the connection. */
static void give_up(oc_git_task *task, oc_job *job) {
    task->committed = ((task->state |= GIVEN_UP) & COMMITTED) != 0;
    for (int i = 0; i < INTERRUPTS; i++) {
        oc_job_interrupt(job);
        if (oc_job_finish(&job, BETWEEN_INTERRUPTS_MS))
            return;
    }
    oc_job_abandon(job);
}

int oc_git_task_run(oc_git_task *task, oc_duration patience, oc_error *err) {
    if (threads >= MOST_THREADS)
        return oc_fail(err, OC_REASON_TIMED_OUT, "%d earlier connections still hang", MOST_THREADS);
    task->progress_at = oc_clock_uptime();
    threads++;
    oc_arena *keeper = oc_arena_new();
    oc_arena_keep(keeper, task->arena);
    oc_job *job = oc_job_start(run_work, task, keeper);
    for (oc_duration left = patience; left > 0;
         left = task->progress_at + patience - oc_clock_uptime())
        if (oc_job_finish(&job, left))
            return 0;
    give_up(task, job);
    oc_arena *scratch = oc_arena_new();
    oc_error_set(err, OC_REASON_TIMED_OUT, "timed out after %s; check the address and the network",
                 oc_duration_text(scratch, patience));
    oc_arena_free(scratch);
    return -1;
}

bool oc_git_task_report(oc_git_task *task, bool made_progress) {
    if (made_progress)
        task->progress_at = oc_clock_uptime();
    return (task->state & GIVEN_UP) == 0;
}

bool oc_git_task_commit(oc_git_task *task) {
    return ((task->state |= COMMITTED) & GIVEN_UP) == 0;
}

bool oc_git_task_committed(oc_git_task *task) {
    return task->committed || task->state == COMMITTED;
}
