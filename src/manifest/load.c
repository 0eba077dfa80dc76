/* From a tree of files to manifests, and a memory of what was broken. */
#include <string.h>

#include "csv.h"
#include "offsetctl/status.h"
#include "recognise.h"
#include "spec.h"

enum { MOST_MANIFESTS = 200000, MOST_ERRORS_IN_A_FILE = 100 };

typedef struct {
    const char *name;
    oc_kind kind;
    oc_position at;
} invalid_document;

typedef struct {
    const char *path;
    oc_bytes text; /* Kept only if it has an error. */
} obscure_file;

struct oc_broken_files {
    OC_VEC(invalid_document) documents; /* Whose kind and name could be read. */
    OC_VEC(obscure_file) files;         /* That may hold a resource whose name we could not read. */
};

typedef struct {
    oc_manifests *out;
    OC_VEC(const oc_manifest *) valid;
    oc_csv_files csv_files;
    oc_arena *arena, *scratch;
    /* Of the current file: */
    const char *path;
    size_t errors, ours;
    bool is_obscure;
} loader;

static void add_error(loader *l, oc_position at, const char *message) {
    if (++l->errors > MOST_ERRORS_IN_A_FILE + 1)
        return;
    if (l->errors > MOST_ERRORS_IN_A_FILE)
        message = "this and any further errors in the file are not shown";
    oc_problem problem = {at, OC_REASON_INVALID_MANIFEST, oc_text_copy(l->arena, message)};
    OC_PUSH(l->arena, l->out->errors, problem);
}

static int read_kind(oc_kind *out, const oc_node *root, oc_reader *reader) {
    if (root->type != OC_NODE_MAP)
        return oc_reject(reader, root, "put a space after each colon");
    const char *kind = oc_node_text(oc_node_get(root, "kind"));
    if (kind != NULL && oc_kind_parse(out, kind))
        return 0;
    oc_texts kinds = oc_kind_names(reader->scratch);
    const char *hint = kind != NULL ? oc_suggest(reader->scratch, kind, kinds) : "";
    if (*hint == '\0')
        hint = oc_format(reader->scratch, "; the kinds are %s",
                         oc_texts_join(reader->scratch, kinds, SIZE_MAX));
    if (kind == NULL)
        return oc_reject(reader, root, "\"kind\" is missing%s", hint);
    return oc_reject(reader, oc_node_get(root, "kind"), "unknown kind \"%s\"%s",
                     oc_reader_show(reader, kind), hint);
}

static int read_manifest(oc_manifest *out, const oc_document *document, oc_reader *reader) {
    oc_kind kind = OC_KIND_COUNT;
    int rc = read_kind(&kind, document->root, reader);
    *out = oc_manifest_blank(kind);
    out->at = oc_reader_position(reader, document->root);
    if (document->flaw.message != NULL)
        return oc_reject_at(reader, document->flaw.at, "%s", document->flaw.message);
    if (rc < 0 || oc_read_value(out, document->root, &oc_type_documents[kind], reader) < 0)
        return -1;
    out->digest = oc_manifest_digest(out, reader->arena, reader->scratch);
    return 0;
}

static void add_invalid(loader *l, const oc_manifest *manifest) {
    OC_PUSH(l->arena, l->out->broken->documents,
            (invalid_document){manifest->name, manifest->kind, manifest->at});
}

