/* The planner, run against a cluster that is only data. All lives in test_arena. */
#pragma once

#include "manifests.h"
#include "offsetctl/plan.h"

/* 2026-12-24T12:00:00Z. Offset N of every log was written N minutes after midnight that day. */
#define PLAN_NOW INT64_C(1798113600000)
#define TIME_OF_OFFSET(n) (PLAN_NOW - 12 * OC_HOUR + (n) * OC_MINUTE)

typedef struct {
    const char *topic;
    int32_t id;
    int64_t earliest, latest;
    int64_t commit; /* Of group "g". */
} model_log;

typedef struct {
    OC_VEC(model_log) logs; /* Sorted. */
    size_t members;
    bool settling;  /* The quiet period has only begun. */
    bool compacted; /* Every topic. */
    bool no_topic_ids;
    oc_reason cluster_fault, lookup_fault;
    const char *id; /* Of the cluster and of each topic; "first" if NULL. */
} model_cluster;

/* A config with the one cluster "prod" and the drain hook "app". */
oc_config *planning_config(void);
/* An input for PLAN_NOW, with that config and an empty ledger. */
oc_plan_input planning_input(const char *manifests);
void planning_add_record(oc_plan_input *input, oc_record record);
/* Answers every want. Gives how many groups, topics, times and peeks each round asked for. */
const char *planning_observe(oc_plan *plan, const model_cluster *cluster);
oc_plan plan_against(const model_cluster *cluster, const oc_plan_input *input);
/* "apply 90>40 80>40", "Waiting/GroupActive 90>40", "Blocked/OutOfRange"; " | " between items. */
const char *plan_text(const oc_plan *plan);
