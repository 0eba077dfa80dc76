/* Telling our manifests, even misspelt, from what other tools keep beside them. */
#pragma once

#include "offsetctl/manifest/fields.h"

bool oc_is_yaml_path(const char *path);
/* Whether a document was meant for us. */
bool oc_looks_like_ours(const oc_node *root, oc_kind_table kinds, oc_arena *scratch);
/* A manifest of ours inside a list or a Kubernetes List, or NULL. */
const oc_node *oc_listed_manifest(const oc_node *root, oc_kind_table kinds, oc_arena *scratch);
/* The same question for text that is not YAML, where a mention is all there is to go by. */
bool oc_mentions_us(oc_bytes text, oc_kind_table kinds, oc_arena *scratch);
