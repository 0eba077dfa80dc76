/* A fault that is there from the start, and outlasts the storm. */
#include "checks.h"

static void go_back_to_sleep(void *item) {
    sim_group *group = item;
    sim_sleep(sim_between(SIM_CALL_TIMEOUT / 2, 3 * SIM_CALL_TIMEOUT));
    SIM_TRACE("%s: the stray member leaves", group->name);
    group->stray_since = SIM_FOREVER;
    sim_check_group(group);
}

void sim_wake_stray(sim_group *group, sim_lasting moment) {
    if (world.lasting != moment || group != &world.groups[0] || sim_has_stray(group))
        return;
    SIM_TRACE("%s: a stray member joins", group->name);
    group->stray_since = sim_now();
    sim_spawn(go_back_to_sleep, group, NULL);
}

void sim_lasting_begin(void) {
    static const char *const words[] = {
        [SIM_RIGHT_MISSING] = "the right to write is missing",
        [SIM_WAKES_AT_INTENT] = "a stray member wakes at each intent",
        [SIM_WAKES_AT_WRITE] = "a stray member wakes at each write",
        [SIM_NEVER_DRAINS] = "a stray member stays",
        [SIM_RECEIVER_REFUSES] = "the receiver refuses every notification"};
    if (!sim_one_in(8))
        return;
    world.lasting = (sim_lasting)sim_between(SIM_RIGHT_MISSING, SIM_RECEIVER_REFUSES);
    if (world.lasting == SIM_WAKES_AT_WRITE && world.rocketmq) /* It would take the write. */
        world.lasting = SIM_WAKES_AT_INTENT;
    if (world.lasting == SIM_NEVER_DRAINS)
        world.groups[0].stray_since = 0;
    world.lasts_hours = sim_one_in(25);
    SIM_TRACE("for %s, %s", world.lasts_hours ? "hours" : "a while", words[world.lasting]);
}

void sim_lasting_end(void) {
    SIM_TRACE("the lasting fault ends");
    if (world.lasting == SIM_NEVER_DRAINS)
        world.groups[0].stray_since = SIM_FOREVER;
    world.lasting = SIM_NOTHING_LASTS;
    sim_check_group(&world.groups[0]);
}
