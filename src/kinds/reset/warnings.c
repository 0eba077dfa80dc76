/* What a reviewer should know about a reset that its figures don't show. */
#include "planning.h"

typedef struct {
    int64_t moving, no_later_record, clamped, left, uncommitted, brought_back, removed, changed;
    int64_t left_uncommitted, loses_metadata;
    int64_t approximate, early_by;
    int64_t read_before; /* In records. */
} move_counts;

static bool has_note(const oc_move *move, unsigned note) {
    return (move->notes & note) != 0;
}

static move_counts count_moves(oc_moves moves) {
    move_counts counts = {0};
    OC_EACH (move, moves) {
        bool moving = has_note(move, OC_MOVE_MOVING), has_commit = move->before != OC_NO_OFFSET;
        counts.moving += moving;
        counts.no_later_record += !moving && has_note(move, OC_MOVE_NO_LATER_RECORD);
        counts.clamped += has_note(move, OC_MOVE_CLAMPED);
        counts.left += has_commit && has_note(move, OC_MOVE_LEFT_IN_PLACE);
        counts.left_uncommitted += !has_commit && has_note(move, OC_MOVE_LEFT_IN_PLACE);
        bool is_placed = has_commit || has_note(move, OC_MOVE_CARRIED);
        if (!is_placed && move->target != OC_NO_OFFSET)
            ++*(move->already_read > move->earliest ? &counts.brought_back : &counts.uncommitted);
        counts.approximate += move->early_by > 0;
        counts.early_by += move->early_by;
        counts.removed += has_commit && move->target == OC_NO_OFFSET;
        counts.changed += move->before != move->target ||
                          !oc_commit_data_equal(move->before_data, oc_move_commit(move).data);
        counts.loses_metadata += move->before_data != NULL && move->before_data->metadata.len > 0 &&
                                 oc_move_commit(move).data == NULL;
        if (has_commit || !has_note(move, OC_MOVE_CARRIED))
            counts.read_before += OC_MAX(
                OC_MIN(move->already_read, move->target) - OC_MAX(move->before, move->earliest), 0);
    }
    return counts;
}

void oc_reset_warn_of_moves(oc_plan *plan, oc_plan_item *item) {
    move_counts counts = count_moves(item->status.moves);
    oc_item_warn_of_log(plan, item);
    if (counts.moving > 0 && plan->in.dry_run && item->question != OC_QUESTION_RETRY)
        oc_item_warn(plan, item,
                     "the target is moving: it is worked out again, and limits are checked again, "
                     "at the moment of applying");
    oc_item_warn_of_partitions(
        plan, item, counts.no_later_record,
        "no record at or after that time, so the target is the end of the log");
    oc_item_warn_of_partitions(plan, item, counts.clamped, "outside the log, and clamped to it");
    oc_item_warn_of_partitions(plan, item, counts.left, "left in place by the request's direction");
    oc_item_warn_of_partitions(plan, item, counts.left_uncommitted,
                               "left with no commit by the request's direction, so the consumer's "
                               "own reset policy places it");
    oc_item_warn_of_partitions(
        plan, item, counts.uncommitted,
        "no commit, so all before the target counts as skipped and all after it as "
        "replayed");
    oc_item_warn_of_partitions(plan, item, counts.brought_back,
                               "no commit, so all after the target counts as replayed");
    oc_item_warn_of_partitions(
        plan, item, counts.removed,
        "the commit is removed, so the consumer's own reset policy places it. All "
        "that it has read counts as replayed, and all that is left as skipped");
    oc_item_warn_of_partitions(plan, item, counts.loses_metadata,
                               "the commit's metadata is cleared; a rollback restores it");
    if (counts.read_before > 0)
        oc_item_warn(
            plan, item,
            "it passes over %s that the group had already read, and does not count them as skipped",
            oc_plural(plan->arena, counts.read_before, "record"));
    if (counts.changed == 0 && !item->status.deletes_group)
        oc_item_warn(plan, item, "every partition is at its target already");
    if (item->status.at_most)
        oc_item_warn(plan, item, "a topic is compacted, so the counts are upper bounds");
    oc_item_warn_of_partitions(
        plan, item, counts.approximate,
        oc_format(plan->arena,
                  "the exact place is not certain, so the group starts up to %s earlier",
                  oc_plural(plan->arena, counts.early_by, "record")));
    item->status.at_most |= counts.approximate > 0;
}

/* Whoever asks for a time in the past usually means a replay. A chat message shows only the first
 * warnings, so this one leads. */
static void warn_of_forward_times(oc_plan *plan, oc_plan_item *item, oc_scope scope) {
    int64_t partitions = 0, skipped = 0;
    OC_EACH (wanted, scope) {
        oc_time time = oc_target_time(item, wanted->part.to);
        if (time == OC_UNSET || time > item->observed->asked_at ||
            wanted->part.to->direction != OC_DIRECTION_ANY)
            continue;
        oc_move_refs moves = oc_target_moves(plan, item, item->status.moves, &wanted->part);
        OC_EACH (move, moves) {
            int64_t count = (*move)->before != OC_NO_OFFSET ? oc_move_skipped(*move) : 0;
            partitions += count > 0;
            skipped += count;
        }
    }
    if (partitions == 0)
        return;
    oc_texts others = item->status.warnings;
    item->status.warnings = (oc_texts){0};
    oc_item_warn(plan, item,
                 "a time in the past moves %s forward, and skips %s that the group has not read. "
                 "To only replay, set direction: back",
                 oc_plural(plan->arena, partitions, "partition"),
                 oc_plural(plan->arena, skipped, "record"));
    OC_EACH (other, others)
        OC_PUSH(plan->arena, item->status.warnings, *other);
}

