#pragma once

#include "offsetctl/base/map.h"
#include "offsetctl/broker.h"
#include "offsetctl/model.h"

/* What a dead-letter recovery is to do and what it has found, as plain data for the planner. */

/* A manifest with its names looked up. */
typedef struct {
    const char *name, *cluster, *group, *recovery_group, *topic;
    oc_broker_kind broker_kind;
    oc_duration timeout; /* For the cluster to answer. */
    oc_deliver_kind deliver;
    const char *to_topic; /* For OC_DELIVER_TOPIC and OC_DELIVER_RETRY. */
    const oc_hook_config *deliver_hook, *unblock_hook; /* Or NULL. */
    oc_offsets skip;                                   /* Sorted by partition, then by offset. */
    int64_t rate;                                      /* Records a second, or OC_UNSET. */
    bool all_groups;
    uint64_t topic_hash; /* Differs for a topic that was recreated, or is on another cluster. */
} oc_recovery_order;

/* Some of the records, and the first of them that was seen. */
typedef struct {
    const char *name;
    int64_t count;
    oc_offset first;
    int32_t highest_partition; /* Of their origins, or -1. */
} oc_share;
typedef OC_VEC(oc_share) oc_shares;

typedef OC_VEC(oc_letter_count) oc_letter_counts;

/* What a survey found. Never a record's key or value. The names of origins are only the word of a
 * header, so they are not shown until the cluster has confirmed them. */
typedef struct {
    oc_spans spans;            /* Sorted: from the progress to the noted end. */
    oc_backlog backlog;        /* Without the records to skip, and without origins. */
    oc_letter_counts left;     /* One for each span. */
    int64_t taken_from_others; /* Letters of other groups that `allGroups` takes. */
    int64_t spread_keys;       /* Keys with records in several partitions. */
    oc_shares origins;         /* Sorted by name. */
    oc_share orphans;          /* Records with no usable origin. */
    /* For each span, what a process committed that died before it could tell the ledger. */
    oc_letter_counts uncounted;
} oc_findings;

/* What is shown in place of a name that a header gives, where it may be any text. */
#define OC_UNKNOWN_NAME "(unknown)"

oc_letter_count oc_letters_add(oc_letter_count a, oc_letter_count b);
oc_letter_count oc_letters_total(oc_letter_counts counts);
/* Sorts them, and keeps as many as are shown. */
oc_tallies oc_tallies_commonest(oc_tallies tallies);
/* Gives a status the figures of what has been done. */
void oc_recovery_show_done(oc_status *status, const oc_recovered *done);
/* The same for one that had those of what is left. Its backlog then has both. */
void oc_recovery_turn_to_done(oc_status *status, const oc_recovered *done, oc_arena *arena);
/* Takes the figures off one that will go on, until a new survey gives them. */
void oc_recovery_clear_figures(oc_status *status);

/* An oc_compare for oc_offset, by partition and then by offset. */
int oc_by_place(const void *a, const void *b);
/* "orders-dlq partition 0 offset 17" */
const char *oc_place_text(oc_arena *arena, oc_offset place);

/* The world as it was when the main group was found drained. */
typedef struct {
    oc_offsets main_commits;
    oc_offsets progress; /* The recovery group's commit, or OC_NO_OFFSET, for each span. */
    const char *topic_id;
    oc_texts targets; /* The only topics that it may republish to. */
} oc_clearance;

/* How far a catch-up has come. It tells only of what is committed. */
typedef struct {
    oc_offsets positions;    /* One for each span, */
    oc_letter_counts done;   /* and so are these. */
    int64_t kept_blocked;    /* Keys that have further dead letters beyond the noted end. */
    int64_t failed_unblocks; /* Keys of skipped letters that the hook did not unblock. */
    bool in_doubt;           /* A commit got no clear answer, so the recovery group may differ. */
    bool complete;
    oc_fault fault;       /* Why it ends early, if it was not asked to. */
    oc_offset stopped_at; /* The letter at fault. Its topic is NULL if there is none. */
} oc_advance;

