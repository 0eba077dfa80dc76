#include "cluster.h"

#include <string.h>

#include "offsetctl/base/clock.h"

#define PATIENCE (OC_SECOND / 2)
#define FIRST_PROBE_PAUSE (OC_SECOND / 2)
#define LONGEST_PROBE_PAUSE (10 * OC_SECOND)

oc_clusters *oc_clusters_new(const oc_config *config, oc_duration quiet_period) {
    oc_arena *arena = oc_arena_new();
    oc_clusters *clusters = OC_NEW(arena, oc_clusters);
    *clusters =
        (oc_clusters){.arena = arena, .config = config, .patient = config->clusters.len == 1};
    OC_EACH (each, config->clusters)
        OC_PUSH(
            arena, clusters->all,
            (oc_cluster){.config = each, .timeout = config->timeout, .quiet_period = quiet_period});
    return clusters;
}

void oc_clusters_free(oc_clusters *clusters) {
    if (clusters == NULL)
        return;
    oc_searches_clear(&clusters->searches);
    oc_clusters_finish(clusters);
    OC_EACH (c, clusters->all) {
        oc_job_finish(&c->probe, -1);
        oc_broker_close(c->broker);
        for (int purpose = 0; purpose < OC_PURPOSE_COUNT; purpose++)
            oc_cluster_forget(c, (oc_purpose)purpose);
        oc_arena_free(c->job_arena);
        oc_arena_free(c->quiet_arena);
    }
    oc_arena_free(clusters->arena);
}

oc_cluster *oc_clusters_find(const oc_clusters *clusters, const oc_cluster_config *config) {
    return &clusters->all.items[config - clusters->config->clusters.items];
}

bool oc_cluster_is_idle(oc_cluster *c) {
    if (!oc_job_finish(&c->job, 0))
        return false;
    oc_arena_free(c->job_arena);
    c->job_arena = NULL;
    return c->writing == NULL;
}

void oc_cluster_start(oc_cluster *c, oc_work *work, void *item, oc_arena *arena) {
    OC_ASSERT(c->job == NULL && c->job_arena == NULL);
    c->job_arena = oc_arena_new();
    oc_arena_keep(c->job_arena, arena);
    c->awaited = true;
    c->job = oc_job_start(work, item, arena);
}

void oc_clusters_wait(oc_clusters *clusters) {
    oc_duration until = oc_clock_uptime() + PATIENCE;
    OC_EACH (c, clusters->all) {
        if (c->awaited)
            oc_job_finish(&c->job, clusters->patient ? -1 : OC_MAX(until - oc_clock_uptime(), 0));
        c->awaited = false;
    }
}

void oc_clusters_finish(oc_clusters *clusters) {
    OC_EACH (c, clusters->all)
        oc_job_finish(&c->job, -1);
}

static int reach(oc_cluster_info *info, oc_cluster *c, oc_arena *arena, oc_error *err) {
    if (c->broker == NULL && (oc_config_require(c->config->unresolved, err) < 0 ||
                              oc_broker_open(&c->broker, c->config, c->timeout, err) < 0))
        return -1;
    return c->broker->ops->identify(info, c->broker, arena, err);
}

static void probe(void *cluster, oc_arena *unused) {
    (void)unused;
    oc_cluster *c = cluster;
    oc_arena *arena = oc_arena_new();
    oc_cluster_info info;
    c->probe_reached = reach(&info, c, arena, &c->probe_failure) == 0;
    oc_arena_free(arena);
}

static void put_off_probe(oc_cluster *c) {
    c->probe_pause = OC_MIN(OC_MAX(2 * c->probe_pause, FIRST_PROBE_PAUSE), LONGEST_PROBE_PAUSE);
    c->probe_at = oc_clock_uptime() + c->probe_pause;
}

bool oc_cluster_is_up(oc_cluster *c) {
    if (c->down && c->probe == NULL && oc_clock_uptime() >= c->probe_at)
        c->probe = oc_job_start(probe, c, NULL);
    if (c->probe != NULL && oc_job_finish(&c->probe, 0)) {
        c->down = !c->probe_reached;
        if (c->down) {
            c->failure = c->probe_failure;
            put_off_probe(c);
        }
    }
    return !c->down;
}

/* A stable read refuses a group with commits in an open transaction. That group is not drained,
 * but a plan and a rule still need its members and its commits. */
static int read_groups(oc_observation *observed, oc_broker *broker, oc_arena *arena,
                       oc_error *err) {
    observed->began = oc_clock_uptime();
    if (broker->ops->read_groups(broker, observed->groups, OC_READ_STABLE, arena, err) < 0)
        return -1;
    oc_groups unstable = {0};
    OC_EACH (group, observed->groups)
        if (group->fault.reason == OC_REASON_COMMITS_MOVING) {
            OC_PUSH(arena, observed->in_transaction, group->name);
            OC_PUSH(arena, unstable, (oc_group){.name = group->name, .topics = group->topics});
        }
    if (unstable.len > 0 && broker->ops->read_groups(broker, unstable, 0, arena, err) < 0)
        return -1;
    OC_EACH (group, unstable)
        *(oc_group *)OC_SEARCH(observed->groups, group, oc_by_name) = *group;
    observed->ended = oc_clock_uptime();
    return 0;
}

/* They only feed suggestions, so a failure is no loss. */
static void list_names(oc_observation *observed, oc_broker *broker, oc_arena *arena) {
    bool group_unknown = false, topic_unknown = false;
    OC_EACH (group, observed->groups)
        group_unknown |= group->fault.reason == OC_REASON_NONE && !group->exists;
    OC_EACH (topic, observed->topics)
        topic_unknown |= topic->fault.reason == OC_REASON_UNKNOWN_TOPIC &&
                         oc_role_of_topic(topic->name) == OC_TOPIC_ORDINARY;
    oc_error ignored;
    if (group_unknown && broker->ops->list_groups(&observed->all_groups, broker, arena, &ignored))
        observed->all_groups = (oc_texts){0};
    if (topic_unknown && broker->ops->list_topics(&observed->all_topics, broker, arena, &ignored))
        observed->all_topics = (oc_texts){0};
}

