/* One sample of a cluster. This file's own source reads the offsets, and dates.c the records'
 * times. */
#pragma once

#include "offsetctl/lag.h"

typedef struct {
    OC_VEC(oc_group_sample) groups; /* Sorted by name. */
    oc_texts listed;                /* As in oc_cluster_lag. */
    oc_fault unlisted;              /* Likewise. */
} oc_cluster_sample;

/* `known` are the groups of the sample before. */
int oc_sample_cluster(oc_cluster_sample *out, oc_broker *broker, const oc_lag_query *query,
                      oc_texts known, oc_arena *arena, oc_error *err);

/* The records that the last sample asked about. All zeros is empty. */
typedef struct {
    oc_arena *arena;
    oc_map places;
    oc_map denied; /* By topic. */
} oc_date_cache;
void oc_date_cache_clear(oc_date_cache *cache);

/* Fills in what can be had of each partition's oldest unread record and last read one. */
void oc_sample_dates(oc_cluster_sample *sample, oc_date_cache *cache, oc_broker *broker,
                     const oc_lag_query *query, oc_arena *arena);
