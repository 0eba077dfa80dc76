/* A ConsumerGroup's standing rules: which partitions break them, and the moves that mend that. */
#include <inttypes.h>

#include "planning.h"

typedef struct {
    oc_plan *plan;
    oc_plan_item *item;
    oc_rules_plan *own;
    const oc_group *group;
    const oc_rule *rule;
    oc_partitions seen;            /* Of the rule's topic, as recorded. */
    const oc_seen_topic *replaced; /* What was seen of it before it was recreated; or NULL. */
    bool past_end;                 /* A commit on it is. */
    oc_texts broken;               /* The rules, by name. */
    oc_texts lost;                 /* Partitions. */
    const char *why_lost;          /* Why `lost: restore` leaves one of those, or NULL. */
} audit;

static bool covers(const audit *a, const oc_target *target, const oc_move *move) {
    return oc_target_is_given(target) &&
           !oc_target_leaves_out(a->plan, a->item, target, move->partition);
}

static bool place(audit *a, oc_move *move, const oc_target *target, const char *name) {
    oc_texts_add(&a->broken, name, a->plan->arena);
    return oc_target_resolve(move, a->plan, a->item, target) &&
           oc_target_fit(move, a->plan, a->item, target);
}

static void add_bound(audit *a, const oc_move *bound) {
    OC_PUSH(a->plan->arena, a->own->bounds, (oc_bound){bound->partition, bound->target, a->rule});
}

static bool pin(audit *a, oc_move *move) {
    const oc_target *exactly = &a->rule->exactly;
    oc_move pinned = *move;
    if (!oc_target_resolve(&pinned, a->plan, a->item, exactly) ||
        !oc_target_fit(&pinned, a->plan, a->item, exactly))
        return false;
    add_bound(a, &pinned);
    if (pinned.target != move->before && !a->group->active) {
        *move = pinned;
        oc_texts_add(&a->broken, "exactly", a->plan->arena);
    }
    return true;
}

static bool raise_to_floor(audit *a, oc_move *move) {
    const oc_target *at_least = &a->rule->at_least;
    oc_move floor = *move;
    floor.target_data = NULL;
    if (!oc_target_resolve(&floor, a->plan, a->item, at_least))
        return false;
    add_bound(a, &floor);
    /* A consumer that has read everything rests before a transaction's closing marker. */
    bool at_marker = a->group->active && (floor.notes & OC_MOVE_NO_LATER_RECORD) != 0 &&
                     move->target == floor.target - 1;
    if (move->target == OC_NO_OFFSET || move->target >= floor.target || at_marker ||
        floor.target <= move->earliest)
        return true;
    if (!oc_target_fit(&floor, a->plan, a->item, at_least))
        return false;
    *move = floor;
    if (move->target != move->before) {
        oc_texts_add(&a->broken, "atLeast", a->plan->arena);
        a->item->may_drain = true;
    }
    return true;
}

/* After a truncation, a rule that was written for retention could replay the whole partition. */
static bool refuse_past_end(audit *a, const oc_move *move) {
    return oc_item_refuse(a->plan, a->item, a->rule->out_of_range.at, OC_REASON_OUT_OF_RANGE,
                          "the commit on %s, %" PRId64 ", is past the end of the log, %" PRId64
                          ", and the topic is not known to have been recreated. Records may have "
                          "been lost, so place the group with an OffsetReset",
                          oc_partition_text(a->plan->arena, move->partition), move->before,
                          oc_move_end(move));
}

static bool mend_absence(audit *a, oc_move *move) {
    const oc_rule *rule = a->rule;
    bool seen = OC_SEARCH(a->seen, &move->partition, oc_by_partition) != NULL;
    bool has_initial = covers(a, &rule->initial, move);
    const char *why = NULL;
    oc_loss loss = rule->lost == OC_LOST_RESTORE
                       ? oc_rules_restore(move, &why, a->plan, a->item, rule, seen || has_initial)
                       : OC_LOSS_UNKNOWN;
    if (loss == OC_LOSS_REFUSED)
        return false;
    if (loss == OC_LOSS_RESTORABLE) {
        oc_texts_add(&a->broken, "lost", a->plan->arena);
        return true;
    }
    if (loss == OC_LOSS_UNKNOWN && !seen)
        return !has_initial || place(a, move, &rule->initial, "initial");
    OC_PUSH(a->plan->arena, a->lost, oc_partition_text(a->plan->arena, move->partition));
    a->why_lost = why != NULL ? why : a->why_lost;
    return true;
}

