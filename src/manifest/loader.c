#include "loader.h"

/* docs/manifests.md states these. One file cannot use up what all may have. */
enum {
    MOST_MANIFESTS = 20000,
    MOST_TOPICS = 20000,
    MOST_MIB_IN_A_FILE = 16,
    MOST_MIB = 24,
    MOST_ERRORS_IN_A_FILE = 100,
    MOST_ERRORS = 10000
};

static void add_error(oc_loader *l, oc_position at, const char *message) {
    if (++l->file.errors > MOST_ERRORS_IN_A_FILE + 1 || l->out->errors.len > MOST_ERRORS)
        return;
    if (l->file.errors > MOST_ERRORS_IN_A_FILE)
        message = "this and any further errors in the file are not shown";
    if (l->out->errors.len == MOST_ERRORS)
        message = "this and any further errors are not shown";
    oc_problem problem = {at, OC_REASON_INVALID_MANIFEST, oc_text_clean(l->arena, message, 1000)};
    OC_PUSH(l->arena, l->out->errors, problem);
}

static int read_kind(const oc_kind **out, const oc_node *root, oc_kind_table kinds,
                     oc_yaml_reader *reader) {
    if (root->type != OC_NODE_MAP)
        return oc_reject(reader, root, "put a space after each colon");
    const char *kind = oc_node_text(oc_node_get(root, "kind"));
    *out = oc_kind_find(kinds, kind);
    if (*out != NULL)
        return 0;
    oc_texts names = {0};
    OC_EACH (each, kinds)
        OC_PUSH(reader->scratch, names, each->name);
    const char *hint = kind != NULL ? oc_suggest(reader->scratch, kind, names) : "";
    if (*hint == '\0')
        hint = oc_format(reader->scratch, "; the kinds are %s",
                         oc_texts_join(reader->scratch, names, SIZE_MAX));
    if (kind == NULL)
        return oc_reject(reader, root, "\"kind\" is missing%s", hint);
    return oc_reject(reader, oc_node_get(root, "kind"), "unknown kind \"%s\"%s",
                     oc_yaml_show(reader, kind), hint);
}

/* *out lives in the reader's scratch. After a failure it still has its place, and any kind. */
static int read_manifest(oc_manifest **out, const oc_document *document, oc_kind_table kinds,
                         oc_yaml_reader *reader) {
    oc_arena *scratch = reader->scratch;
    const oc_kind *kind = NULL;
    int rc = read_kind(&kind, document->root, kinds, reader);
    *out = kind != NULL ? oc_manifest_new(scratch, kind) : OC_NEW(scratch, oc_manifest);
    (*out)->at = oc_yaml_position(reader, document->root);
    if (document->flaw.message != NULL)
        return oc_reject_at(reader, document->flaw.at, "%s", document->flaw.message);
    if (rc < 0 || oc_read_value(*out, document->root, oc_document_type(scratch, kind), reader) < 0)
        return -1;
    (*out)->digest = oc_text_copy(reader->arena, oc_manifest_digest(scratch, *out));
    return 0;
}

void oc_loader_add_invalid(oc_loader *l, const oc_manifest *manifest, const oc_problem *problem) {
    oc_broken_request document = {.name = oc_text_copy(l->arena, manifest->name),
                                  .kind = manifest->kind,
                                  .at = manifest->at,
                                  .group = oc_text_copy(l->arena, manifest->group.name)};
    if (problem != NULL)
        document.problem = *problem;
    OC_PUSH(l->arena, l->out->broken->documents, document);
}

static const char *limit_passed(const oc_loader *l) {
    size_t bytes = oc_arena_size(l->file.arena);
    if (bytes > (size_t)MOST_MIB_IN_A_FILE << 20)
        return oc_format(l->file.arena,
                         "its manifests are over the limit of %d MiB in memory: split it",
                         MOST_MIB_IN_A_FILE);
    bool too_many = l->valid.len + l->out->broken->documents.len > MOST_MANIFESTS;
    if (!too_many && l->bytes_kept + bytes <= (size_t)MOST_MIB << 20)
        return NULL;
    return oc_format(l->file.arena,
                     "with this file, the repository is over the limit of %s manifests or %d MiB "
                     "in memory: delete finished requests, which the ledger remembers",
                     oc_thousands(l->file.arena, MOST_MANIFESTS), MOST_MIB);
}