static void warn_of_streams(oc_plan *plan, oc_plan_item *item, const oc_group *group) {
    oc_texts topics = {0};
    for (oc_offsets rest = group->commits; rest.len > 0;) {
        const char *topic = oc_offsets_take_topic(&rest).items->partition.topic;
        if (oc_is_streams_topic(group->name, topic) &&
            !oc_reset_deletes_group(oc_reset_spec_of(item->manifest)))
            oc_texts_add(&topics, topic, plan->arena);
    }
    if (topics.len > 0)
        oc_item_warn(plan, item,
                     "this is a Kafka Streams group: its state stores are not reset, and its "
                     "internal topics (%s) move only if they are named",
                     oc_texts_join(plan->arena, topics, 3));
    else if (group->type == OC_GROUP_STREAMS)
        oc_item_warn(plan, item, "this is a Kafka Streams group: its state stores are not reset");
}

static void warn_of_retries(oc_plan *plan, oc_plan_item *item, const oc_observation *observed,
                            const oc_group *group) {
    bool is_own = observed == item->observed;
    const char *where =
        is_own ? "" : oc_format(plan->arena, " on cluster \"%s\"", observed->config->name);
    const char *prefix = oc_retry_topic_of(group->name, plan->arena);
    for (size_t i = OC_SEARCH_FROM(observed->topics, &prefix, oc_by_name);
         i < observed->topics.len && oc_starts_with(observed->topics.items[i].name, prefix); i++) {
        const oc_topic *topic = &observed->topics.items[i];
        if (!oc_is_retry_topic_of(topic->name, group->name))
            continue;
        int64_t backlog = 0;
        OC_EACH (log, topic->partitions) {
            int64_t from = OC_MAX(oc_offsets_find(group->commits, log->partition), log->earliest);
            if (!is_own || OC_SEARCH(item->touched, &log->partition, oc_by_partition) == NULL)
                backlog += OC_MAX(log->latest - from, 0);
        }
        if (backlog > 0)
            oc_item_warn(plan, item, "%s%s has a backlog of %s, which this reset leaves",
                         topic->name, where, oc_plural(plan->arena, backlog, "message"));
    }
}

/* A consumer that finds no commit on a topic may start at its end. */
static void warn_of_what_is_not_carried(oc_plan *plan, oc_plan_item *item, oc_scope scope,
                                        const oc_target *to) {
    oc_texts left = {0};
    const oc_partition *each;
    for (size_t i = 0; (each = oc_target_carried(item, to, i)) != NULL; i++) {
        bool is_carried = OC_ANY(wanted, scope,
                                 oc_text_equal(each->topic, wanted->part.to->from != NULL
                                                                ? wanted->part.to->from
                                                                : wanted->part.topic.name));
        if (!is_carried && oc_role_of_topic(each->topic) != OC_TOPIC_RETRIES)
            oc_texts_add(&left, each->topic, plan->arena);
    }
    if (left.len > 0)
        oc_item_warn(plan, item, "the old group also has commits on %s, which are not carried",
                     oc_texts_join(plan->arena, left, 3));
}

/* A group that we have seen with members, or that a hook starts, has its whole retention ahead. */
static void warn_of_expiry(oc_plan *plan, oc_plan_item *item, const oc_group *group) {
    if (!group->expires_since_empty || item->manifest->drain.hook.name != NULL)
        return;
    for (size_t i = 0; item->record != NULL && i < item->record->history.len; i++)
        if (item->record->history.items[i].reason == OC_REASON_GROUP_ACTIVE)
            return;
    oc_item_warn(plan, item,
                 "Kafka expires this group's commits one retention (7 days by default) after its "
                 "last member left, and a reset does not extend that; start the consumers soon");
}

void oc_reset_warn(oc_plan *plan, oc_plan_item *item, oc_scope scope) {
    const oc_group *group = oc_observed_group(item->observed, item->status.group);
    if (item->status.skipped > 0)
        warn_of_forward_times(plan, item, scope);
    OC_EACH (wanted, scope)
        oc_item_warn_of_time(plan, item, &wanted->part);
    oc_reset_warn_of_moves(plan, item);
    bool writes_offsets = OC_ANY(move, item->status.moves, move->target != OC_NO_OFFSET);
    if (writes_offsets)
        warn_of_expiry(plan, item, group);
    else if (group->active && !item->status.deletes_group)
        oc_item_warn(plan, item, "a rollback needs the whole group drained");
    if (!group->exists)
        oc_item_warn(plan, item, "the group does not exist, and is created");
    const oc_scope_topic *carrying = OC_FIND(wanted, scope, wanted->part.to->cluster.name != NULL);
    if (carrying != NULL)
        warn_of_what_is_not_carried(plan, item, scope, carrying->part.to);
    if (item->cluster->kind != OC_BROKER_ROCKETMQ) {
        warn_of_streams(plan, item, group);
        return;
    }
    warn_of_retries(plan, item, item->observed, group);
    OC_EACH (source, item->sources) {
        const oc_group *old = oc_observed_group(source->observed, source->to->name);
        if (old != NULL)
            warn_of_retries(plan, item, source->observed, old);
    }
}
