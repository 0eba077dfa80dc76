#include "merge_times.h"

int oc_find_merge_times(oc_map *out, oc_source *source, const char *revision,
                        const oc_manifests *manifests, const oc_ledger_view *view, oc_arena *arena,
                        oc_error *err) {
    *out = (oc_map){0};
    oc_origins origins = {0};
    OC_EACH (manifest, manifests->valid)
        if (manifest->kind->once && oc_view_record(view, manifest->kind, manifest->name) == NULL)
            OC_PUSH(arena, origins, (oc_origin){.file = manifest->at.file});
    if (origins.len > 0 && oc_source_origins(source, revision, origins, arena, err) < 0)
        return -1;
    OC_EACH (origin, origins)
        if (origin->time != 0)
            oc_map_put(out, origin->file, &origin->time, arena);
    return 0;
}
