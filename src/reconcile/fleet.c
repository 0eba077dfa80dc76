#include "fleet.h"

#include "offsetctl/base/clock.h"
#include "offsetctl/base/thread.h"
#include "offsetctl/broker.h"

#define FIRST_PROBE_PAUSE (OC_SECOND / 2)
#define LONGEST_PROBE_PAUSE (10 * OC_SECOND)

typedef struct {
    const oc_cluster_config *config;
    oc_duration timeout;
    oc_broker *broker;
    oc_arena *quiet_arena;
    oc_quiet quiet;

    bool down;
    oc_error failure;
    oc_job *probe; /* It has the broker and the next two to itself. */
    bool probe_reached;
    oc_error probe_failure;
    oc_duration probe_at, probe_pause;
} cluster;

struct oc_fleet {
    oc_arena *arena;
    const oc_config *config;
    oc_duration quiet_period;
    OC_VEC(cluster) clusters; /* In the config's order. */
};

oc_fleet *oc_fleet_new(const oc_config *config, oc_duration quiet_period) {
    oc_arena *arena = oc_arena_new();
    oc_fleet *fleet = OC_NEW(arena, oc_fleet);
    *fleet = (oc_fleet){.arena = arena, .config = config, .quiet_period = quiet_period};
    OC_EACH (each, config->clusters)
        OC_PUSH(arena, fleet->clusters, (cluster){.config = each, .timeout = config->timeout});
    return fleet;
}

void oc_fleet_free(oc_fleet *fleet) {
    if (fleet == NULL)
        return;
    OC_EACH (each, fleet->clusters) {
        oc_job_finish(&each->probe, -1);
        oc_broker_close(each->broker);
        oc_arena_free(each->quiet_arena);
    }
    oc_arena_free(fleet->arena);
}

static cluster *cluster_of(const oc_fleet *fleet, const oc_cluster_config *config) {
    return &fleet->clusters.items[config - fleet->config->clusters.items];
}

static int reach(oc_cluster_info *info, cluster *c, oc_arena *arena, oc_error *err) {
    if (c->broker == NULL && (oc_config_require(c->config->unresolved, err) < 0 ||
                              oc_broker_open(&c->broker, c->config, c->timeout, err) < 0))
        return -1;
    return c->broker->ops->identify(info, c->broker, arena, err);
}

static void probe(void *item, oc_arena *unused) {
    (void)unused;
    cluster *c = item;
    oc_arena *arena = oc_arena_new();
    oc_cluster_info info;
    c->probe_reached = reach(&info, c, arena, &c->probe_failure) == 0;
    oc_arena_free(arena);
}

static void put_off_probe(cluster *c) {
    c->probe_pause = OC_MIN(OC_MAX(2 * c->probe_pause, FIRST_PROBE_PAUSE), LONGEST_PROBE_PAUSE);
    c->probe_at = oc_clock_uptime() + c->probe_pause;
}

