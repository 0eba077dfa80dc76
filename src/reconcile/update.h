/* One ledger commit in the making: changed records, with their history and their notifications. */
#pragma once

#include "offsetctl/ledger.h"
#include "offsetctl/plan.h"

/* The caller gives the members above the blank line, and oc_update_commit() sets `now`. */
typedef struct {
    oc_ledger *ledger;
    const oc_config *config;
    const char *owner; /* The process that sends the notifications; NULL leaves them to any. */
    oc_time now;
    oc_ledger_times *times; /* As of `now`; NULL outside a controller. */
    oc_arena *arena;

    const oc_ledger_view *base; /* The view that the last try was filled from. */
    OC_VEC(oc_record *) records;
    oc_map by_key;
    OC_VEC(const oc_record *) changed; /* Those with a new phase or reason. */
    bool delivered;                    /* A notification has left an outbox. */
    oc_texts dropped_for;              /* A receiver for each notification that had to go. */
    oc_ledger_change change;           /* Add holds and clusters here. */
} oc_update;

/* The record as this commit will have it: a copy of the ledger's, or a new one. */
oc_record *oc_update_edit(oc_update *update, const oc_kind *kind, const char *name);
/* A new phase or reason goes into the history, and is notified. `by` is a person, or NULL. */
void oc_update_set_status(oc_update *update, oc_record *record, const oc_status *status,
                          const char *by);
/* Gives an applied reset the reason why it no longer stands, and notifies that. */
void oc_update_set_undone(oc_update *update, oc_record *record, oc_fault fault);
/* Fills in the rest of an event from the record, and adds it for the receivers that want it. */
void oc_update_notify(oc_update *update, oc_record *record, oc_event event);

/* What the update comes to. Without a subject, one is made from the changes. */
const oc_ledger_change *oc_update_change(oc_update *update);

/* Fills an empty update from the ledger's current view. */
typedef int oc_update_fill(oc_update *update, void *context, oc_error *err);
/* The compare-and-swap: fills the update and pushes it. Whenever another writer comes first, it
 * fetches the ledger and begins again with an empty update. It gives up with OC_SWAP_LOST after
 * many such tries. A update with no changes and no subject wins without a push. */
oc_swap oc_update_commit(oc_update *update, oc_update_fill *fill, void *context, oc_error *err);
