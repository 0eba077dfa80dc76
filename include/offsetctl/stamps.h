/* The ledger's times, as this process may rely on them. They come from wall clocks, which differ
 * between replicas and can be stepped. So each is noted when it is first seen, and ages on this
 * process's boot clock from then on. It reads no clock itself. */
#pragma once

#include "offsetctl/record.h"

/* All zeros has seen nothing. */
typedef struct {
    oc_arena *arena;
    OC_VEC(struct oc_stamp) seen;
    oc_time now; /* The two clocks, as of the last update. */
    oc_duration uptime;
} oc_stamps;

/* `usual_lease` is the length of a lease that does not state its own. */
void oc_stamps_update(oc_stamps *stamps, const oc_ledger_view *view, oc_duration usual_lease,
                      oc_time now, oc_duration uptime);
void oc_stamps_clear(oc_stamps *stamps);

/* The times below are on the wall clock of the last update. They give back a time that they have
 * not seen, and so every time if `stamps` is NULL, as in a dry run. */

/* When something in the ledger happened: an intent, a correction, the last entry of an open
 * record's history, or the beginning or renewal of a hold. */
oc_time oc_stamp_time(const oc_stamps *stamps, oc_time recorded);
/* Whether that time lay well in the future at this process's first look, so that nothing tells how
 * long ago it was. */
bool oc_stamp_age_is_unknown(const oc_stamps *stamps, oc_time recorded);
/* When a lease runs out: its whole length after this process first saw that deadline. `owner` is
 * an intent's attempt, a hold's owner or an event's id. */
oc_time oc_lease_end(const oc_stamps *stamps, const char *owner, oc_time deadline);

/* Whether a lease has yet to run out, although neither a renewal nor the wall clock suggests that
 * its owner is alive. A process that is about to exit waits for it, or none would ever take over.
 */
bool oc_lease_looks_abandoned(const oc_stamps *stamps, const char *owner, oc_time deadline);
