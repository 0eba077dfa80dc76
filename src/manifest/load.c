/* From a tree of files to manifests. */
#include <string.h>

#include "loader.h"
#include "offsetctl/base/thread.h"

/* A tree is for one thread, so the second is given files that were read beforehand. It has only to
 * parse them, and so takes the larger part. */
enum { WORTH_TWO_THREADS = 100, PERCENT_READ_AHEAD = 58, MOST_BYTES_READ_AHEAD = 4 << 20 };

static int by_position(const void *left, const void *right) {
    const oc_position *a = left, *b = right;
    int order = oc_text_compare(a->file, b->file);
    return order != 0 ? order : a->line != b->line ? a->line - b->line : a->column - b->column;
}

static int by_identity_and_position(const void *left, const void *right) {
    const oc_manifest *a = *(const oc_manifest *const *)left,
                      *b = *(const oc_manifest *const *)right;
    int order = oc_by_kind_and_name(a, b);
    return order != 0 ? order : by_position(&a->at, &b->at);
}

/* Only the ledger can say which of two namesakes was meant, even if one of them has an error. */
static void keep_unique(oc_loader *l) {
    oc_map *invalid = oc_alloc(l->scratch, l->kinds.len, sizeof *invalid);
    OC_EACH (document, l->out->broken->documents)
        oc_map_put(&invalid[document->kind - l->kinds.items], document->name, &document->at,
                   l->scratch);
    OC_SORT(l->valid, by_identity_and_position);
    OC_RESERVE(l->arena, l->out->valid, l->valid.len);
    for (size_t i = 0; i < l->valid.len; i++) {
        const oc_manifest *manifest = l->valid.items[i];
        const oc_position *other =
            oc_map_get(&invalid[manifest->kind - l->kinds.items], manifest->name);
        if (i + 1 < l->valid.len && oc_by_kind_and_name(manifest, l->valid.items[i + 1]) == 0)
            other = &l->valid.items[i + 1]->at;
        if (i > 0 && oc_by_kind_and_name(manifest, l->valid.items[i - 1]) == 0)
            other = &l->valid.items[i - 1]->at;
        if (other == NULL) {
            OC_PUSH(l->arena, l->out->valid, *manifest);
            continue;
        }
        const char *message = oc_format(
            l->arena, "the name \"%s\" is also used at %.300s:%d:%d: each %s needs its own",
            manifest->name, other->file, other->line, other->column, manifest->kind->name);
        OC_PUSH(l->arena, l->out->errors,
                (oc_problem){manifest->at, OC_REASON_INVALID_MANIFEST, message});
        oc_loader_add_invalid(l, manifest, OC_LAST(l->out->errors));
        OC_PUSH(l->arena, l->out->broken->namesakes, manifest);
    }
}

static int list_entries(oc_tree_entries *out, const oc_tree *tree, oc_texts paths, oc_arena *arena,
                        oc_error *err) {
    oc_map seen = {0};
    OC_EACH (path, paths) {
        oc_tree_entries entries = {0};
        if (tree->list(&entries, tree, *path, arena, err) < 0)
            return -1;
        OC_EACH (entry, entries) {
            bool matters = oc_is_yaml_path(entry->path) || entry->type == OC_ENTRY_TOO_DEEP ||
                           strcmp(entry->path, *path) == 0;
            if (!matters || entry->type == OC_ENTRY_SUBMODULE ||
                oc_map_get(&seen, entry->path) != NULL)
                continue;
            if (paths.len > 1)
                oc_map_put(&seen, entry->path, entry, arena);
            OC_PUSH(arena, *out, *entry);
        }
    }
    return 0;
}

/* What one thread loads: entries of the tree, or files that were read for it. */
typedef struct {
    oc_loader *loader;
    oc_tree_entries entries;
    OC_VEC(oc_memory_file) files; /* From the last to the first. */
} part;

static void load_part(void *item, oc_arena *unused) {
    (void)unused;
    const part *own = item;
    oc_loader *l = own->loader;
    for (size_t i = 0; i < own->entries.len && !l->csv_files.failure.reason; i++)
        oc_loader_add_entry(l, &own->entries.items[i]);
    for (size_t i = own->files.len; i > 0 && l->out->errors.len == 0; i--)
        oc_loader_add_file(l, own->files.items[i - 1]);
}

/* Moves the last of `from` to `to`, as far as they are plain files that can be read. */
static int read_ahead(part *to, part *from, oc_error *err) {
    const oc_tree *tree = from->loader->csv_files.tree;
    oc_arena *arena = from->loader->scratch;
    size_t most = from->entries.len * PERCENT_READ_AHEAD / 100;
    for (size_t room = MOST_BYTES_READ_AHEAD; to->files.len < most; from->entries.len--) {
        const oc_tree_entry *entry = OC_LAST(from->entries);
        oc_memory_file file = {.path = entry->path};
        if (entry->type != OC_ENTRY_FILE || !oc_is_yaml_path(entry->path))
            break;
        if (tree->read(&file.content, tree, file.path, room, arena, err) < 0)
            return err->reason == OC_REASON_IO_FAILED ? 0 : -1;
        room -= file.content.len;
        OC_PUSH(arena, to->files, file);
    }
    return 0;
}

/* The second thread's tree is empty, so a manifest that needs a CSV file is an error there. After
 * any error, the first thread loads those files again. */
static int load_entries(oc_loader *l, oc_tree_entries entries, oc_error *err) {
    oc_arena *arena = oc_arena_new(), *scratch = oc_arena_new();
    oc_manifests others;
    oc_loader last =
        oc_loader_begin(&others, l->kinds, oc_tree_in_memory(NULL, 0, scratch), arena, scratch);
    part parts[] = {{.loader = l, .entries = entries}, {.loader = &last}};
    int rc = entries.len >= WORTH_TWO_THREADS ? read_ahead(&parts[1], &parts[0], err) : 0;
    size_t moved = parts[1].files.len;
    if (rc == 0)
        oc_parallel(load_part, parts, moved > 0 ? 2 : 1, sizeof *parts, l->scratch);
    bool is_joined = rc == 0 && moved > 0 && oc_loader_join(l, &last);
    oc_arena_free(scratch);
    if (is_joined)
        oc_arena_adopt(l->arena, arena);
    else
        oc_arena_free(arena);
    if (rc == 0 && moved > 0 && !is_joined)
        load_part(&(part){l, .entries = {entries.items + entries.len - moved, moved, 0}}, NULL);
    const oc_fault *failure = &l->csv_files.failure;
    return failure->reason == OC_REASON_NONE
               ? rc
               : oc_fail(err, failure->reason, "%s", failure->message);
}

int oc_manifests_load(oc_manifests *out, oc_kind_table kinds, const oc_tree *tree, oc_texts paths,
                      oc_arena *arena, oc_error *err) {
    oc_loader l = oc_loader_begin(out, kinds, tree, arena, oc_arena_new());
    oc_tree_entries entries = {0};
    int rc = list_entries(&entries, tree, paths, l.scratch, err);
    if (rc == 0)
        rc = load_entries(&l, entries, err);
    if (rc == 0)
        keep_unique(&l);
    OC_SORT(out->errors, by_position);
    oc_arena_free(l.scratch);
    return rc;
}
