/* The clusters: their handles, their quiet periods, and taking observations of them side by side. A
 * cluster that has failed is not waited for again until a probe in the background has reached it.
 */
#pragma once

#include "offsetctl/plan.h"

typedef struct oc_fleet oc_fleet;

/* Touches no network. Borrows `config` until it is freed. */
oc_fleet *oc_fleet_new(const oc_config *config, oc_duration quiet_period);
void oc_fleet_free(oc_fleet *fleet);

/* Fills in the plan's observations. */
void oc_fleet_observe(oc_fleet *fleet, oc_plan *plan);
/* Reads the groups that the observations name, and their activity. */
void oc_fleet_glance(oc_fleet *fleet, oc_observations observations, oc_arena *arena);
/* Whether a cluster that was down answers again. Never waits. */
bool oc_fleet_is_back(oc_fleet *fleet, const oc_cluster_config *cluster);
/* When the next quiet period ends, on the boot clock; 0 if none is running. */
oc_duration oc_fleet_next_quiet(const oc_fleet *fleet);

/* For a cluster whose observed had no fault. Calls for different clusters may run side by side. */
oc_broker *oc_fleet_broker(oc_fleet *fleet, const oc_cluster_config *cluster);
/* Reads the groups and topics that the observation names. */
void oc_fleet_reread(oc_fleet *fleet, oc_observation *observed, oc_arena *arena);
void oc_fleet_forget_quiet(oc_fleet *fleet, const oc_cluster_config *cluster, const char *group);
