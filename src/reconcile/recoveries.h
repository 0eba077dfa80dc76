/* This process's work on dead-letter recoveries. Surveys and catch-ups run in the background, each
 * with a broker handle of its own, so that no pass waits for one. All zeros has none. */
#pragma once

#include "journal.h"
#include "offsetctl/report.h"

typedef struct {
    OC_VEC(struct oc_recovery_run *) runs;
    oc_arena *arena; /* For the list. */
    oc_arena *shown; /* For the progress that the report was last given. */
} oc_recoveries;

/* For the planner. What an earlier call gave is no longer valid. */
oc_recovery_states oc_recoveries_states(oc_recoveries *all, oc_arena *arena);
/* Whether the item's lease is to be pushed, and what that makes of its record. */
bool oc_recovery_needs_lease(const oc_plan_item *item);
/* After the plan's commit has won; for a dry run, at once. `permit` is on the boot clock. */
void oc_recoveries_follow(oc_recoveries *all, const oc_plan *plan, const char *attempt,
                          oc_duration permit);

/* Whether some work has ended since the last call, so that the plan needs making again. */
bool oc_recoveries_poll(oc_recoveries *all);
bool oc_recoveries_working(const oc_recoveries *all);
/* Whether it has a lease that the ledger may still show, and that may not have run out. */
bool oc_recoveries_leased(const oc_recoveries *all, const oc_config *config);
/* Brings the rows of those that run up to date. */
void oc_recoveries_show(oc_recoveries *all, oc_report *report);
/* For a dry run: waits for the surveys, and tells whether there were any. */
bool oc_recoveries_await(oc_recoveries *all);

/* Ends all work, and lets go of the config. What came of it is kept for the next plan. */
void oc_recoveries_stop(oc_recoveries *all);
/* The same, but a delivery that is under way ends in the background. */
void oc_recoveries_interrupt(oc_recoveries *all);
void oc_recoveries_clear(oc_recoveries *all);
