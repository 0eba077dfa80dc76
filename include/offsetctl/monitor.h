/* Watches the lag of every group of every cluster for `run`, once each `interval`. Each cluster has
 * a thread and a broker handle of its own, so one that is dead delays no other. start, reconfigure
 * and stop belong to one thread; the rest are safe on any, and never wait for a broker. */
#pragma once

#include "offsetctl/controller.h"

typedef struct oc_monitor oc_monitor;

/* Borrows `config` until it is stopped or reconfigured. A cluster that cannot be opened or reached
 * is logged, shown on the page and tried again, so this cannot fail. */
oc_monitor *oc_monitor_start(const oc_config *config);
/* Goes on under `config`, with the history of the clusters that keep their names. Like stop, it
 * waits for a read that is under way, which a dead cluster holds up for `timeout`. */
void oc_monitor_reconfigure(oc_monitor *monitor, const oc_config *config);
/* Also frees it, so stop the server first. */
void oc_monitor_stop(oc_monitor *monitor);

/* After each pass. Copies what it needs: thresholds, requests and the verdicts last announced. */
void oc_monitor_update(oc_monitor *monitor, const oc_pass_result *result);

typedef OC_VEC(oc_announcement) oc_announcements;
/* What is news since the last update; ask before each pass, for oc_controller_announce(). The same
 * news comes again until an update shows that the ledger has it. */
oc_announcements oc_monitor_announcements(oc_monitor *monitor, oc_arena *arena);
/* The groups that have been seen to commit with no members, for oc_controller_show_trails(). */
oc_group_trails oc_monitor_trails(oc_monitor *monitor, oc_arena *arena);

/* Whole families in Prometheus's text format: kafka_consumergroup_*, offsetctl_group_* and
 * offsetctl_lag_*. */
void oc_monitor_print_metrics(FILE *out, oc_monitor *monitor);

typedef struct {
    unsigned status;
    const char *content_type;
    oc_properties headers; /* To send as well: Content-Security-Policy and the like. */
    oc_bytes body;
} oc_page_reply;

/* Answers a GET of the page: "/" and what is under "/page/". False for a path that is not its own.
 * `query` is decoded. The reply lives in `arena`. */
bool oc_monitor_answer(oc_page_reply *out, oc_monitor *monitor, const char *path,
                       oc_properties query, oc_arena *arena);
