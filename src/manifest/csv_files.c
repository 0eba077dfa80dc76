#include <string.h>

#include "csv.h"
#include "path.h"

enum { MOST_ROWS_USED = 5000000 };

typedef struct {
    oc_csv csv;
    oc_problem problem; /* Without a file if the fault is the manifest's. */
} csv_file;

static const csv_file *load(const char *path, oc_csv_files *files, oc_arena *arena) {
    csv_file *file = oc_map_get(&files->parsed, path);
    if (file != NULL)
        return file;
    file = OC_NEW(files->scratch, csv_file);
    path = oc_text_copy(arena, path);
    oc_map_put(&files->parsed, path, file, files->scratch);
    oc_arena *scratch = oc_arena_new();
    oc_bytes saved;
    oc_error err;
    if (files->tree->read(&saved, files->tree, path, OC_MOST_FILE_BYTES, scratch, &err) < 0)
        file->problem.message = oc_text_copy(files->scratch, err.message);
    else
        oc_csv_parse(&file->csv, saved, path, arena, &file->problem);
    oc_arena_free(scratch);
    return file;
}

int oc_csv_fill_target(oc_target *target, const char *group, oc_csv_files *files,
                       oc_reader *reader) {
    const char *path = NULL;
    if (!oc_path_within(&path, oc_path_folder(reader->scratch, reader->file), target->name,
                        reader->scratch))
        return oc_reject_at(
            reader, target->at,
            "\"%s\" is outside the repository: give a path relative to this manifest",
            target->name);
    const csv_file *file = load(path, files, reader->arena);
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
    files->rows_used += target->offsets.len;
    if (files->rows_used > MOST_ROWS_USED)
        return oc_reject_at(reader, target->at,
                            "over the limit of %s CSV rows used by a repository's manifests",
                            oc_thousands(reader->scratch, MOST_ROWS_USED));
    return 0;
}
