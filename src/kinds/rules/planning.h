/* How a ConsumerGroup's rules are planned. */
#pragma once

#include "offsetctl/kinds/rules.h"
#include "offsetctl/plan.h"

/* Where a rule keeps a partition. */
typedef struct {
    oc_partition partition;
    int64_t offset;
    const oc_rule *rule;
} oc_bound;

/* What planning keeps in the item's `own`. */
typedef struct {
    OC_VEC(oc_bound) bounds; /* Sorted. */
    oc_seen_topics seen;
    oc_moves own_starts;
    bool has_news; /* One of those two has grown in a way that must be recorded. */
} oc_rules_plan;

/* moves.c */
void oc_rules_check(oc_plan *plan, oc_plan_item *item);

/* own_start.c: for an item whose rules have been checked. */
void oc_rules_note_own_starts(oc_plan *plan, oc_plan_item *item);
