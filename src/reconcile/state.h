/* The controller's insides, shared by the pass, the watch and its life cycle. */
#pragma once

#include "drains.h"
#include "fleet.h"
#include "followed.h"
#include "offsetctl/git.h"
#include "offsetctl/reconcile.h"
#include "outbox.h"
#include "results.h"
#include "tasks.h"

struct oc_controller {
    oc_arena *own;
    const oc_config *config;
    const char *owner; /* Names this process in the ledger. */
    oc_time started;
    bool leaving; /* It is about to exit. */

    oc_source *source;
    oc_ledger *ledger;
    oc_fleet *fleet;
    oc_notifier *notifier;
    oc_drains drains;
    oc_ledger_times times;
    oc_results results;
    oc_tasks tasks;
    oc_followed followed;
    oc_group_trails trails; /* Borrowed for one pass. */

    oc_arena *manifests_arena; /* They are read once for each commit. */
    const char *revision;
    oc_manifests manifests;

    oc_arena *memories_arena;
    oc_memories memories;

    oc_arena *news_arena;
    OC_VEC(oc_announcement) news;

    oc_arena *pass_arena; /* The last full pass, until the next. */
    oc_plan plan;         /* All zeros unless it was fresh. */
    bool wrote;
    oc_pass_result result;
    oc_duration passed_at; /* When it ended, on the boot clock. */
    oc_duration wake_at;   /* When the next one is due without any news, likewise; 0 if never. */
    bool awaits_lease;     /* It found a lease that looks abandoned, and has yet to run out. */
};

/* Reads the clocks, and notes the times in the ledger's current view. */
const oc_ledger_times *oc_controller_times(oc_controller *controller);
/* An empty journal on the ledger's current view. */
oc_journal oc_controller_journal(oc_controller *controller, oc_arena *arena);
/* A full pass: all but `watch_in` and `busy` of the result. */
void oc_pass_run(oc_controller *controller);
/* Whether something has happened that calls for a full pass. Reads only groups that wait. */
bool oc_watch_finds_work(oc_controller *controller);
/* How long until it should look again; OC_UNSET if there is nothing to look at. */
oc_duration oc_watch_due_in(const oc_controller *controller);
