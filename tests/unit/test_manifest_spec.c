/* What a manifest means, what is refused, and its digest and printed form. */
#include <string.h>

#include "manifests.h"
#include "offsetctl/base/system.h"
#include "offsetctl/kinds/recovery.h"
#include "offsetctl/kinds/reset.h"
#include "offsetctl/kinds/rules.h"

#define RESET(spec) MANIFEST("OffsetReset", "r") "{" spec "}"
#define RULES(spec) MANIFEST("ConsumerGroup", "billing") "{" spec "}"
#define RECOVERY(spec) MANIFEST("DeadLetterRecovery", "r") "{" spec "}"
#define NINE_O_CLOCK INT64_C(1798102800000)

static const char full_reset[] =
    RESET("cluster: prod, group: billing, reason: Invoices were dropped, to: {time: "
          "2026-12-24T09:00:00Z}, "
          "topics: [orders, {name: refunds, partitions: [2, 0], to: earliest}, "
          "{name: fees, partitions: [3], to: {shift: 1}, expect: {3: 812}}, "
          "{name: queues, to: {offsets: {'broker-a:0': 5}, outOfRange: clamp}}], "
          "limits: {maxSkipped: 0, maxReplayed: 2000000}, createGroup: true, "
          "notBefore: 2026-12-26T02:00:00Z, expires: 2026-12-27T00:00:00Z, drain: {hook: app, "
          "timeout: 5m}");
static const char full_rules[] =
    RULES("topics: [{name: orders, initial: earliest, outOfRange: latest, atLeast: {ago: 6h}}, "
          "{name: fixtures, exactly: {offset: 0}}], enforce: false, cooldown: 1m, "
          "health: {maxLag: 50000, maxTimeLag: 5m, stalledAfter: 4m}");
static const char full_recovery[] =
    RECOVERY("group: orders, topic: dlq, deliver: {hook: retry}, unblock: {hook: flags}, "
             "recoveryGroup: progress, skip: [{partition: 0, offset: 17}], rate: 200");

static void every_target_is_read(void **state) {
    (void)state;
    static const struct {
        const char *text;
        oc_target_kind kind;
        int64_t value;
        const char *name;
    } cases[] = {{"earliest", OC_TARGET_EARLIEST, 0, NULL},
                 {"LATEST", OC_TARGET_LATEST, 0, NULL},
                 {"{time: 2026-12-24 14:30:00+05:30}", OC_TARGET_TIME, NINE_O_CLOCK, NULL},
                 {"{time: 1798102800000}", OC_TARGET_TIME, NINE_O_CLOCK, NULL},
                 {"{ago: 1d12h}", OC_TARGET_AGO, 36 * OC_HOUR, NULL},
                 {"{offset: 9007199254740993}", OC_TARGET_OFFSET, 9007199254740993, NULL},
                 {"{shift: -100}", OC_TARGET_SHIFT, -100, NULL},
                 {"{shift: +1}", OC_TARGET_SHIFT, 1, NULL},
                 {"{fromEnd: 5}", OC_TARGET_FROM_END, 5, NULL},
                 {"{group: no}", OC_TARGET_GROUP, 0, "no"},
                 {"{before: 010}", OC_TARGET_BEFORE, 0, "010"}};
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_target to = oc_reset_spec_of(manifest_in(oc_format(test_arena, RESET("group: g, to: %s"),
                                                              cases[i].text)))
                           ->to;
        assert_int_equal(to.kind, cases[i].kind);
        assert_int_equal(to.value, cases[i].value);
        assert_true(oc_text_equal(to.name, cases[i].name));
    }
}

static void a_topic_inherits_the_target(void **state) {
    (void)state;
    const oc_reset_topic *topics = oc_reset_spec_of(manifest_in(full_reset))->topics.items;
    assert_int_equal(topics[0].to.value, NINE_O_CLOCK);
    assert_int_equal(topics[1].to.kind, OC_TARGET_EARLIEST);
    assert_int_equal(topics[1].partitions.items[1].id, 2);
    assert_int_equal(oc_offsets_find(topics[2].expect, (oc_partition){.id = 3}), 812);
    assert_int_equal(oc_offsets_find(topics[3].to.offsets, (oc_partition){.broker = "broker-a"}),
                     5);
}

