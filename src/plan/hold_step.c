/* What this process does about a drain hook, as a state machine. reconcile/drains.c feeds it events
 * and makes the calls that it asks for. */
#include "offsetctl/plan.h"

static oc_hold_update become(oc_hold_state state) {
    return (oc_hold_update){state, OC_HOLD_CALL_NONE};
}

/* These are the events of every state in which the consumers may be stopped by us. */
static oc_hold_update step_while_stopped(oc_hold_state state, oc_hold_event event) {
    switch (event) {
    case OC_HOLD_ON_STOP_TOO_LATE: /* Another may have the hold by now, so it must be taken anew. */
        return become(OC_HOLD_IDLE);
    case OC_HOLD_ON_STOP_FAILED:
        return become(OC_HOLD_STOP_FAILED);
    case OC_HOLD_ON_STILL_RUNNING:
        return become(OC_HOLD_STOPPING);
    case OC_HOLD_ON_ALL_STOPPED:
        return become(OC_HOLD_STOPPED);
    case OC_HOLD_ON_OVERRIDDEN:
        return become(OC_HOLD_OVERRIDDEN);
    case OC_HOLD_ON_CHECK_FAILED: /* A stop call ends with a check, so the stop itself worked. */
        return become(state == OC_HOLD_STOP_CALLED ? OC_HOLD_STOPPING : state);
    case OC_HOLD_ON_CHECK_DUE:
        if (state == OC_HOLD_STOPPING || state == OC_HOLD_STOPPED)
            return (oc_hold_update){state, OC_HOLD_CALL_CHECK};
        return become(state);
    case OC_HOLD_ON_RELEASED:
        return (oc_hold_update){OC_HOLD_STARTING, OC_HOLD_CALL_START};
    case OC_HOLD_ON_UNRECORDED: /* Our stop may have landed after the start of whoever took over. */
        return (oc_hold_update){OC_HOLD_STARTING_UNRECORDED, OC_HOLD_CALL_START};
    default:
        return become(state);
    }
}

oc_hold_update oc_hold_step(oc_hold_state state, oc_hold_event event) {
    if (event == OC_HOLD_ON_TAKEN)
        return (oc_hold_update){OC_HOLD_STOP_CALLED, OC_HOLD_CALL_STOP};
    if (event == OC_HOLD_ON_STARTED)
        return become(OC_HOLD_STARTED);
    switch (state) {
    case OC_HOLD_IDLE:
    case OC_HOLD_STOP_CALLED:
    case OC_HOLD_STOPPING:
    case OC_HOLD_STOPPED:
    case OC_HOLD_OVERRIDDEN:
    case OC_HOLD_STOP_FAILED:
        return step_while_stopped(state, event);
    case OC_HOLD_STARTING:
        if (event == OC_HOLD_ON_START_FAILED)
            return become(OC_HOLD_START_FAILED);
        if (event == OC_HOLD_ON_TAKEN_BACK) /* The start under way may be older than their stop. */
            return (oc_hold_update){state, OC_HOLD_CALL_START};
        break;
    case OC_HOLD_START_FAILED:
        if (event == OC_HOLD_ON_RETRY_DUE)
            return (oc_hold_update){state, OC_HOLD_CALL_START};
        if (event == OC_HOLD_ON_OUTDATED)
            return become(OC_HOLD_FORGOTTEN);
        break;
    case OC_HOLD_STARTING_UNRECORDED:
        if (event == OC_HOLD_ON_START_FAILED)
            return become(OC_HOLD_START_FAILED_UNRECORDED);
        if (event == OC_HOLD_ON_RECORDED)
            return become(OC_HOLD_STARTING);
        break;
    case OC_HOLD_START_FAILED_UNRECORDED: /* It is never forgotten: nobody else knows of it. */
        if (event == OC_HOLD_ON_RETRY_DUE)
            return (oc_hold_update){state, OC_HOLD_CALL_START};
        if (event == OC_HOLD_ON_RECORDED)
            return become(OC_HOLD_START_FAILED);
        break;
    case OC_HOLD_STARTED:
        if (event == OC_HOLD_ON_OUTDATED)
            return become(OC_HOLD_FORGOTTEN);
        break;
    case OC_HOLD_FORGOTTEN:
        break;
    }
    return become(state);
}

bool oc_hold_is_ending(oc_hold_state state) {
    return oc_hold_step(state, OC_HOLD_ON_RELEASED).call == OC_HOLD_CALL_NONE;
}