static bool is_up(cluster *c) {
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

bool oc_fleet_is_back(oc_fleet *fleet, const oc_cluster_config *config) {
    return is_up(cluster_of(fleet, config));
}

static void note_failure(oc_observation *observed, const cluster *c, oc_arena *arena) {
    observed->fault = oc_fault_of(arena, &c->failure);
}

static void go_down(oc_observation *observed, cluster *c, oc_arena *arena) {
    c->down = true;
    put_off_probe(c);
    note_failure(observed, c, arena);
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

static int read_topics(oc_observation *observed, oc_broker *broker, oc_arena *arena,
                       oc_error *err) {
    if (observed->topics.len == 0)
        return 0;
    return broker->ops->read_topics(broker, observed->topics, observed->topic_flags, arena, err);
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

static int read_wanted(oc_observation *wanted, cluster *c, oc_arena *arena) {
    oc_error *err = &c->failure;
    if (wanted->groups.len > 0)
        return reach(&wanted->info, c, arena, err) < 0 ? -1
                                                       : read_groups(wanted, c->broker, arena, err);
    if (wanted->times.len > 0)
        return c->broker->ops->find_times(c->broker, wanted->times, arena, err);
    if (wanted->peeks.len > 0)
        return c->broker->records->peek(c->broker, wanted->peeks, arena, err);
    return read_topics(wanted, c->broker, arena, err);
}

typedef struct {
    oc_fleet *fleet;
    oc_observation *observed;
} visit;

static void answer(void *item, oc_arena *arena) {
    const visit *v = item;
    cluster *c = cluster_of(v->fleet, v->observed->config);
    if (!is_up(c))
        note_failure(v->observed, c, arena);
    else if (read_wanted(v->observed, c, arena) < 0)
        go_down(v->observed, c, arena);
}

static void note_activity(const visit *v, cluster *c, oc_arena *arena) {
    oc_arena *keep = oc_arena_new();
    c->quiet = oc_quiet_update(v->observed, &c->quiet, v->fleet->quiet_period, keep, arena);
    oc_arena_free(c->quiet_arena);
    c->quiet_arena = keep;
}

static void conclude(void *item, oc_arena *arena) {
    const visit *v = item;
    cluster *c = cluster_of(v->fleet, v->observed->config);
    if (v->observed->fault.reason == OC_REASON_NONE) {
        list_names(v->observed, c->broker, arena);
        c->probe_pause = 0;
    }
    note_activity(v, c, arena);
}

static void glance(void *item, oc_arena *arena) {
    const visit *v = item;
    cluster *c = cluster_of(v->fleet, v->observed->config);
    if (!is_up(c))
        note_failure(v->observed, c, arena);
    else if (read_groups(v->observed, c->broker, arena, &c->failure) < 0)
        go_down(v->observed, c, arena);
    note_activity(v, c, arena);
}

static void visit_all(oc_fleet *fleet, oc_observations observations,
                      void (*work)(void *, oc_arena *), oc_arena *arena) {
    OC_VEC(visit) visits = {0};
    OC_EACH (each, fleet->clusters)
        each->quiet.next_due = 0;
    OC_EACH (observed, observations)
        OC_PUSH(arena, visits, (visit){fleet, observed});
    OC_PARALLEL(work, visits, arena);
}

void oc_fleet_observe(oc_fleet *fleet, oc_plan *plan) {
    for (oc_observations wanted; (wanted = oc_plan_wants(plan, plan->arena)).len > 0;) {
        visit_all(fleet, wanted, answer, plan->arena);
        OC_EACH (answered, wanted)
            oc_plan_observe(plan, answered);
    }
    visit_all(fleet, plan->observations, conclude, plan->arena);
}

void oc_fleet_glance(oc_fleet *fleet, oc_observations observations, oc_arena *arena) {
    visit_all(fleet, observations, glance, arena);
}

oc_duration oc_fleet_next_quiet(const oc_fleet *fleet) {
    oc_duration next = 0;
    OC_EACH (each, fleet->clusters)
        if (each->quiet.next_due != 0 && (next == 0 || each->quiet.next_due < next))
            next = each->quiet.next_due;
    return next;
}

oc_broker *oc_fleet_broker(oc_fleet *fleet, const oc_cluster_config *config) {
    return cluster_of(fleet, config)->broker;
}

/* Groups come last, so that their members are as fresh as can be when a write follows. */
void oc_fleet_reread(oc_fleet *fleet, oc_observation *observed, oc_arena *arena) {
    cluster *c = cluster_of(fleet, observed->config);
    if (reach(&observed->info, c, arena, &c->failure) < 0 ||
        read_topics(observed, c->broker, arena, &c->failure) < 0 ||
        read_groups(observed, c->broker, arena, &c->failure) < 0)
        go_down(observed, c, arena);
}

void oc_fleet_forget_quiet(oc_fleet *fleet, const oc_cluster_config *config, const char *group) {
    oc_quiet_forget(&cluster_of(fleet, config)->quiet, group);
}
