/* Consumers that come and go, and the other things that happen to a cluster. */
#include <string.h>

#include "checks.h"

typedef enum { AWAY, FICKLE, STEADY } temper;

static temper tempers[SIM_APPS];

static void join(sim_group *group) {
    SIM_TRACE("%s: a consumer %s", group->name, group->assigns ? "assigns itself" : "joins");
    group->online = true;
    group->online_since = sim_now();
    memcpy(group->positions, group->commits, sizeof group->positions);
}

static void leave(sim_group *group) {
    SIM_TRACE("%s: the consumer leaves", group->name);
    group->online = group->stale = false;
    sim_check_group(group);
}

/* Long strides make it unlikely that offsets come back to an earlier value by chance. */
static void commit(sim_group *group) {
    for (int id = 0; id < SIM_PARTITIONS; id++)
        group->positions[id] = OC_MIN(group->positions[id] + sim_between(1, 9999), SIM_LOG_END);
    if (memcmp(group->commits, group->positions, sizeof group->commits) == 0)
        return;
    memcpy(group->commits, group->positions, sizeof group->commits);
    SIM_TRACE("%s: the consumer commits %d and %d", group->name, (int)group->commits[0],
              (int)group->commits[1]);
    group->committed_at = sim_now();
    if (group == &world.groups[0])
        sim_service_may_fail();
    sim_check_group(group);
}

static bool wants_to_run(const sim_group *group, temper mood) {
    if (history.calm || group->app->replicas == 0)
        return false;
    return mood == STEADY || !group->online || !sim_one_in(3);
}

static void consume(void *item) {
    sim_group *group = item;
    temper mood = tempers[group - world.groups];
    while (group->online || !history.calm) {
        bool runs = wants_to_run(group, mood);
        if (group->online && !sim_one_in(4))
            commit(group);
        if (runs != group->online)
            (runs ? join : leave)(group);
        bool rests = !group->online && mood == FICKLE;
        sim_sleep(sim_between(1, rests ? 2 * SIM_APPLY_TIMEOUT : SIM_QUIET_PERIOD));
    }
    group->consumer = NULL;
}

void sim_provoke(sim_group *group, oc_duration within) {
    if (sim_one_in(4))
        sim_wake(group->consumer, sim_between(0, within));
}

static void restart_broker(void *unused) {
    (void)unused;
    sim_sleep(sim_between(0, SIM_APPLY_TIMEOUT));
    SIM_TRACE("broker: restarts, and knows no members for a while");
    world.blind_until = sim_now() + 3 * SIM_QUIET_PERIOD;
}

/* As Argo CD does. */
static void override(void *item) {
    sim_app *app = item;
    sim_sleep(sim_between(0, SIM_APPLY_TIMEOUT));
    SIM_TRACE("%s: someone else scales it up", app->hook);
    app->replicas = SIM_APP_REPLICAS;
}

static void begin_group(size_t i, const char *name, sim_app *app) {
    sim_group *group = &world.groups[i];
    *group = (sim_group){.name = name, .topic = SIM_TOPIC, .app = app, .committed_at = -OC_HOUR};
    for (int id = 0; id < SIM_PARTITIONS; id++)
        group->commits[id] = sim_one_in(16) ? OC_NO_OFFSET : sim_between(1000000, 2000000);
    group->assigns = !world.rocketmq && sim_one_in(4);
    tempers[i] = sim_one_in(2) ? FICKLE : (temper)sim_between(AWAY, STEADY);
    if (tempers[i] != AWAY)
        group->consumer = sim_spawn(consume, group, NULL);
}

void sim_consumers_begin(void) {
    world.apps[0] = (sim_app){"billing-app", SIM_APP_REPLICAS, .scripted = sim_one_in(3)};
    world.apps[1] = (sim_app){"orders-app", SIM_APP_REPLICAS, .scripted = sim_one_in(3)};
    begin_group(0, "billing", &world.apps[0]);
    begin_group(1, "orders", &world.apps[sim_one_in(2)]);
    world.groups[SIM_PROGRESS_GROUP] = (sim_group){.name = "billing-dlq-recovery",
                                                   .topic = SIM_DEAD_LETTERS,
                                                   .commits = {OC_NO_OFFSET, OC_NO_OFFSET}};
    if (world.rocketmq && sim_one_in(6))
        sim_spawn(restart_broker, NULL, NULL);
    if (sim_one_in(10))
        sim_spawn(override, &world.apps[0], NULL);
}
