#include "format.h"

#include <inttypes.h>
#include <string.h>

#include "shape_read.h"

static const oc_shape_field head_fields[] = {
    OC_FIELD(oc_ledger_head, records, "records", COUNT, ALWAYS, NEVER),
    OC_NESTED(oc_ledger_head, source, "source", OBJECT, IF_SET, NEVER, oc_source_shape),
};
static const oc_shape head = OC_SHAPE(oc_ledger_head, head_fields);

const oc_shape *const oc_file_shapes[OC_FILE_FOREIGN] = {
    [OC_FILE_HEAD] = &head,
    [OC_FILE_RECORD] = &oc_record_shape,
    [OC_FILE_HOLD] = &oc_hold_shape,
    [OC_FILE_CLUSTER] = &oc_cluster_shape,
};

bool oc_ledger_same_moves(oc_moves a, oc_moves b) {
    for (size_t i = 0; a.len == b.len && i < a.len; i++)
        if (!oc_shape_equal(&oc_move_shape, &a.items[i], &b.items[i]))
            return false;
    return a.len == b.len;
}

/* An event leaves out partitions that are the record's own, which would double the file. */
static oc_record *without_repeats(oc_arena *arena, const oc_record *record) {
    oc_record *brief = oc_copy(arena, record, 1, sizeof *record);
    OC_UNSHARE(arena, brief->outbox);
    OC_EACH (event, brief->outbox) {
        if (oc_ledger_same_moves(event->status.moves, record->status.moves))
            event->status.moves = (oc_moves){0};
        else
            OC_UNSHARE(arena, event->status.moves); /* So that an empty list is written too. */
    }
    return brief;
}

static int format_of(oc_ledger_file file) {
    if (file.type == OC_FILE_RECORD)
        return ((const oc_record *)file.value)->status.kind->ledger_format;
    return file.type == OC_FILE_HEAD ? ((const oc_ledger_head *)file.value)->format
                                     : OC_FIRST_FORMAT;
}

static oc_bytes text_of(oc_arena *arena, oc_ledger_file file) {
    oc_capture capture;
    oc_json_writer json = {.out = oc_capture_begin(&capture), .indent_depth = 2};
    oc_json_open_object(&json, NULL);
    oc_json_put_int(&json, "format", format_of(file));
    oc_shape_write(&json, oc_file_shapes[file.type], file.value, OC_FOR_LEDGER);
    oc_json_close_object(&json);
    fputc('\n', json.out);
    return oc_capture_end(&capture, arena);
}

oc_bytes oc_ledger_encode(oc_arena *arena, oc_ledger_file file) {
    if (file.type == OC_FILE_RECORD)
        file.value = without_repeats(arena, file.value);
    return text_of(arena, file);
}

static int sort_moves(oc_moves moves, oc_shape_reader *r) {
    OC_SORT(moves, oc_by_partition);
    for (size_t i = 1; i < moves.len; i++)
        if (oc_by_partition(&moves.items[i - 1], &moves.items[i]) == 0)
            return oc_fail(r->err, OC_REASON_LEDGER_DAMAGED, "\"partitions\" has %s twice",
                           oc_text_clean(r->scratch,
                                         oc_partition_text(r->scratch, moves.items[i].partition),
                                         300));
    return 0;
}

static int finish_record(oc_record *record, oc_moves left_out, oc_shape_reader *r) {
    const oc_status *status = &record->status;
    if (left_out.len > 0)
        record->status.moves = left_out;
    if (status->phase == OC_PHASE_APPLYING && !status->kind->delivers &&
        record->intent.attempt == NULL)
        return oc_fail(r->err, OC_REASON_LEDGER_DAMAGED, "it is Applying, but has no \"intent\"");
    OC_EACH (move, status->changes)
        if (move->partition == NULL)
            return oc_fail(r->err, OC_REASON_LEDGER_DAMAGED, "a \"partition\" is null");
    OC_EACH (backup, record->earlier_backups)
        if (sort_moves(backup->moves, r) < 0)
            return -1;
    OC_EACH (event, record->outbox) {
        if (event->status.moves.items == NULL)
            event->status.moves = status->moves;
        else if (sort_moves(event->status.moves, r) < 0)
            return -1;
    }
    return sort_moves(record->recovered.moves, r) < 0 ? -1 : sort_moves(status->moves, r);
}

