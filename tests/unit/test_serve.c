/* The pure parts of `run`: its schedule, its tally and its log. */
#include <string.h>

#include "check.h"
#include "kinds.h"
#include "serve/error_log.h"
#include "serve/loop.h"
#include "serve/tally.h"

static const oc_pass_result idle = {.fetched = true, .fresh = true, .watch_in = OC_UNSET};

static void assert_next(const oc_schedule *schedule, oc_duration now, oc_pass_kind kind,
                        oc_duration at) {
    oc_pass_kind found;
    assert_int_equal(oc_schedule_next(&found, schedule, now), at);
    assert_int_equal(found, kind);
}

static void watching_never_puts_off_a_fetch(void **state) {
    oc_schedule schedule = {0};
    assert_next(&schedule, 100, OC_PASS_FETCH, 0);
    oc_schedule_passed(&schedule, OC_PASS_FETCH, &idle, 30000, 1000);
    assert_next(&schedule, 1000, OC_PASS_FETCH, 31000);
    oc_pass_result waiting = {.fresh = true, .watch_in = 500};
    oc_schedule_passed(&schedule, OC_PASS_WATCH, &waiting, 30000, 30000);
    assert_next(&schedule, 30000, OC_PASS_WATCH, 30500);
    assert_next(&schedule, 32000, OC_PASS_FETCH, 31000);
}

static void a_burst_of_pushes_waits_for_the_calm(void **state) {
    oc_schedule schedule = {0};
    oc_schedule_passed(&schedule, OC_PASS_FETCH, &idle, OC_HOUR, 1000);
    oc_schedule_push(&schedule);
    oc_schedule_push(&schedule);
    assert_next(&schedule, 1001, OC_PASS_FETCH, 1500);
    oc_schedule_passed(&schedule, OC_PASS_FETCH, &idle, OC_HOUR, 1600);
    assert_next(&schedule, 1600, OC_PASS_FETCH, 1600 + OC_HOUR);
}

static void a_failed_fetch_is_retried_before_a_long_interval_is_up(void **state) {
    oc_schedule schedule = {0};
    oc_pass_result failed = {.fetched = true, .watch_in = OC_UNSET};
    const oc_duration pauses[] = {2000, 4000, 8000, 16000, 32000, 60000, 60000};
    for (size_t i = 0; i < OC_COUNT(pauses); i++) {
        oc_schedule_passed(&schedule, OC_PASS_FETCH, &failed, OC_HOUR, 0);
        assert_next(&schedule, 0, OC_PASS_FETCH, pauses[i]);
    }
    oc_schedule_passed(&schedule, OC_PASS_FETCH, &failed, 1000, 0);
    assert_next(&schedule, 0, OC_PASS_FETCH, 1000);
}

static void add_rows(oc_pass_result *result, int count, oc_phase phase, oc_reason reason) {
    for (int i = 0; i < count; i++) {
        const char *name = oc_format(test_arena, "%s-%d", oc_phase_name(phase), i);
        oc_report_row row = {
            .status = {.kind = KIND_RESET, .name = name, .phase = phase, .reason = reason}};
        OC_PUSH(test_arena, result->report.rows, row);
    }
}

static void metrics_stay_bounded_and_keep_what_needs_a_person(void **state) {
    oc_pass_result result = idle;
    add_rows(&result, 10000, OC_PHASE_APPLIED, OC_REASON_NONE);
    add_rows(&result, 2 * OC_MOST_LISTED, OC_PHASE_WAITING, OC_REASON_GROUP_ACTIVE);
    add_rows(&result, 1, OC_PHASE_CANCELLED, OC_REASON_RESTART_FAILED);
    add_rows(&result, 1, OC_PHASE_FAILED, OC_REASON_DRAIN_TIMEOUT);
    oc_run_tally tally = {0};
    oc_run_tally_add(&tally, OC_PASS_FETCH, &result, 20, 1000);
    oc_capture capture;
    oc_run_tally_print(oc_capture_begin(&capture), &tally);
    const char *text = oc_capture_end(&capture, test_arena).data;
    assert_int_equal(tally.listed.len, OC_MOST_LISTED);
    oc_run_tally_clear(&tally);
    assert_contains(text, "offsetctl_resources{kind=\"OffsetReset\",phase=\"Applied\"} 10000\n");
    assert_contains(text, "name=\"Failed-0\"");
    assert_contains(text, "name=\"Cancelled-0\"");
    assert_null(strstr(text, "name=\"Applied-"));
}

/* What is logged after a pass whose only error is `message`, or which has none. */
static const char *logged(oc_error_log *log, const char *message, bool fetched) {
    oc_pass_result result = {.fetched = fetched};
    oc_problem problem = {.reason = OC_REASON_SOURCE_FAILED, .message = message};
    if (message != NULL)
        OC_PUSH(test_arena, result.report.errors, problem);
    oc_capture capture;
    FILE *real = stderr;
    stderr = oc_capture_begin(&capture);
    oc_error_log_update(log, &result, 0);
    stderr = real;
    return oc_capture_end(&capture, test_arena).data;
}

static void an_error_is_logged_when_it_comes_and_goes(void **state) {
    oc_error_log log = {0};
    assert_string_equal(logged(&log, "git1 gone after 50 ms", true),
                        "error: git1 gone after 50 ms\n");
    assert_string_equal(logged(&log, "git1 gone after 107 ms", true), "");
    assert_string_equal(logged(&log, NULL, false), "");
    assert_string_equal(logged(&log, "git2 gone after 50 ms", true),
                        "error: git2 gone after 50 ms\n");
    assert_string_equal(logged(&log, "git1 gone after 9 ms", true), "");
    assert_contains(logged(&log, NULL, true), "cleared: git1 gone after 9 ms\n");
    assert_string_equal(logged(&log, NULL, true), "");
    assert_string_equal(logged(&log, "git1 gone after 9 ms", true),
                        "error: git1 gone after 9 ms\n");
    oc_error_log_clear(&log);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(watching_never_puts_off_a_fetch),
                                       TEST(a_burst_of_pushes_waits_for_the_calm),
                                       TEST(a_failed_fetch_is_retried_before_a_long_interval_is_up),
                                       TEST(metrics_stay_bounded_and_keep_what_needs_a_person),
                                       TEST(an_error_is_logged_when_it_comes_and_goes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
