/* Times and durations as text. */
#include "check.h"
#include "offsetctl/base/time.h"

static void every_spelling_of_a_time_agrees(void **state) {
    (void)state;
    static const char *const texts[] = {"2026-12-24T04:30:00Z",
                                        "2026-12-24t04:30:00z",
                                        "2026-12-24 04:30 UTC",
                                        "2026-12-24T10:00:00+05:30",
                                        "2026-12-24 10:00:00 +0530",
                                        "2026-12-23T23:30:00.000-05",
                                        "1798086600000"};
    for (size_t i = 0; i < OC_COUNT(texts); i++) {
        oc_time time = 0;
        oc_error err;
        assert_int_equal(oc_time_parse(&time, texts[i], &err), 0);
        assert_int_equal(time, 1798086600000);
    }
}

static void a_fraction_rounds_up_to_a_millisecond(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"2028-02-29T00:00:00.5Z", "2028-02-29T00:00:00.500Z"},
        {"2026-01-01T00:00:00.123000Z", "2026-01-01T00:00:00.123Z"},
        {"2026-01-01T00:00:00,1230001Z", "2026-01-01T00:00:00.124Z"},
        {"2026-12-31T23:59:59.9999Z", "2027-01-01T00:00:00Z"}};
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_time time = 0;
        oc_error err;
        assert_int_equal(oc_time_parse(&time, cases[i][0], &err), 0);
        assert_string_equal(oc_time_text(test_arena, time), cases[i][1]);
    }
}

static void a_doubtful_time_is_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"", "not a time"},
                                           {"12/01/2026 09:00", "not a time"},
                                           {"2026-1-2T3:4:5Z", "not a time"},
                                           {"2026-12-24", "write 2026-12-24T00:00:00Z"},
                                           {"2026-12-24T09:00:00", "write 2026-12-24T09:00:00Z"},
                                           {"2026-12-24T09:00:00 IST", "no usable time zone"},
                                           {"2026-12-24T09:00:00+24:00", "no usable time zone"},
                                           {"2026-12-24T09:00:00+05:", "no usable time zone"},
                                           {"2026-02-30T09:00:00Z", "that exists"},
                                           {"2026-12-24T24:00:00Z", "that exists"},
                                           {"2026-12-24T09:00:61Z", "that exists"},
                                           {"1969-12-31T23:59:59Z", "outside the years"},
                                           {"1798086600", "write 1798086600000"},
                                           {"1798086600000000", "too large"},
                                           {"-1", "not a time"},
                                           {"20261224", "not a time"},
                                           {"202612240900", "looks like a date"},
                                           {"20261224090000", "looks like a date"}};
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_time time = 0;
        oc_error err;
        assert_int_equal(oc_time_parse(&time, cases[i][0], &err), -1);
        assert_contains(err.message, cases[i][1]);
    }
}

static void durations_are_read_and_written(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"0", "0s"},        {"90m", "1h30m"}, {"1d 12h", "1d12h"},
        {"1.5h", "1h30m"},  {"2w", "14d"},    {"1500ms", "1s500ms"},
        {"1m30s", "1m30s"}, {"PT2H", "2h"},   {"p1dt2h3m0.5s", "1d2h3m500ms"}};
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_duration duration = -1;
        oc_error err;
        assert_int_equal(oc_duration_parse(&duration, cases[i][0], &err), 0);
        assert_string_equal(oc_duration_text(test_arena, duration), cases[i][1]);
    }
    assert_string_equal(oc_duration_rough(test_arena, 3 * OC_HOUR + 12 * OC_MINUTE + 5500),
                        "3h12m");
}

static void a_doubtful_duration_is_refused(void **state) {
    (void)state;
    static const char *const texts[] = {"",
                                        "30",
                                        "-1h",
                                        "1M",
                                        "P1M",
                                        "P1Y",
                                        "P",
                                        "PT",
                                        "P1DT",
                                        "h",
                                        "1h1h",
                                        "1m1h",
                                        "1e3s",
                                        "0x10s",
                                        "1.s",
                                        "36501d",
                                        "99999999999999999999999w"};
    for (size_t i = 0; i < OC_COUNT(texts); i++) {
        oc_duration duration = 0;
        oc_error err;
        if (oc_duration_parse(&duration, texts[i], &err) == 0)
            fail_msg("took \"%s\"", texts[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_spelling_of_a_time_agrees), TEST(a_fraction_rounds_up_to_a_millisecond),
        TEST(a_doubtful_time_is_refused), TEST(durations_are_read_and_written),
        TEST(a_doubtful_duration_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
