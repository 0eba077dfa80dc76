/* These are the tasks that this process runs in the background, of every kind that has a worker. */
#pragma once

#include "offsetctl/kinds.h"
#include "offsetctl/report.h"

/* All zeros has none. */
typedef struct {
    oc_task *first;
    oc_arena *shown; /* It holds what oc_tasks_show() last gave a report. */
} oc_tasks;

/* Tells the planner how far they have come. What an earlier call gave is no longer valid. */
oc_task_states oc_tasks_collect(oc_tasks *all, oc_arena *arena);
/* Call it once the plan's commit has won, or at once in a dry run. `permit` is on the boot clock.
 */
void oc_tasks_follow(oc_tasks *all, const oc_plan *plan, const char *attempt, oc_duration permit);

/* Whether some work has ended since the last call, so that the plan needs making again. */
bool oc_tasks_poll(oc_tasks *all);
bool oc_tasks_working(const oc_tasks *all);
/* Whether one has a lease that the ledger may still show, and that may not have run out. */
bool oc_tasks_leased(const oc_tasks *all, const oc_config *config);
/* Brings the rows of those that run up to date. */
void oc_tasks_show(oc_tasks *all, oc_report *report);
/* Waits for the work that a dry run's plan began, and tells whether there was any. */
bool oc_tasks_await(oc_tasks *all, const oc_plan *plan);

/* Ends all work, and lets go of the config. What came of it is kept for the next plan. */
void oc_tasks_stop(oc_tasks *all);
/* This does the same, but work under a lease ends in the background. */
void oc_tasks_interrupt(oc_tasks *all);
void oc_tasks_clear(oc_tasks *all);
