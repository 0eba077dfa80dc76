/* A source's partition and its offset are flat JSON objects, whose meaning only the connector
 * knows. Each value stays JSON text here, so that "21" is not 21 and no digit is lost. */
#pragma once

#include "offsetctl/net.h"

/* Sorted by key. */
typedef oc_properties oc_mapping;

/* NULL gives no members. */
oc_mapping oc_mapping_parse(const char *json, oc_arena *arena);
/* Equal mappings give equal texts. */
const char *oc_mapping_text(oc_mapping mapping, oc_arena *arena);
/* The text that equals that of any other spelling of the object. NULL stays NULL. */
const char *oc_mapping_normalise(const char *json, oc_arena *arena);
/* `base`, with the members of `changes` in place of its own. */
oc_mapping oc_mapping_merge(oc_mapping base, oc_mapping changes, oc_arena *arena);