/* Asking a cluster about a topic takes far more memory than its name does. */
static int count_topics(oc_loader *l, const oc_manifest *manifest, oc_yaml_reader *reader) {
    if (manifest->kind->spec->topics == NULL)
        return 0;
    oc_texts named = manifest->kind->spec->topics(manifest, reader->scratch), added = {0};
    oc_texts_sort_unique(&named);
    OC_EACH (topic, named)
        if (oc_map_get(&l->topics, *topic) == NULL)
            OC_PUSH(reader->scratch, added, *topic);
    if (l->topics.len + added.len > MOST_TOPICS)
        return oc_reject_at(reader, manifest->at,
                            "over the limit of %s different topics in a repository's manifests",
                            oc_thousands(reader->scratch, MOST_TOPICS));
    OC_EACH (topic, added)
        oc_map_put(&l->topics, oc_text_copy(l->scratch, *topic), l, l->scratch);
    return 0;
}

static const char *plain_name_at(const oc_node *root, const char *section, const char *key) {
    const char *text = oc_node_text(oc_node_get(oc_node_get(root, section), key));
    return text != NULL && oc_name_is_valid(text) ? text : NULL;
}

static void reject_document(oc_loader *l, const oc_document *document, oc_manifest manifest,
                            oc_problem problem) {
    size_t shown = l->out->errors.len;
    add_error(l, problem.at, problem.message);
    manifest.name = plain_name_at(document->root, "metadata", "name");
    manifest.group.name = plain_name_at(document->root, "spec", "group");
    bool is_named = manifest.kind != NULL && manifest.name != NULL;
    if (is_named)
        oc_loader_add_invalid(l, &manifest,
                              l->out->errors.len > shown ? OC_LAST(l->out->errors) : NULL);
    /* A missing --- shows as repeated keys, and hides the second manifest. */
    l->file.is_obscure |= !is_named || document->flaw.message != NULL;
}

static void visit_document(const oc_document *document, void *context) {
    oc_loader *l = context;
    oc_loader_file *file = &l->file;
    oc_yaml_reader reader = {.file = file->path,
                             .arena = file->arena,
                             .scratch = document->arena,
                             .context = &l->csv_files};
    if (file->refusal != NULL)
        return;
    if (!oc_looks_like_ours(document->root, l->kinds, document->arena)) {
        const oc_node *listed = oc_listed_manifest(document->root, l->kinds, document->arena);
        if (listed != NULL)
            add_error(l, oc_yaml_position(&reader, listed),
                      "a manifest cannot be an item of a list: put --- between manifests");
        file->is_obscure |= listed != NULL;
        return;
    }
    file->ours++;
    oc_manifest *manifest = NULL;
    if (read_manifest(&manifest, document, l->kinds, &reader) == 0 &&
        count_topics(l, manifest, &reader) == 0)
        OC_PUSH(l->scratch, l->valid, oc_manifest_copy(file->arena, manifest));
    else
        reject_document(l, document, *manifest, reader.problem);
    file->refusal = limit_passed(l);
}

static void load_text(oc_loader *l, oc_bytes text, oc_arena *scratch) {
    oc_loader_file *file = &l->file;
    size_t valid_before = l->valid.len, invalid_before = l->out->broken->documents.len;
    oc_problem problem;
    bool is_whole = oc_yaml_read(text, file->path, visit_document, l, scratch, &problem) == 0;
    /* The ledger is JSON, and could not hold the name. */
    if (file->ours > 0 && !oc_is_text(oc_bytes_of(file->path)))
        file->refusal = "the file's name or folder is not UTF-8: rename it";
    if (file->refusal != NULL) {
        l->valid.len = valid_before;
        l->out->broken->documents.len = invalid_before;
        add_error(l, (oc_position){file->path, 1, 1}, file->refusal);
    } else if (!is_whole) {
        while (l->valid.len > valid_before)
            oc_loader_add_invalid(l, l->valid.items[--l->valid.len], NULL);
        if (file->ours > 0 || oc_mentions_us(text, l->kinds, scratch))
            add_error(l, problem.at, problem.message);
    }
    file->is_obscure |= !is_whole || file->refusal != NULL;
}