static int read_file(oc_ledger_file *out, const char *path, const oc_json *root, oc_moves left_out,
                     oc_shape_reader *r) {
    int64_t format = oc_json_int(oc_json_get(root, "format"), 0);
    if (format < OC_FIRST_FORMAT)
        return oc_fail(r->err, OC_REASON_LEDGER_DAMAGED, "it has no \"format\": %d",
                       OC_FIRST_FORMAT);
    oc_file_type type = oc_ledger_type_at(r->kinds, path);
    void *value = oc_alloc(r->arena, 1, oc_file_shapes[type]->size);
    if (oc_shape_read(value, oc_file_shapes[type], root, "format", r) < 0 ||
        (type == OC_FILE_RECORD && finish_record(value, left_out, r) < 0))
        return -1;
    if (type == OC_FILE_HEAD)
        ((oc_ledger_head *)value)->format = (int)format;
    *out = (oc_ledger_file){type, value};
    const char *home = oc_ledger_path(r->scratch, *out);
    if (strcmp(home, path) != 0)
        return oc_fail(r->err, OC_REASON_LEDGER_DAMAGED, "by its name it belongs at %s", home);
    return 0;
}

static int newest_format_at(oc_kind_table kinds, const char *path) {
    bool is_head = oc_ledger_type_at(kinds, path) == OC_FILE_HEAD;
    int newest = OC_FIRST_FORMAT;
    OC_EACH (kind, kinds)
        if (is_head || oc_starts_with(path, kind->ledger_folder))
            newest = OC_MAX(newest, kind->ledger_format);
    return newest;
}

/* `left_out` are the partitions of a record whose `content` does not list them. */
static int decode(oc_ledger_file *out, oc_kind_table kinds, const char *path, oc_bytes content,
                  oc_moves left_out, oc_arena *arena, oc_error *err) {
    oc_shape_reader reader = {
        .kinds = kinds, .arena = arena, .scratch = oc_arena_new(), .err = err};
    const char *shown = oc_text_clean(reader.scratch, path, 200);
    oc_json *root = NULL;
    int rc = oc_text_decode(&content, content, reader.scratch, err);
    if (rc == 0)
        rc = oc_json_parse(&root, content, err);
    int64_t format = oc_json_int(oc_json_get(root, "format"), 0);
    int newest = newest_format_at(kinds, path);
    if (format > newest)
        rc = oc_fail(err, OC_REASON_LEDGER_DAMAGED,
                     "the ledger is too new: %s has format %" PRId64
                     ", and this offsetctl reads up to %d. Upgrade offsetctl",
                     shown, format, newest);
    else if (rc < 0 || read_file(out, path, root, left_out, &reader) < 0)
        rc = oc_fail(err, OC_REASON_LEDGER_DAMAGED,
                     "the ledger is damaged: %s: %s. Nothing is written until a new commit on its "
                     "branch repairs that file",
                     shown, err->message);
    oc_json_free(root);
    oc_arena_free(reader.scratch);
    return rc;
}

int oc_ledger_decode(oc_ledger_file *out, oc_kind_table kinds, const char *path, oc_bytes content,
                     oc_arena *arena, oc_error *err) {
    return decode(out, kinds, path, content, (oc_moves){0}, arena, err);
}

/* A record's partitions are nearly all of its text. Once they have names they cannot fail to be
 * read, so only the rest is parsed. */
int oc_ledger_read_back(oc_ledger_file *out, oc_kind_table kinds, const char *path,
                        oc_ledger_file written, oc_moves moves, oc_arena *arena, oc_error *err) {
    oc_arena *scratch = oc_arena_new();
    oc_moves left_out = {0};
    if (written.type == OC_FILE_RECORD) {
        oc_record *brief = without_repeats(scratch, written.value);
        bool all_named = !OC_ANY(move, brief->status.moves,
                                 move->partition.topic == NULL || move->partition.id < 0);
        left_out = all_named ? moves : left_out;
        brief->status.moves.len -= left_out.len;
        written.value = brief;
    }
    int rc = decode(out, kinds, path, text_of(scratch, written), left_out, arena, err);
    oc_arena_free(scratch);
    return rc;
}
