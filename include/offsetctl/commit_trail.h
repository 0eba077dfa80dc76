/* When a group with no members was seen to commit, as plain data. Times are on the boot clock. */
#pragma once

#include "offsetctl/broker.h"

enum { OC_TRAIL_LENGTH = 8 };

/* The commits changed somewhere between two looks. */
typedef struct {
    oc_duration after, by;
} oc_commit_sighting;

/* All zeros has seen nothing. */
typedef struct {
    uint64_t commits; /* Their hash at the last look. */
    oc_duration looked_at;
    size_t count;
    oc_commit_sighting sightings[OC_TRAIL_LENGTH]; /* Oldest first. */
    oc_duration longest_earlier_gap;               /* Among the sightings that have made room. */
} oc_commit_trail;

uint64_t oc_commits_hash(oc_offsets commits);
/* Adds a look at the group, taken between two times. A member wipes the trail. */
void oc_commit_trail_extend(oc_commit_trail *trail, const oc_group *group, oc_duration began,
                            oc_duration ended);

typedef struct {
    const char *group;
    const char *cluster; /* Its name in the config. */
    oc_commit_trail trail;
} oc_group_trail;
typedef OC_VEC(oc_group_trail) oc_group_trails;
