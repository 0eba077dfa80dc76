#include "merge_times.h"

#include "offsetctl/base/clock.h"
#include "offsetctl/kinds.h"
#include "offsetctl/plan.h"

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
    const oc_tree *tree;
    oc_manifests old;
    int rc = oc_source_tree(&tree, source, then->commit, scratch, err);
    if (rc == 0)
        rc = oc_manifests_load(&old, oc_all_kinds, tree, (oc_texts){&path, 1, 1}, scratch, err);
    for (size_t i = 0; rc == 0 && i < unknown.len; i++) {
        const oc_manifest *is = unknown.items[i],
                          *was = oc_manifests_find(&old, is->kind, is->name);
        if (was != NULL && oc_text_equal(was->digest, is->digest))
            oc_map_put(out, oc_resource_key(arena, is->kind, is->name), &then->time, arena);
    }
    oc_arena_free(scratch);
    return rc;
}