static void visit_document(const oc_document *document, void *context) {
    loader *l = context;
    oc_reader reader = {
        .file = l->path, .arena = l->arena, .scratch = document->arena, .context = &l->csv_files};
    if (!oc_looks_like_ours(document->root, document->arena)) {
        const oc_node *listed = oc_listed_manifest(document->root, document->arena);
        if (listed != NULL)
            add_error(l, oc_reader_position(&reader, listed),
                      "a manifest cannot be an item of a list: put --- between manifests");
        l->is_obscure |= listed != NULL;
        return;
    }
    l->ours++;
    oc_manifest manifest;
    if (read_manifest(&manifest, document, &reader) == 0) {
        OC_PUSH(l->scratch, l->valid, oc_copy(l->scratch, &manifest, 1, sizeof manifest));
        return;
    }
    add_error(l, reader.problem.at, reader.problem.message);
    const char *name = oc_node_text(oc_node_get(oc_node_get(document->root, "metadata"), "name"));
    bool is_named = manifest.kind != OC_KIND_COUNT && name != NULL && oc_name_is_valid(name);
    if (is_named) {
        manifest.name = oc_text_copy(l->arena, name);
        add_invalid(l, &manifest);
    }
    /* A missing --- shows as repeated keys, and hides the second manifest. */
    l->is_obscure |= !is_named || document->flaw.message != NULL;
}

static void load_text(loader *l, oc_bytes text, oc_arena *scratch) {
    size_t valid_before = l->valid.len;
    oc_problem problem;
    if (oc_yaml_read(text, l->path, visit_document, l, scratch, &problem) == 0)
        return;
    while (l->valid.len > valid_before)
        add_invalid(l, l->valid.items[--l->valid.len]);
    if (l->ours > 0 || oc_mentions_us(text))
        add_error(l, problem.at, problem.message);
    l->is_obscure = true;
}

static void load_file(loader *l, const oc_tree_entry *entry) {
    const oc_tree *tree = l->csv_files.tree;
    oc_arena *scratch = oc_arena_new();
    l->path = oc_text_copy(l->arena, entry->path);
    l->errors = l->ours = 0;
    l->is_obscure = false;
    oc_bytes text = {0};
    oc_error err;
    if (tree->read(&text, tree, l->path, OC_MOST_FILE_BYTES, scratch, &err) == 0 &&
        oc_text_decode(&text, text, scratch, &err) == 0) {
        load_text(l, text, scratch);
    } else {
        add_error(l, (oc_position){l->path, 1, 1}, err.message);
        l->is_obscure = true;
    }
    if (l->is_obscure)
        OC_PUSH(
            l->arena, l->out->broken->files,
            (obscure_file){l->path, oc_bytes_copy(l->arena, l->errors > 0 ? text : (oc_bytes){0})});
    oc_arena_free(scratch);
}

static int by_position(const void *left, const void *right) {
    const oc_position *a = left, *b = right;
    int order = oc_text_compare(a->file, b->file);
    return order != 0 ? order : a->line != b->line ? a->line - b->line : a->column - b->column;
}

static int by_identity(const void *left, const void *right) {
    const oc_manifest *a = left, *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
}

static int by_identity_and_position(const void *left, const void *right) {
    const oc_manifest *a = *(const oc_manifest *const *)left,
                      *b = *(const oc_manifest *const *)right;
    int order = by_identity(a, b);
    return order != 0 ? order : by_position(&a->at, &b->at);
}

/* Nobody can say which of two namesakes was meant, even if one of them has an error. */
static void keep_unique(loader *l) {
    oc_map invalid[OC_KIND_COUNT] = {0};
    OC_EACH (document, l->out->broken->documents)
        oc_map_put(&invalid[document->kind], document->name, &document->at, l->scratch);
    OC_SORT(l->valid, by_identity_and_position);
    OC_RESERVE(l->arena, l->out->valid, l->valid.len);
    for (size_t i = 0; i < l->valid.len; i++) {
        const oc_manifest *manifest = l->valid.items[i];
        const oc_position *other = oc_map_get(&invalid[manifest->kind], manifest->name);
        if (i + 1 < l->valid.len && by_identity(manifest, l->valid.items[i + 1]) == 0)
            other = &l->valid.items[i + 1]->at;
        if (i > 0 && by_identity(manifest, l->valid.items[i - 1]) == 0)
            other = &l->valid.items[i - 1]->at;
        if (other == NULL) {
            OC_PUSH(l->arena, l->out->valid, *manifest);
            continue;
        }
        const char *message = oc_format(
            l->arena, "the name \"%s\" is also used at %s: each %s needs its own", manifest->name,
            oc_position_text(l->scratch, *other), oc_kind_name(manifest->kind));
        OC_PUSH(l->arena, l->out->errors,
                (oc_problem){manifest->at, OC_REASON_INVALID_MANIFEST, message});
        add_invalid(l, manifest);
    }
}

