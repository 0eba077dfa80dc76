/* Which requests that the ledger does not know have been on the branch for long. */
#pragma once

#include "offsetctl/git.h"
#include "offsetctl/manifest.h"

/* For each that was at or below `path` a whole lifetime ago, in any file but with the same spec, it
 * gives an oc_time by which it had been merged. The keys are those of oc_resource_key(). */
int oc_find_merge_times(oc_map *out, oc_source *source, const char *revision, const char *path,
                        const oc_manifests *manifests, const oc_ledger_view *view, oc_arena *arena,
                        oc_error *err);
