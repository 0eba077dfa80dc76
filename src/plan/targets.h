/* A target is one row in manifest.h, and one OC_TARGET_PLANNER in any file of this folder. */
#pragma once

#include "offsetctl/plan.h"

/* What the planner knows of one sort of target. */
typedef struct {
    /* Asks for what it needs besides the group and the topic. It may be NULL. */
    void (*want)(oc_wants *wants, const oc_plan_item *item, const oc_target *target,
                 const char *topic, unsigned may_skip);
    /* Asks for what its list comes from. It may be NULL. */
    void (*want_list)(oc_wants *wants, const oc_plan_item *item, const oc_target *target);
    /* These two may be NULL. The first is called before the topic is looked up. */
    bool (*check)(oc_plan *plan, oc_plan_item *item, const oc_target *target);
    bool (*check_topic)(oc_plan *plan, oc_plan_item *item, const oc_target *target,
                        const oc_topic *topic);

    /* A target either works out an offset for any partition, */
    bool (*resolve)(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target);
    /* or has a list of offsets, which these two search and walk. */
    bool (*find)(oc_offset *out, const oc_plan *plan, const oc_plan_item *item,
                 const oc_target *target, oc_partition partition);
    const oc_partition *(*listed)(const oc_plan *plan, const oc_plan_item *item,
                                  const oc_target *target, size_t index);
    /* A target that carries walks the partitions of its source with this. */
    const oc_partition *(*carried)(const oc_plan_item *item, const oc_target *target, size_t index);

    const char *(*text)(const oc_plan_item *item, const oc_target *target, oc_arena *arena);
    const char *fixed_text; /* It stands in for `text`. */

    bool is_place;   /* It is a place in the log, and so follows the log's start. */
    bool may_remove; /* OC_NO_OFFSET means that the commit is removed. */
    oc_target_traits traits;
} oc_target_planner;

/* A row whose ID has no definition fails to link. */
#define OC_TARGET_PLANNER(id) const oc_target_planner oc_planner_of_##id
#define OC_DECLARE_PLANNER(id, ...) extern OC_TARGET_PLANNER(id);
OC_TARGET_WORDS(OC_DECLARE_PLANNER)
OC_TARGET_MAPPINGS(OC_DECLARE_PLANNER)