static void add_obscure(oc_loader *l, oc_bytes text) {
    oc_obscure_file obscure = {.path = l->file.path};
    if (l->file.errors > 0 && l->broken_text_kept + text.len > OC_MOST_FILE_BYTES) {
        obscure.may_hold_any = true;
    } else if (l->file.errors > 0) {
        obscure.text = oc_bytes_copy(l->arena, text);
        l->broken_text_kept += text.len;
    }
    OC_PUSH(l->arena, l->out->broken->files, obscure);
}

static void begin_file(oc_loader *l, const char *path) {
    l->file = (oc_loader_file){.path = oc_text_copy(l->arena, path)};
}

static void add_unreadable(oc_loader *l, oc_bytes saved, const oc_error *err) {
    if (err->reason != OC_REASON_IO_FAILED) {
        l->csv_files.failure = oc_fault_of(l->scratch, err);
        return;
    }
    add_error(l, (oc_position){l->file.path, 1, 1}, err->message);
    add_obscure(l, saved);
}

static void load_saved(oc_loader *l, oc_bytes text, oc_arena *scratch) {
    oc_loader_file *file = &l->file;
    oc_error err;
    if (oc_text_decode(&text, text, scratch, &err) < 0) {
        add_unreadable(l, text, &err);
        return;
    }
    size_t valid_before = l->valid.len;
    file->arena = oc_arena_new();
    load_text(l, text, scratch);
    if (file->is_obscure)
        add_obscure(l, text);
    if (l->valid.len > valid_before) {
        l->bytes_kept += oc_arena_size(file->arena);
        oc_arena_adopt(l->arena, file->arena);
    } else {
        oc_arena_free(file->arena);
    }
}

static void read_and_load(oc_loader *l) {
    const oc_tree *tree = l->csv_files.tree;
    oc_arena *scratch = oc_arena_new();
    oc_bytes saved = {0};
    oc_error err;
    if (tree->read(&saved, tree, l->file.path, OC_MOST_FILE_BYTES, scratch, &err) == 0)
        load_saved(l, saved, scratch);
    else
        add_unreadable(l, saved, &err);
    oc_arena_free(scratch);
}

oc_loader oc_loader_begin(oc_manifests *out, oc_kind_table kinds, const oc_tree *tree,
                          oc_arena *arena, oc_arena *scratch) {
    *out = (oc_manifests){.broken = OC_NEW(arena, struct oc_broken_files)};
    return (oc_loader){.out = out,
                       .kinds = kinds,
                       .csv_files = {.tree = tree, .arena = arena, .scratch = scratch},
                       .arena = arena,
                       .scratch = scratch};
}

void oc_loader_add_entry(oc_loader *l, const oc_tree_entry *entry) {
    begin_file(l, entry->path);
    oc_position at = {l->file.path, 1, 1};
    if (entry->type == OC_ENTRY_TOO_DEEP) {
        add_error(l, at,
                  oc_format(l->scratch, "it is not read: a path may have %d folders and %s bytes",
                            OC_MOST_FOLDERS, oc_thousands(l->scratch, OC_LONGEST_PATH)));
    } else if (oc_is_yaml_path(entry->path)) {
        read_and_load(l);
    } else {
        add_error(l, at,
                  entry->type == OC_ENTRY_SYMLINK
                      ? "a symlink is never followed"
                      : "only files that end in .yaml or .yml are read: rename it");
    }
}

void oc_loader_add_file(oc_loader *l, oc_memory_file file) {
    oc_arena *scratch = oc_arena_new();
    begin_file(l, file.path);
    load_saved(l, file.content, scratch);
    oc_arena_free(scratch);
}

bool oc_loader_join(oc_loader *l, const oc_loader *last) {
    if (last->out->errors.len > 0 || last->csv_files.failure.reason != OC_REASON_NONE ||
        l->valid.len + l->out->broken->documents.len + last->valid.len > MOST_MANIFESTS ||
        l->bytes_kept + last->bytes_kept > (size_t)MOST_MIB << 20 ||
        l->topics.len + last->topics.len > MOST_TOPICS)
        return false;
    OC_EACH (manifest, last->valid)
        OC_PUSH(l->scratch, l->valid, *manifest);
    OC_EACH (file, last->out->broken->files)
        OC_PUSH(l->arena, l->out->broken->files, *file);
    return true;
}
