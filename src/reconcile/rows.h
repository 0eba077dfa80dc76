/* From a plan, or from the ledger alone, to a report. What ended before `since` counts as old. */
#pragma once

#include "offsetctl/plan.h"
#include "offsetctl/report.h"

/* `view` may be newer than the plan's. `outcomes` has one for each item; a dry run gives NULL. */
void oc_rows_from_plan(oc_report *report, const oc_plan *plan, const oc_outcome *outcomes,
                       const oc_ledger_view *view, oc_time since);
void oc_rows_from_ledger(oc_report *report, const oc_ledger_view *view, oc_time since,
                         oc_arena *arena);
