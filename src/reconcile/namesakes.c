#include "namesakes.h"

#include "offsetctl/kinds.h"
#include "offsetctl/plan.h"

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
    out->errors.cap = out->errors.len; /* So that a push copies them. */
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
