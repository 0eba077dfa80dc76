/* From a target, as a manifest gives it, to an offset. */
#include <inttypes.h>

#include "carrying.h"

static bool to_start(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    (void)plan, (void)item, (void)target;
    move->target = move->earliest;
    return true;
}

static bool to_end(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    (void)plan, (void)item;
    move->target = oc_move_before_end(move, target->kind == OC_TARGET_FROM_END ? target->value : 0);
    move->notes = OC_MOVE_MOVING;
    return true;
}

static const char *from_end_text(const oc_plan_item *item, const oc_target *target,
                                 oc_arena *arena) {
    (void)item;
    return oc_format(arena, "%s before the end", oc_thousands(arena, target->value));
}

static bool to_offset(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    (void)plan, (void)item;
    move->target = target->value;
    return true;
}

static const char *offset_text(const oc_plan_item *item, const oc_target *target, oc_arena *arena) {
    (void)item;
    return oc_format(arena, "offset %" PRId64, target->value);
}

static bool by_shift(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    if (move->before == OC_NO_OFFSET)
        return oc_item_refuse(plan, item, target->at, OC_REASON_NO_COMMIT,
                              "%s has no commit to shift from",
                              oc_partition_text(plan->arena, move->partition));
    if (move->acknowledged > 0)
        return oc_item_refuse(
            plan, item, target->at, OC_REASON_UNSUPPORTED,
            "this share group has acknowledged records beyond its start offset "
            "on %s, so it has no one place to shift from; give an offset or a time",
            oc_partition_text(plan->arena, move->partition));
    if (__builtin_add_overflow(move->before, target->value, &move->target))
        move->target = INT64_MAX;
    move->notes |= OC_MOVE_MOVING;
    return true;
}

static const char *shift_text(const oc_plan_item *item, const oc_target *target, oc_arena *arena) {
    (void)item;
    int64_t shift = target->value;
    if (shift == 0)
        return "the current commit";
    const char *distance = oc_thousands(arena, shift) + (shift < 0); /* Less its sign. */
    return oc_format(arena, "%s %s the current commit", distance, shift < 0 ? "before" : "after");
}

static void want_commits(oc_wants *wants, const oc_plan_item *item, const oc_target *target) {
    oc_want_group(wants, item->cluster, target->name, NULL);
}

static void want_group(oc_wants *wants, const oc_plan_item *item, const oc_target *target,
                       const char *topic, unsigned may_skip) {
    (void)topic, (void)may_skip;
    want_commits(wants, item, target);
}

static bool to_group(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    const oc_group *other = oc_item_other_group(plan, item, target->name, target->at);
    if (other == NULL)
        return false;
    move->target = oc_offsets_find(other->commits, move->partition);
    move->notes |= OC_MOVE_MOVING;
    return move->target != OC_NO_OFFSET ||
           oc_item_refuse(plan, item, target->at, OC_REASON_NO_COMMIT,
                          "group \"%s\" has no commit on %s", target->name,
                          oc_partition_text(plan->arena, move->partition));
}

static const char *group_text(const oc_plan_item *item, const oc_target *target, oc_arena *arena) {
    (void)item;
    return oc_format(arena, "the offsets of group \"%s\"", target->name);
}

/* A row may leave out the topic, and on a topic with one broker that too. */
static bool find_row(oc_offset *out, const oc_plan *plan, const oc_plan_item *item,
                     const oc_target *target, oc_partition partition) {
    (void)plan, (void)item;
    if (target->kind == OC_TARGET_OFFSETS)
        partition.topic = NULL;
    const oc_offset *row = OC_SEARCH(target->offsets, &partition, oc_by_partition);
    partition.broker = NULL;
    if (row == NULL)
        row = OC_SEARCH(target->offsets, &partition, oc_by_partition);
    if (row != NULL)
        out->offset = row->offset;
    return row != NULL;
}

static const oc_partition *listed_row(const oc_plan *plan, const oc_plan_item *item,
                                      const oc_target *target, size_t index) {
    (void)plan, (void)item;
    return index < target->offsets.len ? &target->offsets.items[index].partition : NULL;
}

static const char *file_text(const oc_plan_item *item, const oc_target *target, oc_arena *arena) {
    (void)item;
    return oc_format(arena, "the offsets in %s", target->name);
}