/* Whether a catch-up that ended for `reason` needs a person. Otherwise it has only paused. */
bool oc_recovery_has_failed(oc_reason reason);

/* What this process has under way for one recovery. */
typedef struct {
    const char *name;
    const char *digest; /* Of the spec that all below is about. */

    /* The last survey that has ended. */
    const oc_findings *findings; /* NULL if there is none. After a fault, only its spans. */
    oc_fault survey_fault;
    const char *topic_id;
    bool noted_drained; /* Its ends were noted with the main group drained, as it still is. */
    bool surveying;     /* Another is running. */

    /* The last catch-up. */
    const char *attempt; /* Its lease; NULL if there is none. */
    oc_recovered base;   /* What had been done before it. */
    oc_advance advance;
    bool ended;
    oc_duration ended_at; /* On the boot clock. */
    int setbacks;         /* How many in a row have paused without delivering anything. */
} oc_recovery_state;
typedef OC_VEC(oc_recovery_state) oc_recovery_states;

typedef enum {
    OC_RECOVERY_REST,   /* Keep what has been surveyed, but halt any catch-up. */
    OC_RECOVERY_SURVEY, /* Survey `spans`. */
    OC_RECOVERY_START,  /* Push a lease, and then start a catch-up. */
    OC_RECOVERY_GO_ON,
    OC_RECOVERY_RENEW
} oc_recovery_step;

/* What the planner wants done about a recovery. */
typedef struct {
    oc_recovery_step step;
    oc_recovery_order order;
    oc_spans spans;
    oc_offsets counted;
    oc_clearance clearance;
    bool drained;
    oc_recovered recovered; /* For the ledger. */
} oc_recovery_plan;

/* What one cluster showed at one moment, as plain data. */

typedef enum {
    OC_ACTIVITY_UNREAD,
    OC_ACTIVITY_MEMBERS,
    OC_ACTIVITY_UNSURE,   /* The broker cannot vouch that it has no members. */
    OC_ACTIVITY_MOVING,   /* No members, but someone was seen committing. */
    OC_ACTIVITY_SETTLING, /* No members, and the quiet period is running. */
    OC_ACTIVITY_DRAINED
} oc_activity;

typedef struct {
    const oc_cluster_config *config;
    oc_fault fault; /* Then the rest means nothing. */
    oc_cluster_info info;
    oc_groups groups;         /* Sorted by name. */
    oc_activity *activity;    /* One for each group. */
    oc_group_trails trails;   /* Of the groups that were seen to commit with no members. */
    oc_texts in_transaction;  /* Groups with commits that wait in an open transaction. */
    oc_duration began, ended; /* The groups were read between these, on the boot clock. */
    oc_topics topics;         /* Sorted by name. */
    unsigned topic_flags;     /* For read_topics. */
    oc_time_lookups times;    /* Sorted by oc_by_lookup(). */
    oc_peeks peeks;           /* At records that a time would skip. Sorted by oc_by_peek(). */
    oc_texts all_groups, all_topics; /* Only when a name was unknown, to suggest another. */
} oc_observation;
typedef OC_VEC(oc_observation) oc_observations;

int oc_by_lookup(const void *a, const void *b);
int oc_by_peek(const void *a, const void *b);

/* NULL for what was not asked about. */
const oc_group *oc_observed_group(const oc_observation *observed, const char *name);
const oc_topic *oc_observed_topic(const oc_observation *observed, const char *name);
const oc_log_range *oc_observed_log(const oc_observation *observed, oc_partition partition);
const oc_time_lookup *oc_observed_time(const oc_observation *observed, oc_partition partition,
                                       oc_time time);
oc_activity oc_observed_activity(const oc_observation *observed, const char *group);

/* How long the groups of one cluster have stood still. All zeros has seen none. */
typedef struct {
    oc_map groups;
    oc_duration next_due; /* When the next quiet period ends, on the boot clock; 0 if none runs. */
} oc_quiet;

/* Fills in observed->activity, and gives what to remember for the next observation, in `keep`. */
oc_quiet oc_quiet_update(oc_observation *observed, const oc_quiet *before, oc_duration period,
                         oc_arena *keep, oc_arena *arena);
