/* One commit of the ledger in memory. Each file has an arena of its own, which the next state
 * takes over unless the file has changed. */
#pragma once

#include "format.h"

typedef struct {
    const char *path;
    oc_ledger_file file; /* Its value is NULL for a deletion. */
    oc_arena *arena;     /* Holds both. */
    oc_arena *moves;     /* It keeps this one, if that holds the partitions of a record. */
} oc_entry;
typedef OC_VEC(oc_entry) oc_entries;

/* All zeros is empty. */
typedef struct {
    oc_arena *arena;    /* Holds the lists and the view, but not the files. */
    oc_entries entries; /* Sorted by path. */
    const oc_ledger_view *view;
} oc_ledger_state;

/* Decodes a file, or notes its deletion if content.data is NULL. The list grows in `scratch`,
 * and after a failure it is only good for freeing. */
int oc_entries_add(oc_entries *entries, oc_kind_table kinds, const char *path, oc_bytes content,
                   oc_arena *scratch, oc_error *err);
/* The same for a file that is being committed. One without a value is being deleted.
 * `earlier` are the entries that it is committed on top of. */
int oc_entries_add_written(oc_entries *entries, oc_kind_table kinds, const char *path,
                           oc_ledger_file written, oc_entries earlier, oc_arena *scratch,
                           oc_error *err);
/* For changes that no state has taken. */
void oc_entries_free(oc_entries entries);

/* Takes the changes, if the result is a whole ledger; else it changes nothing. With `replace` they
 * are all of its files. What is no longer current joins `retired`. */
int oc_ledger_state_apply(oc_ledger_state *state, const char *tip, oc_entries changes, bool replace,
                          oc_arena *retired, oc_error *err);
void oc_ledger_state_free(oc_ledger_state *state);
