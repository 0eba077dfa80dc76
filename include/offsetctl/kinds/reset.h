/* The spec of an OffsetReset, for its own folder and for the commands that draft one. */
#pragma once

#include "offsetctl/manifest.h"

static inline const oc_reset_spec *oc_reset_spec_of(const oc_manifest *manifest) {
    return &manifest->reset;
}
