#pragma once

#include "offsetctl/plan.h"

/* Where "the end of the log" is for this move's group. */
int64_t oc_move_stable_end(const oc_move *move);
int64_t oc_move_before_end(const oc_move *move, int64_t distance);
