#include "checks.h"

bool oc_is_still_to_run(oc_manifest *placed, const oc_manifest *manifest,
                        const oc_installation *it) {
    const oc_record *record =
        it->ledger != NULL ? oc_view_record(it->ledger, manifest->kind, manifest->name) : NULL;
    *placed = *manifest;
    placed->cluster.name = oc_manifest_cluster(it->config, manifest, record);
    return !manifest->kind->once || record == NULL || !oc_phase_is_over(record->status.phase);
}

oc_needs oc_needs_of_manifests(const oc_installation *it, const oc_cluster_config *cluster,
                               oc_texts listed, oc_arena *arena) {
    oc_needs needs = {.config = it->config, .cluster = cluster, .listed = listed, .arena = arena};
    if (it->manifests == NULL)
        return needs;
    OC_EACH (manifest, it->manifests->valid) {
        oc_manifest *placed = OC_NEW(arena, oc_manifest);
        needs.manifest = placed;
        if (oc_is_still_to_run(placed, manifest, it) && manifest->kind->add_needs != NULL)
            manifest->kind->add_needs(&needs);
    }
    return needs;
}
