/* Putting a plan into the journal: new phases, intents, holds and what was learnt of clusters. */
#pragma once

#include "journal.h"
#include "offsetctl/git.h"

/* Each item to apply gets an intent with the id `attempt`, and becomes Applying. */
int oc_journal_plan(oc_journal *journal, oc_plan *plan, const char *attempt, oc_source *source,
                    const char *revision, oc_error *err);
