/* tests/fixtures/ledger-1 is format 1 as it was first released, and never changes.
 * tests/fixtures/ledger-additions shows the optional keys that later releases have added. */
#include <string.h>

#include "kinds.h"
#include "kinds/rules/planning.h"
#include "ledger/format.h"
#include "offsetctl/base/secret.h"
#include "offsetctl/base/system.h"
#include "shell.h"

#define FIXTURE "tests/fixtures/ledger-1"
#define ADDITIONS "tests/fixtures/ledger-additions"
#define NINE_O_CLOCK INT64_C(1798102800000)

typedef struct {
    const char *path; /* Within its ledger. */
    oc_bytes content;
} fixture_file;
typedef OC_VEC(fixture_file) fixture_files;

static oc_bytes read_fixture(const char *folder, const char *path) {
    oc_bytes content;
    oc_error err;
    const char *full = oc_format(test_arena, "%s/%s", folder, path);
    assert_succeeds(oc_file_read(&content, full, 1 << 20, test_arena, &err), &err);
    return content;
}

static fixture_files all_fixtures(void) {
    static const char *const folders[] = {FIXTURE, ADDITIONS};
    fixture_files files = {0};
    for (size_t i = 0; i < OC_COUNT(folders); i++) {
        char *rest = (char *)shell("cd \"$PROJECT\"/%s; find * -type f", folders[i]);
        for (const char *path; (path = strsep(&rest, "\n")) != NULL;)
            OC_PUSH(test_arena, files, ((fixture_file){path, read_fixture(folders[i], path)}));
    }
    return files;
}

static const char *path_of(const char *name) {
    oc_record record = {.status = {.kind = KIND_RESET, .name = name}};
    return oc_ledger_path(test_arena, (oc_ledger_file){OC_FILE_RECORD, &record});
}

static void check_reset(const oc_record *record) {
    const oc_move *moves = record->status.moves.items;
    assert_int_equal(record->status.phase, OC_PHASE_APPLIED);
    assert_int_equal(record->status.reason, OC_REASON_RESOLVED);
    assert_int_equal(record->status.replayed, 60);
    assert_int_equal(record->first_seen, NINE_O_CLOCK);
    assert_int_equal(record->intent.deadline, NINE_O_CLOCK + 330250);
    assert_string_equal(record->intent.topics.items[0].id, "q1Sh-9_ISia_zwGINzRvyQ");
    assert_string_equal(OC_LAST(record->history)->by, "on-call");
    assert_int_equal(record->status.moves.len, 3);
    assert_true(moves[0].before == 100 && moves[0].target == 40);
    assert_true(moves[0].earliest == 7 && moves[0].latest == 120);
    assert_int_equal(moves[1].before, INT64_C(9007199254740993));
    assert_int_equal(moves[1].notes, OC_MOVE_MOVING | OC_MOVE_NO_LATER_RECORD);
    assert_true(moves[2].before == OC_NO_OFFSET && moves[2].notes == OC_MOVE_CLAMPED);
    assert_int_equal(record->outbox.items[0].status.moves.len, 0);
    assert_int_equal(record->outbox.items[1].status.moves.len, 3);
    assert_int_equal(record->outbox.items[1].type, OC_EVENT_CAUGHT_UP);
}

static void a_ledger_of_format_1_opens(void **state) {
    shell("git init -qb offsetctl/state remote; cp -r \"$PROJECT\"/" FIXTURE "/. remote; cd remote;"
          "git add .; git commit -qm Ledger");
    oc_ledger *ledger = NULL;
    oc_error err;
    assert_succeeds(
        oc_ledger_open(&ledger, oc_all_kinds, config_for_remote("remote", "cache"), &err), &err);
    assert_succeeds(oc_ledger_refresh(ledger, &err), &err);
    const oc_ledger_view *view = oc_ledger_current(ledger);
    check_reset(oc_view_record(view, KIND_RESET, "replay-billing"));
    const oc_record *undo = oc_view_record(view, KIND_RESET, "Undo/Büro");
    assert_true(undo->intent.retry && undo->status.moves.items[0].target == OC_NO_OFFSET);
    oc_seen_topics seen = oc_rules_record_of(oc_view_record(view, KIND_RULES, "billing"))->seen;
    assert_string_equal(oc_partition_text(test_arena, seen.items[0].partitions.items[1]),
                        "events/broker-b:0");
    assert_string_equal(oc_partition_text(test_arena, seen.items[1].partitions.items[1]),
                        "orders/1");
    assert_int_equal(oc_view_record(view, KIND_RECOVERY, "orders-dlq")->status.backlog->keys, 12);
    assert_string_equal(oc_view_hold(view, "billing-app")->restore, "{\"replicas\": 3}");
    assert_string_equal(oc_view_cluster(view, "prod")->id, "MkU3OEVBNTcwNTJENDM2Qg");
    assert_true(oc_texts_have(oc_view_cluster(view, "orders-mq")->broadcasting, "cache-warmers"));
    oc_ledger_free(ledger);
}

