/* The target `group` with a `cluster` or a `from`: that group's place, in a copy of its topic. The
 * records are read in the background. What was found is used for as long as it holds, so a request
 * that waits reads nothing again. */
#include <inttypes.h>

#include "carrying.h"

/* A copier that lags looks the same as one that will never copy a record. */
#define PATIENCE (30 * OC_MINUTE)

static const oc_cluster_config *source_cluster(const oc_plan *plan, const oc_plan_item *item,
                                               const oc_target *target) {
    return target->cluster.name != NULL ? oc_plan_cluster(plan, target->cluster.name)
                                        : item->cluster;
}

void oc_plan_add_sources(oc_plan *plan, oc_plan_item *item) {
    const oc_planner *planner = item->status.kind->planner;
    oc_targets targets =
        planner->targets != NULL ? planner->targets(item->manifest, plan->arena) : (oc_targets){0};
    OC_EACH (each, targets) {
        const oc_target *to = *each;
        const oc_cluster_config *cluster = source_cluster(plan, item, to);
        if (oc_target_carries(to) && to->kind == OC_TARGET_GROUP && cluster != NULL)
            OC_PUSH(plan->arena, item->sources,
                    (oc_source_group){to, oc_plan_observation(plan, cluster)});
    }
}

/* NULL if the config lacks its cluster. */
static const oc_observation *source_of(const oc_plan_item *item, const oc_target *target) {
    const oc_source_group *source = OC_FIND(each, item->sources, each->to == target);
    return source != NULL ? source->observed : NULL;
}

static void want_list(oc_wants *wants, const oc_plan_item *item, const oc_target *target) {
    if (source_of(item, target) != NULL)
        oc_want_group(wants, source_of(item, target)->config, target->name, NULL);
}

static void want(oc_wants *wants, const oc_plan_item *item, const oc_target *target,
                 const char *topic, unsigned may_skip) {
    (void)may_skip;
    const oc_observation *source = source_of(item, target);
    if (source == NULL)
        return;
    oc_want_group(wants, source->config, target->name, oc_source_topic(target, topic));
    oc_want_topic(wants, source->config, oc_source_topic(target, topic));
}

static const oc_partition *carried(const oc_plan_item *item, const oc_target *target,
                                   size_t index) {
    const oc_observation *source = source_of(item, target);
    const oc_group *group = source != NULL ? oc_observed_group(source, target->name) : NULL;
    return group != NULL && index < group->commits.len ? &group->commits.items[index].partition
                                                       : NULL;
}

static bool check(oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    const oc_observation *source = source_of(item, target);
    if (source == NULL)
        return oc_item_refuse(plan, item, target->cluster.at, OC_REASON_UNKNOWN_CLUSTER,
                              "a cluster from the command line cannot stand in for \"%s\" too; use "
                              "--config",
                              target->cluster.name);
    if (!oc_item_check_source_kind(plan, item, target, source->config->kind))
        return false;
    const oc_group *group = oc_item_group_on(plan, item, source, target->name, target->at);
    if (group != NULL)
        oc_item_inherit_type(item, group->type);
    return group != NULL;
}

static bool check_topic(oc_plan *plan, oc_plan_item *item, const oc_target *target,
                        const oc_topic *copy) {
    const oc_observation *source = source_of(item, target);
    const char *name = oc_source_topic(target, copy->name);
    const oc_topic *topic = oc_item_topic_on(plan, item, source, target->name, name, target->at);
    if (topic == NULL)
        return false;
    if (topic == copy)
        return oc_item_refuse(plan, item, target->at, OC_REASON_INVALID_TARGET,
                              "\"%s\" would be its own copy. To take another group's offsets on "
                              "it, leave out \"cluster\" and \"from\"",
                              name);
    if (topic->partitions.len != copy->partitions.len)
        return oc_item_refuse(plan, item, target->at, OC_REASON_UNSUPPORTED,
                              "\"%s\" has %s and its source has %zu, so one partition is not the "
                              "copy of another; give a time before the oldest unread record",
                              copy->name,
                              oc_plural(plan->arena, (int64_t)copy->partitions.len, "partition"),
                              topic->partitions.len);
    const oc_group *group = oc_observed_group(source, target->name);
    return OC_ANY(commit, group->commits, oc_text_equal(commit->partition.topic, name)) ||
           oc_item_refuse(plan, item, target->at, OC_REASON_NO_COMMIT,
                          "group \"%s\" has no commit on topic \"%s\" of cluster \"%s\"",
                          target->name, name, oc_plan_cluster_name(plan, source->config));
}

static oc_search_side side_of(const oc_observation *observed, const oc_topic *topic, size_t index) {
    bool may_compact = topic->compaction_unknown && observed->config->kind == OC_BROKER_KAFKA;
    return (oc_search_side){observed->config, topic->id, topic->compacted, may_compact,
                            topic->partitions.items[index]};
}

