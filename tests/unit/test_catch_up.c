/* Seeded recoveries under faults that are hard to time on a real cluster. This file stands in for
 * the broker, the hooks, the clock and threads, and checks the promises at every call. */
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "kinds/recovery/work/work.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/thread.h"
#include "offsetctl/hooks.h"

enum { SEEDS = 300, PARTITIONS = 3, LOG_SIZE = 60, KEYS = 9, NO_KEY = -1, GAP = -2 };
enum { HUGE_VALUE = 5 * 1024 * 1024, LEASE_MS = 700 };

typedef struct {
    int key;
    oc_time time;
    bool huge, delivered;
} letter;

static struct {
    uint64_t random;
    oc_duration now, permit, look_takes;
    letter log[PARTITIONS][LOG_SIZE];
    int64_t ends[PARTITIONS], committed[PARTITIONS];
    bool blocked[KEYS], awake, faulty, spread;
    int failures_left;
} world;

static int pick(int choices) {
    world.random = world.random * UINT64_C(6364136223846793005) + 1;
    return (int)((world.random >> 33) % (uint64_t)choices);
}

static bool fault(int one_in) {
    return world.faulty && pick(one_in) == 0;
}

static void append(bool huge) {
    int key = pick(KEYS + 2) - 2;
    int partition = key >= 0 && !world.spread ? key % PARTITIONS : pick(PARTITIONS);
    if (world.ends[partition] == LOG_SIZE)
        return;
    world.log[partition][world.ends[partition]++] = (letter){key, ++world.now, huge, key == GAP};
    if (key >= 0)
        world.blocked[key] = true;
}

static bool has_undelivered(int key, oc_time before) {
    for (int partition = 0; partition < PARTITIONS; partition++)
        for (const letter *at = world.log[partition];
             at < world.log[partition] + world.ends[partition]; at++)
            if (at->key == key && at->time < before && !at->delivered)
                return true;
    return false;
}

oc_duration oc_clock_uptime(void) {
    return world.now;
}

oc_time oc_clock_now(void) {
    return world.now;
}

void oc_clock_sleep(oc_duration duration) {
    world.now += OC_MAX(duration, 0);
}

void oc_parallel(oc_work *work, void *items, size_t count, size_t size, oc_arena *arena) {
    for (size_t i = 0; i < count; i++)
        work((char *)items + i * size, arena);
}

/* Only a republish reads ahead. */
oc_job *oc_job_start(oc_work *work, void *item, oc_arena *arena) {
    oc_panic(__FILE__, __LINE__, "no job is started");
}

bool oc_job_finish(oc_job **job, oc_duration patience) {
    return true;
}

static void take_delivery(const char *id) {
    char *rest = NULL;
    long partition = strtol(id + strlen("dlq/"), &rest, 10), offset = strtol(rest + 1, NULL, 10);
    letter *taken = &world.log[partition][offset];
    assert_true(offset == 0 || taken[-1].delivered || taken[-1].key == GAP);
    assert_false(taken->key >= 0 && has_undelivered(taken->key, taken->time));
    taken->delivered = true;
    if (fault(40))
        append(false);
    if (world.look_takes > 0 && pick(3) == 0)
        append(false);
    world.awake |= fault(60);
}

static void take_unblock(oc_bytes key) {
    assert_false(world.awake);
    assert_false(has_undelivered(key.data[0], INT64_MAX));
    world.blocked[(int)key.data[0]] = false;
}

int oc_action_run(oc_action_failure *failure, const oc_action *action, oc_http *http,
                  oc_arena *arena, oc_error *err) {
    assert_true(world.now < world.permit);
    world.now += pick(120);
    if (fault(25))
        world.failures_left = pick(6);
    if (world.failures_left > 0) {
        world.failures_left--;
        return oc_fail(err, OC_REASON_HOOK_FAILED, "no");
    }
    if (strcmp(action->config->url, "unblock") == 0)
        take_unblock(action->body);
    else
        take_delivery(oc_http_header(action->headers, "Idempotency-Key"));
    return 0;
}

