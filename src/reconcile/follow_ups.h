/* `run` follows up each applied reset: it looks at the group until that consumes. */
#pragma once

#include "cluster.h"
#include "offsetctl/plan.h"
#include "update.h"

/* All zeros follows none. */
typedef struct {
    bool enabled;
    oc_arena *arena;     /* It lasts until the next look. */
    oc_map by_attempt;   /* An oc_follow_up for each. */
    oc_duration look_at; /* On the boot clock; 0 if none is recent enough for close looks. */
} oc_follow_ups;

void oc_follow_ups_clear(oc_follow_ups *all);
/* How long until the next look between passes; OC_UNSET if none is needed. */
oc_duration oc_follow_ups_due_in(const oc_follow_ups *all);
/* Looks at the groups of the applied resets in `view`, which is the plan's ledger with what that
 * pass has added. Gives whether it has found one undone. */
bool oc_follow_ups_look(oc_follow_ups *all, oc_clusters *clusters, const oc_plan *plan,
                        const oc_ledger_view *view);
/* Records those that were found undone. `plan` must be of a ledger that was fetched after that
 * look, so that it shows any write of another replica's that the look may have seen. */
void oc_follow_ups_record(const oc_follow_ups *all, oc_update *update, const oc_plan *plan,
                          oc_outcome *outcomes);
