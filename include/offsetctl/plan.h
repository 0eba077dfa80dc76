/* The planner: manifests, ledger, snapshots and a time in, decisions out. It does no I/O and reads
 * no clock, so a dry run and a real one decide alike. The order of calls:
 *
 *   oc_plan_begin        settles all that needs no broker
 *   oc_plan_want_*       say what to ask each cluster, each from the answers before
 *   oc_plan_decide       settles the rest */
#pragma once

#include "offsetctl/recovery.h"
#include "offsetctl/snapshot.h"
#include "offsetctl/stamps.h"

/* What this process remembers of a resource. Losing it costs time, never safety. */
typedef struct {
    oc_time first_seen;    /* Until the ledger has it. */
    const char *attempt;   /* An intent of ours whose result is still open... */
    oc_duration settle_at; /* ...and when the broker may be asked for it, on the boot clock. */
} oc_memo;
typedef struct {
    oc_map of_kind[OC_KIND_COUNT];
} oc_memos;

typedef enum {
    OC_STAGE_NONE,
    OC_STAGE_STOP_CALLED, /* The call has not returned. */
    OC_STAGE_STOPPING,
    OC_STAGE_STOPPED,
    OC_STAGE_OVERRIDDEN,
    OC_STAGE_STOP_FAILED,
    OC_STAGE_STARTING, /* From here on, the consumers are being given back. */
    OC_STAGE_STARTED,
    OC_STAGE_START_FAILED
} oc_stage;

/* How far this process has come with a drain hook. */
typedef struct {
    const char *hook;
    oc_stage stage;
    const char *detail;
} oc_hook_progress;
typedef OC_VEC(oc_hook_progress) oc_hooks_progress;

typedef struct {
    const oc_config *config;
    const oc_manifests *manifests;
    const oc_ledger_view *ledger;
    oc_time now;             /* From before the snapshots. */
    oc_duration uptime;      /* The same moment on the boot clock. */
    const oc_stamps *stamps; /* As of that moment; NULL in a dry run. */
    bool dry_run;
    bool leaving;           /* Start nothing new. */
    const char *scope;      /* If set, manifests were read only at or below this path. */
    const char *owner;      /* This process, as holds name it. */
    oc_time started;        /* When this process began; 0 in a dry run. */
    oc_map merged_at;       /* For each file with a request that the ledger lacks, an oc_time. */
    oc_group_trails trails; /* What the monitor has seen. */
    oc_memos memos;
    oc_hooks_progress hooks;
    oc_recovery_states recoveries;
} oc_plan_input;

typedef enum {
    OC_TASK_NONE,    /* Decided without a broker. */
    OC_TASK_RESOLVE, /* Work out what the manifest asks for. */
    OC_TASK_RETRY,   /* Write the recorded targets again, as a person has asked. */
    OC_TASK_SETTLE   /* Find out what came of an intent. */
} oc_task;

/* Where a standing rule keeps a partition. */
typedef struct {
    oc_partition partition;
    int64_t offset;
    const oc_rule *rule;
} oc_bound;

typedef struct {
    oc_status status;
    const oc_manifest *manifest; /* NULL if it is deleted or broken. */
    const oc_record *record;     /* NULL if the ledger has none. */
    const oc_cluster_config *cluster;
    const oc_snapshot *snapshot;
    oc_memo memo;
    oc_time first_seen;
    oc_task task;
    bool current; /* Its status comes from the manifest as it is now, not from the record. */

    bool elsewhere; /* It lies outside the scope, and is here only to block others. */

    bool apply;   /* Push its intent and write its moves, now. */
    bool watch;   /* It waits for its group's activity to change. */
    bool passing; /* Its status is a moment's, or another replica's to tell: don't record it. */
    bool busy;    /* It is under way in this process. */
    const char *holds; /* The hook whose consumers it needs stopped. */

    oc_partitions touched; /* Sorted; also those that it could not find a target for. */
    oc_topic_ids topics;   /* Of its moves. */

    /* OffsetReset */
    oc_offsets shifts_from; /* Sorted. For its record. */

    /* ConsumerGroup */
    OC_VEC(oc_bound) bounds; /* Sorted. */
    oc_seen_topics seen;
    bool seen_matters; /* `seen` has grown in a way that must be recorded. */
    oc_moves own_starts;
    bool may_drain; /* `atLeast` is among the rules that it breaks. */

    /* DeadLetterRecovery */
    oc_recovery_plan *recovery; /* NULL if it was settled before any work was thought of. */
    bool keeps_hold;            /* It waits for its own work, so its consumers stay stopped. */
} oc_plan_item;

