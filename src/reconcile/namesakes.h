/* Names that another config, which shares the ledger, is using. */
#pragma once

#include "offsetctl/manifest.h"

/* Gives `manifests`, which were read at or below `scope`, with an error in place of each one whose
 * record belongs to a manifest elsewhere in the tree. */
int oc_refuse_namesakes(oc_manifests *out, const oc_manifests *manifests, const oc_tree *tree,
                        const char *scope, const oc_ledger_view *view, oc_arena *arena,
                        oc_error *err);
