/* The lag of a cluster's groups: read from the broker, judged by health.h, and printed. */
#pragma once

#include "offsetctl/commit_trail.h"
#include "offsetctl/health.h"
#include "offsetctl/json.h"
#include "offsetctl/report.h"

typedef struct {
    const char *group;
    oc_expectations expected;
} oc_group_expectations;

typedef struct {
    oc_texts groups; /* Names or globs; none means all. */
    /* Read records for the time lag. Without it they are read only where a verdict hangs on it. */
    bool time_lag;
    size_t most_reads; /* Of records in one look. */
    bool once;         /* No look will follow, so keep no history. */
    bool unnamed;      /* The cluster came from flags, so a manifest must not name it. */
    oc_texts brokers;  /* RocketMQ: those that the ledger knows, if it was read. */
    oc_expectations expected;
    OC_VEC(oc_group_expectations) exceptions; /* Sorted. Their records are read first. */
} oc_lag_query;

typedef struct {
    oc_time at;
    int64_t lag; /* Or OC_UNSET. */
} oc_chart_point;
typedef OC_VEC(oc_chart_point) oc_chart;
enum { OC_CHART_POINTS = 120 };

typedef struct {
    const char *name, *cluster;
    oc_health health;
    oc_time reset_at; /* Of the expectations that it was judged by. */
    oc_chart chart;   /* Oldest first. */
    oc_commit_trail trail;
} oc_group_lag;

typedef struct {
    const char *name;
    oc_fault fault; /* Then the groups, if there are any, are those of an earlier look. */
    oc_time at;     /* When the groups were read, or 0. */
    oc_duration took;
    OC_VEC(oc_group_lag) groups; /* Sorted. */
    oc_texts listed;             /* All the groups' names, if one that was asked for is missing. */
    oc_fault unlisted;           /* Some broker gave no list of its groups, so there may be more. */
} oc_cluster_lag;

/* Holds one cluster's connection and its groups' histories. One thread at a time. */
typedef struct oc_watcher oc_watcher;
oc_watcher *oc_watcher_new(void);
/* Borrows `cluster` until it is aimed again or freed. Histories stay. */
void oc_watcher_aim(oc_watcher *watcher, const oc_cluster_config *cluster, oc_duration timeout);
void oc_watcher_free(oc_watcher *watcher);
/* Takes one sample and judges it. The result lives wholly in `arena`. */
oc_cluster_lag oc_watcher_look(oc_watcher *watcher, const oc_lag_query *query, oc_arena *arena);

/* The last look at a cluster. One that fails keeps the groups of the one before, since it says
 * nothing about them. All zeros is empty. */
typedef struct {
    oc_cluster_lag lag;
    oc_arena *groups_arena, *fault_arena;
} oc_last_look;
/* Takes over `arena`, in which `seen` lives. */
void oc_last_look_update(oc_last_look *last, oc_cluster_lag seen, oc_arena *arena);
void oc_last_look_clear(oc_last_look *last);

typedef struct {
    OC_VEC(const oc_group_lag *) groups;
    oc_problems errors;
    bool several_clusters;
} oc_lag_report;

/* Borrows the cluster's groups, and keeps the report's in order: worst first. */
void oc_lag_report_add(oc_lag_report *report, const oc_cluster_lag *cluster, oc_arena *arena);
/* Whether the group, or any of its partitions, could not be read. */
bool oc_lag_is_incomplete(const oc_group_lag *group);

typedef struct {
    oc_output output;
    bool colour;
    bool summary;  /* Leave out the partitions. */
    bool one_line; /* JSON */
} oc_lag_style;
void oc_lag_print(FILE *out, const oc_lag_report *report, oc_lag_style style);

/* Members of an object that the caller opens and closes. */
void oc_lag_write_group_json(oc_json_writer *json, const oc_group_lag *group);
/* One element of "partitions". */
void oc_lag_write_partition_json(oc_json_writer *json, const oc_partition_health *partition);
void oc_lag_write_json(oc_json_writer *json, const oc_lag_report *report, bool summary);

typedef OC_VEC(const oc_cluster_lag *) oc_cluster_lags;
void oc_lag_print_metrics(FILE *out, oc_cluster_lags clusters);

/* When the resource last moved its group's offsets, or 0. */
oc_time oc_record_moved_at(const oc_record *record);
