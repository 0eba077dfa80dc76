/* A ConnectorReset has no group, so its task talks to Kafka Connect, and its planner decides from
 * the task's last observation. The task first observes the connector, for the proposal. The hook
 * then stops the connector, and the task observes it again until its offsets have stood still for
 * the quiet period. Once the intent and the backup are in the ledger, the task checks once more,
 * sends the one write, and reads it back. The connector stays stopped until the result is known. */
#pragma once

#include "offsetctl/hooks.h"
#include "offsetctl/plan.h"
#include "spec.h"

/* A worker gives up on a request after this long, and may write at any moment until then. */
#define OC_CONNECT_LONGEST_WRITE (90 * OC_SECOND)

typedef struct {
    const char *key;       /* The normal form of `partition`. */
    const char *partition; /* As Connect spells it, which is how it is written back. */
    const char *offset;    /* In normal form. */
} oc_connector_position;

/* Its times are on the boot clock. */
typedef struct {
    oc_fault fault; /* Then only the times mean anything. */
    bool is_source;
    bool stopped;                            /* It is STOPPED, and has no tasks. */
    OC_VEC(oc_connector_position) positions; /* Sorted by key. */
    oc_duration began, ended;
} oc_connector_observation;

/* NULL if the connector has no offset for that partition, however it is spelt. */
const oc_connector_position *oc_connector_find(const oc_connector_observation *observed,
                                               const char *partition, oc_arena *arena);

typedef struct {
    oc_connector_answer answer;
    oc_fault fault; /* Why it was not accepted. */
    oc_duration ended;
} oc_connector_write_facts;

/* What the task tells the planner. */
typedef struct {
    const oc_connector_observation *observed; /* NULL before the first. */
    oc_duration told_at;                      /* When a plan first had it. */
    uint64_t basis;                           /* That of the plan which asked for it. */
    bool held;               /* The hook has kept the connector stopped since before it began. */
    oc_duration still_since; /* If it is held and stopped: since when its offsets are the same. */
    const char *attempt;     /* Of the write that the task has begun, or NULL. */
    const oc_connector_write_facts *write; /* NULL until that has ended. */
} oc_connector_progress;

/* What the planner tells the task, as the item's `own`. */
typedef struct {
    const oc_hook_config *hook;
    uint64_t basis; /* It changes with the hook, and with each write of another request. */
    bool held;
    bool observes;  /* The task is to observe the connector again. */
    bool withdrawn; /* Nothing was written, so the intent is given up. */
} oc_connector_plan;

/* Gives the item its `own`, and what its task has found. */
const oc_connector_progress *oc_connector_begin(oc_plan *plan, oc_plan_item *item,
                                                const oc_hook_config *hook);
const oc_connector_progress *oc_connector_progress_of(const oc_plan *plan,
                                                      const oc_plan_item *item);
/* Asks for an observation once the boot clock has reached that time. */
void oc_connector_observe_at(oc_plan *plan, oc_plan_item *item, oc_duration at);

/* The planner's functions of these names. */
void oc_connector_propose(oc_plan *plan, oc_plan_item *item);
void oc_connector_take_turns(oc_plan *plan, oc_plan_item *item);
oc_activity oc_connector_activity(oc_plan *plan, oc_plan_item *item, const char **obstacle);
void oc_connector_resume(oc_plan *plan, oc_plan_item *item);
