/* From a target, as a manifest gives it, to an offset. */
#include <inttypes.h>

#include "planner.h"

/* A time in seconds falls in 1970, and one in microseconds thousands of years ahead. */
#define YEAR_2000 INT64_C(946684800000)
#define YEAR_10000 INT64_C(253402300800000)

oc_move oc_move_from(const oc_log_range *log, const oc_group *group) {
    oc_offset commit = oc_commit_of(group->commits, log->partition);
    return (oc_move){.partition = log->partition,
                     .before = commit.offset,
                     .before_data = commit.data,
                     .target = commit.offset,
                     .earliest = log->earliest,
                     .latest = log->latest,
                     .high_watermark = log->high_watermark > log->latest ? log->high_watermark : 0};
}

/* A consumer that reads uncommitted records may rightly be there. */
static bool is_past_stable_end(const oc_move *move) {
    return move->before > move->latest && move->before <= oc_move_end(move);
}

/* Going to the end neither skips an open transaction, nor takes such a consumer back. */
static int64_t end_for(const oc_move *move) {
    return is_past_stable_end(move) ? move->before : move->latest;
}

static int64_t before_end(const oc_move *move, int64_t distance) {
    int64_t end = is_past_stable_end(move) ? oc_move_end(move) : move->latest;
    return OC_MAX(OC_MIN(end - distance, end_for(move)), move->earliest);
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

static void note_if_absurd(oc_move *move, oc_time stamp, oc_time now) {
    if (stamp < YEAR_2000 || stamp > now + OC_DAY)
        move->notes |= OC_MOVE_ODD_TIMESTAMP;
}

/* The first and the last. The last offset may hold a transaction's marker instead. */
size_t oc_sample_skipped(int64_t out[OC_MOST_SAMPLES], const oc_move *move) {
    int64_t first = OC_MAX(move->before, move->earliest);
    if (first >= move->latest)
        return 0;
    size_t count = 0;
    out[count++] = first;
    for (int64_t at = OC_MAX(move->latest - 2, first + 1); at < move->latest; at++)
        out[count++] = at;
    return count;
}

/* A search by time passes over records that have no timestamp, however new they are. */
static bool check_skipped_times(oc_move *move, oc_plan *plan, oc_plan_item *item,
                                const oc_target *target) {
    int64_t places[OC_MOST_SAMPLES];
    size_t count = oc_sample_skipped(places, move);
    for (size_t i = 0; i < count; i++) {
        oc_peek key = {.partition = move->partition, .from = places[i]};
        const oc_peek *peek = OC_SEARCH(item->observed->peeks, &key, oc_by_peek);
        if (peek == NULL || peek->fault.reason == OC_REASON_OUT_OF_RANGE)
            continue;
        /* A plan may run with fewer rights. Whoever can commit on a topic can also read it. */
        if (peek->fault.reason == OC_REASON_NOT_AUTHORIZED)
            oc_item_warn(plan, item,
                         "without Read on \"%s\", the skipped records' timestamps are not checked",
                         move->partition.topic);
        else if (!oc_item_check_fault(plan, item, target->at, peek->fault))
            return false;
        else if (peek->unstamped)
            return oc_item_refuse(plan, item, target->at, OC_REASON_INVALID_TARGET,
                                  "records of %s have no timestamp, so a time would skip them "
                                  "however new they are; give an offset instead",
                                  oc_partition_text(plan->arena, move->partition));
        else if (peek->offset != OC_NO_OFFSET)
            note_if_absurd(move, peek->time, plan->in.now);
    }
    return true;
}

static bool to_time(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    oc_time time = oc_target_time(plan, item, target);
    move->target = end_for(move);
    if (time > plan->in.now) {
        move->notes = OC_MOVE_NO_LATER_RECORD | OC_MOVE_MOVING;
        return true;
    }
    const oc_time_lookup *lookup = oc_observed_time(item->observed, move->partition, time);
    OC_ASSERT(lookup != NULL);
    if (!oc_item_check_fault(plan, item, target->at, lookup->fault))
        return false;
    /* A record that is further on lies behind an open transaction, or has only just come. */
    if (lookup->offset == OC_NO_OFFSET || lookup->offset > move->target ||
        lookup->offset >= oc_move_end(move)) {
        move->notes = OC_MOVE_NO_LATER_RECORD;
        bool stays = target->direction == OC_DIRECTION_BACK && move->before != OC_NO_OFFSET;
        return stays || check_skipped_times(move, plan, item, target);
    }
    move->target = OC_MAX(lookup->offset, move->earliest);
    move->record_time = lookup->record_time < YEAR_10000 ? lookup->record_time : 0;
    if (lookup->record_time != 0)
        note_if_absurd(move, lookup->record_time, plan->in.now);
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
    if (target->kind == OC_TARGET_BEFORE) {
        const oc_move *backup = backed_up(plan, target, move->partition);
        move->target = backup->before;
        move->target_data = backup->before_data;
    } else {
        move->target = listed(target, move->partition)->offset;
    }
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
        move->target = before_end(move, target->kind == OC_TARGET_FROM_END ? target->value : 0);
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

/* Whether the target is a place in the log, as opposed to one particular offset. */
static bool is_place(oc_target_kind kind) {
    return kind == OC_TARGET_EARLIEST || kind == OC_TARGET_LATEST || kind == OC_TARGET_FROM_END ||
           kind == OC_TARGET_TIME || kind == OC_TARGET_AGO;
}

bool oc_target_fit(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    /* Only a backup can say "no commit"; a shift that comes to -1 is simply out of range. */
    if (target->kind == OC_TARGET_BEFORE && move->target == OC_NO_OFFSET)
        return true;
    move->follows_start = target->clamp || is_place(target->kind);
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
    move->target = move->target < move->earliest ? move->earliest : end_for(move);
    move->target_data = NULL;
    move->notes |= OC_MOVE_CLAMPED;
    return true;
}

void oc_target_keep_direction(oc_move *move, const oc_target *target) {
    if (move->before == OC_NO_OFFSET || move->target == OC_NO_OFFSET)
        return;
    /* Left below the log, a consumer might jump to the end. The start skips nothing. */
    int64_t stands_at = OC_MAX(move->before, move->earliest);
    if (!(target->direction == OC_DIRECTION_BACK && move->target > stands_at) &&
        !(target->direction == OC_DIRECTION_FORWARD && move->target < stands_at))
        return;
    move->target = stands_at;
    move->target_data = NULL;
    move->record_time = 0;
    move->notes = OC_MOVE_LEFT_IN_PLACE | (move->notes & OC_MOVE_MOVING);
    move->follows_start = true;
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