static void each_file_is_written_as_it_was_read(void **state) {
    fixture_files files = all_fixtures();
    assert_true(files.len >= 10);
    OC_EACH (stored, files) {
        oc_ledger_file file;
        oc_error err;
        assert_succeeds(
            oc_ledger_decode(&file, oc_all_kinds, stored->path, stored->content, test_arena, &err),
            &err);
        assert_string_equal(oc_ledger_encode(test_arena, file).data, stored->content.data);
        oc_moves moves = {0};
        if (file.type == OC_FILE_RECORD)
            moves = oc_moves_copy(test_arena, ((const oc_record *)file.value)->status.moves);
        assert_succeeds(
            oc_ledger_read_back(&file, oc_all_kinds, stored->path, file, moves, test_arena, &err),
            &err);
        assert_string_equal(oc_ledger_encode(test_arena, file).data, stored->content.data);
    }
}

/* Adds each field of `shape` to `all`, and those that `object` has to `used`. */
static void note_fields(oc_map *used, oc_texts *all, const oc_shape *shape, const oc_json *object) {
    if (shape->first != NULL)
        note_fields(used, all, shape->first, object);
    for (const oc_shape_field *field = shape->fields; field < shape->fields + shape->count;
         field++) {
        if (field->form == OC_AS_OWN) {
            OC_EACH (kind, oc_all_kinds)
                if (kind->own_shape != NULL)
                    note_fields(used, all, kind->own_shape, object);
            continue;
        }
        const char *id = oc_format(test_arena, "\"%s\" (%p)", field->key, (const void *)field);
        const oc_json *member = oc_json_get(object, field->key);
        oc_texts_add(all, id, test_arena);
        if (oc_json_type_of(member) != OC_JSON_NULL)
            oc_map_put(used, id, field, test_arena);
        if (field->shape != NULL)
            note_fields(used, all, field->shape, member);
        for (size_t i = 0; field->shape != NULL && i < oc_json_len(member); i++)
            note_fields(used, all, field->shape, oc_json_at(member, i));
    }
}

static void the_fixture_uses_every_field(void **state) {
    oc_map used = {0};
    oc_texts all = {0};
    fixture_files files = all_fixtures();
    OC_EACH (stored, files) {
        oc_json *root = NULL;
        oc_error err;
        assert_succeeds(oc_json_parse(&root, stored->content, &err), &err);
        note_fields(&used, &all, oc_file_shapes[oc_ledger_type_at(oc_all_kinds, stored->path)],
                    root);
        oc_json_free(root);
    }
    OC_EACH (id, all)
        if (oc_map_get(&used, *id) == NULL)
            fail_msg("no file in " ADDITIONS " has the field %s", *id);
}

static int decode_edited(const char *from, const char *to, oc_error *err) {
    const char *path = path_of("replay-billing"), *text = read_fixture(FIXTURE, path).data;
    const char *at = strstr(text, from);
    assert_non_null(at);
    text = oc_format(test_arena, "%.*s%s%s", (int)(at - text), text, to, at + strlen(from));
    return oc_ledger_decode(&(oc_ledger_file){0}, oc_all_kinds, path, oc_bytes_of(text), test_arena,
                            err);
}

static void damage_is_named(void **state) {
    static const struct {
        const char *from, *to, *said;
    } cases[] = {
        {"\"format\": 1", "\"format\": 2, \"more\": 1",
         "has format 2, and this offsetctl reads up to 1"},
        {"\"format\": 1,", "", "replay-billing.json: it has no \"format\": 1"},
        {"\"format\": 1", "\"format\": \"1\"", "it has no \"format\": 1"},
        {"  \"kind\"", "<<<<<<< HEAD\n", "not valid JSON at line 3"},
        {"\"skipped\": 5", "\"skipped\": 5, \"skipped\": 6", "not valid JSON"},
        {"\"intent\"", "\"intnet\"", "unknown key \"intnet\""},
        {"\"Applied\"", "\"Done\"", "\"phase\": unknown phase \"Done\""},
        {"\"Applied\"", "null", "\"phase\": expected text"},
        {"\"Resolved\"", "7", "\"reason\": expected text"},
        {"\"before\": 100, ", "", "\"partitions\": entry 1: \"before\" is missing"},
        {"\"before\": 100", "\"before\": \"100\"", "\"before\": expected null or a whole number"},
        {"\"before\": 100", "\"before\": 1e2", "\"before\": expected null or a whole number"},
        {"\"before\": 100", "\"before\": -2", "\"before\": expected null or a whole number"},
        {"\"partition\": 1", "\"partition\": 4294967297", "expected a partition's number"},
        {"\"partition\": 1", "\"partition\": 0", "has orders/0 twice"},
        {"2026-12-24T09:00:00Z", "2026-12-24T09:00:00", "\"firstSeen\": expected a time"},
        {"\"Clamped\"", "\"\\u001b[2J\"", "unknown word \" [2J\""},
        {"\"replay-billing\"", "\"other\"", "by its name it belongs at resets/d9/other.json"},
        {"\"OffsetReset\"", "\"ConsumerGroup\"", "by its name it belongs at groups/"},
    };
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_error err;
        assert_fails(decode_edited(cases[i].from, cases[i].to, &err), &err,
                     OC_REASON_LEDGER_DAMAGED, cases[i].said);
    }
}

