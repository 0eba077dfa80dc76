/* Work on a thread of its own that the caller can walk away from. libgit2's own time-outs are for
 * one read, so they end neither a name lookup nor a server that drips. */
#pragma once

#include "offsetctl/base/time.h"

typedef struct oc_git_task oc_git_task;
typedef void oc_git_task_work(oc_git_task *task, void *context);

/* The task takes over `arena`, which must hold `context` and all that the work uses. */
oc_git_task *oc_git_task_new(oc_git_task_work *work, void *context, oc_arena *arena);
/* Waits for the work, and fails once `patience` has passed with no progress. After a failure the
 * work may still be running, so the caller must leave `context` alone. */
int oc_git_task_run(oc_git_task *task, oc_duration patience, oc_error *err);
/* Whether the work got past oc_git_task_commit(). Final once oc_git_task_run() has returned. */
bool oc_git_task_committed(oc_git_task *task);
void oc_git_task_free(oc_git_task *task);

/* For the work. Both are false once the caller has given up, and the work should then end. */
bool oc_git_task_report(oc_git_task *task, bool made_progress);
/* Call before the step that cannot be taken back. */
bool oc_git_task_commit(oc_git_task *task);