/* Partitions are paired by their order, since RocketMQ's brokers may have other names there. */
static oc_commit_search search_for(const oc_move *move, oc_plan *plan, const oc_plan_item *item,
                                   const oc_target *target) {
    const oc_observation *source = source_of(item, target);
    const oc_topic *copy = oc_observed_topic(item->observed, move->partition.topic);
    size_t index =
        (size_t)(oc_observed_log(item->observed, move->partition) - copy->partitions.items);
    oc_commit_search search = {
        .sides = {
            side_of(source, oc_observed_topic(source, oc_source_topic(target, copy->name)), index),
            side_of(item->observed, copy, index)}};
    oc_partition from = search.sides[OC_SOURCE].log.partition;
    search.commit = oc_offsets_find(oc_observed_group(source, target->name)->commits, from);
    search.key = oc_format(plan->arena, "%p %s %p %s %s", (const void *)source->config,
                           oc_partition_text(plan->arena, from), (const void *)item->cluster,
                           oc_partition_text(plan->arena, move->partition), target->name);
    return search;
}

static bool has_landed(const oc_commit_search *search) {
    return search->fault.reason == OC_REASON_NONE &&
           (search->match.outcome == OC_MATCH_EXACT ||
            search->match.outcome == OC_MATCH_APPROXIMATE);
}

/* Whether `was` is about the same commit in the same logs, and its place is still there. */
static bool still_holds(const oc_commit_search *was, const oc_commit_search *is) {
    for (int side = 0; side < OC_SIDES; side++)
        if (!oc_text_equal(was->sides[side].topic_id, is->sides[side].topic_id) ||
            was->sides[side].log.latest > is->sides[side].log.latest)
            return false;
    return was->commit == is->commit &&
           (!has_landed(was) || was->match.offset >= is->sides[OC_COPY].log.earliest);
}

static bool may_end_otherwise(const oc_commit_search *was, const oc_commit_search *is) {
    const oc_log_range *then = &was->sides[OC_COPY].log, *now = &is->sides[OC_COPY].log;
    return was->fault.reason != OC_REASON_NONE || was->commit != is->commit ||
           then->latest != now->latest || then->earliest != now->earliest;
}

/* The search to go by, or NULL while the first is under way. An earlier one serves as an estimate
 * for a group that is still running, since nothing is written for that. */
static const oc_commit_search *recall(oc_plan *plan, const oc_commit_search *search,
                                      bool may_estimate) {
    const oc_past_search *past = oc_map_get(&plan->in.searches, search->key);
    if (past == NULL || (!may_estimate && !still_holds(&past->search, search))) {
        OC_PUSH(plan->arena, plan->searches, *search);
        return NULL;
    }
    bool is_settled =
        has_landed(&past->search) || (may_estimate && past->search.fault.reason == OC_REASON_NONE &&
                                      past->search.match.outcome == OC_MATCH_BEHIND);
    if (!is_settled && may_end_otherwise(&past->search, search) && !plan->in.dry_run) {
        if (plan->in.uptime >= past->again_at)
            OC_PUSH(plan->arena, plan->searches, *search);
        oc_plan_wake(plan, plan->in.now + (past->again_at - plan->in.uptime));
    }
    return &past->search;
}

static bool await_search(oc_plan *plan, oc_plan_item *item) {
    if (!oc_item_is_undecided(item))
        return false;
    oc_item_tell(plan, item, OC_REASON_SURVEYING, "looking for the group's records in the copy");
    item->action = OC_ACTION_PREPARE;
    item->transient = true;
    return false;
}

static oc_time behind_since(const oc_plan *plan, const oc_plan_item *item) {
    const oc_record *record = item->record;
    oc_time since = plan->in.now;
    if (record == NULL || oc_plan_has_new_spec(item))
        return since;
    for (size_t i = record->history.len;
         i > 0 && record->history.items[i - 1].reason == OC_REASON_MIRROR_BEHIND; i--)
        since = OC_MAX(record->history.items[i - 1].at, record->edited_at);
    return since;
}

static bool await_copy(oc_plan *plan, oc_plan_item *item, const oc_commit_search *search) {
    const char *copy = oc_partition_text(plan->arena, search->sides[OC_COPY].log.partition);
    const char *behind = oc_format(
        plan->arena, "%s has no copy yet of the records at offset %" PRId64 " of %s", copy,
        search->commit, oc_partition_text(plan->arena, search->sides[OC_SOURCE].log.partition));
    if (plan->in.now - behind_since(plan, item) < PATIENCE)
        return oc_item_refuse(plan, item, OC_NOWHERE, OC_REASON_MIRROR_BEHIND, "%s", behind);
    if (item->status.phase != OC_PHASE_BLOCKED)
        oc_item_set(plan, item, OC_PHASE_BLOCKED, OC_REASON_MIRROR_BEHIND,
                    "%s, after more than %s. The request goes on if they come. If the copier left "
                    "them out or changed them, give that partition the target {offset: %" PRId64
                    "}",
                    behind, oc_duration_text(plan->arena, PATIENCE), search->match.offset);
    return false;
}

