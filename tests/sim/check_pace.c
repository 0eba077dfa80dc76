/* What may not happen too often, or take too long. */
#include "checks.h"

/* For each resource. A pause of one minute would give 120 an hour, or more. */
enum { MOST_COMMITS_AN_HOUR = 30, MOST_NOTIFICATIONS_AN_HOUR = 12 };
/* A lease that lapses, and then a drain that times out, for each resource in turn. */
#define LONGEST_STOP OC_MINUTE

void sim_check_bounded(const sim_activity *before, oc_duration span) {
    int64_t resources = (int64_t)world.ledger->records.len;
    int64_t commits = world.activity.commits - before->commits;
    int64_t notifications = world.activity.notifications - before->notifications;
    SIM_REQUIRE(commits * OC_HOUR <= MOST_COMMITS_AN_HOUR * resources * span &&
                    notifications * OC_HOUR <= MOST_NOTIFICATIONS_AN_HOUR * resources * span,
                "bounded: a lasting fault has caused %d commits and %d notifications in %d minutes",
                (int)commits, (int)notifications, (int)(span / OC_MINUTE));
    SIM_COUNT(SIM_LONG_FAULTS);
}

/* In the storm nothing may get through, so the time counts from its end. */
void sim_check_stops(void) {
    for (size_t i = 0; i < SIM_APPS; i++) {
        const sim_app *app = &world.apps[i];
        oc_duration since = OC_MAX(app->stopped_at, history.last_fault_ends);
        SIM_REQUIRE(app->replicas > 0 || app->stopped_late || sim_now() - since <= LONGEST_STOP,
                    "started: %s has been stopped for too long", app->hook);
    }
}
