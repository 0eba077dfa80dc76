/* A kind is one folder in src/kinds, and one row of the table in src/kinds/kinds.c. The row points
 * to one part for each layer in which kinds differ: its spec, its words, its planner, the rights
 * that it needs and, if it works in the background, its worker. A worker runs one task for each
 * resource that needs it, on a thread of its own, so that no pass waits for it. The pass tells the
 * planner how far each task has come, and once the plan is in the ledger it lets the task follow
 * that plan. A task changes nothing outside without a permit, which the pass extends each time that
 * it has pushed the resource's lease. */
#pragma once

#include "offsetctl/base/thread.h"
#include "offsetctl/broker/rights.h"
#include "offsetctl/plan.h"

/* The table */

extern const oc_kind_table oc_all_kinds;

/* The rights that manifests need, which `doctor` tries. docs/kafka.md and docs/rocketmq.md list the
 * same. */

typedef struct {
    const char *name;
    bool is_moved;
    oc_texts topics; /* With none, all on which it has commits. */
} oc_group_need;

/* What one cluster's login will be used for. A kind's add_needs() adds what `manifest` takes. */
typedef struct oc_needs {
    const oc_config *config;
    const oc_cluster_config *cluster;
    oc_texts listed;             /* The cluster's groups. */
    const oc_manifest *manifest; /* It names its cluster, which may be another. */
    oc_arena *arena;

    OC_VEC(oc_group_need) groups;
    oc_right_questions others; /* Beyond reading and moving those groups. */
} oc_needs;

/* Whether they are those of the cluster of that name. NULL stands for the manifest's own. */
bool oc_needs_are_on(const oc_needs *needs, const char *cluster);
void oc_need_group(oc_needs *needs, const char *name, bool is_moved, oc_texts topics);
void oc_need_right(oc_needs *needs, oc_right right, const char *group, const char *topic);
/* The right, and also that to read the topic's settings. */
void oc_need_with_settings(oc_needs *needs, oc_right right, const char *topic);

/* Background work */

/* A kind's own task begins with this. */
typedef struct oc_task {
    const oc_kind *kind;
    const char *name;
    oc_job *job;        /* The kind starts it, and the pass finishes it. NULL while none runs. */
    oc_duration permit; /* When it ends, on the boot clock; 0 if the task has no lease. */
    bool discarded;     /* It is freed as soon as its job has ended. */
    struct oc_task *next;
} oc_task;

typedef struct oc_worker {
    /* Tells the planner how far the task has come. What an earlier call gave is no longer valid. */
    const void *(*collect)(oc_task *task, oc_arena *arena);
    /* Ends what the plan no longer wants, and is false if that is the whole task. `item` is NULL if
     * the plan lacks the resource. */
    bool (*review)(oc_task *task, const oc_plan_item *item);
    /* Begins what the plan wants. `task` is NULL if the resource has none, and the result is the
     * task that it has afterwards. A lease that the plan has pushed is named `attempt`. */
    oc_task *(*follow)(oc_task *task, const oc_plan *plan, const oc_plan_item *item,
                       const char *attempt, oc_duration permit);
    /* Brings a status up to date between passes. */
    void (*show)(oc_task *task, oc_status *status, oc_arena *arena);
    /* Asks the job to end. */
    void (*halt)(oc_task *task);
    /* These two follow the job's end. The first lets go of the config, and keeps the result. */
    void (*rest)(oc_task *task);
    void (*free)(oc_task *task);
} oc_worker;