static bool check_commit(oc_plan *plan, oc_plan_item *item, const oc_target *target,
                         const oc_commit_search *search) {
    const oc_log_range *log = &search->sides[OC_SOURCE].log;
    return (search->commit >= log->earliest && search->commit <= log->high_watermark) ||
           oc_item_refuse(plan, item, target->at, OC_REASON_OUT_OF_RANGE,
                          "the commit %" PRId64 " of group \"%s\" is outside %s, which runs from "
                          "%" PRId64 " to %" PRId64 ", so no record shows its place; give that "
                          "partition a time, or earliest",
                          search->commit, target->name,
                          oc_partition_text(plan->arena, log->partition), log->earliest,
                          log->high_watermark);
}

static bool resolve(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    oc_commit_search search = search_for(move, plan, item, target);
    const oc_log_range *source = &search.sides[OC_SOURCE].log;
    bool runs = oc_observed_activity(source_of(item, target), target->name) < OC_ACTIVITY_SETTLING;
    move->notes = runs ? OC_MOVE_MOVING : 0;
    if (!oc_item_check_fault(plan, item, target->at, source->fault))
        return false;
    if (search.commit == OC_NO_OFFSET)
        return oc_move_carry_to_start(move);
    if (!check_commit(plan, item, target, &search))
        return false;
    const oc_commit_search *found = recall(plan, &search, runs || plan->in.dry_run);
    if (found == NULL)
        return await_search(plan, item);
    /* A plan may run with fewer rights than the controller. */
    if (plan->in.dry_run && found->fault.reason == OC_REASON_NOT_AUTHORIZED) {
        oc_item_warn(
            plan, item,
            "the records were not compared, so the figures are for the start of the copy: %s",
            found->fault.message);
        return oc_move_carry_to_start(move);
    }
    if (!oc_item_check_fault(plan, item, target->at, found->fault))
        return false;

    oc_match match = found->match;
    const char *copy = oc_partition_text(plan->arena, move->partition);
    if (match.outcome == OC_MATCH_LOST)
        return oc_move_carry_past_loss(move, plan, item, target);
    if (match.outcome == OC_MATCH_NOT_A_COPY)
        return oc_item_refuse(plan, item, target->at, OC_REASON_UNSUPPORTED,
                              "%s has only some records of %s, with others among them, so it is "
                              "not its copy; give a time before the oldest unread record",
                              copy, oc_partition_text(plan->arena, source->partition));
    /* The copy nearly always trails a group that is running, and must not keep it from its drain.
     */
    if (match.outcome == OC_MATCH_BEHIND && !runs)
        return await_copy(plan, item, found);
    if (match.outcome == OC_MATCH_BEHIND) {
        oc_item_warn(plan, item, "\"%s\" had not caught up with the group when it was read",
                     move->partition.topic);
        match = (oc_match){OC_MATCH_APPROXIMATE, .offset = move->latest};
    }
    if (match.has_foreign)
        oc_item_warn(plan, item,
                     "\"%s\" has records that its source does not show. The group gets only those "
                     "that are no older than its place",
                     move->partition.topic);
    if (match.lacks_unread)
        oc_item_warn(plan, item, "\"%s\" lacks records that the group has not read",
                     move->partition.topic);
    /* The group may have read on from where the search began: a commit may lie beyond the stable
     * end, and a share group acknowledges records beyond its start offset. */
    oc_move there = oc_move_from(source, oc_observed_group(source_of(item, target), target->name));
    int64_t read_on = OC_MAX(found->commit - found->sides[OC_SOURCE].log.latest, 0) +
                      there.acknowledged + there.start_trails;
    oc_move_carry(move, OC_MIN(OC_MAX(match.offset, move->earliest), move->latest),
                  match.outcome == OC_MATCH_EXACT && read_on == 0, match.early_by + read_on);
    return true;
}

static const char *text(const oc_plan_item *item, const oc_target *target, oc_arena *arena) {
    return oc_format(arena, "the place of group \"%s\" on cluster \"%s\"", target->name,
                     oc_source_cluster(item, target));
}

const oc_target_planner oc_planner_of_carried_group = {.want = want,
                                                       .want_list = want_list,
                                                       .check = check,
                                                       .check_topic = check_topic,
                                                       .resolve = resolve,
                                                       .carried = carried,
                                                       .text = text,
                                                       .traits.copies_group = true};
