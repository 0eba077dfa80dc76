/* The target `snapshot` with a `cluster` or a `from`. The source may be gone, so it goes by the
 * timestamp that the snapshot has beside each commit. */
#include "carrying.h"

static const oc_partition *carried(const oc_plan_item *item, const oc_target *target,
                                   size_t index) {
    const oc_snapshot_lookup *lookup = oc_target_snapshot(item, target);
    return lookup != NULL && lookup->found != NULL && index < lookup->found->commits.len
               ? &lookup->found->commits.items[index].commit.partition
               : NULL;
}

static oc_saved_commits commits_on(const oc_saved_group *group, const char *topic) {
    oc_saved_commits found = {0};
    OC_EACH (saved, group->commits)
        if (oc_text_equal(saved->commit.partition.topic, topic) && found.len++ == 0)
            found.items = saved;
    return found;
}

/* A record that is stamped in the future was still written before the snapshot. */
static oc_time time_of(const oc_saved_commit *saved, const oc_snapshot_lookup *lookup) {
    return OC_MIN(saved->record_time, lookup->taken_at);
}

static const oc_saved_commit *oldest_of(oc_saved_commits commits) {
    const oc_saved_commit *oldest = commits.items;
    OC_EACH (saved, commits)
        oldest = saved->record_time < oldest->record_time ? saved : oldest;
    return oldest;
}

/* The saved commit that a partition of the copy goes by, or NULL if only the start is safe. Unless
 * the partitions pair up, each may have the records of any other, so the oldest counts. That is
 * always so on RocketMQ, where many copiers choose a queue anew. */
static const oc_saved_commit *saved_for(oc_saved_commits commits, const oc_topic *copy,
                                        const oc_log_range *log) {
    if (commits.items == NULL)
        return NULL;
    const oc_saved_commit *chosen = NULL;
    size_t count = copy->partitions.len;
    bool has_own = OC_ANY(saved, commits, saved->commit.partition.id == log->partition.id);
    if (log->partition.broker != NULL)
        chosen = commits.len >= count ? oldest_of(commits) : NULL;
    else if (commits.len == count && (size_t)OC_LAST(commits)->commit.partition.id == count - 1)
        chosen = &commits.items[log->partition.id];
    else if (has_own)
        chosen = oldest_of(commits);
    return chosen != NULL && chosen->record_time > 0 ? chosen : NULL;
}

static void want(oc_wants *wants, const oc_plan_item *item, const oc_target *target,
                 const char *name, unsigned may_skip) {
    (void)may_skip;
    oc_target_want_snapshot(wants, item, target);
    const oc_snapshot_lookup *lookup = oc_target_snapshot(item, target);
    const oc_topic *copy = oc_observed_topic(item->observed, name);
    if (lookup == NULL || lookup->found == NULL || copy == NULL)
        return;
    oc_saved_commits commits = commits_on(lookup->found, oc_source_topic(target, name));
    OC_EACH (log, copy->partitions) {
        const oc_saved_commit *saved = saved_for(commits, copy, log);
        if (saved != NULL)
            oc_want_time_in(wants, item->cluster, log, time_of(saved, lookup));
    }
}

static bool check(oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    if (!oc_target_check_snapshot(plan, item, target))
        return false;
    const oc_saved_group *saved = oc_target_snapshot(item, target)->found;
    bool has_queues = saved->commits.items[0].commit.partition.broker != NULL;
    oc_item_inherit_type(item, saved->type);
    return oc_item_check_source_kind(plan, item, target,
                                     has_queues ? OC_BROKER_ROCKETMQ : OC_BROKER_KAFKA);
}

static bool check_topic(oc_plan *plan, oc_plan_item *item, const oc_target *target,
                        const oc_topic *copy) {
    const oc_snapshot_lookup *lookup = oc_target_snapshot(item, target);
    const char *name = oc_source_topic(target, copy->name);
    if (commits_on(lookup->found, name).len == 0)
        return oc_item_refuse(plan, item, target->at, OC_REASON_NO_COMMIT,
                              "the snapshot of %s has no commit on topic \"%s\"",
                              oc_time_text(plan->arena, lookup->taken_at), name);
    if (oc_text_equal(name, copy->name) && oc_text_equal(lookup->cluster, item->status.cluster) &&
        oc_text_equal(lookup->cluster_id, item->observed->info.id) &&
        oc_text_equal(oc_saved_topic_id(lookup->found, name), copy->id))
        return oc_item_refuse(plan, item, target->at, OC_REASON_INVALID_TARGET,
                              "\"%s\" would be its own copy. To restore the snapshot's offsets, "
                              "leave out \"cluster\" and \"from\"",
                              name);
    return true;
}

static bool resolve(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    const oc_snapshot_lookup *lookup = oc_target_snapshot(item, target);
    const oc_topic *copy = oc_observed_topic(item->observed, move->partition.topic);
    const oc_saved_commit *saved =
        saved_for(commits_on(lookup->found, oc_source_topic(target, copy->name)), copy,
                  oc_observed_log(item->observed, move->partition));
    if (saved == NULL)
        return oc_move_carry_to_start(move);
    const oc_time_lookup *first =
        oc_observed_time(item->observed, move->partition, time_of(saved, lookup));
    if (!oc_item_check_fault(plan, item, target->at, first->fault))
        return false;
    bool has_none = first->offset == OC_NO_OFFSET;
    int64_t offset =
        has_none ? move->latest : OC_MIN(OC_MAX(first->offset, move->earliest), move->latest);
    bool is_other = has_none || first->record_time > saved->record_time;
    if (is_other && saved->stamp == OC_STAMP_NEXT && offset == move->earliest && offset > 0)
        return oc_move_carry_past_loss(move, plan, item, target);
    /* Where the copy lacks the record at the commit, older ones may have followed that record. */
    bool keeps_times = move->partition.broker == NULL && !copy->broker_stamps;
    bool lacks_record = is_other && !has_none && keeps_times && saved->stamp == OC_STAMP_NEXT &&
                        saved->commit.partition.id == move->partition.id;
    if (lacks_record || (is_other && copy->compacted))
        return oc_move_carry_to_start(move);
    if (is_other && copy->compaction_unknown && move->partition.broker == NULL) {
        oc_item_warn(plan, item,
                     "without DescribeConfigs on \"%s\", it counts as compacted, so the group "
                     "starts at its beginning",
                     copy->name);
        return oc_move_carry_to_start(move);
    }
    if (has_none)
        oc_item_warn(plan, item,
                     "\"%s\" ends before the group's place, so it lacks the source's last records",
                     copy->name);
    oc_move_carry(move, offset, false, move->latest - offset);
    return true;
}

static const char *text(const oc_plan_item *item, const oc_target *target, oc_arena *arena) {
    const oc_snapshot_lookup *lookup = oc_target_snapshot(item, target);
    oc_time time = lookup != NULL && lookup->found != NULL ? lookup->taken_at : target->value;
    return oc_format(arena, "the group's place on cluster \"%s\" in the snapshot of %s",
                     oc_source_cluster(item, target), oc_time_text(arena, time));
}

const oc_target_planner oc_planner_of_carried_snapshot = {.want = want,
                                                          .want_list = oc_target_want_snapshot,
                                                          .check = check,
                                                          .check_topic = check_topic,
                                                          .resolve = resolve,
                                                          .carried = carried,
                                                          .text = text,
                                                          .traits.reads_snapshot = true};
