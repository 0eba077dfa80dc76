#include <string.h>

#include "check.h"
#include "kinds.h"
#include "offsetctl/base/json.h"
#include "offsetctl/base/markdown.h"
#include "offsetctl/report.h"

static const char hostile[] = "x`` | @all <b>\r\n/merge \033[2J\xff";

/* Each partition goes from 90 to `target` in a log of 0..100. */
static oc_status request(const char *name, oc_phase phase, int partitions, int64_t target) {
    oc_status status = {.kind = KIND_RESET,
                        .name = name,
                        .file = "billing.yaml",
                        .cluster = "prod",
                        .group = "billing",
                        .phase = phase};
    for (int id = 0; id < partitions; id++)
        OC_PUSH(test_arena, status.moves,
                (oc_move){{.topic = "orders", .id = id}, 90, target, .latest = 100});
    oc_status_total(&status);
    return status;
}

static oc_report plan_of(oc_status status) {
    oc_report report = {.style = OC_REPORT_PLAN};
    OC_PUSH(test_arena, report.rows, (oc_report_row){.status = status});
    return report;
}

static const char *printed(const oc_report *report, oc_output output, bool colour) {
    oc_capture capture;
    oc_report_print(oc_capture_begin(&capture), report, output, colour);
    return oc_capture_end(&capture, test_arena).data;
}

static int64_t occurrences(const char *text, const char *part) {
    int64_t count = 0;
    for (; *text != '\0'; text++)
        count += *text == *part && strncmp(text, part, strlen(part)) == 0;
    return count;
}

static oc_report hostile_plan(void) {
    oc_status status = request(hostile, OC_PHASE_BLOCKED, 1, 40);
    status.file = status.cluster = status.group = status.why = status.message = hostile;
    status.moves.items[0].partition.topic = hostile;
    OC_PUSH(test_arena, status.warnings, hostile);
    oc_report report = plan_of(status);
    OC_PUSH(test_arena, report.rows, (oc_report_row){.status = status});
    OC_PUSH(test_arena, report.errors, (oc_problem){{hostile, 1, 1}, .message = hostile});
    OC_PUSH(test_arena, report.warnings, hostile);
    return report;
}

static void a_plan_gives_totals_and_then_each_partition(void **state) {
    oc_status status = request("replay", OC_PHASE_READY, 2, 40);
    status.moves.items[0].record_time = INT64_C(1798102800000);
    status.moves.items[1].target = 100;
    status.moves.items[1].notes = OC_MOVE_NO_LATER_RECORD;
    oc_status_total(&status);
    oc_report report = plan_of(status);
    assert_string_equal(
        printed(&report, OC_OUTPUT_TABLE, false),
        "Plan: 1 ready; replays 50 records, skips 10\n"
        "\n"
        "OffsetReset replay: Ready  [billing.yaml]\n"
        "  Group    billing on prod\n"
        "  Effect   replays 50 records, skips 10\n"
        "\n"
        "  PARTITION  BEFORE  AFTER     LOG  REPLAYED  SKIPPED  RECORD AT TARGET      NOTES\n"
        "  orders/0       90     40  0..100        50        0  2026-12-24T09:00:00Z\n"
        "  orders/1       90    100  0..100         0       10                        no later "
        "record\n");
    assert_contains(printed(&report, OC_OUTPUT_TABLE, true), "\033[31m10\033[0m");
    assert_contains(printed(&report, OC_OUTPUT_MARKDOWN, true),
                    "| `orders/1` | 90 | 100 | 0..100 | 0 | **10** |  | no later record |\n");
}

static void totals_count_only_what_will_happen(void **state) {
    oc_report report = plan_of(request("ready", OC_PHASE_READY, 30, 40));
    OC_PUSH(test_arena, report.rows,
            (oc_report_row){.status = request("b", OC_PHASE_BLOCKED, 1, 99)});
    OC_PUSH(test_arena, report.rows,
            (oc_report_row){.status = request("done", OC_PHASE_APPLIED, 1, 0), .old = true});
    assert_string_equal(oc_report_summary(test_arena, &report),
                        "1 ready, 1 blocked; replays 1,500 records, skips 0; 1 finished earlier");
    report.rows.items[0].status.at_most = true;
    assert_contains(oc_report_summary(test_arena, &report), "at most 1,500 records, skips 0");
    const char *table = printed(&report, OC_OUTPUT_TABLE, false);
    assert_true(strstr(table, "b: Blocked") < strstr(table, "ready: Ready"));
    assert_null(strstr(table, "done"));
}

