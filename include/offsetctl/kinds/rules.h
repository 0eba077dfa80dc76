/* The spec of a ConsumerGroup, for its own folder and for the commands that draft one. */
#pragma once

#include "offsetctl/manifest.h"
#include "offsetctl/report.h"

static inline const oc_group_spec *oc_rules_spec_of(const oc_manifest *manifest) {
    return manifest->spec;
}

extern const oc_spec_part oc_rules_spec_part;
extern const oc_words_part oc_rules_words;
