/* Any bytes as an offsets CSV. What is accepted must be sorted, with no repeat and no negative. */
#include "offsetctl/manifest.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_rows(oc_offsets rows) {
    OC_ASSERT(rows.len > 0);
    OC_EACH (row, rows)
        OC_ASSERT(row->offset >= 0 && (row == rows.items || oc_by_partition(row - 1, row) < 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    oc_arena *arena = oc_arena_new();
    oc_bytes saved = {oc_text_slice(arena, (const char *)data, size), size};
    oc_csv csv;
    oc_problem problem;
    if (oc_csv_parse(&csv, saved, "a.csv", arena, &problem) < 0) {
        OC_ASSERT(problem.at.line > 0 && *problem.message != '\0');
    } else {
        OC_EACH (entry, csv)
            check_rows(oc_csv_offsets(&csv, entry->group));
    }
    oc_arena_free(arena);
    return 0;
}