static void clamp_reaches_only_what_it_was_given_for(void **state) {
    (void)state;
    const oc_reset_topic *topics =
        oc_reset_spec_of(
            manifest_in(
                RESET("group: g, to: {offset: 1, outOfRange: clamp}, topics: [a, {name: b, to: "
                      "{offset: 2}}]")))
            ->topics.items;
    assert_true(topics[0].to.clamp);
    assert_false(topics[1].to.clamp);
    topics = oc_reset_spec_of(
                 manifest_in(
                     RESET("group: g, to: {offset: 1}, topics: [a, {name: b, outOfRange: clamp}]")))
                 ->topics.items;
    assert_false(topics[0].to.clamp);
    assert_true(topics[1].to.clamp);
    topics =
        oc_reset_spec_of(
            manifest_in(RESET("group: g, outOfRange: clamp, topics: [{name: a, to: {offset: 2}}]")))
            ->topics.items;
    assert_true(topics[0].to.clamp);
}

static void defaults_are_filled_in(void **state) {
    (void)state;
    const oc_manifest *rules = manifest_in(RULES("topics: [{name: t, atLeast: {fromEnd: 9}}]"));
    assert_string_equal(rules->group.name, "billing");
    assert_true(oc_rules_spec_of(rules)->enforce);
    assert_int_equal(oc_rules_spec_of(rules)->cooldown, 10 * OC_MINUTE);
    assert_int_equal(rules->limits.max_skipped, OC_UNSET);
    assert_int_equal(
        oc_rules_spec_of(manifest_in(RULES("topics: [{name: t, initial: latest}]")))->cooldown, 0);
    const oc_manifest *recovery = manifest_in(RECOVERY("group: g, deliver: {republish: retry}"));
    assert_string_equal(oc_recovery_spec_of(recovery)->recovery_group, "g-dlq-recovery");
    assert_int_equal(oc_recovery_spec_of(recovery)->deliver, OC_DELIVER_RETRY);
    assert_int_equal(oc_recovery_spec_of(recovery)->rate, OC_UNSET);
}

static void mistakes_are_named_and_placed(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {RESET("gruop: g, to: latest"),
         "a.yaml:4:8: spec: unknown field \"gruop\"; did you mean \"group\"?"},
        {RESET("group: g, to: latest, maxSkipped: 0"), "it belongs under \"limits\""},
        {RESET("group: g, to: {shift:-1}"), "put a space after the colon of \"shift:\""},
        {RESET("to: latest"), "\"group\" is missing"},
        {RESET("group: g"), "\"to\" is missing"},
        {RESET("group: '', to: latest"), "group: it is empty"},
        {RESET("group: \"a\\nb\", to: latest"), "a line break or an invisible character"},
        {RESET("group: [a, b], to: latest"), "expected text, found a list"},
        {RESET("group: g, to: erliest"),
         "a.yaml:4:22: to: \"erliest\" is not a target; did you mean \"earliest\"?"},
        {RESET("group: g, to: 2026-12-24T09:00:00Z"), "did you mean {time: 2026-12-24T09:00:00Z}?"},
        {RESET("group: g, to: 40"), "did you mean {offset: 40}?"},
        {RESET("group: g, to: {time: 2026-12-24T09:00:00}"),
         "a.yaml:4:29: time: \"2026-12-24T09:00:00\" has no time zone"},
        {RESET("group: g, to: {offset: 010}"), "not a whole number"},
        {RESET("group: g, to: {offset: 1e3}"), "not a whole number"},
        {RESET("group: g, to: {offset: 9223372036854775808}"), "not a whole number"},
        {RESET("group: g, to: {offset: -1}"), "the least is 0"},
        {RESET("group: g, to: {offset: 1, shift: 1}"), "give \"offset\" or \"shift\", not both"},
        {RESET("group: g, to: {}"), "give one of time, ago"},
        {RESET("group: g, to: {offsets: {0: 1}}"), "add \"topics\""},
        {RESET("group: g, to: {offsets: {0: 1,500}}, topics: [t]"), "found nothing"},
        {RESET("group: g, to: {group: g}"), "its own offsets"},
        {RESET("group: g, to: {before: r}"), "roll itself back"},
        {RESET("group: g, to: latest, createGroup: yes"), "write true or false"},
        {RESET("group: g, to: latest, outOfRange: skip"), "\"skip\" is not clamp"},
        {RESET("group: g, to: latest, notBefore: 1798102800000, expires: 1798102800000"),
         "must be later"},
        /* An emptied list must never come to mean everything. */
        {RESET("group: g, to: latest, topics: []"), "topics: it is empty"},
        {RESET("group: g, to: latest, topics: "), "\"topics\" has no value"},
        {RESET("group: g, to: latest, topics: [{name: t, partitions: []}]"),
         "partitions: it is empty"},
        {RESET("group: g, to: latest, limits: {maxSkipped: }"), "\"maxSkipped\" has no value"},
        {RESET("group: g, topics: [t]"), "\"t\" has no target"},
        {RESET("group: g, to: latest, topics: ['t:0']"), "choose partitions with"},
        {RESET("group: g, to: latest, topics: [t, {name: t, partitions: [0]}]"), "listed twice"},
        {RESET("group: g, to: latest, topics: [{name: t, partitions: [0]}, t]"), "listed twice"},
        {RESET("group: g, to: {offsets: {1: 5}}, topics: [t, {name: t, partitions: [1], to: "
               "latest}]"),
         "t/1 is listed twice"},
        {RESET("group: g, to: latest, topics: [{name: t, partitions: [1, 1]}]"),
         "1 is given twice"},
        {RESET("group: g, to: latest, topics: [{name: t, partitions: [0-3]}]"), "not a partition"},
        {RESET("group: g, to: {offsets: {1: 5}}, topics: [{name: t, partitions: [0]}]"),
         "name different partitions"},
        {RESET("group: g, to: latest, topics: [{name: t, partitions: [0], expect: {1: 5}}]"),
         "does not move"},
        {MANIFEST("OffsetReset", "../r") "{group: g, to: latest}", "is not a name"},
        {RULES("topics: [{name: t, initial: {shift: 1}}]"), "a rule cannot use it"},
        {RULES("topics: [{name: t, initial: latest, exactly: latest}]"), "no other rule"},
        {RULES("topics: [t, t]"), "listed twice"},
        {RECOVERY("group: g, deliver: {republish: original}, unblock: {hook: h}"),
         "cannot go with \"republish\""},
        {RECOVERY("group: g, topic: t, deliver: {republish: {topic: t}}"),
         "dead-letter topic itself"},
        {RECOVERY("group: g, deliver: {republish: orders}"), "or {topic: NAME}"},
        {RECOVERY("group: g, deliver: {hook: h}, recoveryGroup: g"), "cannot be the main group"},
        {RECOVERY("group: g, deliver: {hook: h}, rate: 0"), "the least is 1"}};
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_manifests manifests = manifests_in(cases[i][0]);
        assert_contains(only_error(manifests), cases[i][1]);
        assert_int_equal(manifests.valid.len, 0);
    }
}

