#include "offsetctl/kinds/reset.h"
#include "offsetctl/report.h"

static void print_rollback(FILE *out, const oc_status *status, const char *name, oc_arena *arena) {
    oc_manifest *manifest = oc_manifest_new(arena, status->kind);
    oc_reset_spec *spec = manifest->spec;
    manifest->name = name;
    manifest->cluster.name = status->cluster;
    manifest->group.name = status->group;
    manifest->reason = oc_format(arena, "Roll back %s", status->name);
    spec->to = (oc_target){.kind = OC_TARGET_BEFORE, .name = status->name};
    oc_manifest_print(out, manifest);
}

const oc_words_part oc_reset_words = {"replays", "replayed", "would replay", print_rollback};
