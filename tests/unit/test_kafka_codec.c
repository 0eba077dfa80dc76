/* The decoder of Kafka's answers, on what no healthy broker sends. */
#include <string.h>

#include "broker/kafka/descriptions.h"
#include "broker/kafka/wire/messages.h"
#include "check.h"

/* OffsetFetch: the group "g", with offset 7, epoch 3 and the metadata "m" on partition 2 of "t".
 * The partition has a tagged field that we do not know. */
static const char commits[] = "\0\0\0\0\2\2g\2\2t\2"
                              "\0\0\0\2\0\0\0\0\0\0\0\7\0\0\0\3\2m\0\0\1\x09\2xy"
                              "\0\0\0\0\0";

static int decode(oc_wire_groups_commits *out, const char *data, size_t len) {
    oc_bytes input = {oc_copy(test_arena, data, len, 1), len};
    oc_error err;
    *out = (oc_wire_groups_commits){0};
    return oc_wire_decode(out, oc_wire_messages[OC_API_OFFSET_FETCH].answer, &input,
                          (oc_wire_format){8, true}, test_arena, &err);
}

static void unknown_tagged_fields_are_skipped(void **state) {
    oc_wire_groups_commits answer;
    assert_int_equal(decode(&answer, commits, sizeof commits - 1), 0);
    assert_string_equal(answer.items[0].name, "g");
    const oc_wire_commit *commit = &answer.items[0].topics.items[0].partitions.items[0];
    assert_true(commit->id == 2 && commit->offset == 7 && commit->leader_epoch == 3);
    assert_true(commit->metadata.len == 1 && commit->metadata.data[0] == 'm');
}

static void an_answer_that_is_cut_anywhere_is_refused(void **state) {
    oc_wire_groups_commits answer;
    for (size_t len = 0; len < sizeof commits - 1; len++)
        assert_int_equal(decode(&answer, commits, len), -1);
}

static void no_length_is_believed_beyond_the_input(void **state) {
    static const char *const claims[] = {"\xff\xff\xff\xff\x0f", "\xff\xff\xff\xff\xff\x01",
                                         "\x7f"};
    static const size_t lengths_at[] = {4, 5, 7, 8, 10, 27, 31, 33};
    oc_wire_groups_commits answer;
    for (size_t i = 0; i < OC_COUNT(lengths_at); i++) {
        for (size_t j = 0; j < OC_COUNT(claims); j++) {
            char edited[sizeof commits + 8];
            size_t at = lengths_at[i], len = strlen(claims[j]);
            memcpy(edited, commits, at);
            memcpy(edited + at, claims[j], len);
            memcpy(edited + at + len, commits + at + 1, sizeof commits - at - 1);
            assert_int_equal(decode(&answer, edited, sizeof commits - 2 + len), -1);
        }
    }
}

static void commits_are_sorted_whatever_their_numbers(void **state) {
    (void)state;
    static const int32_t cases[][2][5] = {{{3, 0, 4, 1, 2}, {0, 1, 2, 3, 4}},
                                          {{9, 2, 0, INT32_MAX, 3}, {0, 2, 3, 9, INT32_MAX}},
                                          {{1, 1, -7, 0, 1}, {-7, 0, 1, 1, 1}}};
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_wire_topic_commits topic = {.name = "t"};
        for (size_t j = 0; j < OC_COUNT(cases[i][0]); j++)
            OC_PUSH(test_arena, topic.partitions,
                    (oc_wire_commit){.id = cases[i][0][j], .offset = INT64_C(10) + cases[i][0][j]});
        oc_group group = {0};
        oc_kafka_take_commits(&group, &(oc_wire_group_commits){.topics = {&topic, 1, 1}}, false,
                              &(oc_kafka_topic_names){.arena = test_arena, .scratch = test_arena});
        assert_int_equal(group.commits.len, topic.partitions.len);
        for (size_t j = 0; j < group.commits.len; j++) {
            assert_int_equal(group.commits.items[j].partition.id, cases[i][1][j]);
            assert_int_equal(group.commits.items[j].offset, INT64_C(10) + cases[i][1][j]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(unknown_tagged_fields_are_skipped),
                                       TEST(an_answer_that_is_cut_anywhere_is_refused),
                                       TEST(no_length_is_believed_beyond_the_input),
                                       TEST(commits_are_sorted_whatever_their_numbers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
