/* The checks of `doctor`. Each file tries one part of the config, and changes nothing. */
#pragma once

#include "findings.h"
#include "offsetctl/kinds.h"

/* remotes.c fills this in, for the other checks. */
typedef struct {
    const oc_config *config;
    const oc_ledger_view *ledger; /* NULL if it could not be read, and so are the manifests. */
    const oc_manifests *manifests;
    bool has_snapshots_branch;
} oc_installation;

struct oc_ledger;
/* The caller frees *ledger, which lends its view to `it`. */
void oc_check_remotes(oc_findings *out, struct oc_ledger **ledger, oc_installation *it);
void oc_check_forge(oc_findings *out, const oc_installation *it);
/* `groups` are names and globs, which take the place of those that the manifests name. */
void oc_check_clusters(oc_findings *out, const oc_installation *it, oc_texts groups);
void oc_check_hooks(oc_findings *out, const oc_config *config);
void oc_check_receivers(oc_findings *out, const oc_config *config);

/* Connects to the server of a URL, and sends no request. */
void oc_check_url(oc_findings *out, const char *check, const char *url, const char *ca_file,
                  oc_duration timeout);

/* needs.c says what a cluster's login will be used for. */

/* False for a request that is over. Otherwise *placed is the manifest, with its cluster. */
bool oc_is_still_to_run(oc_manifest *placed, const oc_manifest *manifest,
                        const oc_installation *it);

/* Those of the manifests that are still to run. `listed` are the cluster's groups. */
oc_needs oc_needs_of_manifests(const oc_installation *it, const oc_cluster_config *cluster,
                               oc_texts listed, oc_arena *arena);
