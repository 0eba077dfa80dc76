/* What a reviewer should know about a reset that its figures don't show. */
#include "planner.h"

typedef struct {
    int64_t moving, no_later_record, clamped, uncommitted, removed, changed;
} census;

static census count_moves(oc_moves moves) {
    census counts = {0};
    OC_EACH (move, moves) {
        bool moving = (move->notes & OC_MOVE_MOVING) != 0;
        counts.moving += moving;
        counts.no_later_record += !moving && (move->notes & OC_MOVE_NO_LATER_RECORD) != 0;
        counts.clamped += (move->notes & OC_MOVE_CLAMPED) != 0;
        counts.uncommitted += move->before == OC_NO_OFFSET && move->target != OC_NO_OFFSET;
        counts.removed += move->before != OC_NO_OFFSET && move->target == OC_NO_OFFSET;
        counts.changed += move->before != move->target;
    }
    return counts;
}

static void warn_of_partitions(oc_plan *plan, oc_plan_item *item, int64_t count, const char *what) {
    if (count > 0)
        oc_item_warn(plan, item, "%s: %s", oc_plural(plan->arena, count, "partition"), what);
}

static void warn_of_moves(oc_plan *plan, oc_plan_item *item) {
    census counts = count_moves(item->status.moves);
    if (counts.moving > 0 && plan->in.dry_run)
        oc_item_warn(plan, item,
                     "the target is moving: it is worked out again, and limits are checked again, "
                     "at the moment of applying");
    warn_of_partitions(plan, item, counts.no_later_record,
                       "no record at or after that time, so the target is the end of the log");
    warn_of_partitions(plan, item, counts.clamped, "outside the log, and clamped to it");
    warn_of_partitions(plan, item, counts.uncommitted,
                       "no commit, so all before the target counts as skipped and all after it as "
                       "replayed");
    warn_of_partitions(plan, item, counts.removed,
                       "the commit is removed, so the consumer's own reset policy places it");
    if (counts.changed == 0)
        oc_item_warn(plan, item, "every partition is at its target already");
    if (item->status.at_most)
        oc_item_warn(plan, item, "a topic is compacted, so the counts are upper bounds");
}

static bool reaches_past_retention(const oc_plan_item *item, const char *topic, oc_time time) {
    OC_EACH (move, item->status.moves)
        if (move->earliest > 0 && move->target == move->earliest && move->record_time > time &&
            oc_text_equal(move->partition.topic, topic))
            return true;
    return false;
}

static void warn_of_time(oc_plan *plan, oc_plan_item *item, const oc_scope_topic *wanted) {
    oc_time time = oc_target_time(plan, item, wanted->to);
    if (time > plan->in.now)
        oc_item_warn(plan, item, "%s is in the future, so the target is the end of the log",
                     oc_time_text(plan->arena, time));
    else if (time != OC_UNSET && reaches_past_retention(item, wanted->topic.name, time))
        oc_item_warn(plan, item,
                     "the oldest record left in \"%s\" is later than %s, so some records since "
                     "then may be gone",
                     wanted->topic.name, oc_time_text(plan->arena, time));
}

static void warn_of_streams(oc_plan *plan, oc_plan_item *item, const oc_group *group) {
    oc_texts topics = {0};
    const char *previous = NULL;
    OC_EACH (commit, group->commits) {
        const char *topic = commit->partition.topic;
        if (topic != previous && oc_is_streams_topic(group->name, topic))
            oc_texts_add(&topics, topic, plan->arena);
        previous = topic;
    }
    if (topics.len > 0)
        oc_item_warn(plan, item,
                     "this is a Kafka Streams group: its state stores are not reset, and its "
                     "internal topics (%s) move only if they are named",
                     oc_texts_join(plan->arena, topics, 3));
}

static bool is_retry_topic_of(const char *topic, const char *group, oc_arena *arena) {
    const char *own = oc_format(arena, "%%RETRY%%%s", group);
    return oc_text_equal(topic, own) || oc_starts_with(topic, oc_format(arena, "%s_", own)) ||
           oc_starts_with(topic, oc_format(arena, "%s+", own));
}

static void warn_of_retries(oc_plan *plan, oc_plan_item *item, const oc_group *group) {
    const char *prefix = oc_format(plan->arena, "%%RETRY%%%s", group->name);
    OC_EACH (topic, item->snapshot->topics) {
        if (!oc_starts_with(topic->name, prefix) ||
            !is_retry_topic_of(topic->name, group->name, plan->arena))
            continue;
        int64_t backlog = 0;
        OC_EACH (log, topic->partitions) {
            int64_t from = OC_MAX(oc_offsets_find(group->commits, log->partition), log->earliest);
            if (OC_SEARCH(item->touched, &log->partition, oc_by_partition) == NULL)
                backlog += OC_MAX(log->latest - from, 0);
        }
        if (backlog > 0)
            oc_item_warn(plan, item, "%s has a backlog of %s, which this reset leaves", topic->name,
                         oc_plural(plan->arena, backlog, "message"));
    }
}

void oc_warn_of_reset(oc_plan *plan, oc_plan_item *item, oc_scope scope) {
    const oc_group *group = oc_snapshot_group(item->snapshot, item->status.group);
    OC_EACH (wanted, scope)
        warn_of_time(plan, item, wanted);
    warn_of_moves(plan, item);
    if (!group->exists)
        oc_item_warn(plan, item, "the group does not exist, and is created");
    if (item->cluster->kind == OC_BROKER_ROCKETMQ)
        warn_of_retries(plan, item, group);
    else
        warn_of_streams(plan, item, group);
}