/* After a write of our own, which must not pass for a consumer's commit. */
void oc_quiet_forget(oc_quiet *quiet, const char *group);

/* The ledger's times, as this process may rely on them. They come from wall clocks, which differ
 * between replicas and can be stepped. So each is noted when it is first seen, and ages on this
 * process's boot clock from then on. It reads no clock itself. */

/* All zeros has seen nothing. */
typedef struct {
    oc_arena *arena;
    OC_VEC(struct oc_noted_time) seen;
    oc_time now; /* The two clocks, as of the last update. */
    oc_duration uptime;
} oc_ledger_times;

/* `usual_lease` is the length of a lease that does not state its own. */
void oc_ledger_times_update(oc_ledger_times *times, const oc_ledger_view *view,
                            oc_duration usual_lease, oc_time now, oc_duration uptime);
void oc_ledger_times_clear(oc_ledger_times *times);

/* The times below are on the wall clock of the last update. They give back a time that they have
 * not seen, and so every time if `times` is NULL, as in a dry run. */

/* When something in the ledger happened: an intent, a correction, the last entry of an open
 * record's history, or the beginning or renewal of a hold. */
oc_time oc_ledger_time(const oc_ledger_times *times, oc_time recorded);
/* Whether that time lay well in the future at this process's first look, so that nothing tells how
 * long ago it was. */
bool oc_ledger_time_is_unknown(const oc_ledger_times *times, oc_time recorded);
/* When a lease runs out: its whole length after this process first saw that deadline. `owner` is
 * an intent's attempt, a hold's owner or an event's id. */
oc_time oc_lease_end(const oc_ledger_times *times, const char *owner, oc_time deadline);

/* Whether a lease has yet to run out, although neither a renewal nor the wall clock suggests that
 * its owner is alive. A process that is about to exit waits for it, or none would ever take over.
 */
bool oc_lease_looks_abandoned(const oc_ledger_times *times, const char *owner, oc_time deadline);

/* The planner: manifests, ledger, observations and a time in, decisions out. It does no I/O and
 * reads no clock, so a dry run and a real one decide alike. The order of calls:
 *
 *   oc_plan_begin        settles all that needs no broker
 *   oc_plan_want_*       say what to ask each cluster, each from the answers before
 *   oc_plan_decide       settles the rest */

/* What this process remembers of a resource. Losing it costs time, never safety. */
typedef struct {
    oc_time first_seen;    /* Until the ledger has it. */
    const char *attempt;   /* An intent of ours whose result is still open... */
    oc_duration settle_at; /* ...and when the broker may be asked for it, on the boot clock. */
} oc_memory;
typedef struct {
    oc_map of_kind[OC_KIND_COUNT];
} oc_memories;

/* Holds. A process is in one of these states with each drain hook. */
typedef enum {
    OC_HOLD_IDLE,        /* It has not called the hook. */
    OC_HOLD_STOP_CALLED, /* The stop call has not returned. */
    OC_HOLD_STOPPING,
    OC_HOLD_STOPPED,
    OC_HOLD_OVERRIDDEN, /* Something else has started the consumers again. */
    OC_HOLD_STOP_FAILED,
    OC_HOLD_STARTING,
    OC_HOLD_START_FAILED,
    OC_HOLD_STARTING_UNRECORDED, /* In these two, the ledger has lost a hold that we stopped for. */
    OC_HOLD_START_FAILED_UNRECORDED,
    OC_HOLD_STARTED,
    OC_HOLD_FORGOTTEN /* Nothing is left to do or to record. */
} oc_hold_state;

