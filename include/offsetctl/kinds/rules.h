/* The spec of a ConsumerGroup, for its own folder and for the commands that draft one. */
#pragma once

#include "offsetctl/manifest.h"

static inline const oc_group_spec *oc_rules_spec_of(const oc_manifest *manifest) {
    return &manifest->rules;
}
