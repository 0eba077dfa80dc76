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
typedef OC_VEC(oc_result) oc_results;

/* Copies what the ledger needs of them. */
oc_results oc_results_copy(oc_arena *arena, oc_results results);
/* Leaves those that are still to be saved. `update` is an empty one on a fresh view. */
int oc_results_save(oc_results *results, oc_update update, oc_error *err);
/* Whether one is worth waiting for before exiting. */
bool oc_results_pending(const oc_results *results, oc_duration uptime);
