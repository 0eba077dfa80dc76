/* This process's work on drain hooks. Calls run in the background, so that a slow hook holds up
 * neither other resources nor the renewal of its own lease. */
#pragma once

#include "offsetctl/plan.h"

/* Start with a config and an owner. */
typedef struct {
    const oc_config *config;
    const char *owner;
    struct oc_running_drain *runs;
} oc_drains;

/* Waits for the calls that are under way and the starts that are due, for at most `patience`. */
void oc_drains_wait(oc_drains *drains, oc_duration patience);
void oc_drains_clear(oc_drains *drains);

/* Collects finished calls and begins those that are due. True if the plan needs making again. */
bool oc_drains_poll(oc_drains *drains);
/* Whether some consumers are, or may be, stopped with no failed start to show for it. */
bool oc_drains_busy(const oc_drains *drains);
/* Squares what this process believes with a fresh view, and tells the planner. */
oc_hooks_progress oc_drains_progress(oc_drains *drains, const oc_ledger_view *view,
                                     oc_arena *arena);

/* Call it between the fetch and the commit. Winning the commit then proves that no other process
 * had the consumers stopped when their state was noted. */
void oc_drains_inspect(const oc_drains *drains, oc_hook_inspections wanted, oc_arena *arena);
/* Follows the commit, unless that lost. Consumers are started even if it failed, and stopped only
 * before `stop_by`, on the boot clock. */
void oc_drains_follow(oc_drains *drains, const oc_plan *plan, bool won, oc_duration stop_by);
/* Follows the writes, and starts the consumers that only `finished` items needed stopped. */
typedef OC_VEC(const oc_plan_item *) oc_finished_items;
void oc_drains_release(oc_drains *drains, const oc_plan *plan, oc_finished_items finished);
/* Without a plan: starts the consumers if the hold has lapsed. If it has not, gives how long it
 * still has, and else 0. */
oc_duration oc_drains_release_lapsed(oc_drains *drains, const oc_hold *hold,
                                     const oc_ledger_times *times);
/* Without a plan: repeats the starts that have failed, once that is due. */
void oc_drains_retry_starts(oc_drains *drains);
/* Before exiting: starts the consumers that we hold or have stopped, and waits for that. */
void oc_drains_release_own(oc_drains *drains, const oc_ledger_view *view);
