/* Pauses under a fault that lasts, over days that no test of the binary could wait for. */
#include "planning.h"

#define REQUEST(more) MANIFEST("OffsetReset", "r") "{group: g, to: {offset: 40}" more "}\n"
#define RULE MANIFEST("ConsumerGroup", "g") "{topics: [{name: t, exactly: {offset: 40}}]}\n"

typedef struct {
    oc_phase phase;
    oc_reason reason;
} step;

static const step applying = {OC_PHASE_APPLYING, OC_REASON_NONE};
static const step draining = {OC_PHASE_WAITING, OC_REASON_DRAINING};

/* A ledger in which `attempt` has led to `result` so many times, the last of them just now. */
static oc_plan_input after_tries(const char *manifest, step attempt, step result, int times) {
    oc_plan_input input = planning_input(manifest);
    const oc_manifest *spec = input.manifests->valid.items;
    oc_record record = {.status = {.kind = spec->kind,
                                   .name = spec->name,
                                   .file = spec->at.file,
                                   .cluster = "prod",
                                   .group = "g",
                                   .phase = result.phase,
                                   .reason = result.reason},
                        .digest = spec->digest,
                        .first_seen = PLAN_NOW - OC_HOUR};
    for (int left = times - 1; left >= 0; left--) {
        oc_time at = PLAN_NOW - left * OC_SECOND;
        OC_PUSH(test_arena, record.history,
                (oc_history_entry){.at = at, .phase = attempt.phase, .reason = attempt.reason});
        OC_PUSH(test_arena, record.history,
                (oc_history_entry){at, result.phase, result.reason, "it went wrong", NULL});
    }
    planning_add_record(&input, record);
    return input;
}

/* 0 if it goes ahead at once. */
static oc_duration pause_of(oc_plan_input input) {
    model_cluster cluster = {0};
    OC_PUSH(test_arena, cluster.logs, (model_log){"t", 0, 0, 100, 90});
    oc_plan plan = plan_against(&cluster, &input);
    const oc_plan_item *item = plan.items.items;
    return item->action == OC_ACTION_WRITE || item->holds != NULL ? 0 : plan.wake_at - PLAN_NOW;
}

static void test_pauses_double_up_to_six_hours(void **state) {
    (void)state;
    const step woke = {OC_PHASE_WAITING, OC_REASON_GROUP_ACTIVE};
    const step denied = {OC_PHASE_BLOCKED, OC_REASON_NOT_AUTHORIZED};
    const step too_much = {OC_PHASE_BLOCKED, OC_REASON_LIMIT_EXCEEDED};
    const step refused = {OC_PHASE_BLOCKED, OC_REASON_BROKER_REFUSED};
    const char *drains = REQUEST(", drain: {hook: app}");
    assert_int_equal(pause_of(after_tries(REQUEST(""), applying, woke, 1)), OC_SECOND);
    assert_int_equal(pause_of(after_tries(REQUEST(""), applying, woke, 11)), 1024 * OC_SECOND);
    assert_int_equal(pause_of(after_tries(REQUEST(""), applying, denied, 4)), 8 * OC_MINUTE);
    assert_int_equal(pause_of(after_tries(REQUEST(""), applying, denied, 50)), 6 * OC_HOUR);
    assert_int_equal(pause_of(after_tries(RULE, applying, refused, 3)), 40 * OC_MINUTE);
    assert_int_equal(pause_of(after_tries(drains, draining, too_much, 3)), 4 * OC_MINUTE);
    assert_int_equal(pause_of(after_tries(drains, applying, woke, 3)), 0);
    assert_int_equal(pause_of(after_tries(drains, applying, woke, 6)), 4 * OC_SECOND);
}

static void test_tries_from_before_an_edit_do_not_count(void **state) {
    (void)state;
    const step denied = {OC_PHASE_BLOCKED, OC_REASON_NOT_AUTHORIZED};
    oc_plan_input input = after_tries(REQUEST(""), applying, denied, 10);
    ((oc_record *)input.ledger->records.items[0])->edited_at = PLAN_NOW - OC_SECOND;
    assert_int_equal(pause_of(input), 2 * OC_MINUTE);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(test_pauses_double_up_to_six_hours),
                                       TEST(test_tries_from_before_an_edit_do_not_count)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
