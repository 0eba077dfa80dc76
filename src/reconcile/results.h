/* The outcomes of writes, kept until the ledger has them. Only their writer knows them for sure, so
 * they outlast a remote that is away. */
#pragma once

#include "update.h"

/* An outcome, with the intent that it belongs to. */
typedef struct {
    oc_outcome outcome;
    const char *attempt;
    oc_duration keep_until; /* On the boot clock: while its intent may still reach the ledger. */
} oc_result;
typedef OC_VEC(oc_result) oc_result_list;

/* All zeros holds none. */
typedef struct {
    oc_arena *arena; /* It lasts until the next save. */
    oc_result_list unsaved;
} oc_results;

/* Copies what the ledger needs of it. */
void oc_results_add(oc_results *results, const oc_result *result);
/* `update` is an empty one on a fresh view. */
int oc_results_save(oc_results *results, oc_update update, oc_error *err);
/* Whether one is worth waiting for before exiting. */
bool oc_results_pending(const oc_results *results, oc_duration uptime);
void oc_results_clear(oc_results *results);
