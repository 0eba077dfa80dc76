/* Files as a whole: YAML's features and limits, other tools' files, and what an error may hide. */
#include <string.h>

#include "kinds.h"
#include "manifests.h"
#include "offsetctl/kinds/reset.h"

#define RESET(name) MANIFEST("OffsetReset", name) "{group: g, to: latest}\n"

static const char *repeated(const char *text, size_t times) {
    char *all = oc_alloc(test_arena, strlen(text) * times + 1, 1), *end = all;
    for (size_t i = 0; i < times; i++)
        end = stpcpy(end, text);
    return all;
}

static void anchors_and_merges_work(void **state) {
    (void)state;
    const oc_reset_topic *topics =
        oc_reset_spec_of(
            manifest_in(MANIFEST("OffsetReset",
                                 "r") "\n  group: g\n  topics:\n"
                                      "  - &first {name: a, partitions: &some [1], to: earliest}\n"
                                      "  - {name: b, <<: [{to: latest}, *first]}\n"
                                      "  - {name: c, partitions: *some, to: latest}\n"))
            ->topics.items;
    assert_string_equal(topics[1].topic.name, "b");
    assert_int_equal(topics[1].to.kind, OC_TARGET_LATEST);
    assert_int_equal(topics[1].partitions.items->id, 1);
    assert_int_equal(topics[2].partitions.items->id, 1);
}

static void yaml_that_could_mislead_a_reviewer_is_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"\n  group: g\n  to: latest\n  to: earliest\n",
         "a.yaml:7:3: \"to\" is given twice, first on line 6"},
        {"{group: *other, to: latest}", "*other names no anchor"},
        {"&self {group: g, to: *self}", "*self names no anchor"},
        {"{group: !env G, to: latest}", "the tag !env is not supported"},
        {"{group: \"a\\0b\", to: latest}", "NUL"},
        {"{group: g, to: latest, <<: 5}", "<< takes a mapping"},
        {"\n  group: {{ .Values.group }}\n  to: latest\n", "render it first"},
        {"\n  group: g\n  to: latest # note\r  createGroup: true\n",
         "a.yaml:6:20: an invisible line break"},
        {"\n  group: g\n  to: latest # note\xe2\x80\xa8  createGroup: true\n",
         "an invisible line break"},
        {"\n  group: g\n\tto: latest\n", "a.yaml:6:1: not valid YAML: a tab cannot indent"},
        {"\n  group:\xc2\xa0g\n  to: latest\n", "line 5 has a no-break space"},
        {"\n<<<<<<< HEAD\n  group: g\n=======\n", "line 5 has git's conflict marker"},
        {"\n  group: g\n  to: latest\n```\n", "line 7 has a Markdown fence"},
        {"\n  group: g\n  reason: fix: invoices\n", "put quotes around text"},
        {" {group: g, to: latest}\napiVersion: offsetctl/v1\n", "put --- between"},
        {"\n  group: caf\xe9\n  to: latest\n", "not UTF-8 text"}};
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_manifests manifests =
            manifests_in(oc_format(test_arena, MANIFEST("OffsetReset", "r") "%s", cases[i][0]));
        assert_contains(only_error(manifests), cases[i][1]);
        assert_int_equal(manifests.valid.len, 0);
    }
}

static void limits_are_named(void **state) {
    (void)state;
    const char *laughs = "\n  a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
    for (int i = 1; i < 10; i++)
        laughs = oc_format(test_arena, "%s  a%d: &a%d [%s]\n", laughs, i, i,
                           repeated(oc_format(test_arena, "*a%d, ", i - 1), 10));
    const char *cases[][2] = {
        {laughs, "100,000 values in a document"},
        {oc_format(test_arena, "{group: g, to: latest}\n%s",
                   repeated(oc_format(test_arena, "--- [&a [%s], %s]\n", repeated("x,", 999),
                                      repeated("*a,", 90)),
                            12)),
         "1,000,000 values that a file's aliases stand for"},
        {repeated("[", 100000), "64 levels of nesting"},
        {oc_format(test_arena, "[%s]", repeated("x,", 100000)), "100,000 values in a document"},
        {oc_format(test_arena, "{group: g, to: latest}\n%s", repeated("---\n", 100000)),
         "15,000 documents"},
        {repeated("\n%TAG !a! b", 101), "100 %TAG directives"},
        {repeated(" ", OC_MOST_FILE_BYTES), "larger than the limit of 8,388,608 bytes"}};
    for (size_t i = 0; i < OC_COUNT(cases); i++)
        assert_contains(only_error(manifests_in(
                            oc_format(test_arena, MANIFEST("OffsetReset", "r") "%s", cases[i][0]))),
                        cases[i][1]);
}

