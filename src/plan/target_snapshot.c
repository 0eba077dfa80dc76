/* The target `snapshot`: the group's commits as a snapshot has them. */
#include "carrying.h"

static oc_snapshot_lookup question(const oc_plan_item *item, const oc_target *target) {
    return (oc_snapshot_lookup){.cluster = oc_source_cluster(item, target),
                                .group = item->status.group,
                                .at = target->value};
}

const oc_snapshot_lookup *oc_target_snapshot(const oc_plan_item *item, const oc_target *target) {
    return oc_observed_snapshot(item->observed, question(item, target));
}

/* NULL until it has been read, and if the target cannot use it. */
static const oc_saved_group *saved_group(const oc_plan_item *item, const oc_target *target) {
    const oc_snapshot_lookup *lookup = oc_target_snapshot(item, target);
    return lookup != NULL && lookup->absent_at == 0 ? lookup->found : NULL;
}

void oc_target_want_snapshot(oc_wants *wants, const oc_plan_item *item, const oc_target *target) {
    oc_want_snapshot(wants, question(item, target));
}

bool oc_item_check_snapshot(oc_plan *plan, oc_plan_item *item, const oc_snapshot_lookup *lookup,
                            oc_position at) {
    const char *id = item->observed->info.id, *when = oc_time_text(plan->arena, lookup->taken_at);
    if (id != NULL && lookup->cluster_id != NULL && !oc_text_equal(id, lookup->cluster_id))
        return oc_item_refuse(plan, item, at, OC_REASON_CLUSTER_CHANGED,
                              "the snapshot of %s is of the cluster with the id %s, but this one "
                              "has %s, so its offsets stand for other records",
                              when, lookup->cluster_id, id);
    const oc_group *group = oc_observed_group(item->observed, item->status.group);
    oc_item_inherit_type(item, lookup->found->type);
    if (lookup->found->type == OC_GROUP_SHARE && group->exists && group->type != OC_GROUP_SHARE)
        return oc_item_refuse(plan, item, at, OC_REASON_UNSUPPORTED,
                              "\"%s\" is a share group in the snapshot of %s, but the name now "
                              "belongs to a group of another type",
                              group->name, when);
    return true;
}

bool oc_item_check_snapshot_topic(oc_plan *plan, oc_plan_item *item,
                                  const oc_snapshot_lookup *lookup, const oc_topic *topic,
                                  oc_position at) {
    const char *was = oc_saved_topic_id(lookup->found, topic->name);
    const char *when = oc_time_text(plan->arena, lookup->taken_at);
    if (was == NULL || topic->id == NULL)
        oc_item_warn(plan, item,
                     "there are no topic ids to compare, so make sure that no topic was recreated "
                     "after the snapshot of %s: its offsets would stand for other records",
                     when);
    else if (!oc_text_equal(was, topic->id))
        return oc_item_refuse(plan, item, at, OC_REASON_TOPIC_RECREATED,
                              "topic \"%s\" was recreated after the snapshot of %s, so its offsets "
                              "stand for other records",
                              topic->name, when);
    return true;
}

bool oc_target_check_snapshot(oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    const oc_snapshot_lookup *lookup = oc_target_snapshot(item, target);
    OC_ASSERT(lookup != NULL);
    if (!oc_item_check_fault(plan, item, target->at, oc_snapshot_lookup_fault(lookup, plan->arena)))
        return false;
    const char *warning = oc_snapshot_lookup_warning(lookup, plan->arena);
    if (warning != NULL)
        oc_item_warn(plan, item, "%s", warning);
    if (target->value > plan->in.now)
        oc_item_warn(plan, item, "%s is in the future, so a later snapshot may be used instead",
                     oc_time_text(plan->arena, target->value));
    return true;
}

static bool check(oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    return oc_target_check_snapshot(plan, item, target) &&
           oc_item_check_snapshot(plan, item, oc_target_snapshot(item, target), target->at);
}

static bool check_topic(oc_plan *plan, oc_plan_item *item, const oc_target *target,
                        const oc_topic *topic) {
    const oc_snapshot_lookup *lookup = oc_target_snapshot(item, target);
    return OC_SEARCH(lookup->found->topics, &topic->name, oc_by_name) == NULL ||
           oc_item_check_snapshot_topic(plan, item, lookup, topic, target->at);
}

static bool find(oc_offset *out, const oc_plan *plan, const oc_plan_item *item,
                 const oc_target *target, oc_partition partition) {
    (void)plan;
    const oc_saved_group *group = saved_group(item, target);
    const oc_saved_commit *saved = group != NULL ? oc_saved_commit_on(group, partition) : NULL;
    if (saved != NULL)
        *out = saved->commit;
    return saved != NULL;
}

static const oc_partition *listed(const oc_plan *plan, const oc_plan_item *item,
                                  const oc_target *target, size_t index) {
    (void)plan;
    const oc_saved_group *group = saved_group(item, target);
    return group != NULL && index < group->commits.len
               ? &group->commits.items[index].commit.partition
               : NULL;
}

static const char *text(const oc_plan_item *item, const oc_target *target, oc_arena *arena) {
    const oc_snapshot_lookup *lookup = oc_target_snapshot(item, target);
    oc_time time = saved_group(item, target) != NULL ? lookup->taken_at : target->value;
    return oc_format(arena, "the offsets in the snapshot of %s", oc_time_text(arena, time));
}

OC_TARGET_PLANNER(SNAPSHOT) = {.want_list = oc_target_want_snapshot,
                               .check = check,
                               .check_topic = check_topic,
                               .find = find,
                               .listed = listed,
                               .text = text,
                               .traits = {.reads_snapshot = true, .lists_whole_group = true}};
