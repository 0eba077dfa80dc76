/* This puts a plan into an update: new phases, intents, holds and what was learnt of clusters. */
#pragma once

#include "offsetctl/git.h"
#include "update.h"

/* Each item to write gets an intent with the id `attempt`. */
int oc_decisions_record(oc_update *update, const oc_plan *plan, const char *attempt,
                        oc_source *source, const char *revision, oc_error *err);