static bool mend_commit(audit *a, oc_move *move) {
    const oc_rule *rule = a->rule;
    if (move->before == OC_NO_OFFSET)
        return mend_absence(a, move);
    /* A consumer that reads uncommitted records may rightly be past the stable end. */
    bool past_end = move->before > oc_move_end(move);
    if (move->before >= move->earliest && !past_end)
        return true;
    a->past_end |= past_end;
    if (covers(a, &rule->out_of_range, move))
        return past_end && a->replaced == NULL ? refuse_past_end(a, move)
                                               : place(a, move, &rule->out_of_range, "outOfRange");
    oc_item_warn(a->plan, a->item,
                 "a commit on \"%s\" is outside the log, and no outOfRange rule repairs it",
                 rule->topic.name);
    return true;
}

static void audit_partition(audit *a, const oc_log_range *log) {
    const oc_rule *rule = a->rule;
    oc_move move = oc_move_from(log, a->group);
    if (!oc_item_check_fault(a->plan, a->item, rule->topic.at, log->fault))
        return;
    bool resolved = covers(a, &rule->exactly, &move)
                        ? pin(a, &move)
                        : mend_commit(a, &move) &&
                              (!covers(a, &rule->at_least, &move) || raise_to_floor(a, &move));
    if (resolved && move.target != move.before)
        OC_PUSH(a->plan->arena, a->item->status.moves, move);
}

/* What was seen of another group does not count, and of an earlier topic only that it was there. */
static void recall_seen(audit *a, const oc_topic *topic) {
    const oc_record *record = a->item->record;
    a->seen = (oc_partitions){0};
    a->replaced = NULL;
    a->past_end = false;
    if (record == NULL || !oc_text_equal(record->status.group, a->item->status.group))
        return;
    OC_EACH (seen, oc_rules_record_of(record)->seen) {
        if (!oc_text_equal(seen->topic.topic, topic->name))
            continue;
        if (oc_text_equal(seen->topic.id, topic->id))
            a->seen = seen->partitions;
        else if (seen->topic.id != NULL && topic->id != NULL)
            a->replaced = seen;
    }
}

/* Only `initial` and `lost` act on what was seen, so only then is it worth a commit. */
static void note_seen(audit *a, const oc_topic *topic) {
    /* The old id is the proof of a recreation, and is kept until that has been corrected. */
    if (a->replaced != NULL && a->past_end) {
        OC_PUSH(a->plan->arena, a->own->seen, *a->replaced);
        return;
    }
    a->own->has_news |= a->replaced != NULL;
    oc_seen_topic seen = {.topic = {topic->name, topic->id}};
    OC_EACH (log, topic->partitions) {
        bool known = OC_SEARCH(a->seen, &log->partition, oc_by_partition) != NULL;
        if (!known && oc_offsets_find(a->group->commits, log->partition) == OC_NO_OFFSET)
            continue;
        OC_PUSH(a->plan->arena, seen.partitions, log->partition);
        a->own->has_news |=
            !known && (oc_target_is_given(&a->rule->initial) || a->rule->lost == OC_LOST_RESTORE);
    }
    OC_PUSH(a->plan->arena, a->own->seen, seen);
}

static void audit_topic(audit *a) {
    const oc_rule *rule = a->rule;
    const oc_topic *topic = oc_item_topic(a->plan, a->item, rule->topic.name, rule->topic.at);
    if (topic == NULL)
        return;
    const oc_target *targets[] = {&rule->initial, &rule->out_of_range, &rule->at_least,
                                  &rule->exactly};
    for (size_t i = 0; i < OC_COUNT(targets); i++)
        oc_target_check_listed(a->plan, a->item, targets[i], topic);
    recall_seen(a, topic);
    OC_EACH (log, topic->partitions)
        audit_partition(a, log);
    note_seen(a, topic);
}

