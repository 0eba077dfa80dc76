#include "offsetctl/broker.h"

#include <string.h>

static uint64_t hash_text(uint64_t hash, const char *text) {
    return text != NULL ? oc_hash(hash, text, strlen(text) + 1) : hash;
}

uint64_t oc_commits_hash(oc_offsets commits) {
    uint64_t hash = OC_HASH_SEED;
    OC_EACH (commit, commits) {
        if (commit == commits.items ||
            !oc_text_equal(commit->partition.topic, commit[-1].partition.topic))
            hash = hash_text(hash, commit->partition.topic);
        hash = hash_text(hash, commit->partition.broker);
        hash = oc_hash_number(oc_hash_number(hash, commit->partition.id), commit->offset);
        if (commit->data == NULL)
            continue;
        hash = oc_hash(hash, commit->data->metadata.data, commit->data->metadata.len);
        hash = oc_hash_number(hash, commit->data->leader_epoch);
    }
    return hash;
}

static void drop_oldest(oc_commit_trail *trail) {
    oc_commit_sighting *seen = trail->sightings;
    trail->longest_earlier_gap = OC_MAX(trail->longest_earlier_gap, seen[1].by - seen[0].by);
    memmove(seen, seen + 1, --trail->count * sizeof *seen);
}

void oc_commit_trail_extend(oc_commit_trail *trail, const oc_group *group, oc_duration began,
                            oc_duration ended) {
    if (group->fault.reason != OC_REASON_NONE)
        return;
    if (group->active) {
        *trail = (oc_commit_trail){0};
        return;
    }
    uint64_t commits = oc_commits_hash(group->commits);
    if (trail->looked_at != 0 && commits != trail->commits) {
        if (trail->count == OC_TRAIL_LENGTH)
            drop_oldest(trail);
        trail->sightings[trail->count++] = (oc_commit_sighting){trail->looked_at, ended};
    }
    trail->commits = commits;
    trail->looked_at = began;
}
