#include "gate.h"

#include "letter.h"
#include "offsetctl/base/clock.h"
#include "scan.h"

enum {
    TRUST_MS = 100, /* How old a look at the cluster may be. */
    LOOKING_SHARE = 5,
    BURST_MS = 20, /* How much unused rate is made up for, since sleeps overshoot. */
    MICROS = 1000
};

void oc_gate_init(oc_gate *gate, oc_census *census, oc_broker *broker,
                  const oc_clearance *clearance, oc_arena *arena) {
    *gate = (oc_gate){.census = census,
                      .broker = broker,
                      .main_commits = oc_commits_copy(arena, clearance->main_commits),
                      .started = oc_clock_uptime(),
                      .topic_id = oc_text_copy(arena, clearance->topic_id)};
    pthread_mutex_init(&gate->lock, NULL);
    OC_EACH (partition, census->partitions)
        OC_PUSH(arena, gate->beyond,
                (oc_span){partition->span.partition, partition->span.end, partition->span.end});
}

void oc_gate_destroy(oc_gate *gate) {
    pthread_mutex_destroy(&gate->lock);
}

static void close_with(oc_gate *gate, oc_offset place, const oc_error *err) {
    if (gate->fault.reason == OC_REASON_NONE ||
        (oc_recovery_has_failed(err->reason) && !oc_recovery_has_failed(gate->fault.reason))) {
        gate->fault = *err;
        gate->stopped_at = place;
    }
    gate->closed = true;
}

void oc_gate_fail(oc_gate *gate, const oc_error *err) {
    pthread_mutex_lock(&gate->lock);
    close_with(gate, (oc_offset){0}, err);
    pthread_mutex_unlock(&gate->lock);
}

void oc_gate_fail_at(oc_gate *gate, const oc_message *letter, const oc_error *err) {
    pthread_mutex_lock(&gate->lock);
    close_with(gate, (oc_offset){letter->partition, letter->offset, NULL}, err);
    pthread_mutex_unlock(&gate->lock);
}

bool oc_gate_has_permit(const oc_gate *gate) {
    return oc_clock_uptime() < gate->permit;
}

static int check_fault(oc_fault fault, oc_error *err) {
    return fault.reason == OC_REASON_NONE ? 0 : oc_fail(err, fault.reason, "%s", fault.message);
}

/* Commits that vanish have only expired. */
static bool has_committed(oc_offsets now, oc_offsets before) {
    OC_EACH (commit, now) {
        oc_offset was = oc_commit_of(before, commit->partition);
        if (was.offset != commit->offset || !oc_commit_data_equal(was.data, commit->data))
            return true;
    }
    return false;
}

static int check_main_group(const oc_gate *gate, oc_arena *arena, oc_error *err) {
    oc_group group = {.name = gate->census->order->group};
    oc_groups groups = {&group, 1, 1};
    if (gate->broker->ops->read_groups(gate->broker, groups, OC_READ_STABLE, arena, err) < 0 ||
        check_fault(group.fault, err) < 0 || check_fault(group.unsure, err) < 0)
        return -1;
    if (group.active)
        return oc_fail(err, OC_REASON_GROUP_ACTIVE, "the group %s has members again", group.name);
    if (has_committed(group.commits, gate->main_commits))
        return oc_fail(err, OC_REASON_COMMITS_MOVING, "the group %s is committing again",
                       group.name);
    return 0;
}

static int mark_later_keys(oc_gate *gate, oc_error *err) {
    oc_scan scan = {
        .broker = gate->broker, .spans = gate->beyond, .patience = gate->census->order->timeout};
    oc_read_result result = OC_READ_IDLE;
    while (result != OC_READ_DONE && result != OC_READ_FAILED) {
        oc_message letter;
        result = oc_scan_next(&letter, &scan, err);
        oc_key *key =
            result == OC_READ_MESSAGE ? oc_keys_find(&gate->census->keys, letter.key) : NULL;
        if (key != NULL && !oc_letter_is_passed_over(&letter, gate->census->order))
            key->has_later_letters = true;
    }
    oc_scan_close(&scan);
    return result == OC_READ_DONE ? 0 : -1;
}