/* If this fails, every ledger would report its applied requests as edited. Fix the code. */
static void digests_never_change(void **state) {
    (void)state;
    assert_string_equal(manifest_in(full_reset)->digest,
                        "9ff535a5d7286abb298f7cf151eb1cf7292937dd3012470e563e6acc50c73570");
    assert_string_equal(manifest_in(full_rules)->digest,
                        "8bb97524a5f9d5a7cc2be5001fd3dc59845555f466e8e0950e7f924dd5c6805a");
    assert_string_equal(manifest_in(full_recovery)->digest,
                        "aecec1053066599107885ba8a01f1f83f749e028102356431bd1c5576591267b");
    oc_memory_file files[] = {{"a.yaml", oc_bytes_of(RESET("group: g, to: {file: a.csv}"))},
                              {"a.csv", oc_bytes_of("t,0,5\n")}};
    assert_string_equal(manifests_in_files(files, 2).valid.items->digest,
                        "b5a392a94e5d8a04aa8dfdd8ddd7c1efc47912df707615c87622786095d73c9f");
}

static void a_digest_follows_meaning_and_not_layout(void **state) {
    (void)state;
    assert_string_equal(
        manifest_in(RESET("group: g, to: {ago: 90m}, topics: [a, b], reason: Why"))->digest,
        manifest_in(RESET("reason: \"Why\\n\", createGroup: false, group: 'g', topics: [{name: b, "
                          "to: {ago: PT1H30M}}, {name: a, to: {ago: 1.5h}}]"))
            ->digest);
    static const char *const specs[] = {"to: earliest",
                                        "to: latest",
                                        "to: {offset: 0}",
                                        "to: {offset: 1}",
                                        "to: {shift: 1}",
                                        "to: {offset: 1, outOfRange: clamp}",
                                        "to: {group: x}",
                                        "to: {before: x}",
                                        "to: latest, cluster: x",
                                        "to: latest, reason: x",
                                        "to: latest, topics: [x]",
                                        "to: latest, topics: [{name: x, partitions: [0]}]",
                                        "to: latest, topics: [{name: x, expect: {0: 0}}]",
                                        "to: latest, limits: {maxSkipped: 0}",
                                        "to: latest, limits: {maxReplayed: 0}",
                                        "to: latest, drain: {hook: x}",
                                        "to: latest, drain: {hook: x, timeout: 1s}",
                                        "to: latest, createGroup: true",
                                        "to: latest, expires: 1798102800000",
                                        "to: latest, notBefore: 1798102800000",
                                        "topics: [{name: x, to: latest}, {name: z, to: earliest}]",
                                        "topics: [{name: z, to: latest}, {name: x, to: earliest}]"};
    oc_texts digests = {0};
    for (size_t i = 0; i < OC_COUNT(specs); i++)
        oc_texts_add(&digests,
                     manifest_in(oc_format(test_arena, RESET("group: g, %s"), specs[i]))->digest,
                     test_arena);
    assert_int_equal(digests.len, OC_COUNT(specs));
}

