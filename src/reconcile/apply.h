/* The one place that moves consumers' offsets: check again, write once, read back, put back. The
 * only other writer is a recovery, which commits its progress in recover/catch_up.c. */
#pragma once

#include "fleet.h"

typedef struct {
    oc_plan_item *item;
    oc_outcome outcome;
} oc_applied;
typedef OC_VEC(oc_applied) oc_applieds;

/* Writes every item that is to be applied. Their intents are in the ledger, and nothing is sent
 * after `send_by` on the boot clock. */
oc_applieds oc_apply(oc_fleet *fleet, oc_plan *plan, oc_duration send_by);
