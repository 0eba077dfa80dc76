/* Coroutines on one virtual clock. One runs at a time, and only waiting lets time pass. */
#pragma once

#include "offsetctl/base/time.h"

#define SIM_FOREVER (INT64_MAX / 2)

typedef struct sim_fiber sim_fiber;
typedef void sim_body(void *item);

/* The fibers of one process stand still, and die, together. */
typedef struct {
    oc_duration frozen_until; /* SIM_FOREVER once it is dead. */
} sim_life;

/* The true time, from the start of the history. */
oc_duration sim_now(void);

/* It runs before any other that is due. `life` is NULL for what is no part of a process. */
sim_fiber *sim_spawn(sim_body *body, void *item, sim_life *life);
/* Runs `body`, and all that it spawns, until sim_halt(). */
void sim_run(sim_body *body);
void sim_halt(void);

sim_fiber *sim_self(void);
sim_life *sim_own_life(void);
void sim_sleep(oc_duration duration);
/* Sleeps as a request on the wire does: a freeze or a crash of its sender does not hold it up. */
void sim_fly(oc_duration duration);
/* Cuts a fiber's sleep down to `within`. */
void sim_wake(sim_fiber *fiber, oc_duration within);

/* Something that happens once, and that one fiber may wait for. All zeros has not happened. */
typedef struct {
    bool happened;
    sim_fiber *waiter;
} sim_event;
void sim_signal(sim_event *event);
bool sim_await(sim_event *event, oc_duration patience);
