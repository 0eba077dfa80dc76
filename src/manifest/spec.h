/* What the files that read a manifest share. Their reader's context is an oc_csv_files. */
#pragma once

#include "field.h"
#include "offsetctl/manifest.h"

#define OC_API_VERSION "offsetctl/v1"
#define OC_ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define OC_TOPIC_CHARACTERS OC_ALPHANUMERIC "._-%|" /* Kafka's, and RocketMQ's % and |. */
#define OC_DEFAULT_DRAIN_TIMEOUT (10 * OC_MINUTE)
#define OC_RECOVERY_GROUP_SUFFIX "-dlq-recovery"

/* A whole document of each kind, into an oc_manifest_blank(). */
extern const oc_type oc_type_documents[OC_KIND_COUNT];
/* The `spec` of each, into the same. */
extern const oc_type oc_type_reset_spec, oc_type_group_spec, oc_type_recovery_spec;

extern const oc_type oc_type_name;  /* Of a resource: a const char *. */
extern const oc_type oc_type_label; /* Of a group, cluster or hook: a const char *. */
extern const oc_type oc_type_reference, oc_type_topic; /* Each an oc_reference. */
extern const oc_type oc_type_reason, oc_type_limits, oc_type_drain;
extern const oc_type oc_type_target, oc_type_clamp, oc_type_direction;
extern const oc_type oc_type_partition, oc_type_partitions, oc_type_offsets; /* Sorted. */

/* The rows that every spec has. */
#define OC_SPEC(member) offsetof(oc_manifest, member)
// clang-format off
#define OC_COMMON_FIELDS \
    {"cluster", &oc_type_reference, OC_SPEC(cluster), OC_OPTIONAL, \
     "A cluster of the config. May be left out when there is only one."}, \
    {"reason", &oc_type_reason, OC_SPEC(reason), OC_MAY_BE_BLANK, \
     "Why, for reviewers and the ledger."}, \
    {"drain", &oc_type_drain, OC_SPEC(drain), OC_OPTIONAL, \
     "How to stop the consumers. Without it, the controller waits for someone else to."}
#define OC_LIMITS_FIELD \
    {"limits", &oc_type_limits, OC_SPEC(limits), OC_OPTIONAL, \
     "Checked in the plan, and again at the moment of applying."}
// clang-format on

/* Sorts items that start with an oc_partition, and gives one that is there twice, or NULL. */
const oc_partition *oc_partitions_sort(void *items, size_t len, size_t size);
/* Refuses a target that names the manifest's own group or the manifest itself. */
int oc_target_check_owner(const oc_target *target, const oc_manifest *manifest,
                          oc_yaml_reader *reader);

oc_duration oc_default_cooldown(const oc_group_spec *spec);
const char *oc_manifest_digest(const oc_manifest *manifest, oc_arena *arena, oc_arena *scratch);
