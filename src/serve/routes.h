/* What each path answers, from what the loop has posted. */
#pragma once

#include <pthread.h>

#include "server.h"
#include "tally.h"

/* Shared by the loop and the server. */
typedef struct {
    oc_monitor *monitor;
    pthread_mutex_t lock; /* For all below. Never held across I/O. */
    oc_run_tally tally;
    oc_webhook_rules webhook; /* Borrowed from the config. */
    oc_duration stuck_at;     /* When the pass under way has taken too long; 0 between passes. */
    oc_duration refusal_logged_at;
} oc_board;

/* An oc_handler, whose context is the board. */
oc_page_reply oc_routes_answer(void *board, const oc_request *request, oc_arena *arena);
