#pragma once

#include "offsetctl/plan.h"

/* Finds out from the observation what came of an intent that has no result. */
void oc_plan_settle(oc_plan *plan, oc_plan_item *item);
