/* A full pass, from the fetch to the report. */
#pragma once

#include "state.h"

/* Fills in all of the controller's result but `watch_in` and `busy`. */
void oc_pass_run(oc_controller *controller);
/* Takes in the outcomes of the writes that have ended, and tells whether there were any. */
bool oc_pass_collect_outcomes(oc_controller *controller);
