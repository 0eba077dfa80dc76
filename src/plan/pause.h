#pragma once

#include "offsetctl/plan.h"

/* Whether the pause after the item's last setback is over. If not, the item is told so. */
bool oc_pause_check(oc_plan *plan, oc_plan_item *item, bool drains);
/* Keeps a status that comes and goes out of the ledger for a while. */
void oc_pause_flapping(oc_plan *plan, oc_plan_item *item);
