#include "check.h"
#include "kinds.h"
#include "offsetctl/plan.h"

#define NOON INT64_C(1800000000000)
#define LEASE (30 * OC_SECOND)

static oc_ledger_times times;

static void look(const oc_record *record, oc_time now, oc_duration uptime) {
    oc_ledger_view view = {.tip = "tip", .records = {&record, record != NULL, 0}};
    oc_ledger_times_update(&times, &view, LEASE, now, uptime);
}

static oc_duration left_of(const oc_intent *intent) {
    return oc_lease_end(&times, intent->attempt, intent->deadline) - times.now;
}

static void a_lease_lasts_its_length_from_when_it_is_first_seen(void **state) {
    (void)state;
    static const oc_duration errors[] = {-OC_HOUR, 0, OC_HOUR};
    for (size_t skew = 0; skew < OC_COUNT(errors); skew++)
        for (size_t step = 0; step < OC_COUNT(errors); step++) {
            oc_time at = NOON + errors[skew];
            oc_record record = {.status = {.kind = KIND_RECOVERY, .phase = OC_PHASE_APPLYING},
                                .intent = {.attempt = "a", .at = at, .deadline = at + OC_MINUTE}};
            look(&record, NOON, OC_HOUR);
            assert_int_equal(oc_lease_looks_abandoned(&times, "a", at + OC_MINUTE), at != NOON);
            look(&record, NOON + OC_SECOND + errors[step], OC_HOUR + OC_SECOND);
            assert_int_equal(left_of(&record.intent), OC_MINUTE - OC_SECOND);

            record.intent.at++;
            record.intent.deadline++;
            look(&record, NOON + 2 * OC_SECOND + errors[step], OC_HOUR + 2 * OC_SECOND);
            assert_int_equal(left_of(&record.intent), OC_MINUTE);
            assert_false(oc_lease_looks_abandoned(&times, "a", record.intent.deadline));
            oc_ledger_times_clear(&times);
        }
}

static void a_new_time_lies_between_the_last_two_looks(void **state) {
    (void)state;
    static const struct {
        oc_duration recorded_age, age;
    } cases[] = {{-OC_HOUR, 0}, {OC_SECOND, OC_SECOND}, {OC_HOUR, OC_MINUTE}};
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_record record = {.status = {.kind = KIND_RULES},
                            .corrected_at = NOON - cases[i].recorded_age};
        look(NULL, NOON - OC_MINUTE, OC_HOUR - OC_MINUTE);
        look(&record, NOON, OC_HOUR);
        look(&record, NOON - OC_HOUR, OC_HOUR + OC_SECOND);
        assert_int_equal(times.now - oc_ledger_time(&times, record.corrected_at),
                         cases[i].age + OC_SECOND);
        oc_ledger_times_clear(&times);
    }
}

static void only_a_first_look_believes_that_an_event_is_free(void **state) {
    (void)state;
    oc_event event = {.id = "e", .owner = "other", .owned_until = NOON - OC_HOUR};
    oc_record record = {.status = {.kind = KIND_RESET, .phase = OC_PHASE_APPLIED},
                        .outbox = {&event, 1, 0}};
    look(&record, NOON, OC_HOUR);
    assert_int_equal(oc_lease_end(&times, "e", event.owned_until), NOON);
    event.id = "f";
    look(&record, NOON, OC_HOUR);
    assert_int_equal(oc_lease_end(&times, "f", event.owned_until), NOON + LEASE);
    oc_ledger_times_clear(&times);
}

static void a_first_look_waits_for_nothing_that_a_fast_clock_has_stamped(void **state) {
    (void)state;
    oc_event event = {.id = "e", .owner = "other", .owned_until = NOON + OC_HOUR};
    oc_history_entry entry = {.at = NOON + OC_HOUR};
    oc_record record = {.status = {.kind = KIND_RESET, .phase = OC_PHASE_WAITING},
                        .history = {&entry, 1, 0},
                        .outbox = {&event, 1, 0}};
    look(&record, NOON, OC_HOUR);
    assert_int_equal(oc_lease_end(&times, "e", event.owned_until), NOON);
    assert_true(oc_ledger_time_is_unknown(&times, entry.at));
    entry.at++;
    look(&record, NOON, OC_HOUR);
    assert_false(oc_ledger_time_is_unknown(&times, entry.at));
    oc_ledger_times_clear(&times);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_first_look_waits_for_nothing_that_a_fast_clock_has_stamped),
        TEST(a_lease_lasts_its_length_from_when_it_is_first_seen),
        TEST(a_new_time_lies_between_the_last_two_looks),
        TEST(only_a_first_look_believes_that_an_event_is_free)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
