/* Observing in rounds: the plan says what it wants, the clusters answer side by side, and the plan
 * says what it wants next, until nothing is new. */
#pragma once

#include "cluster.h"

/* Fills in the plan's observations. That of a cluster which does not answer at once is left late,
 * and a later call goes on with it. */
void oc_observe(oc_clusters *clusters, oc_plan *plan);

/* This changes whenever a resource on the cluster changes its phase, its reason or its attempt. An
 * answer that a cluster gave for one basis therefore knows of every write that the ledger shows. */
uint64_t oc_observe_basis(const oc_ledger_view *view, const oc_cluster_config *cluster);
