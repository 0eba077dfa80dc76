/* Results of writes, kept until the ledger has them. Only their writer knows them for sure, so they
 * outlast a remote that is away. All zeros holds none. */
#pragma once

#include "journal.h"

typedef struct {
    oc_status status; /* Only its identity, phase, reason, message and moves. */
    const char *attempt;
    bool withdrawn;
    oc_duration keep_until; /* On the boot clock: while its intent may still reach the ledger. */
} oc_result;

typedef struct {
    oc_arena *arena;
    OC_VEC(oc_result) unsaved;
} oc_results;

void oc_results_add(oc_results *results, const oc_result *result);
/* Commits them, fetching again as often as another writer comes first. `blank` is an empty journal
 * on a fresh view. */
int oc_results_save(oc_results *results, const oc_journal *blank, oc_error *err);
/* Whether one is worth waiting for before exiting. */
bool oc_results_pending(const oc_results *results, oc_duration uptime);
void oc_results_clear(oc_results *results);