static int read_groups(oc_broker *broker, oc_groups groups, unsigned flags, oc_arena *arena,
                       oc_error *err) {
    groups.items[0].active = world.awake;
    return fault(100) ? oc_fail(err, OC_REASON_CLUSTER_UNREACHABLE, "away") : 0;
}

static int read_topics(oc_broker *broker, oc_topics topics, unsigned flags, oc_arena *arena,
                       oc_error *err) {
    world.now += world.look_takes;
    for (int32_t id = 0; id < PARTITIONS; id++)
        OC_PUSH(arena, topics.items[0].partitions,
                (oc_log_range){.partition = {.topic = "dlq", .id = id}, .latest = world.ends[id]});
    return 0;
}

static void write_offsets(oc_broker *broker, oc_writes writes, oc_duration send_by,
                          oc_arena *arena) {
    writes.items[0].outcome = fault(4) ? OC_WRITE_UNKNOWN : OC_WRITE_ACCEPTED;
    assert_true(send_by <= world.permit);
    OC_EACH (commit, writes.items[0].offsets) {
        for (int64_t offset = 0; offset < commit->offset; offset++)
            assert_true(world.log[commit->partition.id][offset].delivered);
        if (writes.items[0].outcome == OC_WRITE_ACCEPTED || pick(2) == 0)
            world.committed[commit->partition.id] = commit->offset;
    }
}

typedef struct {
    oc_reader reader;
    oc_spans spans;
} fake_reader;

static oc_read_result next(oc_message *out, oc_reader *reader, oc_duration wait, oc_error *err) {
    static const char value[HUGE_VALUE], keys[KEYS] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    OC_EACH (span, ((fake_reader *)reader)->spans) {
        if (span->from == span->end)
            continue;
        const letter *found = &world.log[span->partition.id][span->from];
        *out = (oc_message){.partition = span->partition,
                            .offset = span->from++,
                            .time = found->time,
                            .value = {value, found->huge ? HUGE_VALUE : 1}};
        if (found->key >= 0)
            out->key = (oc_bytes){&keys[found->key], 1};
        return found->key == GAP ? OC_READ_IDLE : OC_READ_MESSAGE;
    }
    return OC_READ_DONE;
}

static void close_reader(oc_reader *reader) {}

static int open_reader(oc_reader **out, oc_broker *broker, oc_spans spans, oc_error *err) {
    fake_reader *reader = OC_NEW(test_arena, fake_reader);
    *reader = (fake_reader){{next, close_reader}, spans};
    OC_UNSHARE(test_arena, reader->spans);
    *out = &reader->reader;
    return 0;
}

static const oc_broker_ops ops = {
    .read_groups = read_groups, .read_topics = read_topics, .write_offsets = write_offsets};
static const oc_record_ops record_ops = {.open_reader = open_reader};
static oc_broker broker = {&ops, &record_ops};
static const oc_hook_config deliver = {
    .name = "deliver", .kind = OC_HOOK_ACTION, .action.url = "deliver"};
static const oc_hook_config unblock = {
    .name = "unblock", .kind = OC_HOOK_ACTION, .action.url = "unblock"};

/* One attempt, which may crash between any two steps. */
static oc_delivery_progress attempt(int64_t rate) {
    oc_recovery_order order = {.topic = "dlq",
                               .timeout = OC_MINUTE,
                               .rate = rate,
                               .deliver_hook = &deliver,
                               .unblock_hook = &unblock};
    oc_spans spans = {0};
    for (int32_t id = 0; id < PARTITIONS; id++)
        OC_PUSH(test_arena, spans,
                (oc_span){{.topic = "dlq", .id = id}, world.committed[id], world.ends[id]});
    world.awake = false;
    oc_survey *survey = oc_survey_new(&order, &broker, spans, (oc_offsets){0});
    while (oc_survey_step(survey) != OC_WORK_DONE)
        continue;
    oc_catch_up *catch_up = oc_catch_up_new(survey, &(oc_baseline){0});
    for (oc_duration rest = 0; rest != OC_WORK_DONE && !fault(15); oc_clock_sleep(rest)) {
        if (!fault(2))
            oc_catch_up_permit(catch_up, world.permit = world.now + LEASE_MS);
        rest = oc_catch_up_step(catch_up);
    }
    oc_delivery_progress progress = oc_catch_up_progress(catch_up, test_arena);
    oc_catch_up_free(catch_up);
    oc_survey_free(survey);
    return progress;
}

