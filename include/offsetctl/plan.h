/* The planner decides what happens to each resource. It does no I/O and reads no clock, so a dry
 * run and a real one decide alike. A plan begins by pairing manifests with the ledger's records,
 * one item for each resource, and settles all that needs no broker. It then says what it wants to
 * know of the clusters, and the caller reads that, in rounds, until nothing new is wanted. Next,
 * each resource's kind proposes its moves, and the planner holds them against limits, conflicts,
 * pauses and the group's activity. Each item ends with a status and one action, and from then on
 * the plan is constant. Whoever carries out a write reports only facts, which oc_plan_outcome()
 * turns into a phase. The first half of this header is for the pass, and the second half, from
 * oc_planner on, is for the kinds. */
#pragma once

#include "offsetctl/base/map.h"
#include "offsetctl/broker.h"
#include "offsetctl/carry.h"
#include "offsetctl/model.h"
#include "offsetctl/model/snapshot.h"

/* ---- Observations: what a cluster showed ---- */

typedef enum {
    OC_ACTIVITY_UNREAD,
    OC_ACTIVITY_MEMBERS,
    OC_ACTIVITY_UNSURE,   /* The broker cannot vouch that it has no members. */
    OC_ACTIVITY_MOVING,   /* No members, but someone was seen committing. */
    OC_ACTIVITY_SETTLING, /* No members, and the quiet period is running. */
    OC_ACTIVITY_DRAINED
} oc_activity;

/* A topic that a live group has left. It is drained once the commits on it have stood still. */
typedef struct {
    const char *group, *topic;
    oc_activity activity;
} oc_left_topic;
typedef OC_VEC(oc_left_topic) oc_left_topics;

typedef struct {
    const oc_cluster_config *config;
    oc_fault fault;   /* Then the rest means nothing. */
    bool late;        /* It has not answered yet, so a later pass decides what depends on it. */
    oc_time asked_at; /* A target's time goes by this, so that a later plan finds its lookups. */
    oc_cluster_info info;
    oc_groups groups;         /* Sorted by name. */
    oc_activity *activity;    /* One for each group. */
    oc_left_topics left;      /* Among the topics that groups were asked about by name. */
    oc_group_trails trails;   /* Of the groups that were seen to commit with no members. */
    oc_texts in_transaction;  /* Groups with commits that wait in an open transaction. */
    oc_duration began, ended; /* The groups were read between these, on the boot clock. */
    oc_topics topics;         /* Sorted by name. */
    unsigned topic_flags;     /* For read_topics. */
    oc_time_lookups times;    /* Sorted by oc_by_lookup(). */
    oc_peeks peeks;           /* At records that a time would skip. Sorted by oc_by_peek(). */
    /* What its items have asked of the snapshots. Sorted by oc_by_snapshot_lookup(). */
    oc_snapshot_lookups snapshots;
    bool lists_groups;               /* A pattern needs `all_groups`... */
    oc_fault list_fault;             /* ...and this is why some or all of them are missing. */
    oc_texts all_groups, all_topics; /* Otherwise only to suggest a name for an unknown one. */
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
/* The same for a walk over a topic's partitions. It first tries the index *next, which may be any,
 * and leaves it just after what it has found. */
const oc_time_lookup *oc_observed_next_time(size_t *next, const oc_observation *observed,
                                            oc_partition partition, oc_time time);
const oc_snapshot_lookup *oc_observed_snapshot(const oc_observation *observed,
                                               oc_snapshot_lookup question);
oc_activity oc_observed_activity(const oc_observation *observed, const char *group);
/* As the group's own activity, unless that is MEMBERS and they have left the topic. */
oc_activity oc_observed_activity_on(const oc_observation *observed, const char *group,
                                    const char *topic);
/* Says who keeps the group from being drained. */
oc_fault oc_activity_fault(const oc_observation *observed, const oc_group *group,
                           oc_activity activity, oc_arena *arena);

/* ---- The quiet period ---- */

/* How long the groups of one cluster have stood still. All zeros has seen none. */
typedef struct {
    oc_map groups, left_topics;
    oc_duration next_due; /* When the next quiet period ends, on the boot clock; 0 if none runs. */
} oc_quiet;

/* Fills in observed->activity, and gives what to remember for the next observation, in `keep`. */
oc_quiet oc_quiet_update(oc_observation *observed, const oc_quiet *before, oc_duration period,
                         oc_arena *keep, oc_arena *arena);
/* After a write of our own, which must not pass for a consumer's commit. */
void oc_quiet_forget(oc_quiet *quiet, const char *group);

/* ---- The ledger's times ---- */

/* The times in the ledger come from wall clocks, which differ between replicas and can be stepped.
 * So each is noted when it is first seen, and ages on this process's boot clock from then on. */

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

/* ---- Holds ---- */

/* A process is in one of these states with each drain hook. */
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

/* ---- What a plan is made from ---- */

/* What this process remembers of a resource. Losing it costs time, never safety. */
typedef struct {
    const char *name;
    const oc_kind *kind;
    oc_time first_seen;    /* Until the ledger has it. */
    const char *attempt;   /* An intent of ours whose result is still open... */
    oc_duration settle_at; /* ...and when the broker may be asked for it, on the boot clock. */
} oc_memory;
typedef OC_VEC(oc_memory) oc_memories; /* Sorted by oc_by_memory(). */
int oc_by_memory(const void *a, const void *b);

/* How far this process has come with a resource's background work. Only its kind reads `state`. */
typedef struct {
    const oc_kind *kind;
    const char *name;
    const void *state;
} oc_task_state;
typedef OC_VEC(oc_task_state) oc_task_states;

/* What this process found when it last looked for a commit in a copy of its topic. */
typedef struct {
    oc_commit_search search;
    oc_duration pause, again_at; /* If that was nothing, it waits until then, on the boot clock. */
} oc_past_search;

/* What the forge has said of a manifest as it stands. */
typedef struct {
    oc_review review;
    const char *commit; /* That made the manifest what it is. */
    const char *remark; /* Why a pull request, or some of its reviews, do not count; or NULL. */
    bool is_too_early;  /* The commit is so new that the forge may not have linked it yet. */
    oc_fault fault;     /* Then the above mean nothing. */
    oc_duration pause, again_at; /* When it may be asked again, on the boot clock. */
} oc_review_answer;

/* It changes with the manifest's name, spec and file. */
const char *oc_review_key(oc_arena *arena, const oc_manifest *manifest);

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
    oc_map merged_at;       /* An oc_time for each old request that the ledger lacks. */
    oc_group_trails trails; /* What the monitor has seen. */
    oc_memories memories;
    oc_hooks_progress hooks;
    oc_task_states tasks;
    oc_map searches; /* An oc_past_search for each key. */
    bool asks_forge; /* The manifests are the branch's, and there is a forge to ask about them. */
    oc_map reviews;  /* An oc_review_answer for each oc_review_key(). */
} oc_plan_input;

