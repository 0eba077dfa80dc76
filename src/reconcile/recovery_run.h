/* One recovery in this process: its survey, then its catch-up, one worker at a time. */
#pragma once

#include "offsetctl/kinds.h"
#include "offsetctl/plan.h"

typedef struct oc_recovery_run {
    oc_arena *own;
    oc_recovery_state state;
    oc_arena *findings_arena, *lease_arena; /* For those parts of the state. */
    oc_duration permit;
    bool unwanted;  /* It is freed as soon as its worker has ended. */
    bool announced; /* Its worker's end has been polled. */

    /* These borrow the config. */
    oc_arena *work_arena;
    oc_recovery_order order;
    oc_spans spans;
    const char *topic_id;
    oc_broker *broker;
    oc_survey *survey;
    oc_catch_up *catch_up;
    oc_worker *worker;
    oc_error failure;      /* Why the survey could not start. */
    oc_duration failed_at; /* When the last survey failed, on the boot clock. */
} oc_recovery_run;

oc_recovery_run *oc_run_new(const oc_manifest *manifest);
void oc_run_free(oc_recovery_run *run);

/* Does nothing while it has a worker, or for a moment after a survey has failed. */
void oc_run_survey(oc_recovery_run *run, const oc_plan_item *item, bool dry_run);
void oc_run_start(oc_recovery_run *run, const oc_recovery_plan *plan, const char *attempt);
void oc_run_permit(oc_recovery_run *run, oc_duration until);
void oc_run_halt(oc_recovery_run *run);
/* Takes in the result of a worker that has ended, and gives the state. */
oc_recovery_state oc_run_collect(oc_recovery_run *run, oc_arena *arena);
/* Halts, waits, keeps what a catch-up came to, and drops the rest. */
void oc_run_stop(oc_recovery_run *run);
