/* The targets `time` and `ago`. */
#include "parts.h"
#include "targets.h"

/* A time in seconds falls in 1970, and one in microseconds thousands of years ahead. */
#define YEAR_2000 INT64_C(946684800000)
#define YEAR_10000 INT64_C(253402300800000)

/* docs/targets.md states how many of the skipped records are read. A stretch has at least two
 * offsets, since one may hold a transaction's marker. */
enum { MOST_READ_OF_A_TOPIC = 5000, STRETCHES = 5, SHORTEST_STRETCH = 2 };

oc_time oc_target_time(const oc_plan_item *item, const oc_target *target) {
    if (target->kind == OC_TARGET_TIME)
        return OC_MAX(target->value, 0);
    if (target->kind != OC_TARGET_AGO)
        return OC_UNSET;
    oc_time from = item->status.kind->once ? item->first_seen : item->observed->asked_at;
    return OC_MAX(from - target->value, 0);
}

static void note_if_absurd(oc_move *move, oc_time stamp, oc_time now) {
    if (stamp < YEAR_2000 || stamp > now + OC_DAY)
        move->notes |= OC_MOVE_ODD_TIMESTAMP;
}

/* All that the move skips, or else stretches that are spread from its start to its end. */
static size_t sample_skipped(oc_peek out[STRETCHES], const oc_move *move, const oc_topic *topic) {
    int64_t first = OC_MAX(move->before, move->earliest), end = OC_MIN(move->target, move->latest);
    if (first >= end)
        return 0;
    int64_t length =
        OC_MAX(MOST_READ_OF_A_TOPIC / STRETCHES / (int64_t)topic->partitions.len, SHORTEST_STRETCH);
    out[0] = (oc_peek){.partition = move->partition, .from = first, .end = end, .reads_all = true};
    if (end - first <= length * STRETCHES)
        return 1;
    int64_t step = (end - first - length) / (STRETCHES - 1);
    for (int64_t i = 0; i < STRETCHES; i++) {
        out[i] = out[0];
        out[i].from = i < STRETCHES - 1 ? first + i * step : end - length;
        out[i].end = out[i].from + length;
    }
    return STRETCHES;
}

/* A search by time passes over records that have no timestamp, however new they are. */
static bool check_skipped_times(oc_move *move, oc_plan *plan, oc_plan_item *item,
                                const oc_target *target) {
    oc_peek keys[STRETCHES];
    size_t count =
        sample_skipped(keys, move, oc_observed_topic(item->observed, move->partition.topic));
    for (size_t i = 0; i < count; i++) {
        const oc_peek *peek = OC_SEARCH(item->observed->peeks, &keys[i], oc_by_peek);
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

static void follow_lookup(oc_move *move, const oc_time_lookup *lookup) {
    move->target = oc_move_stable_end(move);
    /* A record that is further on lies behind an open transaction, or has only just come. */
    if (lookup->offset == OC_NO_OFFSET || lookup->offset > move->target ||
        lookup->offset >= oc_move_end(move))
        move->notes = OC_MOVE_NO_LATER_RECORD;
    else
        move->target = OC_MAX(lookup->offset, move->earliest);
}

static bool to_time(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target) {
    oc_time time = oc_target_time(item, target);
    if (time > item->observed->asked_at) {
        move->target = oc_move_stable_end(move);
        move->notes = OC_MOVE_NO_LATER_RECORD | OC_MOVE_MOVING;
        return true;
    }
    const oc_time_lookup *lookup =
        oc_observed_next_time(&plan->next_time, item->observed, move->partition, time);
    OC_ASSERT(lookup != NULL);
    if (!oc_item_check_fault(plan, item, target->at, lookup->fault))
        return false;
    follow_lookup(move, lookup);
    if ((move->notes & OC_MOVE_NO_LATER_RECORD) == 0 && lookup->record_time != 0) {
        move->record_time = lookup->record_time < YEAR_10000 ? lookup->record_time : 0;
        note_if_absurd(move, lookup->record_time, plan->in.now);
    }
    return target->direction == OC_DIRECTION_BACK || move->target <= move->before ||
           check_skipped_times(move, plan, item, target);
}

static unsigned sort_of_commit(const oc_move *move) {
    if (move->before == OC_NO_OFFSET)
        return OC_COMMIT_ABSENT;
    return move->before < move->earliest ? OC_COMMIT_BELOW_LOG : OC_COMMIT_OTHER;
}

static void want(oc_wants *wants, const oc_plan_item *item, const oc_target *target,
                 const char *name, unsigned may_skip) {
    oc_time time = oc_target_time(item, target);
    const oc_group *group = oc_observed_group(item->observed, item->status.group);
    const oc_topic *topic = oc_observed_topic(item->observed, name);
    if (group == NULL || topic == NULL || time > item->observed->asked_at)
        return;
    oc_want_time(wants, item->cluster, topic, time);
    if (item->cluster->kind != OC_BROKER_KAFKA) /* RocketMQ stamps every message itself. */
        return;
    size_t next = 0;
    OC_EACH (log, topic->partitions) {
        const oc_time_lookup *lookup =
            oc_observed_next_time(&next, item->observed, log->partition, time);
        if (lookup == NULL || lookup->fault.reason != OC_REASON_NONE)
            continue;
        oc_move move = oc_move_from(log, group);
        follow_lookup(&move, lookup);
        oc_peek peeks[STRETCHES];
        size_t count =
            (may_skip & sort_of_commit(&move)) != 0 ? sample_skipped(peeks, &move, topic) : 0;
        for (size_t i = 0; i < count; i++)
            oc_want_peek(wants, item->cluster, peeks[i]);
    }
}

static const char *text(const oc_plan_item *item, const oc_target *target, oc_arena *arena) {
    return oc_time_text(arena, oc_target_time(item, target));
}

OC_TARGET_PLANNER(TIME) = {.want = want, .resolve = to_time, .text = text, .is_place = true};
OC_TARGET_PLANNER(AGO) = {.want = want, .resolve = to_time, .text = text, .is_place = true};
