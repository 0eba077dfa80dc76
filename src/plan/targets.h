/* The table of targets is in target.c, and a larger target has a file of its own. */
#pragma once

#include "offsetctl/plan.h"

/* What the planner knows of one sort of target. It is a row of the table in target.c. */
typedef struct {
    /* Asks for what it needs besides the group and the topic. It may be NULL. */
    void (*want)(oc_wants *wants, const oc_plan_item *item, const oc_target *target,
                 const char *topic, unsigned may_skip);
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

    const char *(*text)(const oc_plan_item *item, const oc_target *target, oc_arena *arena);
    const char *fixed_text; /* It stands in for `text`. */

    bool is_place;     /* It is a place in the log, and so follows the log's start. */
    bool may_remove;   /* OC_NO_OFFSET means that the commit is removed. */
    bool copies_group; /* It reads the commits of the group that it names. */
} oc_target_planner;

extern const oc_target_planner oc_time_target, oc_rollback_target;
