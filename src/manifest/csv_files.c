#include <string.h>

#include "document.h"

/* docs/manifests.md states these. */
enum { MOST_ROWS_USED = 500000, MOST_MIB_KEPT = 24 };

typedef struct {
    oc_csv csv;
    oc_problem problem; /* Without a file if the fault is the manifest's. */
} csv_file;

static void parse(csv_file *file, oc_bytes saved, const char *path, oc_csv_files *files) {
    oc_arena *own = oc_arena_new();
    if (oc_csv_parse(&file->csv, saved, path, own, &file->problem) < 0) {
        file->problem.message = oc_text_copy(files->scratch, file->problem.message);
    } else if (files->bytes_kept + oc_arena_size(own) > (size_t)MOST_MIB_KEPT << 20) {
        file->problem.message = oc_format(
            files->scratch,
            "with %s, the CSV files are over the limit of %d MiB in memory: delete finished "
            "requests, which the ledger remembers",
            path, MOST_MIB_KEPT);
    } else {
        files->bytes_kept += oc_arena_size(own);
        oc_arena_adopt(files->arena, own);
        return;
    }
    oc_arena_free(own);
}

static const csv_file *load(const char *path, oc_csv_files *files) {
    csv_file *file = oc_map_get(&files->parsed, path);
    if (file != NULL)
        return file;
    file = OC_NEW(files->scratch, csv_file);
    path = oc_text_copy(files->arena, path);
    oc_map_put(&files->parsed, path, file, files->scratch);
    oc_arena *scratch = oc_arena_new();
    oc_bytes saved;
    oc_error err;
    if (files->tree->read(&saved, files->tree, path, OC_MOST_FILE_BYTES, scratch, &err) == 0) {
        parse(file, saved, path, files);
    } else {
        file->problem.message = oc_text_copy(files->scratch, err.message);
        if (err.reason != OC_REASON_IO_FAILED)
            files->failure = oc_fault_of(files->scratch, &err);
    }
    oc_arena_free(scratch);
    return file;
}

int oc_csv_fill_target(oc_target *target, const char *group, oc_csv_files *files,
                       oc_yaml_reader *reader) {
    const char *path = NULL;
    if (!oc_path_within(&path, oc_path_folder(reader->scratch, reader->file), target->name,
                        reader->scratch))
        return oc_reject_at(
            reader, target->at,
            "\"%s\" is outside the repository: give a path relative to this manifest",
            target->name);
    const csv_file *file = load(path, files);
    if (file->problem.message != NULL && file->problem.at.file == NULL)
        return oc_reject_at(reader, target->at, "%s", file->problem.message);
    if (file->problem.message != NULL) {
        reader->problem = file->problem;
        return -1;
    }
    target->offsets = oc_csv_offsets(&file->csv, group);
    if (target->offsets.len == 0) {
        oc_texts groups = {0};
        OC_EACH (rows, file->csv)
            OC_PUSH(reader->scratch, groups, rows->group);
        return oc_reject_at(reader, target->at, "%s has no rows for the group \"%s\", only for %s",
                            target->name, group, oc_texts_join(reader->scratch, groups, 3));
    }
    if (files->rows_used + target->offsets.len > MOST_ROWS_USED)
        return oc_reject_at(reader, target->at,
                            "over the limit of %s CSV rows used by a repository's manifests",
                            oc_thousands(reader->scratch, MOST_ROWS_USED));
    files->rows_used += target->offsets.len;
    return 0;
}