typedef enum {
    OC_HOLD_TAKE, /* Inspect the hook if `restore` is NULL; record the hold; then stop. */
    OC_HOLD_KEEP,
    OC_HOLD_RETURN, /* Start the consumers. */
    OC_HOLD_DELETE  /* They have been started. */
} oc_hold_step;

typedef struct {
    oc_hold hold;
    oc_hold_step step;
    bool changed; /* The ledger must get it. */
} oc_hold_plan;

typedef struct {
    oc_plan_input in;
    const char *stand_in;       /* The name that a cluster from the command line goes by. */
    OC_VEC(oc_plan_item) items; /* Sorted by kind and name. */
    oc_snapshots snapshots;     /* One for each cluster that must be asked. */
    OC_VEC(oc_hold_plan) holds;
    OC_VEC(oc_cluster_record) clusters; /* Those that the ledger must get. */
    oc_time wake_at;                    /* When time alone changes a decision; 0 if never. */
    oc_arena *arena;
} oc_plan;

oc_plan oc_plan_begin(const oc_plan_input *input, oc_arena *arena);
/* These only read the plan, so clusters may be asked side by side. */
void oc_plan_want_groups(oc_snapshot *snapshot, const oc_plan *plan, oc_arena *arena);
void oc_plan_want_topics(oc_snapshot *snapshot, const oc_plan *plan, oc_arena *arena);
void oc_plan_want_times(oc_snapshot *snapshot, const oc_plan *plan, oc_arena *arena);
void oc_plan_want_peeks(oc_snapshot *snapshot, const oc_plan *plan, oc_arena *arena);
void oc_plan_decide(oc_plan *plan);

oc_plan_item *oc_plan_find(const oc_plan *plan, oc_kind kind, const char *name);

/* What the config alone holds against a manifest: its cluster, its hooks and the policy. The
 * problem's reason is OC_REASON_NONE if there is nothing. */
oc_problem oc_plan_check(const oc_config *config, const oc_manifest *manifest, oc_arena *arena);

/* Whether a manifest at `file` lies at or below `scope`. */
bool oc_in_scope(const char *scope, const char *file);
/* Whether a request that was merged at that time would have stopped waiting by now. */
bool oc_is_stale(const oc_manifest *manifest, oc_time merged_at, oc_time now);
/* If the last entry in the record's history is a try that went wrong: the end of the pause that
 * follows it. Otherwise 0. */
oc_time oc_pause_begun_by_last_entry(const oc_record *record);
/* The message of a resource that pauses until then. */
const char *oc_pause_message(const char *message, oc_time until, oc_arena *arena);

/* Why moves must not be written after all, going by a snapshot from after their intent. */
oc_fault oc_plan_recheck(const oc_plan_item *item, const oc_snapshot *later, oc_arena *arena);
/* Raises each target that follows the log's start, and that the start has passed in `later`. That
 * skips nothing and replays less, so the limits still hold. */
void oc_plan_follow_start(oc_status *status, const oc_snapshot *later, oc_arena *arena);
/* The first partition whose commit is not its target, in words; NULL if there is none. */
const char *oc_plan_difference(oc_moves moves, oc_offsets commits, oc_arena *arena);
/* Sets the status of a resource whose moves the broker has shown. */
void oc_plan_mark_applied(oc_status *status, oc_arena *arena);
/* Sets the status of one that went wrong. A rule is only Blocked: it is tried again later. */
void oc_plan_mark_failed(oc_status *status, oc_phase phase, oc_fault fault, oc_arena *arena);
/* Sets the status of one whose intent was given up with nothing written. */
void oc_plan_mark_withdrawn(oc_status *status, oc_fault fault, oc_arena *arena);
/* Says on a status that its consumers could not be started again. */
void oc_plan_mark_restart_failed(oc_status *status, const oc_hold *hold, oc_arena *arena);
/* Sets the figures and the message of a recovery that this process is running. */
void oc_plan_show_progress(oc_status *status, const oc_recovery_state *state, oc_arena *arena);
/* Whether a ConsumerGroup's status is that of a correction that went wrong. */
bool oc_plan_correction_failed(const oc_status *status);
