#include <math.h>

#include "check.h"
#include "offsetctl/base/metrics.h"
#include "offsetctl/base/text.h"

static const char *sample(double value, const char *const *labels) {
    oc_capture capture;
    oc_metrics metrics = {.out = oc_capture_begin(&capture), .name = "m"};
    oc_metrics_sample(&metrics, value, labels);
    return oc_capture_end(&capture, test_arena).data;
}

static void a_label_value_stays_text(void **state) {
    assert_string_equal(sample(1, OC_LABELS("a", "x\"} 2\nup{b=\"\\")),
                        "m{a=\"x\\\"} 2\\nup{b=\\\"\\\\\"} 1\n");
    assert_string_equal(sample(1, OC_LABELS("a", "café", "b", NULL, "c", "\xff\r")),
                        "m{a=\"café\",b=\"\",c=\"\\\\xff\\\\x0d\"} 1\n");
}

static void numbers_keep_their_digits(void **state) {
    assert_string_equal(sample(9007199254740991.0, NULL), "m 9007199254740991\n");
    assert_string_equal(sample(1700000000.125, NULL), "m 1700000000.125\n");
    assert_string_equal(sample(NAN, NULL), "m NaN\n");
    assert_string_equal(sample(-INFINITY, NULL), "m -Inf\n");
}

static void buckets_are_cumulative(void **state) {
    oc_histogram histogram = {0};
    oc_histogram_observe(&histogram, 0.25);
    oc_histogram_observe(&histogram, 100);
    oc_capture capture;
    oc_metrics metrics = {.out = oc_capture_begin(&capture)};
    oc_metrics_histogram(&metrics, "t", "Time.");
    oc_metrics_buckets(&metrics, &histogram, NULL);
    const char *text = oc_capture_end(&capture, test_arena).data;
    assert_contains(text, "# HELP t Time.\n# TYPE t histogram\n");
    assert_contains(text, "t_bucket{le=\"0.1\"} 0\nt_bucket{le=\"0.25\"} 1\n");
    assert_contains(text, "{le=\"60\"} 1\nt_bucket{le=\"+Inf\"} 2\nt_sum 100.25\nt_count 2\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(a_label_value_stays_text),
                                       TEST(numbers_keep_their_digits),
                                       TEST(buckets_are_cumulative)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
