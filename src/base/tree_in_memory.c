#include <string.h>

#include "offsetctl/base/tree.h"

typedef struct {
    oc_tree tree;
    const oc_memory_file *files;
    size_t count;
} memory_tree;

static int list_files(oc_tree_entries *out, const oc_tree *tree, const char *path, oc_arena *arena,
                      oc_error *err) {
    const memory_tree *self = (const memory_tree *)tree;
    size_t len = strlen(path);
    *out = (oc_tree_entries){0};
    for (size_t i = 0; i < self->count; i++) {
        const char *file = self->files[i].path;
        if (len == 0 || (oc_starts_with(file, path) && (file[len] == '/' || file[len] == '\0')))
            OC_PUSH(arena, *out, (oc_tree_entry){file, OC_ENTRY_FILE});
    }
    OC_SORT(*out, oc_by_name);
    return len == 0 || out->len > 0
               ? 0
               : oc_fail(err, OC_REASON_SOURCE_FAILED, "%s does not exist", path);
}

static int read_file(oc_bytes *out, const oc_tree *tree, const char *path, size_t max_bytes,
                     oc_arena *arena, oc_error *err) {
    const memory_tree *self = (const memory_tree *)tree;
    for (size_t i = 0; i < self->count; i++) {
        if (strcmp(self->files[i].path, path) != 0)
            continue;
        if (self->files[i].content.len > max_bytes)
            return oc_fail(err, OC_REASON_IO_FAILED, "%s is larger than the limit of %s bytes",
                           path, oc_thousands(arena, (int64_t)max_bytes));
        *out = oc_bytes_copy(arena, self->files[i].content);
        return 0;
    }
    return oc_fail(err, OC_REASON_IO_FAILED, "%s does not exist", path);
}

const oc_tree *oc_tree_in_memory(const oc_memory_file *files, size_t count, oc_arena *arena) {
    memory_tree *tree = OC_NEW(arena, memory_tree);
    *tree = (memory_tree){{list_files, read_file}, files, count};
    return &tree->tree;
}