static void what_is_printed_reads_back(void **state) {
    (void)state;
    static const char *const texts[] = {
        full_reset,
        full_rules,
        full_recovery,
        RULES(""),
        RULES("health: {}, cooldown: 0, topics: [t, {name: u, atLeast: latest}]"),
        RECOVERY("group: g, deliver: {republish: {topic: '%RETRY%g'}}"),
        RECOVERY("group: g, deliver: {republish: original}"),
        RESET("group: 'null', to: {group: '~'}, topics: ['010', 'no']"),
        RESET("group: '#a: {b}, \"c\" \\', to: latest, reason: \"x\\n  to: "
              "earliest\\u2028\\u0085\\e\\t\\U0001F600\"")};
    for (size_t i = 0; i < OC_COUNT(texts); i++) {
        const oc_manifest *manifest = manifest_in(texts[i]);
        oc_capture capture;
        oc_manifest_print(oc_capture_begin(&capture), manifest);
        assert_string_equal(manifest_in(oc_capture_end(&capture, test_arena).data)->digest,
                            manifest->digest);
    }
}

/* Each case in the file is a line "=== KIND SPEC", the digest, and the spec as it is printed. */
static void every_field_and_target_keeps_its_digest_and_printed_form(void **state) {
    (void)state;
    oc_bytes recorded;
    oc_error err;
    assert_int_equal(
        oc_file_read(&recorded, "tests/fixtures/manifests.txt", SIZE_MAX / 2, test_arena, &err), 0);
    oc_capture all;
    FILE *out = oc_capture_begin(&all);
    for (const char *at = recorded.data; (at = strstr(at, "=== ")) != NULL; at++) {
        char *spec = oc_text_slice(test_arena, at + 4, strcspn(at + 4, "\n"));
        const char *kind = strsep(&spec, " ");
        oc_memory_file files[] = {
            {"a.yaml", oc_bytes_of(oc_format(test_arena, MANIFEST("%s", "r") "%s", kind, spec))},
            {"offsets.csv", oc_bytes_of("orders,0,5\norders,1,6\nrefunds,1,7\n")}};
        oc_manifests manifests = manifests_in_files(files, OC_COUNT(files));
        assert_int_equal(manifests.valid.len, 1);
        oc_capture one;
        oc_manifest_print(oc_capture_begin(&one), manifests.valid.items);
        fprintf(out, "=== %s %s\n%s\n%s", kind, spec, manifests.valid.items->digest,
                strstr(oc_capture_end(&one, test_arena).data, "spec:\n") + strlen("spec:\n"));
    }
    assert_string_equal(oc_capture_end(&all, test_arena).data, recorded.data);
}

static void a_character_that_turns_text_around_is_printed_as_an_escape(void **state) {
    (void)state;
    oc_capture capture;
    oc_manifest_print(oc_capture_begin(&capture), manifest_in(RULES("reason: \"a\\u2067b\"")));
    assert_contains(oc_capture_end(&capture, test_arena).data, "reason: \"a\\u2067b\"\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_target_is_read),
        TEST(a_topic_inherits_the_target),
        TEST(clamp_reaches_only_what_it_was_given_for),
        TEST(defaults_are_filled_in),
        TEST(mistakes_are_named_and_placed),
        TEST(digests_never_change),
        TEST(every_field_and_target_keeps_its_digest_and_printed_form),
        TEST(a_character_that_turns_text_around_is_printed_as_an_escape),
        TEST(a_digest_follows_meaning_and_not_layout),
        TEST(what_is_printed_reads_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
