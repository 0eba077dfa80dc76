/* What the files that read a manifest share. Their reader's context is an oc_csv_files. */
#pragma once

#include "offsetctl/manifest/fields.h"

#define OC_API_VERSION "offsetctl/v1"
#define OC_ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define OC_TOPIC_CHARACTERS OC_ALPHANUMERIC "._-%|" /* Kafka's, and RocketMQ's % and |. */

extern const oc_type oc_type_name; /* Of a resource: a const char *. */

/* The type of a whole document of that kind, which is read into an oc_manifest_new(). */
const oc_type *oc_document_type(oc_arena *arena, const oc_kind *kind);
const char *oc_manifest_digest(oc_arena *arena, const oc_manifest *manifest);

/* Sorts items that start with an oc_partition, and gives one that is there twice, or NULL. */
const oc_partition *oc_partitions_sort(void *items, size_t len, size_t size);
oc_digester oc_digest_partition;
