/* What each path answers, from what the loop has posted. */
#pragma once

#include <pthread.h>

#include "server.h"
#include "tally.h"

/* Shared by the loop and the servers. */
typedef struct {
    oc_monitor *monitor;
    pthread_mutex_t lock; /* For all below. Never held across I/O. */
    oc_run_tally tally;
    oc_webhook_rules webhook; /* Borrowed from the config. */
    oc_texts allow_hosts;     /* Likewise. */
    oc_duration stuck_at;     /* When the pass under way has taken too long; 0 between passes. */
    oc_duration webhook_refused_at, host_refused_at; /* When the log last said so. */
} oc_board;

/* An oc_handler, whose context is the board. */
oc_page_reply oc_routes_answer(void *board, const oc_request *request, oc_arena *arena);
/* Likewise, with no route but /webhook. */
oc_page_reply oc_routes_answer_webhook(void *board, const oc_request *request, oc_arena *arena);
