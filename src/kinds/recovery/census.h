/* All that is learnt from looking at each dead letter once. Pure. */
#pragma once

#include "keys.h"
#include "offsetctl/base/map.h"
#include "offsetctl/plan.h"

typedef struct {
    oc_span span;
    int64_t bytes; /* That its records take in memory. */
    size_t joined; /* A partition that shares a key with it and comes earlier, or itself. */
    oc_letter_count left, uncounted;
} oc_census_partition;

typedef struct {
    oc_map by_name;
    OC_VEC(oc_share *) shares;
} oc_share_table;

typedef struct {
    const oc_recovery_order *order;
    oc_arena *arena;
    OC_VEC(oc_census_partition) partitions; /* Sorted. */
    oc_keys keys;
    oc_share_table origins, errors;
    oc_findings totals;
} oc_census;

oc_census oc_census_new(const oc_recovery_order *order, oc_spans spans, oc_arena *arena);
/* One that lies before its span is only counted, as delivered already. */
void oc_census_add(oc_census *census, const oc_message *letter);
oc_findings oc_census_findings(const oc_census *census, oc_arena *arena);

size_t oc_census_index(const oc_census *census, oc_partition partition);
/* Partitions that keys tie together, however indirectly, have one strand: the first of them. */
size_t oc_census_strand(const oc_census *census, size_t partition);
/* What a copy of `letter` takes in memory, roughly. */
size_t oc_letter_size(const oc_message *letter);
