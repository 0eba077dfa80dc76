/* Any bytes as a manifest file. What is valid must print, and read back with the same digest. */
#include "offsetctl/kinds.h"
#include "offsetctl/manifest.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static oc_manifests load(oc_bytes text, oc_arena *arena) {
    oc_memory_file files[] = {{"a.yaml", text},
                              {"offsets.csv", oc_bytes_of("orders,0,5\nrefunds,1,7\n")}};
    const oc_tree *tree = oc_tree_in_memory(files, OC_COUNT(files), arena);
    const char *root = "";
    oc_manifests manifests;
    oc_error err;
    int rc =
        oc_manifests_load(&manifests, oc_all_kinds, tree, (oc_texts){&root, 1, 0}, arena, &err);
    OC_ASSERT(rc == 0);
    return manifests;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    oc_arena *arena = oc_arena_new();
    oc_manifests manifests = load((oc_bytes){size > 0 ? (const char *)data : "", size}, arena);
    OC_EACH (error, manifests.errors)
        OC_ASSERT(error->at.line > 0 && *error->message != '\0');
    OC_EACH (manifest, manifests.valid) {
        oc_capture capture;
        oc_manifest_print(oc_capture_begin(&capture), manifest);
        oc_manifests again = load(oc_capture_end(&capture, arena), arena);
        OC_ASSERT(again.valid.len == 1 &&
                  oc_text_equal(again.valid.items->digest, manifest->digest));
    }
    oc_arena_free(arena);
    return 0;
}
