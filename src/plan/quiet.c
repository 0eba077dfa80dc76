/* The quiet period. A consumer that uses assign() is never a member, so only its commits give it
 * away: a group is drained once two reads that far apart show no members and the same commits. */
#include "parts.h"

#define LONGEST_QUIET_PERIOD (10 * OC_MINUTE)

typedef struct {
    uint64_t commits;
    oc_duration since;
    bool moved, forgotten;
    oc_commit_trail trail;
} group_quiet;

/* SETTLING stands for every state in which the commits have a say. */
static oc_activity by_members(const oc_observation *observed, const oc_group *group) {
    if (observed->fault.reason != OC_REASON_NONE || group->fault.reason != OC_REASON_NONE)
        return OC_ACTIVITY_UNREAD;
    if (group->active)
        return OC_ACTIVITY_MEMBERS;
    return group->unsure.reason != OC_REASON_NONE ? OC_ACTIVITY_UNSURE : OC_ACTIVITY_SETTLING;
}

static oc_activity by_commits(group_quiet *now, const group_quiet *before,
                              const oc_observation *observed, oc_offsets commits, bool pending,
                              oc_duration period) {
    bool known = before != NULL && !before->forgotten;
    *now = (group_quiet){.commits = oc_commits_hash(commits), .since = observed->ended};
    if (pending) {
        now->moved = true;
        return OC_ACTIVITY_MOVING;
    }
    if (known && before->commits == now->commits)
        *now = *before;
    else
        now->moved = known;
    if (period == 0 || observed->began - now->since >= period)
        return OC_ACTIVITY_DRAINED;
    return now->moved ? OC_ACTIVITY_MOVING : OC_ACTIVITY_SETTLING;
}

static void note_due(oc_quiet *quiet, const oc_observation *observed, oc_duration due) {
    if (due > observed->began && (quiet->next_due == 0 || due < quiet->next_due))
        quiet->next_due = due;
}

/* A member may commit on a topic that it does not subscribe to, so those commits are watched too.
 * An open transaction is most likely about a topic that it still reads, so the quiet period goes on
 * through it, but does not end during it. */
static void watch_left_topics(oc_quiet *after, const oc_quiet *before, oc_observation *observed,
                              const oc_group *group, oc_duration period, oc_arena *keep,
                              oc_arena *arena) {
    OC_EACH (topic, group->topics) {
        if (!oc_group_has_left(group, *topic))
            continue;
        const char *key = oc_format(keep, "%s/%s", *topic, group->name);
        group_quiet *still = OC_NEW(keep, group_quiet);
        oc_activity activity = by_commits(still, oc_map_get(&before->left_topics, key), observed,
                                          oc_offsets_on(group->commits, *topic), false, period);
        if (activity == OC_ACTIVITY_DRAINED && oc_texts_have(observed->in_transaction, group->name))
            activity = OC_ACTIVITY_SETTLING;
        OC_PUSH(arena, observed->left, (oc_left_topic){group->name, *topic, activity});
        oc_map_put(&after->left_topics, key, still, keep);
        note_due(after, observed, still->since + period);
    }
}

oc_quiet oc_quiet_update(oc_observation *observed, const oc_quiet *before, oc_duration period,
                         oc_arena *keep, oc_arena *arena) {
    oc_quiet after = {0};
    observed->activity = oc_alloc(arena, observed->groups.len, sizeof *observed->activity);
    for (size_t i = 0; i < observed->groups.len; i++) {
        const oc_group *group = &observed->groups.items[i];
        observed->activity[i] = by_members(observed, group);
        if (observed->activity[i] == OC_ACTIVITY_MEMBERS)
            watch_left_topics(&after, before, observed, group, period, keep, arena);
        if (observed->activity[i] != OC_ACTIVITY_SETTLING)
            continue;
        group_quiet *still = OC_NEW(keep, group_quiet);
        const group_quiet *was = oc_map_get(&before->groups, group->name);
        observed->activity[i] =
            by_commits(still, was, observed, group->commits,
                       oc_texts_have(observed->in_transaction, group->name), period);
        still->trail = was != NULL ? was->trail : (oc_commit_trail){0};
        oc_commit_trail_extend(&still->trail, group, observed->began, observed->ended);
        if (still->trail.count > 0)
            OC_PUSH(arena, observed->trails,
                    (oc_group_trail){group->name, observed->config->name, still->trail});
        oc_map_put(&after.groups, oc_text_copy(keep, group->name), still, keep);
        note_due(&after, observed, still->since + period);
    }
    return after;
}

void oc_quiet_forget(oc_quiet *quiet, const char *group) {
    group_quiet *still = oc_map_get(&quiet->groups, group);
    if (still != NULL)
        still->forgotten = true;
}

static oc_time on_wall_clock(const oc_plan *plan, oc_duration uptime) {
    return plan->in.now + (uptime - plan->in.uptime);
}

/* `result` follows an intent in a history. One that ended in waiting has written nothing. */
static bool may_have_written(const oc_history_entry *result) {
    return result->phase != OC_PHASE_WAITING && result->phase != OC_PHASE_DRIFTED;
}

/* Whether any replica had an intent open for the group at the time. */
static bool may_be_ours(const oc_plan *plan, const char *group, oc_commit_sighting seen) {
    oc_time after = on_wall_clock(plan, seen.after), by = on_wall_clock(plan, seen.by);
    OC_EACH (each, plan->in.ledger->records) {
        const oc_record *record = *each;
        bool commits_progress = record->status.kind->planner->progress_group != NULL;
        if (!oc_text_equal(oc_written_group(record), group))
            continue;
        OC_EACH (entry, record->history)
            if (entry->phase == OC_PHASE_APPLYING && entry->at <= by &&
                (entry == OC_LAST(record->history) ||
                 (entry[1].at >= after && (commits_progress || may_have_written(&entry[1])))))
                return true;
    }
    return false;
}

static void weigh_trail(oc_long_quiet *quiet, const oc_plan *plan, const oc_observation *observed,
                        const char *group, const oc_group_trail *seen) {
    if (!oc_text_equal(seen->group, group) || !oc_text_equal(seen->cluster, observed->config->name))
        return;
    const oc_commit_trail *trail = &seen->trail;
    oc_duration last = 0;
    quiet->gap = OC_MAX(quiet->gap, trail->longest_earlier_gap);
    for (size_t i = 0; i < trail->count; i++) {
        if (may_be_ours(plan, seen->group, trail->sightings[i]))
            continue;
        if (last != 0)
            quiet->gap = OC_MAX(quiet->gap, trail->sightings[i].by - last);
        last = trail->sightings[i].by;
    }
    if (last != 0)
        quiet->last_commit = OC_MAX(quiet->last_commit, on_wall_clock(plan, last));
}

oc_long_quiet oc_long_quiet_of(const oc_plan *plan, const oc_observation *observed,
                               const char *group) {
    oc_long_quiet quiet = {0};
    OC_EACH (seen, plan->in.trails)
        weigh_trail(&quiet, plan, observed, group, seen);
    OC_EACH (seen, observed->trails)
        weigh_trail(&quiet, plan, observed, group, seen);
    if (2 * quiet.gap <= plan->in.config->quiet_period)
        return (oc_long_quiet){0};
    quiet.gap = (quiet.gap + OC_SECOND - 1) / OC_SECOND * OC_SECOND; /* For the message. */
    quiet.period = OC_MIN(2 * quiet.gap, LONGEST_QUIET_PERIOD);
    quiet.until = quiet.last_commit + quiet.period;
    return quiet;
}
