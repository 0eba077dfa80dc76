#pragma once

#include "offsetctl/plan.h"

/* Gives an undecided item its action, or says what it waits for. */
void oc_plan_gate(oc_plan *plan, oc_plan_item *item);
