/* Between full passes: a cheap look, with no fetch, at whatever is being waited for. */
#pragma once

#include "state.h"

/* Whether something has happened that calls for a full pass. */
bool oc_watch_finds_work(oc_controller *controller);
/* How long until it should look again; OC_UNSET if there is nothing to look at. */
oc_duration oc_watch_due_in(const oc_controller *controller);