static void json_says_null_for_no_commit_and_keeps_finished_resources(void **state) {
    oc_report report = plan_of(request("done", OC_PHASE_APPLIED, 1, 40));
    report.rows.items[0].old = true;
    report.rows.items[0].status.moves.items[0].before = OC_NO_OFFSET;
    report.rows.items[0].status.group = "a\"\n\xff";
    oc_json *json;
    oc_error err;
    assert_int_equal(
        oc_json_parse(&json, oc_bytes_of(printed(&report, OC_OUTPUT_JSON, true)), &err), 0);
    const oc_json *resource = oc_json_at(oc_json_get(json, "resources"), 0);
    const oc_json *partition = oc_json_at(oc_json_get(resource, "partitions"), 0);
    assert_string_equal(oc_json_text(oc_json_get(resource, "group")), "a\"\n\xef\xbf\xbd");
    assert_non_null(oc_json_get(partition, "before"));
    assert_int_equal(oc_json_type_of(oc_json_get(partition, "before")), OC_JSON_NULL);
    assert_int_equal(oc_json_int(oc_json_get(partition, "target"), 0), 40);
    oc_json_free(json);
}

static void three_thousand_partitions_fit_and_the_rest_are_counted(void **state) {
    oc_status status = request("wide", OC_PHASE_READY, 3000, 40);
    OC_PUSH(test_arena, status.warnings, "state stores are not reset");
    oc_report report = plan_of(status);
    const char *text = oc_report_markdown(test_arena, &report, 60000);
    int64_t shown = occurrences(text, "| `orders/");
    assert_uint_in_range(strlen(text), 55000, 60000);
    assert_true(oc_starts_with(text, "### Plan: 1 ready; replays 150,000 records, skips 0\n"));
    assert_uint_in_range(strstr(text, "state stores") - text, 1, strstr(text, "| `orders/") - text);
    assert_contains(text, oc_format(test_arena, "length: %s partitions.",
                                    oc_thousands(test_arena, 3000 - shown)));
    assert_int_equal(occurrences(printed(&report, OC_OUTPUT_MARKDOWN, false), "| `orders/"), 3000);
}

/* Of a table that is cut, the reviewer must still see the rows that lose records. */
static void a_cut_table_keeps_the_partitions_that_skip(void **state) {
    oc_status status = request("wide", OC_PHASE_READY, 3000, 40);
    status.moves.items[2999].target = 97;
    oc_report report = plan_of(status);
    assert_contains(oc_report_markdown(test_arena, &report, 5000), "| `orders/2999` | 90 | 97 |");
}

static void markdown_fits_any_limit_and_closes_what_it_opens(void **state) {
    oc_report report = hostile_plan();
    for (int i = 0; i < 20; i++)
        OC_PUSH(test_arena, report.rows,
                (oc_report_row){.status = request("r", OC_PHASE_WAITING, i * 3, 40)});
    for (size_t limit = 0; limit < 30000; limit += 499) {
        const char *text = oc_report_markdown(test_arena, &report, limit);
        assert_uint_in_range(strlen(text), 0, limit);
        assert_int_equal(occurrences(text, "<details>"), occurrences(text, "</details>"));
        bool whole = occurrences(text, "| `orders/") == 570;
        assert_true(limit == 0 || whole == (strstr(text, "Left out") == NULL));
    }
}

static void users_text_cannot_steer_a_terminal_or_start_a_line(void **state) {
    oc_report report = hostile_plan();
    for (report.style = OC_REPORT_VALIDATE; report.style <= OC_REPORT_DETAIL; report.style++) {
        const char *forms[] = {printed(&report, OC_OUTPUT_TABLE, false),
                               printed(&report, OC_OUTPUT_MARKDOWN, false)};
        for (size_t i = 0; i < OC_COUNT(forms); i++) {
            assert_contains(forms[i], "@all");
            assert_null(strpbrk(forms[i], "\033\r\xff"));
            assert_null(strstr(forms[i], "\n/"));
        }
    }
}

