/* The one place that moves consumers' offsets: check again, write once, read back, put back. It
 * decides nothing. It notes what it did and saw, and the planner says what that amounts to. */
#pragma once

#include "cluster.h"
#include "results.h"

/* Starts a job on each cluster that has items to write. Their intents must be in the ledger. The
 * plan's arena, manifests and ledger view must last until the outcomes have been collected. Nothing
 * is sent after `send_by`, on the boot clock. */
void oc_apply_start(oc_clusters *clusters, const oc_plan *plan, const char *attempt,
                    oc_duration send_by);
/* Whether some outcomes have yet to be collected, and whether some can be. */
bool oc_apply_is_under_way(const oc_clusters *clusters);
bool oc_apply_has_ended(oc_clusters *clusters);
/* The outcomes of the jobs that have ended. */
oc_results oc_apply_collect(oc_clusters *clusters, oc_arena *arena);
