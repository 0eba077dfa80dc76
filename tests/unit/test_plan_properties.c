/* Random requests on random clusters, judged by arithmetic that shares nothing with the planner. */
#include <inttypes.h>

#include "planning.h"

enum { SEEDS = 3000, MOST_REQUESTS = 2 };
typedef enum { EARLIEST, LATEST, OFFSET, SHIFT, FROM_END, TIME, TARGET_KINDS } target_kind;

typedef struct {
    target_kind kind;
    int64_t value, max_skipped;
    bool clamp;
    int32_t partition; /* -1 for all. */
} request;

typedef struct {
    model_cluster cluster;
    request requests[MOST_REQUESTS];
    size_t count;
} scene;

static uint64_t random_state;

static int64_t below(int64_t bound) {
    random_state = oc_hash(random_state, "next", 4);
    return (int64_t)((random_state >> 24) % (uint64_t)bound);
}

static scene random_scene(uint64_t seed) {
    random_state = oc_hash(OC_HASH_SEED, &seed, sizeof seed);
    scene s = {.count = below(4) == 0 ? 2 : 1};
    s.cluster.members = below(6) == 0;
    s.cluster.settling = below(8) == 0;
    for (int32_t id = 0, count = 1 + (int32_t)below(4); id < count; id++) {
        model_log log = {.topic = "t", .id = id, .earliest = below(20)};
        log.latest = log.earliest + below(60);
        log.commit = below(10) == 0 ? OC_NO_OFFSET : below(90);
        OC_PUSH(test_arena, s.cluster.logs, log);
    }
    for (request *r = s.requests; r < s.requests + s.count; r++) {
        r->kind = (target_kind)below(TARGET_KINDS);
        r->value = r->kind == SHIFT ? below(41) - 20 : below(70);
        r->clamp = (r->kind == OFFSET || r->kind == SHIFT) && below(2) == 0;
        r->max_skipped = below(3) == 0 ? below(50) : 1000;
        r->partition = below(2) == 0 ? -1 : (int32_t)below((int64_t)s.cluster.logs.len);
    }
    return s;
}

static const char *manifest_of(const request *r, size_t index) {
    static const char *const keys[] = {"earliest", "latest", "offset", "shift", "fromEnd", "time"};
    const char *to = keys[r->kind];
    if (r->kind > LATEST)
        to = oc_format(test_arena, "{%s: %" PRId64 "%s}", to,
                       r->kind == TIME ? TIME_OF_OFFSET(r->value) : r->value,
                       r->clamp ? ", outOfRange: clamp" : "");
    return oc_format(
        test_arena,
        MANIFEST("OffsetReset",
                 "r%zu") "{group: g, to: %s, topics: [%s], limits: {maxSkipped: %" PRId64
                         "}}\n---\n",
        index, to,
        r->partition < 0 ? "t" : oc_format(test_arena, "{name: t, partitions: [%d]}", r->partition),
        r->max_skipped);
}

static int64_t within(const model_log *log, int64_t offset) {
    return OC_MIN(OC_MAX(offset, log->earliest), log->latest);
}

/* OC_NO_OFFSET where the request must be blocked. */
static int64_t right_target(const request *r, const model_log *log) {
    const int64_t wanted[] = {log->earliest,          log->latest, r->value, log->commit + r->value,
                              log->latest - r->value, r->value};
    bool strict = (r->kind == OFFSET || r->kind == SHIFT) && !r->clamp;
    int64_t target = within(log, wanted[r->kind]);
    if ((r->kind == SHIFT && log->commit == OC_NO_OFFSET) || (strict && target != wanted[r->kind]))
        return OC_NO_OFFSET;
    return target;
}

static bool overlap(const scene *s) {
    int32_t a = s->requests[0].partition, b = s->requests[1].partition;
    return s->count == 2 && (a < 0 || b < 0 || a == b);
}

static bool is_right(const scene *s, const request *r, const oc_plan_item *item) {
    oc_moves moves = {0};
    int64_t skipped = 0, replayed = 0;
    bool blocked = overlap(s);
    OC_EACH (log, s->cluster.logs) {
        if (r->partition >= 0 && r->partition != log->id)
            continue;
        int64_t target = right_target(r, log), from = within(log, log->commit);
        blocked |= target == OC_NO_OFFSET;
        skipped += OC_MAX(target - from, 0);
        replayed += OC_MAX((log->commit == OC_NO_OFFSET ? log->latest : from) - target, 0);
        OC_PUSH(test_arena, moves, (oc_move){{"t", NULL, log->id}, log->commit, .target = target});
    }
    const oc_status *status = &item->status;
    if (blocked || skipped > r->max_skipped)
        return status->phase == OC_PHASE_BLOCKED && item->action != OC_ACTION_WRITE;
    bool drained = s->cluster.members == 0 && !s->cluster.settling;
    bool right = (item->action == OC_ACTION_WRITE) == drained &&
                 (status->phase == OC_PHASE_WAITING) != drained && status->skipped == skipped &&
                 status->replayed == replayed && status->moves.len == moves.len;
    for (size_t i = 0; right && i < moves.len; i++) {
        const oc_move *want = &moves.items[i], *got = &status->moves.items[i];
        right = oc_by_partition(want, got) == 0 && want->before == got->before &&
                want->target == got->target;
    }
    return right;
}

/* Gives how many requests it would apply. */
static size_t check_seed(uint64_t seed) {
    scene s = random_scene(seed);
    const char *text = "";
    for (size_t i = 0; i < s.count; i++)
        text = oc_format(test_arena, "%s%s", text, manifest_of(&s.requests[i], i));
    oc_plan_input input = planning_input(text);
    oc_plan real = plan_against(&s.cluster, &input);
    input.dry_run = true;
    oc_plan dry = plan_against(&s.cluster, &input);
    assert_int_equal(real.items.len, s.count);
    size_t applied = 0;
    for (size_t i = 0; i < s.count; i++) {
        const oc_plan_item *item = &real.items.items[i], *preview = &dry.items.items[i];
        if (!is_right(&s, &s.requests[i], item))
            fail_msg("seed %" PRIu64 ": %s, for:\n%s", seed, plan_text(&real), text);
        assert_false(preview->action == OC_ACTION_WRITE);
        assert_int_equal(preview->status.phase,
                         item->action == OC_ACTION_WRITE ? OC_PHASE_READY : item->status.phase);
        assert_int_equal(preview->status.skipped, item->status.skipped);
        applied += item->action == OC_ACTION_WRITE;
    }
    return applied;
}

static void it_applies_exactly_what_is_safe_and_asked_for(void **state) {
    size_t applied = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        applied += check_seed(seed);
        test_arena_close(state);
        test_arena_open(state);
    }
    assert_uint_in_range(applied, SEEDS / 5, SEEDS * 4 / 5); /* Both outcomes were well tried. */
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(it_applies_exactly_what_is_safe_and_asked_for)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
