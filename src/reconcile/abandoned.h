/* Leases whose owners seem to have died. Only waiting for their whole length proves it. */
#pragma once

#include "state.h"

bool oc_hold_looks_abandoned(const oc_hold *hold, const oc_ledger_times *times);
/* Whether a hold, an intent or a recovery's lease does. */
bool oc_has_abandoned_lease(const oc_ledger_view *view, const oc_ledger_times *times);

/* Waits until each hold that looks abandoned is renewed or lapses, and starts the consumers of
 * those that lapse. A new process does this before it loads the manifests, because they may be what
 * killed the last one. Fails if the ledger cannot be fetched. */
int oc_release_abandoned_holds(oc_controller *controller, oc_error *err);
