#pragma once

#include "offsetctl/plan.h"

/* policy.c: the entries that require approvals of a manifest whose cluster goes by that name. */
oc_policy_entries oc_policy_approval_entries(const oc_config *config, const oc_manifest *manifest,
                                             const char *cluster, oc_arena *arena);

/* Takes the question away from a newly opened item that lacks its approvals. */
void oc_item_check_approvals(oc_plan *plan, oc_plan_item *item);
