/* The quiet period. A consumer that uses assign() is never a member, so only its commits give it
 * away: a group is drained once two reads that far apart show no members and the same commits. */
#include <string.h>

#include "offsetctl/snapshot.h"

typedef struct {
    uint64_t commits;
    oc_duration since;
    bool moved, forgotten;
} stillness;

static uint64_t hash_text(uint64_t hash, const char *text) {
    return text != NULL ? oc_hash(hash, text, strlen(text) + 1) : hash;
}

static uint64_t hash_commits(oc_offsets commits) {
    uint64_t hash = OC_HASH_SEED;
    OC_EACH (commit, commits) {
        hash = hash_text(hash_text(hash, commit->partition.topic), commit->partition.broker);
        hash = oc_hash(hash, &commit->partition.id, sizeof commit->partition.id);
        hash = oc_hash(hash, &commit->offset, sizeof commit->offset);
    }
    return hash;
}

/* SETTLING stands for every state in which the commits have a say. */
static oc_activity by_members(const oc_snapshot *snapshot, const oc_group *group) {
    if (snapshot->fault.reason != OC_REASON_NONE || group->fault.reason != OC_REASON_NONE)
        return OC_ACTIVITY_UNREAD;
    if (group->active)
        return OC_ACTIVITY_MEMBERS;
    return group->unsure.reason != OC_REASON_NONE ? OC_ACTIVITY_UNSURE : OC_ACTIVITY_SETTLING;
}

static oc_activity by_commits(stillness *now, const stillness *before, const oc_snapshot *snapshot,
                              const oc_group *group, oc_duration period) {
    bool known = before != NULL && !before->forgotten;
    *now = (stillness){.commits = hash_commits(group->commits), .since = snapshot->ended};
    if (oc_texts_have(snapshot->in_transaction, group->name)) {
        now->moved = true;
        return OC_ACTIVITY_MOVING;
    }
    if (known && before->commits == now->commits)
        *now = *before;
    else
        now->moved = known;
    if (period == 0 || snapshot->began - now->since >= period)
        return OC_ACTIVITY_DRAINED;
    return now->moved ? OC_ACTIVITY_MOVING : OC_ACTIVITY_SETTLING;
}

oc_quiet oc_quiet_update(oc_snapshot *snapshot, const oc_quiet *before, oc_duration period,
                         oc_arena *keep, oc_arena *arena) {
    oc_quiet after = {0};
    snapshot->activity = oc_alloc(arena, snapshot->groups.len, sizeof *snapshot->activity);
    for (size_t i = 0; i < snapshot->groups.len; i++) {
        const oc_group *group = &snapshot->groups.items[i];
        snapshot->activity[i] = by_members(snapshot, group);
        if (snapshot->activity[i] != OC_ACTIVITY_SETTLING)
            continue;
        stillness *still = OC_NEW(keep, stillness);
        const stillness *was = oc_map_get(&before->groups, group->name);
        snapshot->activity[i] = by_commits(still, was, snapshot, group, period);
        oc_map_put(&after.groups, oc_text_copy(keep, group->name), still, keep);
        oc_duration due = still->since + period;
        if (due > snapshot->began && (after.next_due == 0 || due < after.next_due))
            after.next_due = due;
    }
    return after;
}

void oc_quiet_forget(oc_quiet *quiet, const char *group) {
    stillness *still = oc_map_get(&quiet->groups, group);
    if (still != NULL)
        still->forgotten = true;
}
