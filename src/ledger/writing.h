/* The files of one commit. They are encoded a batch at a time, and each is read back before the
 * push, so that we never write what we cannot read. */
#pragma once

#include "state.h"

typedef struct {
    oc_kind_table kinds;
    oc_entries
        earlier; /* Set this to the ledger's entries, so that the new ones can share with them. */
    OC_VEC(oc_ledger_file) files;
    size_t released_from; /* The files from here on are deleted. */
    size_t next, encoded;
    oc_store_file *texts; /* For each file. Those of the current batch lie in `batch_arena`. */
    oc_arena *batch_arena, *scratch;
    oc_entries read_back; /* The files so far, as other replicas will read them. */
} oc_ledger_writing;

/* The caller frees `batch_arena`, and takes `read_back` or frees it. */
oc_ledger_writing oc_writing_begin(oc_kind_table kinds, const oc_ledger_change *change,
                                   const oc_ledger_view *base, oc_arena *scratch);
/* An oc_store_next. */
int oc_writing_next_file(oc_store_file *out, void *writing, oc_error *err);
