/* How a resource is put into words, so that a plan, a comment and a chat message agree. The results
 * hold users' text as it is: whoever shows them cleans or escapes it. */
#pragma once

#include "offsetctl/status.h"
#include "offsetctl/table.h"

/* "Applied", or "Waiting (GroupActive)" */
const char *oc_phase_text(oc_arena *arena, const oc_status *status);
oc_colour oc_phase_colour(const oc_status *status);
/* Blocked, Failed or Indeterminate, or an unreachable cluster, or consumers left stopped. */
bool oc_status_needs_person(const oc_status *status);

/* "replays 60 records, skips 0", or once it is applied "replayed at most 60 records, skipped 0".
 * NULL if there is nothing to count. */
const char *oc_effect_text(oc_arena *arena, const oc_status *status);
/* "billing on prod"; NULL if it has no group. */
const char *oc_group_text(oc_arena *arena, const oc_status *status);
/* The first digits of a commit's id. */
const char *oc_short_commit(oc_arena *arena, const char *commit);

/* Whether it has a backup that a new request could go back to. */
bool oc_status_can_roll_back(const oc_status *status);