static void other_tools_files_are_passed_over(void **state) {
    (void)state;
    static const char *const texts[] = {
        "",
        "# only a comment\n",
        "---\n---\n",
        "just text",
        "- a\n- b\n",
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: offsetctl}\n",
        "apiVersion: eventhub.azure.upbound.io/v1beta1\nkind: ConsumerGroup\nspec: {}\n",
        "apiVersion: v1\nkind: Group\n",
        "a: !Ref b\na: *c\n? [d]\n: e\n",
        "state: {branch: offsetctl/state}\nname: offsetctl\n",
        "{{- if .on }}\nimage: a/offsetctl:{{ .Tag }}\nautoOffsetReset: latest\n{{- end }}\n"};
    for (size_t i = 0; i < OC_COUNT(texts); i++) {
        oc_manifests manifests = manifests_in(texts[i]);
        assert_int_equal(manifests.valid.len + manifests.errors.len, 0);
    }
}

static void a_misspelt_manifest_is_reported(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"apiVersion: ofsetctl/v1\nkind: OffsetReset",
         "a.yaml:1:13: apiVersion: \"ofsetctl/v1\" is not offsetctl/v1"},
        {"apiVersion: offsetctl/v2\nkind: OffsetReset", "is not offsetctl/v1"},
        {"apiVersion: offsetctl.io/v1\nkind: OffsetReset", "is not offsetctl/v1"},
        {"apiVersion: v1\nkind: OffsetReset", "is not offsetctl/v1"},
        {"apiversion: offsetctl/v1\nkind: OffsetReset", "did you mean \"apiVersion\"?"},
        {"kind: OffsetReset", "\"apiVersion\" is missing"},
        {"apiVersion: offsetctl/v1\nkind: OffsetRest",
         "a.yaml:2:7: unknown kind \"OffsetRest\"; did you mean \"OffsetReset\"?"},
        {"apiVersion: offsetctl/v1\nKind: OffsetReset", "\"kind\" is missing"},
        {"# neither", "\"kind\" is missing"},
        {"apiVersion:offsetctl/v1\nkind: OffsetReset", "not valid YAML"}};
    for (size_t i = 0; i < OC_COUNT(cases); i++)
        assert_contains(only_error(manifests_in(oc_format(
                            test_arena, "%s\nmetadata: {name: r}\nspec: {group: g, to: latest}\n",
                            cases[i][0]))),
                        cases[i][1]);
    assert_contains(
        only_error(manifests_in("[{apiVersion: offsetctl/v1, kind: OffsetReset, spec: {}}]")),
        "put --- between manifests");
}

static void a_bad_document_stops_no_other(void **state) {
    (void)state;
    oc_manifests manifests =
        manifests_in(RESET("z") "---\n" MANIFEST("OffsetReset", "bad") "{}\n---\n" RESET("a"));
    assert_contains(only_error(manifests), "a.yaml:9:7:");
    assert_string_equal(manifests.valid.items[0].name, "a");
    assert_non_null(oc_manifests_find(&manifests, KIND_RESET, "z"));
    assert_null(oc_manifests_find(&manifests, KIND_RULES, "z"));
    assert_true(oc_manifests_may_hide(&manifests, "bad", "elsewhere.yaml"));
    assert_false(oc_manifests_may_hide(&manifests, "deleted", "a.yaml"));
    assert_string_equal(oc_manifests_invalid(&manifests, KIND_RESET, test_arena).items->name,
                        "bad");
}

