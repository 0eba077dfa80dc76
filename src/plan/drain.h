#pragma once

#include "offsetctl/plan.h"

void oc_plan_drain(oc_plan *plan, oc_plan_item *item, oc_activity activity);
oc_hook_inspections oc_plan_holds(oc_plan *plan);
