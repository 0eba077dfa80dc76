/* What the files that read a manifest share. Their reader's context is an oc_csv_files. */
#pragma once

#include "offsetctl/base/map.h"
#include "offsetctl/manifest/fields.h"

#define OC_API_VERSION "offsetctl/v1"
#define OC_ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define OC_TOPIC_CHARACTERS OC_ALPHANUMERIC "._-%|" /* Kafka's, and RocketMQ's % and |. */

extern const oc_type oc_type_name; /* Of a resource: a const char *. */

/* The type of a whole document of that kind, which is read into an oc_manifest_new(). */
const oc_type *oc_document_type(oc_arena *arena, const oc_kind *kind);
const char *oc_manifest_digest(oc_arena *arena, const oc_manifest *manifest);

oc_digester oc_digest_partition;

/* recognise.c tells our manifests, even misspelt, from what other tools keep beside them. */

bool oc_is_yaml_path(const char *path);
/* Whether a document was meant for us. */
bool oc_looks_like_ours(const oc_node *root, oc_kind_table kinds, oc_arena *scratch);
/* A manifest of ours inside a list or a Kubernetes List, or NULL. */
const oc_node *oc_listed_manifest(const oc_node *root, oc_kind_table kinds, oc_arena *scratch);
/* The same question for text that is not YAML, where a mention is all there is to go by. */
bool oc_mentions_us(oc_bytes text, oc_kind_table kinds, oc_arena *scratch);

/* csv_files.c reads the CSV files that `file` targets name. */

/* Each is parsed once, however many manifests name it. Start with {tree, arena, scratch}. */
typedef struct {
    const oc_tree *tree;
    oc_arena *arena, *scratch;
    oc_map parsed;
    size_t rows_used, bytes_kept;
    oc_fault failure; /* The tree could not be read, which says nothing about any file. */
} oc_csv_files;

/* Fills in target->offsets with the rows of target->name that are for `group`. */
int oc_csv_fill_target(oc_target *target, const char *group, oc_csv_files *files,
                       oc_yaml_reader *reader);
