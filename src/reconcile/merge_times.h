/* When the requests that the ledger does not know came onto the branch. */
#pragma once

#include "offsetctl/config.h"
#include "offsetctl/git.h"
#include "offsetctl/model.h"

/* Gives an oc_time for each of their files: that of its last change. */
int oc_find_merge_times(oc_map *out, oc_source *source, const char *revision,
                        const oc_manifests *manifests, const oc_ledger_view *view, oc_arena *arena,
                        oc_error *err);
