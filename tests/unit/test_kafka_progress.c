/* What a broker's answers prove about a write, for answers that a healthy broker never gives. */
#include "broker/kafka/progress.h"
#include "check.h"

#define ERR(name) RD_KAFKA_RESP_ERR_##name
#define BOTH(name) {ERR(name), ERR(name)}

static const struct {
    const char *name;
    size_t attempts;
    rd_kafka_resp_err_t answers[2][2];
    oc_write_outcome outcome;
} cases[] = {
    {"never sent", 0, {BOTH(NO_ERROR)}, OC_WRITE_NOT_SENT},
    {"a loading coordinator took nothing",
     1,
     {BOTH(COORDINATOR_LOAD_IN_PROGRESS)},
     OC_WRITE_NOT_SENT},
    {"the new coordinator takes it", 2, {BOTH(NOT_COORDINATOR), BOTH(NO_ERROR)}, OC_WRITE_ACCEPTED},
    {"a deposed coordinator may have written", 1, {BOTH(NOT_COORDINATOR)}, OC_WRITE_UNKNOWN},
    {"a refusal after a doubt proves nothing",
     2,
     {BOTH(NOT_COORDINATOR), BOTH(UNKNOWN_MEMBER_ID)},
     OC_WRITE_UNKNOWN},
    {"an append that timed out may land", 1, {BOTH(COORDINATOR_NOT_AVAILABLE)}, OC_WRITE_UNKNOWN},
    {"an error that we do not know is unclear", 1, {BOTH(UNKNOWN)}, OC_WRITE_UNKNOWN},
    {"a live group refuses", 1, {BOTH(STALE_MEMBER_EPOCH)}, OC_WRITE_REFUSED},
    {"one partition is gone", 1, {{ERR(NO_ERROR), ERR(UNKNOWN_TOPIC_OR_PART)}}, OC_WRITE_PARTIAL},
};

static void an_outcome_claims_only_what_the_answers_prove(void **state) {
    (void)state;
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_write write = {.group = "billing"};
        for (int32_t id = 0; id < 2; id++)
            OC_PUSH(test_arena, write.offsets, (oc_offset){{.topic = "orders", .id = id}, 40});
        oc_kafka_progress progress = oc_kafka_progress_start(&write, test_arena, test_arena);
        for (size_t attempt = 0; attempt < cases[i].attempts; attempt++)
            oc_kafka_progress_answer(&progress, cases[i].answers[attempt]);
        oc_kafka_progress_finish(&progress, (oc_fault){OC_REASON_TIMED_OUT, "too late"});
        if (write.outcome != cases[i].outcome)
            fail_msg("%s: outcome %d", cases[i].name, write.outcome);
        assert_int_equal(write.fault.reason == OC_REASON_NONE, write.outcome == OC_WRITE_ACCEPTED);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(an_outcome_claims_only_what_the_answers_prove)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
