/* What a dead-letter recovery is to do and what it has found, as plain data for the planner. */
#pragma once

#include "offsetctl/record.h"
#include "offsetctl/records.h"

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