static void start_world(uint64_t seed, int letters, bool huge) {
    memset(&world, 0, sizeof world);
    world.random = seed;
    world.spread = seed % 2 == 1;
    for (int i = 0; i < letters; i++)
        append(huge && i > letters / 2);
}

static void assert_recovered(void) {
    assert_memory_equal(world.committed, world.ends, sizeof world.ends);
    assert_memory_equal(world.blocked, (bool[KEYS]){0}, sizeof world.blocked);
}

static void no_fault_loses_a_record_or_clears_a_flag_early(void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        start_world(seed, 40, false);
        world.faulty = true;
        for (int i = 0; i < 5; i++)
            attempt(OC_UNSET);
        world.faulty = false;
        world.failures_left = 0;
        assert_true(attempt(OC_UNSET).complete);
        assert_recovered();
    }
}

static void a_key_that_is_parked_again_stays_blocked_however_dear_a_look_is(void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        start_world(seed, 60, false);
        world.look_takes = 80;
        assert_true(attempt(OC_UNSET).complete); /* Each unblocking is checked as it comes. */
    }
}

static void order_holds_when_the_records_outgrow_the_window(void **state) {
    for (uint64_t seed = 0; seed < 4; seed++) {
        start_world(seed, 50, true);
        assert_true(attempt(OC_UNSET).complete);
        assert_recovered();
    }
}

static void the_rate_holds_for_all_partitions_together(void **state) {
    start_world(2, 60, false);
    oc_delivery_progress progress = attempt(2);
    int64_t delivered = oc_letters_total(progress.done).delivered;
    assert_true(delivered > 40);
    assert_int_in_range(world.now, (delivered - 1) * 500 - 20, delivered * 600);
}

static void a_recovery_with_nothing_to_send_still_notices_a_group_that_woke(void **state) {
    start_world(2, 0, false);
    oc_recovery_order order = {
        .topic = "dlq", .timeout = OC_MINUTE, .rate = OC_UNSET, .deliver_hook = &deliver};
    oc_span nothing = {{.topic = "dlq"}, 0, 0};
    oc_survey *survey = oc_survey_new(&order, &broker, (oc_spans){&nothing, 1, 1}, (oc_offsets){0});
    while (oc_survey_step(survey) != OC_WORK_DONE)
        continue;
    world.awake = true;
    oc_catch_up *catch_up = oc_catch_up_new(survey, &(oc_baseline){0});
    oc_catch_up_permit(catch_up, world.permit = world.now + LEASE_MS);
    while (oc_catch_up_step(catch_up) != OC_WORK_DONE)
        continue;
    oc_delivery_progress progress = oc_catch_up_progress(catch_up, test_arena);
    assert_false(progress.complete);
    assert_int_equal(progress.fault.reason, OC_REASON_GROUP_ACTIVE);
    oc_catch_up_free(catch_up);
    oc_survey_free(survey);
}

static void the_largest_rate_does_not_overflow(void **state) {
    start_world(2, 60, false);
    assert_true(attempt(INT64_MAX).complete);
    assert_recovered();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(no_fault_loses_a_record_or_clears_a_flag_early),
        TEST(a_key_that_is_parked_again_stays_blocked_however_dear_a_look_is),
        TEST(order_holds_when_the_records_outgrow_the_window),
        TEST(a_recovery_with_nothing_to_send_still_notices_a_group_that_woke),
        TEST(the_largest_rate_does_not_overflow),
        TEST(the_rate_holds_for_all_partitions_together)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
