#pragma once

#include "offsetctl/plan.h"

/* As oc_plan_check(), for a manifest whose cluster goes by that name. */
oc_problem oc_policy_problem(const oc_config *config, const oc_manifest *manifest,
                             const char *cluster, oc_arena *arena);
