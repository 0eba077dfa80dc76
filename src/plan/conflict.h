#pragma once

#include "offsetctl/plan.h"

/* Holds back each item that conflicts with another, or must wait for its turn. */
void oc_plan_conflicts(oc_plan *plan);
