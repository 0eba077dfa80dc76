/* The groups of a live cluster, for the commands that draft a manifest for each. */
#pragma once

#include "cli.h"
#include "offsetctl/broker.h"

/* Those that `patterns` name or match, with their commits. No pattern means every group that has
 * commits and can be reset. *cluster is what a manifest should call the cluster, or NULL. */
int oc_live_groups(oc_groups *out, const char **cluster, const oc_cli *cli, oc_texts patterns,
                   oc_error *err);
