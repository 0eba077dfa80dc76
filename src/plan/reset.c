/* An OffsetReset's moves. A fault on one topic or partition does not end the walk, because what a
 * blocked request touches still counts for conflicts. */
#include "planner.h"

typedef struct {
    oc_plan *plan;
    oc_plan_item *item;
    const oc_group *group;
    const oc_scope_topic *wanted;
    const oc_topic *topic;
} walk;

static void add_move(const walk *w, const oc_log_range *log) {
    oc_plan *plan = w->plan;
    oc_move move = oc_move_from(log, w->group);
    OC_PUSH(plan->arena, w->item->touched, log->partition);
    if (!oc_item_check_fault(plan, w->item, w->wanted->topic.at, log->fault) ||
        !oc_target_resolve(&move, plan, w->item, w->wanted->to) ||
        !oc_check_shift(plan, w->item, w->wanted, &move) ||
        !oc_target_fit(&move, plan, w->item, w->wanted->to))
        return;
    oc_target_keep_direction(&move, w->wanted->to);
    OC_PUSH(plan->arena, w->item->status.moves, move);
}

/* Every partition that a target lists must exist, or it would be passed over in silence. */
static void check_listed(const walk *w) {
    const oc_target *to = w->wanted->to;
    const oc_record *backup = to->kind == OC_TARGET_BEFORE ? oc_backup_of(w->plan, to) : NULL;
    OC_EACH (row, to->offsets)
        if (row->partition.topic == NULL || oc_text_equal(row->partition.topic, w->topic->name))
            oc_item_log(w->plan, w->item, w->topic, row->partition, to->at);
    for (size_t i = 0; backup != NULL && i < backup->status.moves.len; i++) {
        oc_partition partition = backup->status.moves.items[i].partition;
        if (oc_text_equal(partition.topic, w->topic->name))
            oc_item_log(w->plan, w->item, w->topic, partition, to->at);
    }
}

static void add_whole_topic(const walk *w) {
    oc_plan *plan = w->plan;
    size_t before = w->item->touched.len;
    OC_RESERVE(plan->arena, w->item->touched, w->topic->partitions.len);
    OC_RESERVE(plan->arena, w->item->status.moves, w->topic->partitions.len);
    check_listed(w);
    OC_EACH (log, w->topic->partitions)
        if (!oc_target_leaves_out(plan, w->wanted->to, log->partition))
            add_move(w, log);
    if (w->item->touched.len == before)
        oc_item_refuse(plan, w->item, w->wanted->topic.at, OC_REASON_UNKNOWN_PARTITION,
                       "no partition of topic \"%s\" is among %s", w->topic->name,
                       oc_target_text(plan, w->item, w->wanted->to));
}

static void add_topic(walk *w) {
    const oc_target *to = w->wanted->to;
    const oc_reset_topic *entry = w->wanted->entry;
    bool rolls_back = to->kind == OC_TARGET_BEFORE;
    if (rolls_back && !oc_check_backup(w->plan, w->item, to))
        return;
    w->topic = oc_item_topic(w->plan, w->item, w->wanted->topic.name, w->wanted->topic.at);
    if (w->topic == NULL || (rolls_back && !oc_check_topic_id(w->plan, w->item, w->topic,
                                                              oc_backup_of(w->plan, to), to->at)))
        return;
    if (entry != NULL)
        oc_check_expected(w->plan, w->item, entry, w->topic);
    if (entry == NULL || entry->partitions.len == 0) {
        add_whole_topic(w);
        return;
    }
    OC_EACH (named, entry->partitions) {
        const oc_log_range *log =
            oc_item_log(w->plan, w->item, w->topic, *named, entry->partitions_at);
        if (log != NULL)
            add_move(w, log);
    }
}

static void refuse_empty_scope(oc_plan *plan, oc_plan_item *item) {
    const oc_target *to = &item->manifest->reset.to;
    if (to->kind == OC_TARGET_BEFORE && !oc_check_backup(plan, item, to))
        return;
    if (to->kind == OC_TARGET_GROUP && oc_other_group(plan, item, to->name, to->at) == NULL)
        return;
    oc_item_refuse(plan, item, item->manifest->at, OC_REASON_NO_COMMIT,
                   "group \"%s\" has no commits to take its topics from; name them in spec.topics",
                   item->status.group);
}

static void check_distinct(oc_plan *plan, oc_plan_item *item) {
    OC_SORT(item->touched, oc_by_partition);
    for (size_t i = 1; i < item->touched.len; i++)
        if (oc_by_partition(&item->touched.items[i - 1], &item->touched.items[i]) == 0)
            oc_item_refuse(plan, item, item->manifest->at, OC_REASON_INVALID_TARGET,
                           "%s is given two targets",
                           oc_partition_text(plan->arena, item->touched.items[i]));
}

void oc_finish_moves(oc_plan *plan, oc_plan_item *item) {
    oc_status *status = &item->status;
    OC_SORT(status->moves, oc_by_partition);
    oc_status_total(status);
    OC_EACH (move, status->moves) {
        const char *name = move->partition.topic;
        if (item->topics.len > 0 && oc_text_equal(OC_LAST(item->topics)->topic, name))
            continue;
        const oc_topic *topic = oc_observed_topic(item->observed, name);
        OC_PUSH(plan->arena, item->topics, (oc_topic_id){name, topic->id});
        status->at_most |= topic->compacted;
    }
}

static void describe(oc_plan *plan, oc_plan_item *item, oc_scope scope) {
    oc_texts targets = {0};
    OC_EACH (topic, scope)
        oc_texts_add(&targets, oc_target_text(plan, item, topic->to), plan->arena);
    item->status.message =
        oc_format(plan->arena, "moves %s to %s",
                  oc_plural(plan->arena, (int64_t)item->status.moves.len, "partition"),
                  oc_texts_join(plan->arena, targets, 3));
}

void oc_plan_reset(oc_plan *plan, oc_plan_item *item) {
    const oc_reset_spec *spec = &item->manifest->reset;
    walk w = {.plan = plan, .item = item, .group = oc_item_group(plan, item, spec->create_group)};
    if (w.group == NULL)
        return;
    oc_scope scope = oc_request_scope(plan, item, plan->arena);
    if (scope.len == 0)
        refuse_empty_scope(plan, item);
    oc_recall_shifts(plan, item);
    OC_EACH (wanted, scope) {
        w.wanted = wanted;
        add_topic(&w);
    }
    OC_SORT(item->shifts_from, oc_by_partition);
    check_distinct(plan, item);
    if (!oc_item_is_ready(item)) {
        item->status.moves = (oc_moves){0}; /* Part of a plan would read as the whole. */
        return;
    }
    oc_finish_moves(plan, item);
    OC_EACH (wanted, scope)
        if (wanted->to->kind == OC_TARGET_BEFORE)
            oc_note_already_read(plan, item, wanted);
    oc_status_total(&item->status);
    oc_warn_of_reset(plan, item, scope);
    if (oc_check_limits(plan, item, &item->status))
        describe(plan, item, scope);
}
