/* The one place that moves consumers' offsets: check again, write once, read back, put back. The
 * only other writer is a recovery, which commits its progress in recover/catch_up.c. */
#pragma once

#include "fleet.h"

typedef struct {
    oc_plan_item *item;
    /* With the item's new status. It stays Applying where only time can tell. */
    bool withdrawn; /* The broker certainly took nothing. */
} oc_applied;
typedef OC_VEC(oc_applied) oc_applieds;

/* Writes every item that is to be applied. Their intents are in the ledger, and nothing is sent
 * after `send_by` on the boot clock. An item that stays Applying gets its memory's `settle_at`. */
oc_applieds oc_apply(oc_fleet *fleet, oc_plan *plan, oc_duration send_by);
