/* A simulated process, and what can go wrong with it and with its calls. */
#pragma once

#include "history.h"

/* The settings of every history, and the bounds that follow from them. */
#define SIM_EPOCH INT64_C(1800000000000)
#define SIM_APPLY_TIMEOUT (8 * OC_SECOND)
#define SIM_QUIET_PERIOD OC_SECOND
#define SIM_CALL_TIMEOUT OC_SECOND
#define SIM_LONGEST_FLIGHT (SIM_APPLY_TIMEOUT / 2 - 1)
#define SIM_MOST_SKEW OC_HOUR /* Between a wall clock and the true time. */

enum { SIM_TENSE_STEPS = 8 };

typedef enum { SIM_GIT, SIM_BROKER, SIM_HOOKS, SIM_SERVICE_COUNT } sim_service;

/* What outlives a process. */
typedef struct {
    const char *name;
    oc_duration skew;
    oc_duration cut_off_until[SIM_SERVICE_COUNT];
    const void *cached_ledger;
    struct sim_process *process; /* The latest. */
    int launches;
} sim_host;

typedef struct sim_process {
    sim_life life; /* First, so that a fiber's life leads to its process. */
    const char *name;
    sim_host *host;
    sim_body *body;
    sim_event ended;
    oc_duration stalled; /* By freezes and slow calls, in all. */
    unsigned
        starts_owed; /* A bit for each app that it has stopped, and not tried to start since. */
    int tense_steps; /* Faults are likelier for this many steps. */
} sim_process;

/* Draws the faults of this history, and their odds. */
void sim_faults_begin(void);
sim_host *sim_host_new(const char *name);
/* Runs `body` as a new process, and returns when that has exited or crashed. */
void sim_process_run(sim_host *host, sim_body *body, void *item);
sim_process *sim_own_process(void); /* NULL outside a process. */

/* The process may crash or freeze here. */
void sim_step(void);
/* Sleeps through a fault, which the history then waits for. */
void sim_linger(oc_duration span);
/* What comes next matters, so faults gather there. */
void sim_tense(void);
/* Whether a service that was reached turns the call down. */
bool sim_refuses(void);

typedef enum {
    SIM_ANSWERED,
    SIM_DROPPED,    /* It never arrives. */
    SIM_UNANSWERED, /* It takes effect, and the reply is lost. */
    SIM_DELAYED     /* It takes effect after the caller has given up, if the service allows that. */
} sim_fate;

/* A call is sim_send(), then its effect, then sim_receive(). The request leaves at once. */
sim_fate sim_send(sim_service service, const char *what);
void sim_receive(sim_fate fate);
static inline bool sim_arrives(sim_fate fate) {
    return fate == SIM_ANSWERED || fate == SIM_UNANSWERED;
}
/* The same for a call without effects, after a step. sim_reply() fails with `reason`. */
sim_fate sim_ask(sim_service service, const char *what);
int sim_reply(sim_fate fate, oc_reason reason, oc_error *err);