static int note_ends(oc_gate *gate, const oc_topic *topic, oc_error *err) {
    if (!oc_text_equal(topic->id, gate->topic_id) || topic->partitions.len != gate->beyond.len)
        return oc_fail(err, OC_REASON_PARTITION_UNAVAILABLE, "the partitions of %s have changed",
                       topic->name);
    for (size_t i = 0; i < gate->beyond.len; i++) {
        const oc_log_range *range = &topic->partitions.items[i];
        oc_span *span = &gate->beyond.items[i];
        if (check_fault(range->fault, err) < 0)
            return -1;
        if (range->high_watermark > range->latest)
            return oc_fail(err, OC_REASON_COMMITS_MOVING,
                           "an open transaction is writing to %s, for keys that cannot be seen yet",
                           topic->name);
        *span = (oc_span){span->partition, span->end, OC_MAX(span->end, range->latest)};
    }
    return 0;
}

/* Others than the main group can write dead letters too, the hook itself for one. */
static int check_later_letters(oc_gate *gate, oc_arena *arena, oc_error *err) {
    oc_topic topic = {.name = gate->census->order->topic};
    oc_topics topics = {&topic, 1, 1};
    gate->looks_at_topic++;
    if (gate->broker->ops->read_topics(gate->broker, topics, OC_READ_HIGH_WATERMARK, arena, err) <
            0 ||
        check_fault(topic.fault, err) < 0 || note_ends(gate, &topic, err) < 0)
        return -1;
    return mark_later_keys(gate, err);
}

static void look(oc_gate *gate, bool at_topic, bool at_group) {
    oc_arena *scratch = oc_arena_new();
    oc_error err;
    gate->disturbed = (at_topic && check_later_letters(gate, scratch, &err) < 0) ||
                      (at_group && check_main_group(gate, scratch, &err) < 0);
    if (gate->disturbed)
        close_with(gate, (oc_offset){0}, &err);
    oc_arena_free(scratch);
}

/* Moves `now` on if it has to look. */
static bool is_undisturbed(oc_gate *gate, oc_duration *now) {
    oc_duration start = *now;
    if (gate->disturbed || start < gate->trusted_until)
        return !gate->disturbed;
    look(gate, gate->census->order->unblock_hook != NULL, true);
    *now = oc_clock_uptime();
    gate->trusted_until = *now + TRUST_MS;
    gate->spent_looking += *now - start;
    return !gate->disturbed;
}

/* 0 once the turn is taken, and otherwise how long to wait for it. */
static oc_duration take_turn(oc_gate *gate, oc_duration now) {
    int64_t rate = gate->census->order->rate;
    if (rate == OC_UNSET)
        return 0;
    if (gate->next_turn > now * MICROS)
        return (gate->next_turn + MICROS - 1) / MICROS - now;
    gate->next_turn =
        OC_MAX(gate->next_turn, (now - BURST_MS) * MICROS) + (OC_SECOND * MICROS - 1) / rate + 1;
    return 0;
}

bool oc_gate_admit(oc_gate *gate, oc_duration until) {
    while (!gate->closed) {
        pthread_mutex_lock(&gate->lock);
        oc_duration now = oc_clock_uptime();
        bool open =
            now < until && is_undisturbed(gate, &now) && !gate->closed && now < gate->permit;
        oc_duration wait = open ? take_turn(gate, now) : 0;
        pthread_mutex_unlock(&gate->lock);
        if (wait == 0)
            return open;
        oc_clock_sleep(OC_MAX(OC_MIN(wait, until - now), 0));
    }
    return false;
}

/* Each key gets a look at the main group, unless that would take more than a share of the time. */
static bool can_afford_a_look(const oc_gate *gate) {
    return gate->spent_looking < OC_SECOND + (oc_clock_uptime() - gate->started) / LOOKING_SHARE;
}

oc_unblocking oc_gate_unblocking(oc_gate *gate, const oc_key *key) {
    size_t looks_before = gate->looks_at_topic;
    pthread_mutex_lock(&gate->lock);
    if (can_afford_a_look(gate))
        gate->trusted_until = 0;
    oc_unblocking answer = OC_UNBLOCK_NOT_YET;
    oc_duration now = oc_clock_uptime();
    /* The delivery itself may have parked the key again, so only a look that began since will do.
     * Lanes that waited for the lock share one. */
    if (is_undisturbed(gate, &now) && gate->looks_at_topic == looks_before)
        look(gate, true, false);
    if (!gate->disturbed && oc_gate_has_permit(gate))
        answer = key->has_later_letters ? OC_UNBLOCK_NEVER : OC_UNBLOCK_NOW;
    gate->kept_blocked += answer == OC_UNBLOCK_NEVER;
    pthread_mutex_unlock(&gate->lock);
    return answer;
}