static bool may_be_new(const oc_plan_item *item) {
    const oc_record *record = item->record;
    if (record != NULL && oc_rules_record_of(record)->seen.len > 0 &&
        oc_text_equal(record->status.group, item->status.group))
        return true; /* Its commits have expired, which is not a typo. */
    return oc_rules_group_was_saved(item) ||
           OC_ANY(rule, oc_rules_spec_of(item->manifest)->topics,
                  oc_target_is_given(&rule->initial) || oc_target_is_given(&rule->exactly));
}

static void conclude(const audit *a) {
    oc_plan *plan = a->plan;
    oc_plan_item *item = a->item;
    size_t moves = item->status.moves.len;
    const char *drift =
        oc_format(plan->arena, "%s would move %s", oc_texts_join(plan->arena, a->broken, SIZE_MAX),
                  oc_plural(plan->arena, (int64_t)moves, "partition"));
    /* What can be restored comes back first, and the next pass reports the rest. */
    bool has_lost = a->lost.len > 0 && !oc_texts_have(a->broken, "lost");
    if (has_lost && a->why_lost != NULL)
        oc_item_tell(plan, item, OC_REASON_COMMITS_LOST,
                     "the commits of %s have vanished, and are not restored: %s. Place the group "
                     "with an OffsetReset, or take the topic out of this manifest",
                     oc_texts_join(plan->arena, a->lost, 5), a->why_lost);
    else if (has_lost)
        oc_item_tell(plan, item, OC_REASON_COMMITS_LOST,
                     "the commits of %s have vanished; they may have expired. Place the group with "
                     "an OffsetReset, since `initial` could replay the whole topic",
                     oc_texts_join(plan->arena, a->lost, 5));
    else if (moves == 0)
        oc_item_set(plan, item, OC_PHASE_IN_SYNC, OC_REASON_NONE, "every rule holds");
    else if (!oc_rules_spec_of(item->manifest)->enforce)
        oc_item_tell(plan, item, OC_REASON_NOT_ENFORCED, "%s, but enforce is false", drift);
    else if (oc_item_check_limits(plan, item, &item->status))
        item->status.message = drift;
}

static void warn(oc_plan *plan, oc_plan_item *item) {
    oc_item_warn_of_log(plan, item);
    OC_EACH (rule, oc_rules_spec_of(item->manifest)->topics) {
        const oc_target *targets[] = {&rule->initial, &rule->out_of_range, &rule->exactly};
        for (size_t i = 0; i < OC_COUNT(targets); i++)
            oc_item_warn_of_time(plan, item,
                                 &(oc_topic_target){.topic = rule->topic, .to = targets[i]});
    }
}

void oc_rules_check(oc_plan *plan, oc_plan_item *item) {
    oc_rules_plan *own = OC_NEW(plan->arena, oc_rules_plan);
    item->own = own;
    item->creates_group = true;
    item->may_drain = false; /* Only `atLeast` is worth stopping the consumers for. */
    audit a = {.plan = plan,
               .item = item,
               .own = own,
               .group = oc_item_group(plan, item, may_be_new(item))};
    if (a.group == NULL)
        return;
    OC_EACH (rule, oc_rules_spec_of(item->manifest)->topics) {
        a.rule = rule;
        audit_topic(&a);
    }
    OC_SORT(own->bounds, oc_by_partition);
    if (!oc_item_is_undecided(item)) {
        item->status.moves = (oc_moves){0};
        own->seen = (oc_seen_topics){0};
        own->has_news = false;
        /* A leader election is not news about the group. */
        item->transient = item->status.reason == OC_REASON_PARTITION_UNAVAILABLE;
        return;
    }
    oc_item_finish_moves(plan, item);
    if (item->status.moves.len > 0)
        warn(plan, item);
    oc_rules_warn_of_no_snapshots(plan, item);
    conclude(&a);
}
