/* The spec of a ConnectorReset. Its `hook` is the manifest's drain hook. */
#pragma once

#include "mapping.h"
#include "offsetctl/manifest.h"

typedef struct {
    const char *key; /* The text of `partition`. */
    oc_mapping partition, set, expect;
    bool remove;
    oc_position at;
} oc_connector_entry;

typedef struct {
    OC_VEC(oc_connector_entry) offsets; /* Sorted by key. It is empty in a rollback. */
    oc_reference before;
    oc_time not_before, expires; /* 0 if not given. */
} oc_connector_spec;

static inline const oc_connector_spec *oc_connector_spec_of(const oc_manifest *manifest) {
    return manifest->spec;
}
