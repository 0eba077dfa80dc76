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
} oc_recovery_order;

/* Some of the records, and the first of them that was seen. */
typedef struct {
    const char *name;
    int64_t count;
    oc_offset first;
    int32_t highest_partition; /* Of their origins, or -1. */
} oc_share;
typedef OC_VEC(oc_share) oc_shares;

/* What a survey found. Never a record's key or value. */
typedef struct {
    oc_spans spans;     /* Sorted: from the progress to the noted end. */
    oc_backlog backlog; /* Without the records to skip. */
    int64_t skipped;
    int64_t spread_keys; /* Keys with records in several partitions. */
    oc_shares origins;   /* Sorted by name. */
    oc_share orphans;    /* Records with no usable origin. */
    /* Committed by a process that died before it could tell the ledger. */
    int64_t uncounted, uncounted_skips;
} oc_findings;

/* An oc_compare for oc_offset, by partition and then by offset. */
int oc_by_place(const void *a, const void *b);
/* "orders-dlq partition 0 offset 17" */
const char *oc_place_text(oc_arena *arena, oc_offset place);

/* The world as it was when the main group was found drained. */
typedef struct {
    oc_offsets main_commits;
    const char *topic_id;
    oc_texts targets; /* The only topics that it may republish to. */
} oc_clearance;

/* How far a catch-up has come. It tells only of what is committed. */
typedef struct {
    oc_offsets positions; /* One for each span. */
    int64_t delivered, skipped;
    int64_t kept_blocked; /* Keys that have further dead letters beyond the noted end. */
    bool complete;
    oc_fault fault; /* Why it ends early, if it was not asked to. */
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
    int setbacks; /* How many in a row have paused without delivering anything. */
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
