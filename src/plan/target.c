/* From a target, as a manifest gives it, to an offset. */
#include <inttypes.h>

#include "planner.h"

oc_move oc_move_from(const oc_log_range *log, const oc_group *group) {
    int64_t commit = oc_offsets_find(group->commits, log->partition);
    return (oc_move){.partition = log->partition,
                     .before = commit,
                     .target = commit,
                     .earliest = log->earliest,
                     .latest = log->latest};
}

oc_time oc_target_time(const oc_plan *plan, const oc_plan_item *item, const oc_target *target) {
    if (target->kind == OC_TARGET_TIME)
        return OC_MAX(target->value, 0);
    if (target->kind != OC_TARGET_AGO)
        return OC_UNSET;
    oc_time from = item->status.kind == OC_KIND_GROUP ? plan->in.now : item->first_seen;
    return OC_MAX(from - target->value, 0);
}

/* A row may leave out the topic, and on a topic with one broker that too. */
static const oc_offset *listed(const oc_target *target, oc_partition partition) {
    if (target->kind == OC_TARGET_OFFSETS)
        partition.topic = NULL;
    const oc_offset *row = OC_SEARCH(target->offsets, &partition, oc_by_partition);
    partition.broker = NULL;
    return row != NULL ? row : OC_SEARCH(target->offsets, &partition, oc_by_partition);
}

static const oc_move *backed_up(const oc_plan *plan, const oc_target *target,
                                oc_partition partition) {
    const oc_record *backup = oc_backup_of(plan, target);
    return backup != NULL ? OC_SEARCH(backup->status.moves, &partition, oc_by_partition) : NULL;
}

bool oc_target_leaves_out(const oc_plan *plan, const oc_target *target, oc_partition partition) {
    if (target->kind == OC_TARGET_BEFORE)
        return backed_up(plan, target, partition) == NULL;
    return (target->kind == OC_TARGET_OFFSETS || target->kind == OC_TARGET_FILE) &&
           listed(target, partition) == NULL;
}

static bool to_time(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    oc_time time = oc_target_time(plan, item, target);
    if (time <= plan->in.now) {
        const oc_time_lookup *lookup = oc_snapshot_time(item->snapshot, move->partition, time);
        OC_ASSERT(lookup != NULL);
        if (!oc_item_check_fault(plan, item, target->at, lookup->fault))
            return false;
        /* A record past the stable end is in an open transaction, or has only just come. */
        if (lookup->offset != OC_NO_OFFSET && lookup->offset < move->latest) {
            move->target = OC_MAX(lookup->offset, move->earliest);
            move->record_time = lookup->record_time;
            return true;
        }
    }
    move->target = move->latest;
    move->notes |= OC_MOVE_NO_LATER_RECORD | (time > plan->in.now ? OC_MOVE_MOVING : 0U);
    return true;
}

static bool by_shift(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    if (move->before == OC_NO_OFFSET)
        return oc_item_refuse(plan, item, target->at, OC_REASON_NO_COMMIT,
                              "%s has no commit to shift from",
                              oc_partition_text(plan->arena, move->partition));
    if (__builtin_add_overflow(move->before, target->value, &move->target))
        move->target = INT64_MAX;
    move->notes |= OC_MOVE_MOVING;
    return true;
}

static bool to_group(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    const oc_group *other = oc_other_group(plan, item, target->name, target->at);
    if (other == NULL)
        return false;
    move->target = oc_offsets_find(other->commits, move->partition);
    move->notes |= OC_MOVE_MOVING;
    return move->target != OC_NO_OFFSET ||
           oc_item_refuse(plan, item, target->at, OC_REASON_NO_COMMIT,
                          "group \"%s\" has no commit on %s", target->name,
                          oc_partition_text(plan->arena, move->partition));
}