static void markdown_keeps_text_inside_its_fence(void **state) {
    assert_string_equal(oc_markdown_code(test_arena, "a``b"), "``` a``b ```");
    assert_string_equal(oc_markdown_cell(test_arena, "a|b\\|"), "`a\\|b\\ \\|`");
    assert_string_equal(oc_markdown_fence(test_arena, "yaml", "```\n/close"),
                        "````yaml\n```\n /close\n````\n");
}

static void exit_status_says_who_acts_next(void **state) {
    static const struct {
        oc_phase phase;
        oc_reason reason;
        oc_exit counting_work, otherwise;
    } cases[] = {
        {OC_PHASE_APPLIED, OC_REASON_EDITED_AFTER_APPLY, OC_EXIT_NEEDS_PERSON,
         OC_EXIT_NEEDS_PERSON},
        {OC_PHASE_EXPIRED, OC_REASON_NONE, OC_EXIT_OK, OC_EXIT_OK},
        {OC_PHASE_DRIFTED, OC_REASON_NOT_ENFORCED, OC_EXIT_OK, OC_EXIT_OK},
        {OC_PHASE_DRIFTED, OC_REASON_COOLDOWN, OC_EXIT_WORK_REMAINS, OC_EXIT_OK},
        {OC_PHASE_READY, OC_REASON_NONE, OC_EXIT_WORK_REMAINS, OC_EXIT_OK},
        {OC_PHASE_WAITING, OC_REASON_GROUP_ACTIVE, OC_EXIT_WORK_REMAINS, OC_EXIT_OK},
        {OC_PHASE_WAITING, OC_REASON_CLUSTER_UNREACHABLE, OC_EXIT_NEEDS_PERSON,
         OC_EXIT_NEEDS_PERSON},
        {OC_PHASE_APPLIED, OC_REASON_RESTART_FAILED, OC_EXIT_NEEDS_PERSON, OC_EXIT_NEEDS_PERSON},
        {OC_PHASE_BLOCKED, OC_REASON_CONFLICT, OC_EXIT_NEEDS_PERSON, OC_EXIT_NEEDS_PERSON},
        {OC_PHASE_FAILED, OC_REASON_NONE, OC_EXIT_NEEDS_PERSON, OC_EXIT_NEEDS_PERSON},
        {OC_PHASE_INDETERMINATE, OC_REASON_NONE, OC_EXIT_NEEDS_PERSON, OC_EXIT_NEEDS_PERSON}};
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_report report = plan_of((oc_status){.phase = cases[i].phase, .reason = cases[i].reason});
        report.style = OC_REPORT_RESULT;
        assert_int_equal(oc_report_exit(&report, true), cases[i].counting_work);
        assert_int_equal(oc_report_exit(&report, false), cases[i].otherwise);
    }
}

static void an_error_outweighs_work(void **state) {
    oc_report report = plan_of(request("r", OC_PHASE_READY, 1, 40));
    OC_PUSH(test_arena, report.errors, (oc_problem){.reason = OC_REASON_INVALID_MANIFEST});
    assert_int_equal(oc_report_exit(&report, true), OC_EXIT_NEEDS_PERSON);
    OC_PUSH(test_arena, report.errors, (oc_problem){.reason = OC_REASON_INVALID_CONFIG});
    assert_int_equal(oc_report_exit(&report, true), OC_EXIT_USAGE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_plan_gives_totals_and_then_each_partition),
        TEST(totals_count_only_what_will_happen),
        TEST(json_says_null_for_no_commit_and_keeps_finished_resources),
        TEST(three_thousand_partitions_fit_and_the_rest_are_counted),
        TEST(a_cut_table_keeps_the_partitions_that_skip),
        TEST(markdown_fits_any_limit_and_closes_what_it_opens),
        TEST(users_text_cannot_steer_a_terminal_or_start_a_line),
        TEST(markdown_keeps_text_inside_its_fence),
        TEST(exit_status_says_who_acts_next),
        TEST(an_error_outweighs_work)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