static int load_paths(loader *l, oc_texts paths, oc_error *err) {
    const oc_tree *tree = l->csv_files.tree;
    oc_map seen = {0};
    OC_EACH (path, paths) {
        oc_tree_entries entries = {0};
        if (tree->list(&entries, tree, *path, l->scratch, err) < 0)
            return -1;
        OC_EACH (entry, entries) {
            if (oc_map_get(&seen, entry->path) != NULL || entry->type == OC_ENTRY_SUBMODULE)
                continue;
            if (oc_is_yaml_path(entry->path)) {
                oc_map_put(&seen, entry->path, entry, l->scratch);
                load_file(l, entry);
            } else if (strcmp(entry->path, *path) == 0) {
                oc_position at = {oc_text_copy(l->arena, *path), 1, 1};
                OC_PUSH(
                    l->arena, l->out->errors,
                    (oc_problem){at, OC_REASON_INVALID_MANIFEST,
                                 entry->type == OC_ENTRY_SYMLINK
                                     ? "a symlink is never followed"
                                     : "only files that end in .yaml or .yml are read: rename it"});
            }
            if (l->valid.len + l->out->broken->documents.len > MOST_MANIFESTS)
                return oc_fail(err, OC_REASON_SOURCE_FAILED,
                               "over the limit of %s manifests: delete finished requests, which "
                               "the ledger remembers",
                               oc_thousands(l->scratch, MOST_MANIFESTS));
        }
    }
    return 0;
}

int oc_manifests_load(oc_manifests *out, const oc_tree *tree, oc_texts paths, oc_arena *arena,
                      oc_error *err) {
    *out = (oc_manifests){.broken = OC_NEW(arena, struct oc_broken_files)};
    loader l = {.out = out, .arena = arena, .scratch = oc_arena_new()};
    l.csv_files = (oc_csv_files){.tree = tree, .scratch = l.scratch};
    int rc = load_paths(&l, paths, err);
    if (rc == 0)
        keep_unique(&l);
    OC_SORT(out->errors, by_position);
    oc_arena_free(l.scratch);
    return rc;
}

const oc_manifest *oc_manifests_find(const oc_manifests *manifests, oc_kind kind,
                                     const char *name) {
    oc_manifest key = {.kind = kind, .name = name};
    return OC_SEARCH(manifests->valid, &key, by_identity);
}

bool oc_manifests_may_hide(const oc_manifests *manifests, const char *name, const char *file) {
    if (manifests->broken == NULL)
        return false;
    OC_EACH (document, manifests->broken->documents)
        if (strcmp(document->name, name) == 0)
            return true;
    OC_EACH (obscure, manifests->broken->files)
        if (oc_text_equal(obscure->path, file) ||
            (obscure->text.len > 0 &&
             memmem(obscure->text.data, obscure->text.len, name, strlen(name)) != NULL))
            return true;
    return false;
}

const oc_problem *oc_manifests_obscuring_error(const oc_manifests *manifests) {
    OC_EACH (error, manifests->errors)
        OC_EACH (obscure, manifests->broken->files)
            if (oc_text_equal(obscure->path, error->at.file))
                return error;
    return NULL;
}

oc_broken_requests oc_manifests_invalid(const oc_manifests *manifests, oc_kind kind,
                                        oc_arena *arena) {
    oc_broken_requests requests = {0};
    oc_map seen = {0};
    if (manifests->broken == NULL)
        return requests;
    OC_EACH (document, manifests->broken->documents) {
        if (document->kind == kind && oc_map_get(&seen, document->name) == NULL) {
            oc_map_put(&seen, document->name, document, arena);
            OC_PUSH(arena, requests, (oc_broken_request){document->name, document->at.file});
        }
    }
    return requests;
}