static void a_file_that_does_not_parse_cancels_nothing(void **state) {
    (void)state;
    oc_manifests manifests = manifests_in(RESET("first") "---\n]\n---\n" RESET("moved-here"));
    assert_int_equal(manifests.valid.len, 0);
    assert_true(oc_manifests_may_hide(&manifests, "unseen", "a.yaml"));
    assert_true(oc_manifests_may_hide(&manifests, "moved-here", "b.yaml"));
    assert_false(oc_manifests_may_hide(&manifests, "deleted", "b.yaml"));
    manifests = manifests_in(RESET("first") RESET("second"));
    assert_true(oc_manifests_may_hide(&manifests, "second", "a.yaml"));
}

static void a_name_used_twice_is_valid_nowhere(void **state) {
    (void)state;
    oc_memory_file files[] = {
        {"a.yaml", oc_bytes_of(RESET("r") "---\n" MANIFEST("ConsumerGroup", "r") "{}")},
        {"b/c.YML", oc_bytes_of(RESET("r"))}};
    oc_manifests manifests = manifests_in_files(files, 2);
    assert_int_equal(manifests.errors.len, 2);
    assert_contains(problem_text(manifests.errors.items[0]),
                    "a.yaml:1:1: the name \"r\" is also used at b/c.YML:1:1");
    assert_null(oc_manifests_find(&manifests, KIND_RESET, "r"));
    assert_non_null(oc_manifests_find(&manifests, KIND_RULES, "r"));
    assert_true(oc_manifests_may_hide(&manifests, "r", "a.yaml"));
    files[1].content = oc_bytes_of(MANIFEST("OffsetReset", "r") "{}");
    manifests = manifests_in_files(files, 2);
    assert_null(oc_manifests_find(&manifests, KIND_RESET, "r"));
}

static const oc_tree *sound_tree;
static const char *lost_file;

static int list_all(oc_tree_entries *out, const oc_tree *tree, const char *path, oc_arena *arena,
                    oc_error *err) {
    (void)tree;
    return sound_tree->list(out, sound_tree, path, arena, err);
}

static int read_all_but_one(oc_bytes *out, const oc_tree *tree, const char *path, size_t max_bytes,
                            oc_arena *arena, oc_error *err) {
    (void)tree;
    if (strcmp(path, lost_file) == 0)
        return oc_fail(err, OC_REASON_SOURCE_FAILED, "cannot use the cache");
    return sound_tree->read(out, sound_tree, path, max_bytes, arena, err);
}

static void a_fault_of_the_cache_is_no_verdict_on_a_manifest(void **state) {
    (void)state;
    oc_memory_file files[] = {
        {"a.yaml", oc_bytes_of(MANIFEST("OffsetReset", "r") "{group: g, to: {file: a.csv}}")},
        {"a.csv", oc_bytes_of("t,0,1")}};
    sound_tree = oc_tree_in_memory(files, OC_COUNT(files), test_arena);
    oc_tree tree = {list_all, read_all_but_one};
    for (size_t i = 0; i < OC_COUNT(files); i++) {
        const char *root = "";
        oc_manifests manifests;
        oc_error err;
        lost_file = files[i].path;
        assert_int_equal(oc_manifests_load(&manifests, oc_all_kinds, &tree, (oc_texts){&root, 1, 0},
                                           test_arena, &err),
                         -1);
        assert_int_equal(err.reason, OC_REASON_SOURCE_FAILED);
    }
}

/* So many files are shared between two threads. */
enum { MANY = 120 };

static oc_memory_file *many_files(void) {
    oc_memory_file *files = oc_alloc(test_arena, MANY + 1, sizeof *files);
    for (int i = 0; i < MANY; i++)
        files[i] = (oc_memory_file){oc_format(test_arena, "%03d.yaml", i),
                                    oc_bytes_of(oc_format(test_arena, RESET("r%03d"), i))};
    files[MANY] = (oc_memory_file){"a.csv", oc_bytes_of("t,0,1")};
    return files;
}

