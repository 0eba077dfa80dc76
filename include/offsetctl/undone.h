/* Whether an applied reset still stands, from looks at its group. Pure. */
#pragma once

#include "offsetctl/plan.h"

typedef enum {
    OC_STANDING_UNSEEN, /* It was applied before this process began, and is yet to be looked at. */
    OC_STANDING_UNTOUCHED, /* The commits are as they were written, and no member has been seen. */
    OC_STANDING_JOINED,    /* Likewise, but a member has been seen, which starts from them. */
    OC_STANDING_CONSUMED,
    OC_STANDING_UNDONE
} oc_standing;

/* What a process knows of one reset. */
typedef struct {
    oc_standing standing;
    oc_time looked_at;
    oc_fault fault; /* Once it is undone: CommitsLost or Overwritten, and how. */
} oc_aftermath;

/* Whether the record is of an applied reset that is recent, and has not been found undone. */
bool oc_is_followed(const oc_plan *plan, const oc_record *record);
/* Its cluster; NULL if that is unknown, or if we have moved the same partitions again since. */
const oc_cluster_config *oc_cluster_to_follow(const oc_plan *plan, const oc_record *record);
oc_aftermath oc_aftermath_begin(const oc_plan *plan, const oc_record *record);
/* `snapshot` has the record's group and its topics. What cannot be read changes nothing. */
void oc_aftermath_update(oc_aftermath *known, const oc_plan *plan, const oc_record *record,
                         const oc_snapshot *snapshot, oc_time now, oc_arena *arena);