static void a_file_that_was_repaired_on_windows_is_read(void **state) {
    oc_error err;
    assert_succeeds(decode_edited("{\n", "\xef\xbb\xbf{\r\n", &err), &err);
}

static void every_name_has_a_safe_file_of_its_own(void **state) {
    const char *names[] = {"billing",
                           "Billing",
                           "BILLING",
                           "a/b",
                           "a_b",
                           "a\\b",
                           "../../x",
                           ".git",
                           "..",
                           "-rf",
                           "",
                           "nul",
                           "com1.x",
                           "a b",
                           "a:b",
                           "a\nb",
                           "é",
                           "e\xcc\x81",
                           oc_format(test_arena, "%0300d", 1),
                           oc_format(test_arena, "%0300d", 2)};
    oc_texts files = {0};
    for (size_t i = 0; i < OC_COUNT(names); i++) {
        const char *file = path_of(names[i]) + strlen("resets/00/");
        assert_int_equal(strspn(file, "abcdefghijklmnopqrstuvwxyz0123456789-_.+"), strlen(file));
        assert_true(*file != '.' && strlen(file) <= 105);
        assert_false(oc_starts_with(file, "nul.") || oc_starts_with(file, "com1."));
        oc_texts_add(&files, file, test_arena);
    }
    assert_int_equal(files.len, OC_COUNT(names));
    assert_string_equal(path_of("console.v2") + strlen("resets/00/"), "console.v2.json");
}

static void a_commit_message_is_an_audit_entry(void **state) {
    oc_record old = {.status = {.kind = KIND_RESET,
                                .name = "replay",
                                .phase = OC_PHASE_WAITING,
                                .reason = OC_REASON_GROUP_ACTIVE}};
    oc_record record = {.status = {.kind = KIND_RESET,
                                   .name = "replay",
                                   .file = "a.yaml",
                                   .cluster = "prod",
                                   .group = "billing",
                                   .why = "Lost\nOffsetReset other: new -> Applied",
                                   .message = "Used hunter2-token",
                                   .phase = OC_PHASE_APPLYING,
                                   .replayed = 1200},
                        .commit = "9f2c51d07be34a6c",
                        .author = "Team <team@example.com>",
                        .intent.attempt = "abc"};
    OC_PUSH(test_arena, record.status.moves, (oc_move){0});
    oc_ledger_view view = {0};
    oc_ledger_change change = {.subject = "Apply replay"};
    OC_PUSH(test_arena, view.records, &old);
    OC_PUSH(test_arena, change.records, record);
    OC_PUSH(test_arena, change.released, "app");
    OC_PUSH(test_arena, change.clusters, (oc_cluster_record){.name = "prod", .id = "id-1"});
    oc_secret_declare("hunter2-token");
    assert_string_equal(oc_ledger_message(test_arena, &change, &view),
                        "Apply replay\n\n"
                        "OffsetReset replay: Waiting (GroupActive) -> Applying\n"
                        "  group     billing on prod\n"
                        "  message   Used ***\n"
                        "  offsets   1 partition, 1,200 replayed, 0 skipped\n"
                        "  why       Lost OffsetReset other: new -> Applied\n"
                        "  manifest  a.yaml at 9f2c51d07be3\n"
                        "  author    Team <team@example.com>\n"
                        "  attempt   abc\n"
                        "Hook app: released\n"
                        "Cluster prod: pinned to id-1\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(a_ledger_of_format_1_opens),
        TEST_IN_FOLDER(each_file_is_written_as_it_was_read),
        TEST_IN_FOLDER(the_fixture_uses_every_field),
        TEST(damage_is_named),
        TEST(a_file_that_was_repaired_on_windows_is_read),
        TEST(every_name_has_a_safe_file_of_its_own),
        TEST(a_commit_message_is_an_audit_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
