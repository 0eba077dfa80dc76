/* The pass: fetch, observe, plan, drain, push the intent, write, read back, restart, record,
 * notify. Between passes a controller remembers only what it can do without. One thread at a time.
 */
#pragma once

#include "offsetctl/commit_trail.h"
#include "offsetctl/config.h"
#include "offsetctl/report.h"

typedef struct oc_controller oc_controller;

/* Touches no network. Borrows `config` until it is freed or reconfigured. */
int oc_controller_new(oc_controller **out, const oc_config *config, oc_error *err);
/* Goes on under `config`, keeping the consumers that it holds. After a failure it still uses the
 * old one. It does not wait for calls of hooks, which end under the config that they began with. */
int oc_controller_reconfigure(oc_controller *controller, const oc_config *config, oc_error *err);
/* While this is true, configs that were replaced must not be freed. */
bool oc_controller_may_use_old_configs(const oc_controller *controller);
void oc_controller_free(oc_controller *controller);

typedef enum {
    OC_PASS_FETCH, /* Starts from the remote. */
    OC_PASS_WATCH  /* Looks only at the groups that wait, and fetches if there is work to do. */
} oc_pass_kind;

/* All of it is lent until the next call on the controller. */
typedef struct {
    oc_report report;
    const oc_manifests *manifests; /* The last that were read, or NULL. */
    const oc_ledger_view *ledger;  /* As it was last read, or NULL. */
    bool fetched;                  /* This pass went to the remote... */
    bool fresh;                    /* ...and the last one that did got both source and ledger. */
    oc_duration watch_in;          /* When a watch pass is due; OC_UNSET if none is. */
    bool busy; /* It is in the middle of something: a quiet period, a drain or a recovery. */
    int64_t notify_failures; /* So far. */
} oc_pass_result;

/* Never waits for a group. What went wrong is in the report. */
const oc_pass_result *oc_controller_pass(oc_controller *controller, oc_pass_kind kind);

/* Before exiting: starts the consumers that it has stopped, and gives notifications a last chance.
 * Returns the last pass's result, brought up to date. */
const oc_pass_result *oc_controller_finish(oc_controller *controller);

/* News about the lag of a resource's group. The next pass records it and notifies, unless the
 * resource's record has that verdict already: so replicas and restarts do not repeat it. */
typedef struct {
    oc_kind kind;
    const char *name;
    oc_event_type type;
    const char *verdict, *advice;
} oc_announcement;
void oc_controller_announce(oc_controller *controller, const oc_announcement *announcement);

/* What the monitor has seen of groups that commit with no members. Borrows `trails` until the next
 * pass returns. */
void oc_controller_show_trails(oc_controller *controller, oc_group_trails trails);
/* From now on, watches each applied reset until its group consumes, and tells if it is undone. */
void oc_controller_follow_resets(oc_controller *controller);
