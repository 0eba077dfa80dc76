/* Keeps a ledger to its own repository. Any other would cancel the requests that it lacks, and
 * record ones that nobody has reviewed. */
#pragma once

#include "offsetctl/config.h"
#include "offsetctl/git.h"
#include "offsetctl/model.h"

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