OC_TARGET_PLANNER(EARLIEST) = {
    .resolve = to_start, .fixed_text = "the start of the log", .is_place = true};
OC_TARGET_PLANNER(LATEST) = {
    .resolve = to_end, .fixed_text = "the end of the log", .is_place = true};
OC_TARGET_PLANNER(FROM_END) = {.resolve = to_end, .text = from_end_text, .is_place = true};
OC_TARGET_PLANNER(OFFSET) = {.resolve = to_offset, .text = offset_text};
OC_TARGET_PLANNER(SHIFT) = {.resolve = by_shift, .text = shift_text, .traits.is_relative = true};
OC_TARGET_PLANNER(GROUP) = {.want = want_group,
                            .want_list = want_commits,
                            .resolve = to_group,
                            .text = group_text,
                            .traits.copies_group = true};
OC_TARGET_PLANNER(OFFSETS) = {
    .find = find_row, .listed = listed_row, .fixed_text = "the listed offsets"};
OC_TARGET_PLANNER(FILE) = {.find = find_row, .listed = listed_row, .text = file_text};

#define ROW(id, ...) [OC_TARGET_##id] = &oc_planner_of_##id,
static const oc_target_planner *const rows[] = {[OC_TARGET_NONE] = &(const oc_target_planner){0},
                                                OC_TARGET_WORDS(ROW) OC_TARGET_MAPPINGS(ROW)};

static const oc_target_planner *row_of(const oc_target *target) {
    if (!oc_target_carries(target))
        return rows[target->kind];
    return target->kind == OC_TARGET_GROUP ? &oc_planner_of_carried_group
                                           : &oc_planner_of_carried_snapshot;
}

oc_target_traits oc_target_traits_of(const oc_target *target) {
    return row_of(target)->traits;
}

void oc_want_target_list(oc_wants *wants, const oc_plan_item *item, const oc_target *target) {
    if (row_of(target)->want_list != NULL)
        row_of(target)->want_list(wants, item, target);
}

void oc_want_target(oc_wants *wants, const oc_plan_item *item, const oc_target *target,
                    const char *topic, unsigned may_skip) {
    oc_want_topic(wants, item->cluster, topic);
    oc_want_target_list(wants, item, target);
    if (row_of(target)->want != NULL)
        row_of(target)->want(wants, item, target, topic, may_skip);
}

const char *oc_target_text(const oc_plan_item *item, const oc_target *target, oc_arena *arena) {
    const oc_target_planner *row = row_of(target);
    return row->text != NULL ? row->text(item, target, arena) : row->fixed_text;
}

const char *oc_target_copied_group(const oc_target *target) {
    return row_of(target)->traits.copies_group ? target->name : NULL;
}

const oc_partition *oc_target_carried(const oc_plan_item *item, const oc_target *target,
                                      size_t index) {
    return oc_target_carries(target) ? row_of(target)->carried(item, target, index) : NULL;
}

bool oc_target_has_list(const oc_target *target) {
    return row_of(target)->listed != NULL;
}

const oc_partition *oc_target_listed(const oc_plan *plan, const oc_plan_item *item,
                                     const oc_target *target, size_t index) {
    return oc_target_has_list(target) ? row_of(target)->listed(plan, item, target, index) : NULL;
}

bool oc_target_leaves_out(const oc_plan *plan, const oc_plan_item *item, const oc_target *target,
                          oc_partition partition) {
    oc_offset found;
    return oc_target_has_list(target) &&
           !row_of(target)->find(&found, plan, item, target, partition);
}

bool oc_target_check(oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    return row_of(target)->check == NULL || row_of(target)->check(plan, item, target);
}

const oc_topic *oc_target_topic(oc_plan *plan, oc_plan_item *item, const oc_target *target,
                                oc_reference named) {
    const oc_target_planner *row = row_of(target);
    const oc_topic *topic = oc_target_check(plan, item, target)
                                ? oc_item_topic(plan, item, named.name, named.at)
                                : NULL;
    if (topic == NULL || row->check_topic == NULL)
        return topic;
    return row->check_topic(plan, item, target, topic) ? topic : NULL;
}

void oc_target_check_listed(oc_plan *plan, oc_plan_item *item, const oc_target *target,
                            const oc_topic *topic) {
    const oc_partition *listed;
    for (size_t i = 0; (listed = oc_target_listed(plan, item, target, i)) != NULL; i++)
        if (listed->topic == NULL || oc_text_equal(listed->topic, topic->name))
            oc_item_log(plan, item, topic, *listed, target->at);
}