static void one_of_many_files_counts_the_same_wherever_it_is(void **state) {
    (void)state;
    static const struct {
        const char *text, *error;
        size_t valid;
        bool may_hide;
    } cases[] = {{RESET("own"), .valid = MANY},
                 {MANIFEST("OffsetReset", "own") "{group: g, to: {file: a.csv}}", .valid = MANY},
                 {MANIFEST("OffsetReset", "own") "{group: g}", "\"to\"", MANY - 1, true},
                 {"{{- if .Values.enabled }}\na: [\n", .valid = MANY - 1, .may_hide = true}};
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        for (size_t place = 0; place < MANY; place += 17) {
            oc_memory_file *files = many_files();
            files[place].content = oc_bytes_of(cases[i].text);
            oc_manifests manifests = manifests_in_files(files, MANY + 1);
            assert_int_equal(manifests.valid.len, cases[i].valid);
            assert_int_equal(oc_manifests_may_hide(&manifests, "own", files[place].path),
                             cases[i].may_hide);
            if (cases[i].error == NULL)
                assert_int_equal(manifests.errors.len, 0);
            else
                assert_contains(only_error(manifests), cases[i].error);
        }
    }
}

static void many_files_share_their_names_and_limits(void **state) {
    (void)state;
    oc_memory_file *files = many_files();
    files[MANY - 1].content = files[0].content;
    oc_manifests manifests = manifests_in_files(files, MANY);
    assert_int_equal(manifests.valid.len, MANY - 2);
    assert_contains(problem_text(manifests.errors.items[0]), "also used at 119.yaml");

    for (int i = 0; i < MANY; i++) {
        oc_texts topics = {0};
        for (int j = 0; j < 168; j++)
            OC_PUSH(test_arena, topics, oc_format(test_arena, "t%d-%d", i, j));
        files[i].content = oc_bytes_of(oc_format(
            test_arena, MANIFEST("OffsetReset", "r%d") "{group: g, to: latest, topics: [%s]}", i,
            oc_texts_join(test_arena, topics, SIZE_MAX)));
    }
    assert_contains(only_error(manifests_in_files(files, MANY)),
                    "119.yaml:1:1: over the limit of 20,000 different topics");

    for (int i = 0; i < MANY; i++)
        files[i].content = oc_bytes_of(repeated(RESET("same") "---\n", 168));
    manifests = manifests_in_files(files, MANY);
    assert_contains(problem_text(*OC_LAST(manifests.errors)),
                    "119.yaml:1:1: with this file, the repository is over the limit of 20,000");
}

static void a_fault_of_the_cache_fails_a_load_of_many_files(void **state) {
    (void)state;
    const oc_memory_file *files = many_files();
    sound_tree = oc_tree_in_memory(files, MANY, test_arena);
    for (size_t place = 0; place < MANY; place += 17) {
        const char *root = "";
        oc_error err;
        lost_file = files[place].path;
        assert_int_equal(oc_manifests_load(&(oc_manifests){0}, oc_all_kinds,
                                           &(oc_tree){list_all, read_all_but_one},
                                           (oc_texts){&root, 1, 0}, test_arena, &err),
                         -1);
        assert_string_equal(err.message, "cannot use the cache");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(anchors_and_merges_work),
                                       TEST(yaml_that_could_mislead_a_reviewer_is_refused),
                                       TEST(limits_are_named),
                                       TEST(a_fault_of_the_cache_is_no_verdict_on_a_manifest),
                                       TEST(other_tools_files_are_passed_over),
                                       TEST(a_misspelt_manifest_is_reported),
                                       TEST(a_bad_document_stops_no_other),
                                       TEST(a_file_that_does_not_parse_cancels_nothing),
                                       TEST(a_name_used_twice_is_valid_nowhere),
                                       TEST(one_of_many_files_counts_the_same_wherever_it_is),
                                       TEST(many_files_share_their_names_and_limits),
                                       TEST(a_fault_of_the_cache_fails_a_load_of_many_files)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