typedef enum {
    /* These come from a plan. */
    OC_HOLD_ON_TAKEN,      /* The ledger has accepted our hold. */
    OC_HOLD_ON_RELEASED,   /* Nothing needs the consumers stopped any longer. */
    OC_HOLD_ON_TAKEN_BACK, /* We release a hold that another process has owned meanwhile. */
    /* These come from a fresh view of the ledger. */
    OC_HOLD_ON_RECORDED,
    OC_HOLD_ON_UNRECORDED,
    OC_HOLD_ON_OUTDATED, /* The hold is gone or another's, and no call of ours is under way. */
    /* These come from the clock. */
    OC_HOLD_ON_CHECK_DUE,
    OC_HOLD_ON_RETRY_DUE,
    /* These are the results of calls. */
    OC_HOLD_ON_STOP_TOO_LATE,
    OC_HOLD_ON_STOP_FAILED,
    OC_HOLD_ON_STILL_RUNNING,
    OC_HOLD_ON_ALL_STOPPED,
    OC_HOLD_ON_OVERRIDDEN,
    OC_HOLD_ON_CHECK_FAILED,
    OC_HOLD_ON_STARTED,
    OC_HOLD_ON_START_FAILED
} oc_hold_event;

typedef enum {
    OC_HOLD_CALL_NONE,
    OC_HOLD_CALL_STOP,
    OC_HOLD_CALL_CHECK,
    OC_HOLD_CALL_START
} oc_hold_call;

typedef struct {
    oc_hold_state state;
    oc_hold_call call; /* It follows the call under way, whose result is then ignored. */
} oc_hold_update;

/* An event that means nothing in the state changes nothing. */
oc_hold_update oc_hold_step(oc_hold_state state, oc_hold_event event);
/* Whether the process has begun to start the consumers again. */
bool oc_hold_is_ending(oc_hold_state state);

/* How far this process has come with a drain hook. */
typedef struct {
    const char *hook;
    oc_hold_state state;
    const char *detail; /* What still runs, or why the last call failed. */
} oc_hook_progress;
typedef OC_VEC(oc_hook_progress) oc_hooks_progress;

typedef struct {
    const oc_config *config;
    const oc_manifests *manifests;
    const oc_ledger_view *ledger;
    oc_time now;                  /* From before the observations. */
    oc_duration uptime;           /* The same moment on the boot clock. */
    const oc_ledger_times *times; /* As of that moment; NULL in a dry run. */
    bool dry_run;
    bool leaving;           /* Start nothing new. */
    const char *scope;      /* If set, manifests were read only at or below this path. */
    const char *owner;      /* This process, as holds name it. */
    oc_time started;        /* When this process began; 0 in a dry run. */
    oc_map merged_at;       /* For each file with a request that the ledger lacks, an oc_time. */
    oc_group_trails trails; /* What the monitor has seen. */
    oc_memories memories;
    oc_hooks_progress hooks;
    oc_recovery_states recoveries;
} oc_plan_input;

typedef enum {
    OC_QUESTION_NONE,  /* Decided without a broker. */
    OC_QUESTION_MOVES, /* Work out what the manifest asks for. */
    OC_QUESTION_RETRY, /* Write the recorded targets again, as a person has asked. */
    OC_QUESTION_RESULT /* Find out what came of an intent. */
} oc_question;

/* What this process does about a resource, besides recording its status. */
typedef enum {
    OC_ACTION_NONE,    /* It does nothing until the next pass. */
    OC_ACTION_WATCH,   /* It watches the group, which someone else has to drain. */
    OC_ACTION_DRAIN,   /* It watches the group while its own hook or the quiet period runs. */
    OC_ACTION_PREPARE, /* It goes on shortly, so consumers that it has stopped stay stopped. */
    OC_ACTION_WRITE,   /* It pushes the intent and writes the moves, now. */
    OC_ACTION_AWAIT    /* It waits for the result of its own write or background work. */
} oc_plan_action;

static inline bool oc_action_watches(oc_plan_action action) {
    return action == OC_ACTION_WATCH || action == OC_ACTION_DRAIN;
}

/* A single run does not exit while something is under way. */
static inline bool oc_action_is_under_way(oc_plan_action action) {
    return action != OC_ACTION_NONE && action != OC_ACTION_WATCH;
}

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
    const oc_observation *observed;
    oc_memory memory;
    oc_time first_seen;
    oc_question question;
    bool current; /* Its status comes from the manifest as it is now, not from the record. */

    bool elsewhere; /* It lies outside the scope, and is here only to block others. */

    oc_plan_action action;
    bool transient;    /* Its status lasts a moment, or is another replica's to record. */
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
} oc_plan_item;

