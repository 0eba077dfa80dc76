#include "task.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "offsetctl/base/clock.h"

enum { MOST_THREADS = 32, NUDGES = 10, NUDGE_MS = 10 };

struct oc_git_task {
    oc_git_task_work *work;
    void *context;
    oc_arena *arena;
    atomic_int users;
    pthread_mutex_t lock;
    pthread_cond_t ended;
    oc_duration progress_at;
    bool finished, given_up, committed;
};

static atomic_int threads;

oc_git_task *oc_git_task_new(oc_git_task_work *work, void *context, oc_arena *arena) {
    oc_git_task *task = OC_NEW(arena, oc_git_task);
    *task = (oc_git_task){.work = work, .context = context, .arena = arena, .users = 1};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&task->ended, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&task->lock, NULL);
    return task;
}

void oc_git_task_free(oc_git_task *task) {
    if (--task->users > 0)
        return;
    pthread_cond_destroy(&task->ended);
    pthread_mutex_destroy(&task->lock);
    oc_arena_free(task->arena);
}

static void *run_work(void *argument) {
    oc_git_task *task = argument;
    task->work(task, task->context);
    pthread_mutex_lock(&task->lock);
    task->finished = true;
    pthread_cond_signal(&task->ended);
    pthread_mutex_unlock(&task->lock);
    threads--;
    oc_git_task_free(task);
    return NULL;
}

static void only_interrupt(int number) {
    (void)number;
}

/* The thread takes no signal but our nudge: a SIGHUP must not break a push. */
static pthread_t start_thread(oc_git_task *task) {
    sigaction(SIGURG, &(struct sigaction){.sa_handler = only_interrupt, .sa_flags = SA_RESTART},
              NULL);
    sigset_t blocked, ours;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGURG);
    pthread_sigmask(SIG_SETMASK, &blocked, &ours);
    pthread_t thread;
    threads++;
    task->users++;
    int failure = pthread_create(&thread, NULL, run_work, task);
    OC_ASSERT(failure == 0);
    pthread_sigmask(SIG_SETMASK, &ours, NULL);
    return thread;
}

static void wait_at_most(oc_git_task *task, oc_duration duration) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    int64_t nanos = until.tv_nsec + duration % OC_SECOND * 1000000;
    until.tv_sec += duration / OC_SECOND + nanos / 1000000000;
    until.tv_nsec = nanos % 1000000000;
    // NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions,cert-con36-c,cert-con54-cpp): callers
    // loop
    pthread_cond_timedwait(&task->ended, &task->lock, &until);
}

/* A signal makes libgit2's poll() fail, and so closes the connection. */
static void give_up(oc_git_task *task, pthread_t thread) {
    task->given_up = true;
    for (int i = 0; i < NUDGES && !task->finished; i++) {
        pthread_kill(thread, SIGURG);
        wait_at_most(task, NUDGE_MS);
    }
}

static int timed_out(oc_duration patience, oc_error *err) {
    oc_arena *scratch = oc_arena_new();
    oc_error_set(err, OC_REASON_TIMED_OUT, "timed out after %s; check the address and the network",
                 oc_duration_text(scratch, patience));
    oc_arena_free(scratch);
    return -1;
}

int oc_git_task_run(oc_git_task *task, oc_duration patience, oc_error *err) {
    if (threads >= MOST_THREADS)
        return oc_fail(err, OC_REASON_TIMED_OUT, "%d earlier connections still hang", MOST_THREADS);
    task->progress_at = oc_clock_uptime();
    pthread_t thread = start_thread(task);
    pthread_mutex_lock(&task->lock);
    oc_duration left = patience;
    for (; !task->finished && left > 0; left = task->progress_at + patience - oc_clock_uptime())
        wait_at_most(task, left);
    bool in_time = task->finished;
    if (!in_time)
        give_up(task, thread);
    bool finished = task->finished;
    pthread_mutex_unlock(&task->lock);
    if (finished)
        pthread_join(thread, NULL);
    else
        pthread_detach(thread);
    return in_time ? 0 : timed_out(patience, err);
}

bool oc_git_task_report(oc_git_task *task, bool made_progress) {
    pthread_mutex_lock(&task->lock);
    if (made_progress)
        task->progress_at = oc_clock_uptime();
    bool wanted = !task->given_up;
    pthread_mutex_unlock(&task->lock);
    return wanted;
}

bool oc_git_task_commit(oc_git_task *task) {
    pthread_mutex_lock(&task->lock);
    bool wanted = !task->given_up;
    task->committed |= wanted;
    pthread_mutex_unlock(&task->lock);
    return wanted;
}

bool oc_git_task_committed(oc_git_task *task) {
    pthread_mutex_lock(&task->lock);
    bool committed = task->committed;
    pthread_mutex_unlock(&task->lock);
    return committed;
}
