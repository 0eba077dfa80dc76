/* The targets `time` and `ago`. */
#include "move.h"
#include "targets.h"
#include "wants.h"

/* A time in seconds falls in 1970, and one in microseconds thousands of years ahead. */
#define YEAR_2000 INT64_C(946684800000)
#define YEAR_10000 INT64_C(253402300800000)

enum { MOST_SAMPLES = 3 };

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

/* The first and the last. The last offset may hold a transaction's marker instead. */
static size_t sample_skipped(int64_t out[MOST_SAMPLES], const oc_move *move) {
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
    int64_t places[MOST_SAMPLES];
    size_t count = sample_skipped(places, move);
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
    oc_time time = oc_target_time(item, target);
    move->target = oc_move_stable_end(move);
    if (time > item->observed->asked_at) {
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
    OC_EACH (log, topic->partitions) {
        const oc_time_lookup *lookup = oc_observed_time(item->observed, log->partition, time);
        if (lookup == NULL || lookup->fault.reason != OC_REASON_NONE ||
            lookup->offset != OC_NO_OFFSET)
            continue;
        oc_move move = oc_move_from(log, group);
        int64_t places[MOST_SAMPLES];
        size_t count = (may_skip & sort_of_commit(&move)) != 0 ? sample_skipped(places, &move) : 0;
        for (size_t i = 0; i < count; i++)
            oc_want_peek(
                wants, item->cluster,
                (oc_peek){.partition = log->partition, .from = places[i], .end = log->latest});
    }
}

static const char *text(const oc_plan_item *item, const oc_target *target, oc_arena *arena) {
    return oc_time_text(arena, oc_target_time(item, target));
}

const oc_target_planner oc_time_target = {
    .want = want, .resolve = to_time, .text = text, .is_place = true};
