#pragma once

#include "offsetctl/plan.h"

void oc_want_time(oc_wants *wants, const oc_cluster_config *cluster, const oc_topic *topic,
                  oc_time time);
void oc_want_peek(oc_wants *wants, const oc_cluster_config *cluster, oc_peek peek);
/* The plan's observation of a cluster, which is begun if there is none. */
oc_observation *oc_plan_observation(oc_plan *plan, const oc_cluster_config *cluster);
