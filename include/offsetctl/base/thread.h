/* All of our threads start here, and all timed waits between them happen here. A job is a function
 * that runs on a thread of its own, and a lock guards what jobs share. Signals never interrupt a
 * job: a command that catches them has them handled on one thread that does nothing else. The
 * simulation links its own version of jobs. */
#pragma once

#include <pthread.h>

#include "offsetctl/base/time.h"

#define OC_FOREVER INT64_MAX

/* Jobs */

typedef struct oc_job oc_job;
typedef void oc_work(void *item, oc_arena *arena);

/* `item` and `arena` are the job's alone until it is done. */
oc_job *oc_job_start(oc_work *work, void *item, oc_arena *arena);
/* Waits for at most `patience`, or for good if that is negative. True once it is done: the job is
 * then freed, and *job NULL. A NULL job is done. */
bool oc_job_finish(oc_job **job, oc_duration patience);
/* Makes a poll() in which the job waits fail with EINTR. */
void oc_job_interrupt(oc_job *job);
/* Frees the job without waiting for it: its thread cleans up when the work returns. */
void oc_job_abandon(oc_job *job);

/* Calls `work` for each of `count` items side by side, and returns when all have. Each call gets
 * an arena of its own, which then joins `arena`. */
void oc_parallel(oc_work *work, void *items, size_t count, size_t size, oc_arena *arena);
#define OC_PARALLEL(work, vec, arena)                                                              \
    oc_parallel(work, (vec).items, (vec).len, sizeof *(vec).items, arena)

/* Locks */

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} oc_lock;

void oc_lock_init(oc_lock *lock);
void oc_lock_destroy(oc_lock *lock);
void oc_lock_take(oc_lock *lock);
void oc_lock_release(oc_lock *lock);
/* Releases the lock until oc_lock_wake() is called or oc_clock_uptime() reaches `until`, and takes
 * it again. It may return early, so call it in a loop. It is false once that time has come. */
bool oc_lock_wait(oc_lock *lock, oc_duration until);
void oc_lock_wake(oc_lock *lock);

/* Signals */

/* From now on, `handle` gets SIGINT, SIGTERM and SIGHUP. It is ordinary code, and may log. Call
 * this while no job runs, because a job inherits the blocked signals when it starts. */
void oc_signals_catch(void (*handle)(int number));
/* For `handle`: lets the signal do what it would have done, which is usually to end the process. */
void oc_signals_pass_on(int number);
/* Sleeps until oc_clock_uptime() reaches `until`. It returns earlier if a signal was handled, or
 * oc_signals_wake() was called, since it last returned. */
void oc_signals_wait(oc_duration until);
void oc_signals_wake(void);
/* Ends the thread that handles them, if there is one. They stay blocked. */
void oc_signals_end(void);
