/* These functions read the manifests from the source, and hold them against the ledger before they
 * are planned. */
#pragma once

#include "offsetctl/config.h"
#include "offsetctl/git.h"
#include "offsetctl/manifest.h"
#include "offsetctl/model.h"

/* Loads the manifests that lie at or below `path` in that revision. */
int oc_read_manifests(oc_manifests *out, oc_source *source, const char *revision, const char *path,
                      oc_arena *arena, oc_error *err);

/* The pin keeps a ledger to its own repository. Any other would cancel the requests that it lacks,
 * and record ones that nobody has reviewed. */

typedef struct {
    const oc_config *config;
    const oc_ledger_view *ledger;
    oc_source *source;
    const char *revision;
    const oc_manifests *manifests;
} oc_pin_input;

/* Fails with SourceChanged if the manifests are another repository's, or those of a clone that is
 * behind the ledger. */
int oc_pin_check(const oc_pin_input *in, oc_error *err);
/* What a ledger that has no pin gets with its next commit; all zeros for any other. */
oc_source_pin oc_pin_if_missing(const oc_pin_input *in);

/* A namesake has a name that another config, which shares the ledger, is using. */

/* Gives `manifests`, which were read at or below `scope`, with an error in place of each one whose
 * record belongs to a manifest elsewhere in the tree. */
int oc_refuse_namesakes(oc_manifests *out, const oc_manifests *manifests, const oc_tree *tree,
                        const char *scope, const oc_ledger_view *view, oc_arena *arena,
                        oc_error *err);

/* Finds the requests that the ledger does not know, although they were at or below `path` with the
 * same spec a whole lifetime ago. For each, it gives an oc_time by which it had been merged. The
 * keys are those of oc_resource_key(). */
int oc_find_merge_times(oc_map *out, oc_source *source, const char *revision, const char *path,
                        const oc_manifests *manifests, const oc_ledger_view *view, oc_arena *arena,
                        oc_error *err);
