/* What one cluster showed at one moment, as plain data. */
#pragma once

#include "offsetctl/commit_trail.h"
#include "offsetctl/map.h"
#include "offsetctl/records.h"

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
} oc_snapshot;
typedef OC_VEC(oc_snapshot) oc_snapshots;

int oc_by_lookup(const void *a, const void *b);
int oc_by_peek(const void *a, const void *b);

/* NULL for what was not asked about. */
const oc_group *oc_snapshot_group(const oc_snapshot *snapshot, const char *name);
const oc_topic *oc_snapshot_topic(const oc_snapshot *snapshot, const char *name);
const oc_log_range *oc_snapshot_log(const oc_snapshot *snapshot, oc_partition partition);
const oc_time_lookup *oc_snapshot_time(const oc_snapshot *snapshot, oc_partition partition,
                                       oc_time time);
oc_activity oc_snapshot_activity(const oc_snapshot *snapshot, const char *group);

/* How long the groups of one cluster have stood still. All zeros has seen none. */
typedef struct {
    oc_map groups;
    oc_duration next_due; /* When the next quiet period ends, on the boot clock; 0 if none runs. */
} oc_quiet;

/* Fills in snapshot->activity, and gives what to remember for the next snapshot, in `keep`. */
oc_quiet oc_quiet_update(oc_snapshot *snapshot, const oc_quiet *before, oc_duration period,
                         oc_arena *keep, oc_arena *arena);
/* After a write of our own, which must not pass for a consumer's commit. */
void oc_quiet_forget(oc_quiet *quiet, const char *group);
