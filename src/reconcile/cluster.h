/* The calls to clusters. A cluster does one job at a time, a read or a write, on a thread of its
 * own. The controller waits a moment for the job, and otherwise goes on and comes back for the
 * answer, so a slow cluster holds up only what is on it. A cluster that has failed is not asked
 * again until a probe in the background has reached it. */
#pragma once

#include "offsetctl/base/thread.h"
#include "offsetctl/plan.h"
#include "searches.h"

typedef enum {
    OC_FOR_PLAN,  /* The answer also has names to suggest, if one that was asked for is unknown. */
    OC_FOR_WATCH, /* The answer does without the cluster's identity. */
    OC_FOR_CHECK, /* It checks a write, before or after, and so reuses no earlier answer. */
    OC_PURPOSE_COUNT
} oc_purpose;

/* What a cluster has answered for one purpose. All zeros has nothing. */
typedef struct {
    oc_arena *arena;
    OC_VEC(struct oc_answer *) all;
    uint64_t basis; /* What they hold for. */

    /* These belong to observe.c. */
    bool came_late;
    oc_time asked_at;
    oc_activity *activity;
    oc_left_topics left;
    oc_group_trails trails;
} oc_answers;

typedef struct {
    const oc_cluster_config *config;
    oc_duration timeout, quiet_period;
    oc_answers answers[OC_PURPOSE_COUNT];

    oc_job *job;
    oc_arena *job_arena;          /* It keeps what the job uses alive. */
    bool awaited;                 /* The job is new, so the next wait is for it too. */
    struct oc_write_job *writing; /* It stays until its outcomes are collected. */

    /* A job has these to itself. */
    oc_broker *broker;
    oc_arena *quiet_arena;
    oc_quiet quiet;
    bool down;
    oc_error failure;

    oc_job *probe; /* It has the broker and the next two to itself. */
    bool probe_reached;
    oc_error probe_failure;
    oc_duration probe_at, probe_pause;
} oc_cluster;

typedef struct {
    oc_arena *arena;
    const oc_config *config;
    OC_VEC(oc_cluster) all; /* In the config's order. */
    bool patient;           /* It waits for every job, because nothing else could go on. */
    oc_searches searches;
} oc_clusters;

/* Touches no network. Borrows `config` until it is freed. */
oc_clusters *oc_clusters_new(const oc_config *config, oc_duration quiet_period);
void oc_clusters_free(oc_clusters *clusters);
oc_cluster *oc_clusters_find(const oc_clusters *clusters, const oc_cluster_config *config);

/* Jobs */

/* Whether it can take a job. */
bool oc_cluster_is_idle(oc_cluster *cluster);
/* Whether an idle cluster is worth asking. This begins a probe when one is due, and never waits. */
bool oc_cluster_is_up(oc_cluster *cluster);
void oc_cluster_start(oc_cluster *cluster, oc_work *work, void *item, oc_arena *arena);
/* Waits a moment for the jobs that have started since the last wait. */
void oc_clusters_wait(oc_clusters *clusters);
/* Waits until every job has ended. */
void oc_clusters_finish(oc_clusters *clusters);

/* Reading */

/* Gives the answer to `want`, or else NULL and asks for it if the cluster is idle. The answer is
 * kept until it is forgotten, or until a call has another `basis`. All that `want` points at must
 * be in `want_arena` or in earlier answers. */
const oc_observation *oc_cluster_ask(oc_cluster *cluster, oc_purpose purpose, uint64_t basis,
                                     const oc_observation *want, oc_arena *want_arena);
void oc_cluster_forget(oc_cluster *cluster, oc_purpose purpose);
/* Forgets them only if the last one came before that time. */
void oc_cluster_forget_before(oc_cluster *cluster, oc_purpose purpose, oc_duration uptime);
/* For a job: fills in what `observed` names, or its fault. */
void oc_cluster_read(oc_cluster *cluster, oc_purpose purpose, oc_observation *observed,
                     oc_arena *arena);
/* Fills in the groups' activity, and remembers how long each has stood still. */
void oc_cluster_note_activity(oc_cluster *cluster, oc_observation *observed, oc_arena *arena);

/* observe.c observes in rounds: the plan says what it wants, the clusters answer side by side,
 * and the plan says what it wants next, until nothing is new. */

/* Fills in the plan's observations. That of a cluster which does not answer at once is left late,
 * and a later call goes on with it. */
void oc_observe(oc_clusters *clusters, oc_plan *plan);

/* This changes whenever a resource on the cluster changes its phase, its reason or its attempt. An
 * answer that a cluster gave for one basis therefore knows of every write that the ledger shows. */
uint64_t oc_observe_basis(const oc_ledger_view *view, const oc_cluster_config *cluster);
