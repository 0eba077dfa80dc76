/* The status of a resource, as far as its manifest gives it. */
#include "offsetctl/manifest.h"

oc_status oc_status_of_manifest(const oc_manifest *manifest) {
    return (oc_status){.kind = manifest->kind,
                       .name = manifest->name,
                       .file = manifest->at.file,
                       .cluster = manifest->cluster.name,
                       .group = manifest->group.name,
                       .why = manifest->reason};
}

oc_status oc_status_of_refused(const oc_status *status, const oc_manifest *manifest) {
    oc_status refused =
        manifest != NULL
            ? oc_status_of_manifest(manifest)
            : (oc_status){.kind = status->kind, .name = status->name, .file = status->file};
    refused.phase = status->phase;
    refused.reason = status->reason;
    refused.message = status->message;
    return refused;
}