typedef enum {
    OC_HOLD_TAKE, /* Record the hold, and then stop the consumers. */
    OC_HOLD_KEEP,
    OC_HOLD_RETURN, /* Start the consumers. */
    OC_HOLD_DELETE  /* They have been started. */
} oc_hold_action;

typedef struct {
    oc_hold hold;
    oc_hold_action step;
    bool changed; /* The ledger must get it. */
} oc_hold_plan;

/* A hook that is about to get a hold. The pass fills in `hold.restore`, or else `failure`. */
typedef struct {
    oc_hold hold;
    const char *failure;
} oc_hook_inspection;
typedef OC_VEC(oc_hook_inspection) oc_hook_inspections;

typedef struct {
    oc_plan_input in;
    const char *stand_in;         /* The name that a cluster from the command line goes by. */
    OC_VEC(oc_plan_item) items;   /* Sorted by kind and name. */
    oc_observations observations; /* One for each cluster that must be asked. */
    OC_VEC(oc_hold_plan) holds;
    OC_VEC(oc_cluster_record) clusters; /* Those that the ledger must get. */
    oc_time wake_at;                    /* When time alone changes a decision; 0 if never. */
    oc_arena *arena;
} oc_plan;

oc_plan oc_plan_begin(const oc_plan_input *input, oc_arena *arena);
/* These only read the plan, so clusters may be asked side by side. */
void oc_plan_want_groups(oc_observation *observed, const oc_plan *plan, oc_arena *arena);
void oc_plan_want_topics(oc_observation *observed, const oc_plan *plan, oc_arena *arena);
void oc_plan_want_times(oc_observation *observed, const oc_plan *plan, oc_arena *arena);
void oc_plan_want_peeks(oc_observation *observed, const oc_plan *plan, oc_arena *arena);
/* Settles all but new holds, and gives the hooks to inspect for those. A dry run has none. */
oc_hook_inspections oc_plan_decide(oc_plan *plan);
/* This is the last step, after which the plan is constant. */
void oc_plan_new_holds(oc_plan *plan, oc_hook_inspections inspected);

oc_plan_item *oc_plan_find(const oc_plan *plan, const oc_kind *kind, const char *name);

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

/* Why moves must not be written after all, going by an observation from after their intent. */
oc_fault oc_plan_recheck(const oc_plan_item *item, const oc_observation *later, oc_arena *arena);
/* Raises each target that follows the log's start, and that the start has passed in `later`. That
 * skips nothing and replays less, so the limits still hold. */
void oc_plan_follow_start(oc_status *status, const oc_observation *later, oc_arena *arena);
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

/* Whether an applied reset still stands, from looks at its group. Pure. */

typedef enum {
    OC_FOLLOW_UNSEEN,    /* It was applied before this process began, and is yet to be looked at. */
    OC_FOLLOW_UNTOUCHED, /* The commits are as they were written, and no member has been seen. */
    OC_FOLLOW_JOINED,    /* Likewise, but a member has been seen, which starts from them. */
    OC_FOLLOW_CONSUMED,
    OC_FOLLOW_UNDONE
} oc_follow_state;

/* What a process knows of one reset. */
typedef struct {
    oc_follow_state state;
    oc_time looked_at;
    oc_fault fault; /* Once it is undone: CommitsLost or Overwritten, and how. */
} oc_follow_up;

/* Whether the record is of an applied reset that is recent, and has not been found undone. */
bool oc_is_followed(const oc_plan *plan, const oc_record *record);
/* Its cluster; NULL if that is unknown, or if we have moved the same partitions again since. */
const oc_cluster_config *oc_cluster_to_follow(const oc_plan *plan, const oc_record *record);
oc_follow_up oc_follow_up_begin(const oc_plan *plan, const oc_record *record);
/* `observed` has the record's group and its topics. What cannot be read changes nothing. */
void oc_follow_up_update(oc_follow_up *known, const oc_plan *plan, const oc_record *record,
                         const oc_observation *observed, oc_time now, oc_arena *arena);
