/* A Kafka partition or a RocketMQ queue, and an offset in one. */
#pragma once

#include "offsetctl/text.h"

/* No commit, or no answer. A real offset is never negative. */
#define OC_NO_OFFSET INT64_C(-1)

typedef struct {
    const char *topic;
    const char *broker; /* RocketMQ's broker name; NULL on Kafka. */
    int32_t id;
} oc_partition;
typedef OC_VEC(oc_partition) oc_partitions;

/* What a Kafka client has stored beside an offset. It goes into backups, and is never shown. */
typedef struct {
    oc_bytes metadata;    /* Any bytes. */
    int64_t leader_epoch; /* Or -1. */
} oc_commit_data;

typedef struct {
    oc_partition partition;
    int64_t offset;
    const oc_commit_data *data; /* NULL if there is neither metadata nor an epoch. */
} oc_offset;
typedef OC_VEC(oc_offset) oc_offsets;

/* An oc_compare by topic, broker and number, also for structs whose first member is a partition. */
int oc_by_partition(const void *a, const void *b);
oc_partition oc_partition_copy(oc_arena *arena, oc_partition partition);

/* "3" or "broker-a:3" */
const char *oc_partition_label(oc_arena *arena, oc_partition partition);
/* "orders/3" or "orders/broker-a:3" */
const char *oc_partition_text(oc_arena *arena, oc_partition partition);
/* Reads a label. The topic is left NULL. */
bool oc_partition_parse(oc_partition *out, const char *label, oc_arena *arena);

/* The offset of `partition` in sorted `offsets`, or OC_NO_OFFSET. */
int64_t oc_offsets_find(oc_offsets offsets, oc_partition partition);
/* Likewise the whole commit. */
oc_offset oc_commit_of(oc_offsets commits, oc_partition partition);

bool oc_commit_data_equal(const oc_commit_data *a, const oc_commit_data *b);
const oc_commit_data *oc_commit_data_copy(oc_arena *arena, const oc_commit_data *data);
/* The same partitions, with the same offsets and data. */
bool oc_commits_equal(oc_offsets a, oc_offsets b);
oc_offsets oc_commits_copy(oc_arena *arena, oc_offsets commits);