static bool to_listed(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    if (oc_target_leaves_out(plan, target, move->partition))
        return oc_item_refuse(plan, item, target->at, OC_REASON_UNKNOWN_PARTITION,
                              "%s is not among %s", oc_partition_text(plan->arena, move->partition),
                              oc_target_text(plan, item, target));
    move->target = target->kind == OC_TARGET_BEFORE
                       ? backed_up(plan, target, move->partition)->before
                       : listed(target, move->partition)->offset;
    return true;
}

bool oc_target_resolve(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    move->notes = 0;
    move->record_time = 0;
    switch (target->kind) {
    case OC_TARGET_NONE:
        break;
    case OC_TARGET_EARLIEST:
        move->target = move->earliest;
        break;
    case OC_TARGET_LATEST:
    case OC_TARGET_FROM_END:
        move->target = move->latest;
        if (target->kind == OC_TARGET_FROM_END)
            move->target = OC_MAX(move->latest - target->value, move->earliest);
        move->notes = OC_MOVE_MOVING;
        break;
    case OC_TARGET_OFFSET:
        move->target = target->value;
        break;
    case OC_TARGET_TIME:
    case OC_TARGET_AGO:
        return to_time(move, plan, item, target);
    case OC_TARGET_SHIFT:
        return by_shift(move, plan, item, target);
    case OC_TARGET_GROUP:
        return to_group(move, plan, item, target);
    case OC_TARGET_OFFSETS:
    case OC_TARGET_FILE:
    case OC_TARGET_BEFORE:
        return to_listed(move, plan, item, target);
    }
    return true;
}

bool oc_target_fit(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    /* Only a backup can say "no commit"; a shift that comes to -1 is simply out of range. */
    bool removes = target->kind == OC_TARGET_BEFORE && move->target == OC_NO_OFFSET;
    if (removes || (move->target >= move->earliest && move->target <= move->latest))
        return true;
    if (!target->clamp)
        return oc_item_refuse(
            plan, item, target->at, OC_REASON_OUT_OF_RANGE,
            "offset %" PRId64 " is outside %s, which runs from %" PRId64 " to %" PRId64 "%s",
            move->target, oc_partition_text(plan->arena, move->partition), move->earliest,
            move->latest,
            item->task == OC_TASK_RETRY ? "" : "; to use the nearest end, set outOfRange: clamp");
    move->target = move->target < move->earliest ? move->earliest : move->latest;
    move->notes |= OC_MOVE_CLAMPED;
    return true;
}

static const char *shift_text(oc_arena *arena, int64_t shift) {
    if (shift == 0)
        return "the current commit";
    const char *distance = oc_thousands(arena, shift) + (shift < 0); /* Less its sign. */
    return oc_format(arena, "%s %s the current commit", distance, shift < 0 ? "before" : "after");
}

const char *oc_target_text(const oc_plan *plan, const oc_plan_item *item, const oc_target *target) {
    oc_arena *arena = plan->arena;
    switch (target->kind) {
    case OC_TARGET_EARLIEST:
        return "the start of the log";
    case OC_TARGET_LATEST:
        return "the end of the log";
    case OC_TARGET_TIME:
    case OC_TARGET_AGO:
        return oc_time_text(arena, oc_target_time(plan, item, target));
    case OC_TARGET_OFFSET:
        return oc_format(arena, "offset %" PRId64, target->value);
    case OC_TARGET_SHIFT:
        return shift_text(arena, target->value);
    case OC_TARGET_FROM_END:
        return oc_format(arena, "%s before the end", oc_thousands(arena, target->value));
    case OC_TARGET_GROUP:
        return oc_format(arena, "the offsets of group \"%s\"", target->name);
    case OC_TARGET_FILE:
        return oc_format(arena, "the offsets in %s", target->name);
    case OC_TARGET_BEFORE:
        return oc_format(arena, "the offsets from before \"%s\"", target->name);
    case OC_TARGET_OFFSETS:
    case OC_TARGET_NONE:
        break;
    }
    return "the listed offsets";
}
