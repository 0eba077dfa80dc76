#pragma once

#include "offsetctl/plan.h"

const char *oc_clusters_stand_in(const oc_plan_input *input);
/* NULL if `name`, which may be NULL itself, names none. */
const oc_cluster_config *oc_plan_cluster(const oc_plan *plan, const char *name);
const char *oc_plan_cluster_name(const oc_plan *plan, const oc_cluster_config *cluster);
bool oc_is_broadcasting(const oc_plan *plan, const oc_plan_item *item, const oc_group *group);
void oc_clusters_remember(oc_plan *plan);
