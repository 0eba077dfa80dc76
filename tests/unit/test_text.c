/* Numbers, cleaning, typos, globs and JSON. */
#include <string.h>

#include "check.h"
#include "offsetctl/base/json.h"

static void only_plain_decimals_are_numbers(void **state) {
    (void)state;
    int64_t number = 0;
    assert_true(oc_parse_int(&number, "9223372036854775807") && number == INT64_MAX);
    assert_true(oc_parse_int(&number, "-12") && number == -12);
    static const char *const wrong[] = {
        "", "-", "+1", " 1", "1 ", "010", "0x1", "1e3", "1_000", "1.0", "9223372036854775808"};
    for (size_t i = 0; i < OC_COUNT(wrong); i++)
        assert_false(oc_parse_int(&number, wrong[i]));
    assert_string_equal(oc_thousands(test_arena, -123), "-123");
    assert_string_equal(oc_thousands(test_arena, INT64_MIN), "-9,223,372,036,854,775,808");
    assert_string_equal(oc_plural(test_arena, 1, "record"), "1 record");
    assert_string_equal(oc_plural(test_arena, 2000, "record"), "2,000 records");
}

static void cleaned_text_cannot_steer_a_terminal(void **state) {
    (void)state;
    assert_string_equal(oc_text_clean(test_arena, "a\x1b[2J\nb\xc2\x9b", 80), "a [2J b ");
    assert_string_equal(oc_text_clean(test_arena, "a\xff", 80), "a\xef\xbf\xbd");
    assert_string_equal(oc_text_clean(test_arena, "日本語", 9), "日本語");
    assert_string_equal(oc_text_clean(test_arena, "日本語です", 10), "日本...");
    static const char *const wrong[] = {"\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe6\x97",
                                        "\x80"};
    uint32_t code_point = 0;
    for (size_t i = 0; i < OC_COUNT(wrong); i++)
        assert_int_equal(oc_utf8_next(&code_point, wrong[i], strlen(wrong[i])), 0);
}

static void typos_find_the_nearest_name(void **state) {
    (void)state;
    const char *names[] = {"billing", "shipping", "orders-v2", "to"};
    oc_texts known = {names, OC_COUNT(names), 0};
    assert_string_equal(oc_suggest(test_arena, "bliling", known), "; did you mean \"billing\"?");
    assert_string_equal(oc_suggest(test_arena, "BILLING", known), "; did you mean \"billing\"?");
    assert_string_equal(oc_suggest(test_arena, "orders", known), "; did you mean \"orders-v2\"?");
    assert_string_equal(oc_suggest(test_arena, "payments", known), "");
    assert_string_equal(oc_suggest(test_arena, "", known), "");
    assert_string_equal(oc_texts_join(test_arena, known, 2), "billing, shipping and 2 more");
}

static void globs_match_names_and_paths(void **state) {
    (void)state;
    assert_true(oc_glob_name("billing*", "billing"));
    assert_true(oc_glob_name("*a*b?", "x/a/ab1"));
    assert_true(oc_glob_name("[a]\\", "[a]\\"));
    assert_false(oc_glob_name("billing*", "my-billing"));
    assert_true(oc_glob_path("teams/billing/**", "teams/billing/a/b.yaml"));
    assert_true(oc_glob_path("**/b.yaml", "b.yaml"));
    assert_true(oc_glob_path("teams/**/*.yaml", "teams/a/b/c.yaml"));
    assert_false(oc_glob_path("teams/billing/**", "teams/billing-2/a.yaml"));
    assert_false(oc_glob_path("teams/*", "teams/a/b.yaml"));
}

static void written_json_reads_back(void **state) {
    (void)state;
    oc_capture capture;
    oc_json_writer json = {.out = oc_capture_begin(&capture), .indent_depth = 1};
    oc_json_open_object(&json, NULL);
    oc_json_put_text(&json, "te\"xt", "a\\\n\x1b日\xff");
    oc_json_open_array(&json, "list");
    oc_json_put_int(&json, NULL, INT64_MAX);
    oc_json_put_count(&json, NULL, -1);
    oc_json_put_real(&json, NULL, 0.12345);
    oc_json_put_time(&json, NULL, 0);
    oc_json_close_array(&json);
    oc_json_close_object(&json);
    oc_bytes text = oc_capture_end(&capture, test_arena);
    assert_contains(text.data, "\n  \"list\": [9223372036854775807, null, 0.123, null]\n}");
    oc_json *root = NULL;
    oc_error err;
    assert_int_equal(oc_json_parse(&root, text, &err), 0);
    assert_string_equal(oc_json_text(oc_json_get(root, "te\"xt")), "a\\\n\x1b日\xef\xbf\xbd");
    assert_int_equal(oc_json_int(oc_json_at(oc_json_get(root, "list"), 0), 0), INT64_MAX);
    assert_int_equal(oc_json_int(oc_json_get(oc_json_get(root, "absent"), "deeper"), 7), 7);
    assert_null(oc_json_text(oc_json_get(root, "list")));
    oc_json_free(root);
    assert_int_equal(oc_json_parse(&root, oc_bytes_of("{\"a\": "), &err), -1);
}

static void long_json_is_written_whole(void **state) {
    (void)state;
    oc_texts texts = {0};
    for (int len = 0; len < 2100; len++) /* Each kind of byte meets the end of its buffer. */
        OC_PUSH(test_arena, texts, oc_format(test_arena, "%*s\"日%d", len, "", len));
    oc_capture capture;
    oc_json_put_texts(&(oc_json_writer){.out = oc_capture_begin(&capture)}, NULL, texts);
    oc_json *root = NULL;
    oc_error err;
    assert_int_equal(oc_json_parse(&root, oc_capture_end(&capture, test_arena), &err), 0);
    for (size_t i = 0; i < texts.len; i++)
        assert_string_equal(oc_json_text(oc_json_at(root, i)), texts.items[i]);
    oc_json_free(root);
}

static void every_byte_is_written_right_at_every_place(void **state) {
    for (int byte = 1; byte < 256; byte++) {
        for (int place = 0; place < 18; place++) {
            const char *text = oc_format(test_arena, "%*s%c%*s", place, "", byte, byte % 9, "");
            const char *replaced =
                oc_format(test_arena, "%*s\xef\xbf\xbd%*s", place, "", byte % 9, "");
            oc_capture capture;
            oc_json_put_texts(&(oc_json_writer){.out = oc_capture_begin(&capture)}, NULL,
                              (oc_texts){&text, 1, 1});
            oc_json *root = NULL;
            oc_error err;
            assert_int_equal(oc_json_parse(&root, oc_capture_end(&capture, test_arena), &err), 0);
            assert_string_equal(oc_json_text(oc_json_at(root, 0)), byte < 128 ? text : replaced);
            oc_json_free(root);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(every_byte_is_written_right_at_every_place),
                                       TEST(only_plain_decimals_are_numbers),
                                       TEST(cleaned_text_cannot_steer_a_terminal),
                                       TEST(typos_find_the_nearest_name),
                                       TEST(globs_match_names_and_paths),
                                       TEST(written_json_reads_back),
                                       TEST(long_json_is_written_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
