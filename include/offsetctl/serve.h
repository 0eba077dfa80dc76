#pragma once

#include "offsetctl/config.h"
#include "offsetctl/lag.h"
#include "offsetctl/reconcile.h"

/* Whether a forge's webhook is genuine, and worth a pass. Pure. */

typedef struct {
    const char *secret;        /* NULL or "": every delivery is refused. */
    const char *source_branch; /* NULL if it is the remote's HEAD. */
    const char *ledger_branch; /* NULL if the ledger is in another repository. */
} oc_webhook_rules;

typedef enum {
    OC_WEBHOOK_WAKE,
    OC_WEBHOOK_IGNORE, /* Genuine, but not a push, or one to another branch. */
    OC_WEBHOOK_REFUSE,
    OC_WEBHOOK_VERDICTS
} oc_webhook_verdict;

/* Takes the signatures of GitHub, Gitea and Forgejo, and GitLab's token or signature. The body is
 * parsed only once it is known to be genuine, and decides nothing but whether to fetch early. */
oc_webhook_verdict oc_webhook_judge(const oc_webhook_rules *rules, oc_properties headers,
                                    oc_bytes body, oc_time now, oc_arena *arena);

/* Watches the lag of every group of every cluster for `run`, once each `interval`. Each cluster has
 * a thread and a broker handle of its own, so one that is dead delays no other. start, reconfigure
 * and stop belong to one thread; the rest are safe on any, and never wait for a broker. */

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

/* The read-only page: its files, built into the program, and the JSON that they ask for. */

typedef struct {
    oc_status status;  /* With only the first of its moves... */
    size_t move_count; /* ...of this many. */
    const char *commit, *author;
    oc_time changed_at; /* Its phase's start, or 0. */
    oc_time moved_at;   /* When it last moved its group's offsets, or 0. */
    bool has_backup;
} oc_page_resource;
typedef OC_VEC(oc_page_resource) oc_page_resources;

typedef struct {
    const char *revision;
    oc_time passed_at; /* 0 before the first pass. */
    oc_problems errors;
    oc_page_resources resources; /* What needs a person first, then the latest. */
    size_t resource_count;       /* Some that are over may be left out of the list. */
} oc_page_pass;

/* What the page shows of a pass, copied into `arena`. */
oc_page_pass oc_page_pass_of(const oc_report *report, oc_time now, oc_arena *arena);

typedef struct {
    oc_time now;
    oc_duration period; /* Between two samples. */
    oc_cluster_lags clusters;
    const char *only_cluster; /* Stands in for whichever one a resource names; or NULL. */
    const oc_page_pass *pass;
} oc_page_view;

/* As oc_monitor_answer(). The reply borrows nothing from `view`. */
bool oc_page_answer(oc_page_reply *out, const oc_page_view *view, const char *path,
                    oc_properties query, oc_arena *arena);

/* The controller as a service: passes on a schedule, the HTTP routes, and signals. */

typedef struct {
    /* Called at the start, and again on each SIGHUP. */
    int (*load_config)(oc_config *out, const void *context, oc_arena *arena, oc_error *err);
    const void *context;
    const char *listen, *webhook_listen; /* Each wins over the config's; or NULL. */
} oc_serve_options;

/* Runs until SIGTERM or SIGINT; call it before any thread is started. Fails only if it cannot
 * start, or if it has to leave consumers stopped. */
int oc_serve(const oc_serve_options *options, oc_error *err);

const char *oc_server_library_version(void);
