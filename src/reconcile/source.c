#include "source.h"

#include "offsetctl/base/clock.h"
#include "offsetctl/kinds.h"
#include "offsetctl/plan.h"

#define REMEDY                                                                                     \
    "Nothing was changed. If the manifests have moved there for good, run: offsetctl init "        \
    "--repin-source"

int oc_read_manifests(oc_manifests *out, oc_source *source, const char *revision, const char *path,
                      oc_arena *arena, oc_error *err) {
    const oc_tree *tree;
    if (oc_source_tree(&tree, source, revision, arena, err) < 0)
        return -1;
    return oc_manifests_load(out, oc_all_kinds, tree, (oc_texts){&path, 1, 1}, arena, err);
}

static bool would_replace(const oc_manifests *manifests, const oc_record *record) {
    const oc_manifest *manifest =
        oc_manifests_find(manifests, record->status.kind, record->status.name);
    return !oc_phase_is_over(record->status.phase) &&
           (manifest == NULL || !oc_text_equal(manifest->digest, record->digest));
}

/* A repository that never had a request cannot have deleted or edited it. */
static int check_not_behind(const oc_pin_input *in, oc_error *err) {
    OC_EACH (each, in->ledger->records) {
        const oc_record *record = *each;
        bool has_it = true;
        if (record->commit != NULL && would_replace(in->manifests, record) &&
            oc_source_history_has(&has_it, in->source, in->revision, record->commit, err) < 0)
            return -1;
        if (!has_it)
            return oc_fail(err, OC_REASON_SOURCE_CHANGED,
                           "%s lacks commit %.12s, from which the ledger has \"%s\": it is another "
                           "repository, or a clone that is behind. " REMEDY,
                           oc_source_identity(in->source), record->commit, record->status.name);
    }
    return 0;
}

/* Without a pin, the newest record's commit stands for the repository. */
static const char *known_commit(const oc_ledger_view *ledger) {
    if (ledger->source.url != NULL)
        return ledger->source.commit;
    const oc_record *newest = NULL;
    OC_EACH (record, ledger->records)
        if ((*record)->commit != NULL &&
            (newest == NULL || (*record)->first_seen > newest->first_seen))
            newest = *record;
    return newest != NULL ? newest->commit : NULL;
}

int oc_pin_check(const oc_pin_input *in, oc_error *err) {
    const char *pinned = in->ledger->source.url;
    if (pinned != NULL ? oc_text_equal(pinned, oc_source_identity(in->source))
                       : !in->config->source_is_replaced)
        return 0;
    const char *commit = known_commit(in->ledger);
    bool is_same = true;
    if (commit != NULL &&
        oc_source_history_has(&is_same, in->source, in->revision, commit, err) < 0)
        return -1;
    if (!is_same)
        return oc_fail(err, OC_REASON_SOURCE_CHANGED,
                       "the ledger belongs to %s, and %s lacks its commit %.12s. " REMEDY,
                       pinned != NULL ? pinned : "another repository",
                       oc_source_identity(in->source), commit);
    bool holds_ledger = oc_text_equal(in->config->source.url, in->config->state.url);
    return holds_ledger ? 0 : check_not_behind(in, err);
}

oc_source_pin oc_pin_if_missing(const oc_pin_input *in) {
    if (in->ledger->source.url != NULL || in->config->source_is_replaced)
        return (oc_source_pin){0};
    return (oc_source_pin){oc_source_identity(in->source), in->revision};
}

/* A manifest that has left its file has moved, and takes its record along. */
static int is_still_in(bool *out, const char *file, const oc_manifest *manifest,
                       const oc_tree *tree, oc_error *err) {
    oc_arena *scratch = oc_arena_new();
    oc_manifests there;
    /* Loading a file that is gone would search the whole history for it. */
    int rc = tree->read(&(oc_bytes){0}, tree, file, OC_MOST_FILE_BYTES, scratch, err);
    if (rc == 0)
        rc = oc_manifests_load(&there, oc_all_kinds, tree, (oc_texts){&file, 1, 1}, scratch, err);
    *out = rc == 0 && (oc_manifests_find(&there, manifest->kind, manifest->name) != NULL ||
                       oc_manifests_may_hide(&there, manifest->name, file));
    oc_arena_free(scratch);
    return rc == 0 || err->reason == OC_REASON_IO_FAILED ? 0 : -1;
}

int oc_refuse_namesakes(oc_manifests *out, const oc_manifests *manifests, const oc_tree *tree,
                        const char *scope, const oc_ledger_view *view, oc_arena *arena,
                        oc_error *err) {
    const oc_manifests all = *manifests;
    *out = all;
    out->valid.len = 0;
    out->errors.cap = out->errors.len; /* So that adding one copies them. */
    OC_EACH (manifest, all.valid) {
        const oc_record *record = oc_view_record(view, manifest->kind, manifest->name);
        const char *file = record != NULL ? record->status.file : NULL;
        bool taken = false;
        if (file != NULL && !oc_in_scope(scope, file) &&
            is_still_in(&taken, file, manifest, tree, err) < 0)
            return -1;
        if (taken) {
            const char *message = oc_format(arena,
                                            "the name \"%s\" is also used in %.300s, which shares "
                                            "the ledger: each %s needs its own",
                                            manifest->name, file, manifest->kind->name);
            OC_PUSH(arena, out->errors,
                    (oc_problem){manifest->at, OC_REASON_INVALID_MANIFEST, message});
            out->valid.cap = out->valid.len;
        } else if (out->errors.len == all.errors.len) {
            out->valid.len++; /* The list is shared until one is left out. */
        } else {
            OC_PUSH(arena, out->valid, *manifest);
        }
    }
    return 0;
}

int oc_find_merge_times(oc_map *out, oc_source *source, const char *revision, const char *path,
                        const oc_manifests *manifests, const oc_ledger_view *view, oc_arena *arena,
                        oc_error *err) {
    *out = (oc_map){0};
    OC_VEC(const oc_manifest *) unknown = {0};
    OC_EACH (manifest, manifests->valid)
        if (manifest->kind->once && oc_view_record(view, manifest->kind, manifest->name) == NULL)
            OC_PUSH(arena, unknown, manifest);
    if (unknown.len == 0)
        return 0;
    oc_origin *then = OC_NEW(arena, oc_origin);
    then->file = path;
    if (oc_source_as_of(then, source, revision, oc_clock_now() - OC_DEFAULT_LIFETIME, arena, err) <
        0)
        return -1;
    if (then->commit == NULL)
        return 0;
    oc_arena *scratch = oc_arena_new();
    oc_manifests old;
    int rc = oc_read_manifests(&old, source, then->commit, path, scratch, err);
    for (size_t i = 0; rc == 0 && i < unknown.len; i++) {
        const oc_manifest *is = unknown.items[i],
                          *was = oc_manifests_find(&old, is->kind, is->name);
        if (was != NULL && oc_text_equal(was->digest, is->digest))
            oc_map_put(out, oc_resource_key(arena, is->kind, is->name), &then->time, arena);
    }
    oc_arena_free(scratch);
    return rc;
}