/* Groups come last, so that their members are as fresh as can be when a write follows. */
void oc_cluster_read(oc_cluster *c, oc_purpose purpose, oc_observation *o, oc_arena *arena) {
    oc_error *err = &c->failure;
    unsigned topic_flags = o->topic_flags | (purpose == OC_FOR_PLAN ? OC_READ_AFTER_GROUPS : 0);
    if (((o->groups.len > 0 || o->lists_groups) && purpose != OC_FOR_WATCH &&
         reach(&o->info, c, arena, err) < 0) ||
        (o->topics.len > 0 &&
         c->broker->ops->read_topics(c->broker, o->topics, topic_flags, arena, err) < 0) ||
        (o->times.len > 0 && c->broker->ops->find_times(c->broker, o->times, arena, err) < 0) ||
        (o->peeks.len > 0 && c->broker->records->peek(c->broker, o->peeks, arena, err) < 0) ||
        (o->groups.len > 0 && read_groups(o, c->broker, arena, err) < 0)) {
        o->fault = oc_fault_of(arena, err);
        c->down = true;
        put_off_probe(c);
    } else if (o->lists_groups) {
        /* A list that fails holds up only the patterns. */
        if (c->broker->ops->list_groups(&o->all_groups, c->broker, arena, err) < 0)
            o->list_fault = oc_fault_of(arena, err);
    } else if (purpose == OC_FOR_PLAN) {
        list_names(o, c->broker, arena);
    }
}

typedef struct oc_answer {
    oc_cluster *cluster;
    oc_purpose purpose;
    uint64_t question;
    oc_observation observed;
    oc_duration ended_at;
} answer;

static void read_answer(void *item, oc_arena *arena) {
    answer *a = item;
    oc_cluster_read(a->cluster, a->purpose, &a->observed, arena);
    a->ended_at = oc_clock_uptime();
}

static uint64_t hash_place(uint64_t hash, const char *name, int64_t first, int64_t second) {
    int64_t numbers[] = {first, second};
    return oc_hash(oc_hash(hash, name, strlen(name) + 1), numbers, sizeof numbers);
}

static uint64_t hash_question(const oc_observation *want) {
    uint64_t hash = oc_hash(OC_HASH_SEED, &want->lists_groups, sizeof want->lists_groups);
    OC_EACH (group, want->groups) {
        hash = hash_place(hash, group->name, -1, (int64_t)group->topics.len);
        OC_EACH (topic, group->topics)
            hash = hash_place(hash, *topic, 0, 0);
    }
    OC_EACH (topic, want->topics)
        hash = hash_place(hash, topic->name, -2, want->topic_flags);
    OC_EACH (each, want->times)
        hash = hash_place(hash, each->partition.topic, each->partition.id, each->time);
    OC_EACH (each, want->peeks)
        hash = hash_place(hash, each->partition.topic, each->partition.id, -1 - each->from);
    return hash;
}

const oc_observation *oc_cluster_ask(oc_cluster *c, oc_purpose purpose, uint64_t basis,
                                     const oc_observation *want, oc_arena *want_arena) {
    oc_answers *answers = &c->answers[purpose];
    if (!oc_cluster_is_idle(c))
        return NULL;
    if (answers->basis != basis)
        oc_cluster_forget(c, purpose);
    uint64_t question = hash_question(want);
    OC_EACH (each, answers->all)
        if ((*each)->question == question)
            return &(*each)->observed;

    /* While a plan's answers are kept, any other job would only make the cluster late again. */
    if (purpose != OC_FOR_PLAN && c->answers[OC_FOR_PLAN].arena != NULL)
        return NULL;
    if (answers->arena == NULL)
        *answers = (oc_answers){.arena = oc_arena_new(), .basis = basis};
    oc_arena_keep(answers->arena, want_arena);
    answer *a = OC_NEW(answers->arena, answer);
    *a = (answer){c, purpose, question, *want, oc_clock_uptime()};
    OC_UNSHARE(answers->arena, a->observed.groups);
    OC_UNSHARE(answers->arena, a->observed.topics);
    OC_UNSHARE(answers->arena, a->observed.times);
    OC_UNSHARE(answers->arena, a->observed.peeks);
    OC_PUSH(answers->arena, answers->all, a);
    if (!oc_cluster_is_up(c)) {
        a->observed.fault = oc_fault_of(answers->arena, &c->failure);
        return &a->observed;
    }
    oc_cluster_start(c, read_answer, a, answers->arena);
    return NULL;
}

void oc_cluster_forget(oc_cluster *c, oc_purpose purpose) {
    oc_arena_free(c->answers[purpose].arena);
    c->answers[purpose] = (oc_answers){0};
}

void oc_cluster_forget_before(oc_cluster *c, oc_purpose purpose, oc_duration uptime) {
    const oc_answers *answers = &c->answers[purpose];
    if (oc_cluster_is_idle(c) && answers->all.len > 0 &&
        (*OC_LAST(answers->all))->ended_at < uptime)
        oc_cluster_forget(c, purpose);
}

void oc_cluster_note_activity(oc_cluster *c, oc_observation *observed, oc_arena *arena) {
    oc_arena *keep = oc_arena_new();
    c->quiet = oc_quiet_update(observed, &c->quiet, c->quiet_period, keep, arena);
    oc_arena_free(c->quiet_arena);
    c->quiet_arena = keep;
}
