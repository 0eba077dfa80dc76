/* The ledger's reader. An input is one file, and tests/fixtures/ledger-1 has seeds. Whatever is
 * accepted must be written in a form that is accepted too, and that is then written the same. */
#include <string.h>

#include "../../src/ledger/format.h"
#include "offsetctl/kinds.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_round_trip(oc_ledger_file file, const char *path, oc_arena *arena) {
    oc_bytes written = oc_ledger_encode(arena, file);
    oc_error err;
    int rc = oc_ledger_decode(&file, oc_all_kinds, path, written, arena, &err);
    OC_ASSERT(rc == 0 && strcmp(oc_ledger_encode(arena, file).data, written.data) == 0);
    if (file.type == OC_FILE_RECORD) {
        oc_ledger_change change = {.records = {(oc_record *)file.value, 1, 1}};
        oc_ledger_message(arena, &change, &(oc_ledger_view){0});
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const places[] = {"resets/", "holds/", "clusters/", OC_LEDGER_HEAD_PATH};
    oc_bytes content = {(const char *)data, size};
    oc_arena *arena = oc_arena_new();
    for (size_t i = 0; i < OC_COUNT(places); i++) {
        oc_ledger_file file = {0};
        oc_error err;
        int rc = oc_ledger_decode(&file, oc_all_kinds, places[i], content, arena, &err);
        OC_ASSERT(rc == 0 || err.reason == OC_REASON_LEDGER_DAMAGED);
        if (file.value != NULL)
            check_round_trip(file, oc_ledger_path(arena, file), arena);
    }
    oc_arena_free(arena);
    return 0;
}