/* ---- A plan and its items ---- */

/* What an item needs its cluster for. */
typedef enum {
    OC_QUESTION_NONE,  /* It is decided without a broker. */
    OC_QUESTION_MOVES, /* Which moves does the manifest ask for? */
    OC_QUESTION_RETRY, /* Can the recorded targets be written again, as a person asks? */
    OC_QUESTION_RESULT /* What came of its intent? */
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

/* A group that a target carries. It must be drained too. */
typedef struct {
    const oc_target *to;
    const oc_observation *observed;
} oc_source_group;

typedef struct {
    /* What was decided. */
    oc_status status; /* It comes first, for oc_by_resource(). */
    oc_plan_action action;
    const char *holds;   /* The hook whose consumers it needs stopped, or NULL. */
    oc_topic_ids topics; /* The topics of its moves. */

    /* What it was decided from. */
    const oc_manifest *manifest; /* NULL if it is deleted or broken. */
    const oc_record *record;     /* NULL if the ledger has none. */
    oc_question question;
    const oc_cluster_config *cluster;
    const oc_observation *observed; /* NULL if it has no question or no cluster. */
    OC_VEC(oc_source_group) sources;
    const oc_review_answer *answer; /* NULL if the forge was not asked, or has not answered. */
    oc_memory memory;
    oc_time first_seen;
    bool elsewhere; /* It lies outside the scope, and is here only to block others. */

    /* What the planner and the kind note on the way. */
    bool current;        /* Its status comes from the manifest as it is now, not from the record. */
    bool transient;      /* Its status lasts a moment, or is another replica's to record. */
    bool may_drain;      /* It may use its manifest's drain hook. */
    bool creates_group;  /* Its write creates a group that does not exist. */
    bool beside_members; /* It only removes commits on topics that the group's members have left. */
    const char *new_settings; /* Those of the group that it creates; or NULL. */
    oc_time not_before;
    oc_partitions touched; /* Sorted; also those that it could not find a target for. */
    void *own; /* What its kind has worked out besides; NULL if the kind was not asked. */
} oc_plan_item;
typedef OC_VEC(oc_plan_item) oc_plan_items;

typedef enum {
    OC_HOLD_TAKE, /* Record the hold, and then stop the consumers. */
    OC_HOLD_KEEP,
    OC_HOLD_RETURN, /* Start the consumers. */
    OC_HOLD_DELETE  /* They have been started. */
} oc_hold_action;

typedef struct {
    oc_hold hold;
    oc_hold_action action;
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
    oc_plan_items items;          /* Sorted by kind and name. */
    oc_map named_groups;          /* Those that no pattern may take. */
    oc_map writers;               /* For each group, the records that may have written to it. */
    oc_observations observations; /* One for each cluster that must be asked. */
    OC_VEC(oc_hold_plan) holds;
    oc_commit_searches searches;                  /* Those that are to be made for a later plan. */
    OC_VEC(const oc_manifest *) review_questions; /* Likewise, what the forge is to be asked. */
    OC_VEC(oc_cluster_record) clusters;           /* Those that the ledger must get. */
    oc_time wake_at;  /* When time alone changes a decision; 0 if never. */
    size_t next_time; /* For oc_observed_next_time(). */
    oc_arena *arena;
} oc_plan;

/* ---- Making a plan ---- */

oc_plan oc_plan_begin(const oc_plan_input *input, oc_arena *arena);
/* What is still to be asked, as one blank observation for each cluster. Each has either groups,
 * topics, times or peeks to fill in. There is none once nothing new is wanted. */
oc_observations oc_plan_wants(const oc_plan *plan, oc_arena *arena);
/* Adds one of those, filled in or with a fault, to the plan's observation of its cluster. */
void oc_plan_observe(oc_plan *plan, const oc_observation *answer);
/* Once a cluster has listed its groups: adds an item for each new match of a pattern. */
void oc_plan_add_matches(oc_plan *plan, const oc_cluster_config *cluster);
/* Settles all but new holds, and gives the hooks to inspect for those. A dry run has none. */
oc_hook_inspections oc_plan_decide(oc_plan *plan);
/* This is the last step, after which the plan is constant. */
void oc_plan_new_holds(oc_plan *plan, oc_hook_inspections inspected);

const oc_plan_item *oc_plan_find(const oc_plan *plan, const oc_kind *kind, const char *name);

/* What the config alone holds against a manifest: its cluster, its hooks and the policy. The
 * problem's reason is OC_REASON_NONE if there is nothing. */
oc_problem oc_plan_check(const oc_config *config, const oc_manifest *manifest, oc_arena *arena);

/* The manifest's cluster. One that names none keeps the cluster of its record, which may be NULL,
 * when the config gets a second. */
const char *oc_manifest_cluster(const oc_config *config, const oc_manifest *manifest,
                                const oc_record *record);

/* Whether a manifest at `file` lies at or below `scope`. */
bool oc_in_scope(const char *scope, const char *file);
/* How long a request waits, unless it says otherwise. */
#define OC_DEFAULT_LIFETIME (7 * OC_DAY)
/* Whether a request that was merged at that time would have stopped waiting by now. */
bool oc_is_stale(const oc_manifest *manifest, oc_time merged_at, oc_time now);
/* ---- Recording a plan ---- */

/* The ledger commit that an item goes into. */
typedef struct {
    const oc_config *config;
    const char *attempt;
    oc_time now;
    oc_arena *arena;
} oc_recording;

/* Whether the ledger must get the item. */
bool oc_plan_has_news(const oc_plan_item *item);
/* Whether its status is of a spec that the ledger does not have yet. */
bool oc_plan_has_new_spec(const oc_plan_item *item);
/* What its record is to say of its review, and whether that alone is news. */
oc_review oc_plan_review(const oc_plan_item *item);
bool oc_plan_has_new_review(const oc_plan_item *item);
/* Brings a copy of the item's record up to date, and gives the status that is still to be set. */
oc_status oc_plan_record(oc_record *record, const oc_plan_item *item,
                         const oc_recording *recording);
/* How long after its intent the result of a write is due. */
oc_duration oc_plan_intent_length(const oc_config *config, const oc_plan_item *item);

/* If the last entry in the record's history is a try that went wrong: the end of the pause that
 * follows it. Otherwise 0. */
oc_time oc_pause_begun_by_last_entry(const oc_record *record);
/* The message of a resource that pauses until then. */
const char *oc_pause_message(const char *message, oc_time until, oc_arena *arena);

/* Whether a rule's status is that of a correction that went wrong. */
bool oc_plan_correction_failed(const oc_status *status);
/* A holder's status while its consumers cannot be started again. */
oc_status oc_hold_failure_status(const oc_hold *hold, oc_status status, oc_arena *arena);

/* ---- Writing, and its outcome ---- */

/* Why moves must not be written after all, going by an observation from after their intent. */
oc_fault oc_plan_recheck(const oc_plan_item *item, const oc_observation *later, oc_arena *arena);
/* The moves to write. Each target that follows the log's start is raised if the start has passed it
 * in `later`. That skips nothing and replays less, so the limits still hold. */
oc_moves oc_plan_follow_start(const oc_plan_item *item, const oc_observation *later,
                              oc_arena *arena);
oc_write oc_plan_write(const oc_plan_item *item, oc_moves moves, oc_arena *arena);
/* The commits that undo a write which the broker took only in part. `read_back` may be NULL. */
oc_offsets oc_plan_put_back(const oc_plan_item *item, oc_moves moves, const oc_group *read_back,
                            oc_arena *arena);

/* What the writer did and saw. */
typedef struct {
    oc_fault held_back; /* Why it did not write at all. Only `uptime` counts then. */
    oc_moves moves;
    oc_write write;
    oc_write put_back;         /* It follows a partial write. */
    const oc_group *read_back; /* The group after the last write; NULL if it could not be read. */
    oc_duration uptime;
} oc_write_facts;

typedef struct {
    oc_status status;
    bool withdrawn;        /* The broker certainly took nothing, so the intent is given up. */
    oc_plan_action action; /* AWAIT if the result is open, PREPARE if it keeps its hold, or NONE. */
    oc_duration again_at;  /* When to read the result or to plan again, on the boot clock; or 0. */
} oc_outcome;

oc_outcome oc_plan_outcome(const oc_plan *plan, const oc_plan_item *item,
                           const oc_write_facts *facts, oc_arena *arena);

/* ---- Whether an applied request still stands ---- */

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

/* ---- Rewinds that were not ours ---- */

/* The rewind without the partitions on which a write in the ledger explains it. */
oc_rewind oc_rewind_by_others(const oc_plan *plan, oc_rewind rewind, oc_arena *arena);
bool oc_rewind_was_told(const oc_plan *plan, const oc_rewind *rewind, const oc_told_rewind *told);
/* Two rewinds of one group as one, from the furthest commits to the latest. */
oc_rewind oc_rewind_merge(oc_rewind earlier, oc_rewind later, oc_arena *arena);
/* When the group's next rewind may be told. The pauses grow while it keeps going back. */
oc_time oc_rewind_pause_ends(const oc_told_rewind *told, oc_time now);
oc_told_rewind oc_rewind_tell(const oc_plan *plan, const oc_rewind *rewind,
                              const oc_told_rewind *before);
/* The event is about the group's rule, or else about a resource of `kind` named after the group. */
oc_event oc_rewind_event(const oc_plan *plan, const oc_rewind *rewind, const oc_kind *kind,
                         oc_arena *arena);

/* ---- A kind's part in planning ---- */

typedef struct oc_wants oc_wants;
typedef OC_VEC(const oc_target *) oc_targets;

/* When a request may run. Either time is 0 if the manifest does not give it. */
typedef struct {
    oc_time not_before, expires;
} oc_period;

typedef OC_VEC(const oc_policy_entry *) oc_policy_entries;

/* A manifest that is being held against the config. */
typedef struct {
    const oc_config *config;
    const oc_manifest *manifest;
    const char *cluster;
    oc_arena *arena;
    oc_problem problem; /* The first. */
} oc_policy_check;

/* The functions are called in this order. docs/development/extending.md says which are needed. */
typedef struct oc_planner {
    /* It follows a record that is Applying. Without it, the result is read from the broker. */
    void (*resume)(oc_plan *plan, oc_plan_item *item);
    /* Without it, the kind never expires. */
    oc_period (*period)(const oc_manifest *manifest);

    /* The policy must allow each group that one of these targets copies. */
    oc_targets (*targets)(const oc_manifest *manifest, oc_arena *arena);
    /* The first gets each entry of the policy that matches the manifest, and the second every
     * entry.
     */
    void (*check_entry)(oc_policy_check *check, const oc_policy_entry *entry);
    void (*check_any_entry)(oc_policy_check *check, const oc_policy_entry *entry);
    void (*check_hooks)(oc_policy_check *check);

    /* In each round, it asks for all that it can name from what has been observed so far. */
    void (*want)(oc_wants *wants, const oc_plan *plan, const oc_plan_item *item, oc_arena *scratch);
    /* It gives the item its moves and its message and leaves it undecided, or else objects. */
    void (*propose)(oc_plan *plan, oc_plan_item *item);
    /* It proposes the recorded targets again. Without it, a retry starts from the manifest. */
    void (*retry)(oc_plan *plan, oc_plan_item *item);

    /* A standing kind must have this. It says why `other`, on the same group, conflicts with the
     * item, or gives NULL. */
    const char *(*objection)(const oc_plan_item *item, const oc_plan_item *other, oc_arena *arena);
    /* It settles conflicts other than those between two writes to one partition. */
    void (*take_turns)(oc_plan *plan, oc_plan_item *item);
    /* It may make an undecided item wait, before the group's activity is considered. */
    bool (*may_start)(oc_plan *plan, oc_plan_item *item);
    /* A kind with no group says whether what it moves is drained, and if it is not, why not. */
    oc_activity (*activity)(oc_plan *plan, oc_plan_item *item, const char **obstacle);
    /* It has the last word before holds are planned, and may turn a write into other work. */
    void (*finish)(oc_plan *plan, oc_plan_item *item);

    /* It says whether the ledger must get the item, although its status has not changed. */
    bool (*has_news)(const oc_plan_item *item);
    /* It sets the kind's own keys. The record still has the old status, and `status` is the new. */
    void (*record)(oc_record *record, oc_status *status, const oc_plan_item *item,
                   const oc_recording *recording);
    /* It adapts the status that a person's ruling gives the record. */
    void (*rule_on)(oc_status *status, const oc_record *record, oc_arena *arena);
    /* A kind that commits for another group than its manifest's names that group here. */
    const char *(*progress_group)(const oc_record *record);

    const char *unknown_group_advice; /* It ends the message about a group that does not exist. */
    oc_duration first_pause;          /* The pause after the first try that ended Blocked. */
    oc_duration late_writes;          /* How long after it was sent a write may yet land. */
    bool keeps_backup; /* Its record says for good what it moved, so it is followed up. */
} oc_planner;

/* ---- For the kinds: the config ---- */

void oc_policy_object(oc_policy_check *check, oc_position at, oc_reason reason,
                      const char *message);
/* `kinds` has a bit for each oc_hook_kind that can do the job. */
void oc_policy_check_hook(oc_policy_check *check, oc_reference named, unsigned kinds,
                          const char *job);
void oc_policy_check_allowed(oc_policy_check *check, oc_allow_list list, const char *noun,
                             oc_reference named);
oc_allow_list oc_policy_or_nothing(oc_allow_list list, const oc_policy_entry *entry);
bool oc_policy_matches(const oc_policy_entry *entry, const char *file, const char *cluster,
                       const char *group);

/* ---- For the kinds: wants ---- */

/* The item's own group is always asked for. `topic` is one that the commits are needed on, or NULL.
 */
void oc_want_group(oc_wants *wants, const oc_cluster_config *cluster, const char *group,
                   const char *topic);
void oc_want_topic(oc_wants *wants, const oc_cluster_config *cluster, const char *topic);
/* The answer comes in the observation of the item's own cluster, whichever cluster is asked about.
 */
void oc_want_snapshot(oc_wants *wants, oc_snapshot_lookup question);
/* Asks for what the target needs to list its partitions, before any topic is known. */
void oc_want_target_list(oc_wants *wants, const oc_plan_item *item, const oc_target *target);

enum { OC_COMMIT_ABSENT = 1, OC_COMMIT_BELOW_LOG = 2, OC_COMMIT_OTHER = 4, OC_COMMIT_ANY = 7 };
/* Asks for the topic and for what the target needs. `may_skip` has the sorts of commit that the
 * target may move forward. */
void oc_want_target(oc_wants *wants, const oc_plan_item *item, const oc_target *target,
                    const char *topic, unsigned may_skip);

/* ---- For the kinds: an item's status ---- */

/* An item has this in place of a phase until something decides it. No finished plan has it. */
#define OC_UNDECIDED OC_PHASE_COUNT
#define OC_NOWHERE ((oc_position){0})

bool oc_item_is_undecided(const oc_plan_item *item);
/* Whether one of its clusters has yet to answer. */
bool oc_item_is_late(const oc_plan_item *item);
/* A later pass decides it. Until then it stays as the ledger has it, or else waits for `why`. */
void oc_item_put_off(oc_plan *plan, oc_plan_item *item, const char *why);
void oc_item_set(oc_plan *plan, oc_plan_item *item, oc_phase phase, oc_reason reason,
                 const char *format, ...) OC_PRINTF(5, 6);
/* The same, with the reason's own phase. */
void oc_item_tell(oc_plan *plan, oc_plan_item *item, oc_reason reason, const char *format, ...)
    OC_PRINTF(4, 5);
/* Makes it Waiting if the reason passes by itself, and otherwise Blocked, with `at` before the
 * message. The first objection stands, except that Blocked replaces Waiting. Returns false, as each
 * check below does once it has objected. */
bool oc_item_refuse(oc_plan *plan, oc_plan_item *item, oc_position at, oc_reason reason,
                    const char *format, ...) OC_PRINTF(5, 6);
/* A request then waits for a person. A rule is only Blocked, and is tried again later. */
void oc_item_fail(oc_plan *plan, oc_plan_item *item, oc_phase phase, oc_fault fault);
bool oc_item_check_fault(oc_plan *plan, oc_plan_item *item, oc_position at, oc_fault fault);
bool oc_item_check_limits(oc_plan *plan, oc_plan_item *item, const oc_status *figures);
void oc_item_warn(oc_plan *plan, oc_plan_item *item, const char *format, ...) OC_PRINTF(3, 4);
/* Asks for a pass at that time. */
void oc_plan_wake(oc_plan *plan, oc_time at);

/* ---- For the kinds: what was observed and recorded ---- */

/* Each of these four gives NULL once it has refused the item. */
const oc_group *oc_item_group(oc_plan *plan, oc_plan_item *item, bool may_be_new);
const oc_group *oc_item_other_group(oc_plan *plan, oc_plan_item *item, const char *name,
                                    oc_position at);
const oc_topic *oc_item_topic(oc_plan *plan, oc_plan_item *item, const char *name, oc_position at);
/* `named` is as a manifest gives it: its topic is NULL, and its broker may be. */
const oc_log_range *oc_item_log(oc_plan *plan, oc_plan_item *item, const oc_topic *topic,
                                oc_partition named, oc_position at);
/* As oc_target_backup(), but it refuses the item if there is none. */
const oc_record *oc_item_backup(oc_plan *plan, oc_plan_item *item, const oc_target *to);
/* Refuses a topic that was recreated after the intent of `earlier`. */
bool oc_item_check_topic_id(oc_plan *plan, oc_plan_item *item, const oc_topic *topic,
                            const oc_record *earlier, oc_position at);
/* These refuse a snapshot that was found, if its offsets mean something else today: the first for
 * the cluster and the group, and the second for a topic. */
bool oc_item_check_snapshot(oc_plan *plan, oc_plan_item *item, const oc_snapshot_lookup *lookup,
                            oc_position at);
bool oc_item_check_snapshot_topic(oc_plan *plan, oc_plan_item *item,
                                  const oc_snapshot_lookup *lookup, const oc_topic *topic,
                                  oc_position at);
/* Why nothing that the observation shows can be relied on. */
oc_fault oc_cluster_fault(const oc_plan *plan, const oc_observation *observed);
bool oc_item_is_on_cluster(const oc_plan *plan, const oc_plan_item *item, const char *name);
bool oc_items_share_cluster(const oc_plan *plan, const oc_plan_item *a, const oc_plan_item *b);
/* The recorded status, without what is only said for as long as it holds. */
oc_status oc_recorded_status(const oc_record *record);
/* When the attempt of the record's intent came to an end; INT64_MAX while it is open. */
oc_time oc_attempt_ended_at(const oc_record *record);
/* Times that two replicas have noted are compared with this much room. */
#define OC_CLOCK_SLACK (30 * OC_SECOND)
/* The group whose commits the record's intent is about. */
const char *oc_written_group(const oc_record *record);
/* Whether another resource has moved the item's group on one of these partitions since that time,
 * or is about to. */
bool oc_item_moved_since(const oc_plan *plan, const oc_plan_item *item, oc_moves moves,
                         oc_time since);

/* ---- For the kinds: targets and moves ---- */

/* A topic with its target. */
typedef struct {
    oc_reference topic;
    const oc_target *to;
    oc_partitions partitions; /* As a manifest names them. If it is empty, all are meant. */
} oc_topic_target;
typedef OC_VEC(oc_move *) oc_move_refs;

/* What a kind may ask of a target, in place of which target it is. */
typedef struct {
    bool is_relative;       /* Its value is a distance from the group's commit. */
    bool copies_group;      /* It reads the commits of the group that it names. */
    bool reads_backup;      /* It reads the backup of the request that it names. */
    bool reads_snapshot;    /* Its value is the time of a snapshot, which must be kept for it. */
    bool lists_whole_group; /* Its list is all that the group had, not what somebody chose. */
} oc_target_traits;
oc_target_traits oc_target_traits_of(const oc_target *target);

const char *oc_target_text(const oc_plan_item *item, const oc_target *target, oc_arena *arena);
/* The time that a `time` or `ago` target looks up; OC_UNSET for any other. */
oc_time oc_target_time(const oc_plan_item *item, const oc_target *target);
/* The group whose commits it copies, or NULL. */
const char *oc_target_copied_group(const oc_target *target);
/* The partitions of the source that a target which carries has commits on. They are sorted, and
 * NULL follows the last. */
const oc_partition *oc_target_carried(const oc_plan_item *item, const oc_target *target,
                                      size_t index);
/* The record that a `before` target goes back to; NULL unless that has a backup. */
const oc_record *oc_target_backup(const oc_plan *plan, const oc_plan_item *item,
                                  const oc_target *target);
/* A target with a list is for those partitions only. They are sorted, and NULL follows the last. */
bool oc_target_has_list(const oc_target *target);
const oc_partition *oc_target_listed(const oc_plan *plan, const oc_plan_item *item,
                                     const oc_target *target, size_t index);
bool oc_target_leaves_out(const oc_plan *plan, const oc_plan_item *item, const oc_target *target,
                          oc_partition partition);

/* Refuses a target that cannot be used on any topic. */
bool oc_target_check(oc_plan *plan, oc_plan_item *item, const oc_target *target);
/* As oc_item_topic(), but it also refuses a target that cannot be used on that topic. */
const oc_topic *oc_target_topic(oc_plan *plan, oc_plan_item *item, const oc_target *target,
                                oc_reference named);
/* Refuses a listed partition that the topic lacks, which would otherwise be passed over in silence.
 */
void oc_target_check_listed(oc_plan *plan, oc_plan_item *item, const oc_target *target,
                            const oc_topic *topic);

/* A move that leaves the group where it is. */
oc_move oc_move_from(const oc_log_range *log, const oc_group *group);
/* Sets move->target, which may lie outside the log. */
bool oc_target_resolve(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target);
/* Clamps the move to the log if the target allows it, and otherwise refuses one outside it. */
bool oc_target_fit(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target);
/* Leaves the partition where it is, if it would move against the target's direction. */
void oc_target_keep_direction(oc_move *move, const oc_target *target);
/* Raises the target to the log's new start. */
void oc_move_follow_start(oc_move *move, int64_t start);
/* Sorts and totals the item's moves, and notes their topics. */
void oc_item_finish_moves(oc_plan *plan, oc_plan_item *item);
/* Those of sorted moves that belong to `wanted`. */
oc_move_refs oc_target_moves(const oc_plan *plan, const oc_plan_item *item, oc_moves moves,
                             const oc_topic_target *wanted);

/* These warn of the item's finished moves. */
void oc_item_warn_of_log(oc_plan *plan, oc_plan_item *item);
void oc_item_warn_of_time(oc_plan *plan, oc_plan_item *item, const oc_topic_target *wanted);
void oc_item_warn_of_partitions(oc_plan *plan, oc_plan_item *item, int64_t count, const char *what);