bool oc_target_resolve(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    const oc_target_planner *row = row_of(target);
    move->notes = 0;
    move->record_time = 0;
    if (row->resolve != NULL)
        return row->resolve(move, plan, item, target);
    oc_offset found = {0};
    if (!row->find(&found, plan, item, target, move->partition))
        return oc_item_refuse(plan, item, target->at, OC_REASON_UNKNOWN_PARTITION,
                              "%s is not among %s", oc_partition_text(plan->arena, move->partition),
                              oc_target_text(item, target, plan->arena));
    move->target = found.offset;
    move->target_data = found.data;
    return true;
}

bool oc_target_fit(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    /* A shift that comes to -1 removes nothing, and is simply out of range. */
    if (row_of(target)->may_remove && move->target == OC_NO_OFFSET)
        return true;
    move->follows_start = target->clamp || row_of(target)->is_place;
    if (move->target >= move->earliest && move->target <= oc_move_end(move))
        return true;
    if (!target->clamp)
        return oc_item_refuse(plan, item, target->at, OC_REASON_OUT_OF_RANGE,
                              "offset %" PRId64 " is outside %s, which runs from %" PRId64
                              " to %" PRId64 "%s",
                              move->target, oc_partition_text(plan->arena, move->partition),
                              move->earliest, oc_move_end(move),
                              item->question == OC_QUESTION_RETRY
                                  ? ""
                                  : "; to use the nearest end, set outOfRange: clamp");
    move->target = move->target < move->earliest ? move->earliest : oc_move_stable_end(move);
    move->target_data = NULL;
    move->notes |= OC_MOVE_CLAMPED;
    return true;
}

/* With no commit, before or after, a consumer may start at either end of the log. */
static bool goes_against(const oc_move *move, oc_direction direction) {
    if (move->before == OC_NO_OFFSET || move->target == OC_NO_OFFSET)
        return direction == OC_DIRECTION_BACK
                   ? oc_move_skipped(move) > 0
                   : oc_move_replayed(move) > 0 && move->target < move->latest;
    int64_t stands_at = OC_MAX(move->before, move->earliest);
    return direction == OC_DIRECTION_BACK ? move->target > stands_at : move->target < stands_at;
}

void oc_target_keep_direction(oc_move *move, const oc_target *target) {
    if (target->direction == OC_DIRECTION_ANY || !goes_against(move, target->direction))
        return;
    bool has_commit = move->before != OC_NO_OFFSET;
    /* Left below the log, a consumer might jump to the end. The start skips nothing. */
    move->target = has_commit ? OC_MAX(move->before, move->earliest) : OC_NO_OFFSET;
    move->target_data = NULL;
    move->record_time = 0;
    move->early_by = 0;
    move->notes = OC_MOVE_LEFT_IN_PLACE | (move->notes & OC_MOVE_MOVING);
    move->follows_start = has_commit;
}

/* A manifest leaves out the topic, and may leave out the broker. */
static bool selects(oc_partitions only, oc_partition partition) {
    oc_partition named = {.broker = partition.broker, .id = partition.id};
    oc_partition bare = {.id = partition.id};
    return only.len == 0 || OC_SEARCH(only, &named, oc_by_partition) != NULL ||
           OC_SEARCH(only, &bare, oc_by_partition) != NULL;
}

oc_move_refs oc_target_moves(const oc_plan *plan, const oc_plan_item *item, oc_moves moves,
                             const oc_topic_target *wanted) {
    size_t first = OC_SEARCH_FROM(moves, &wanted->topic.name, oc_by_name), end = first;
    /* Neighbours mostly share one name, which then compares without being read. */
    const char *topic = wanted->topic.name;
    while (end < moves.len && oc_text_equal(moves.items[end].partition.topic, topic))
        topic = moves.items[end++].partition.topic;
    oc_move_refs found = {0};
    OC_RESERVE(plan->arena, found, end - first);
    for (size_t i = first; i < end; i++) {
        oc_partition partition = moves.items[i].partition;
        if (selects(wanted->partitions, partition) &&
            !oc_target_leaves_out(plan, item, wanted->to, partition))
            OC_PUSH(plan->arena, found, &moves.items[i]);
    }
    return found;
}
