/* Looking things up in what a cluster has shown. */
#include "offsetctl/plan.h"

int oc_by_lookup(const void *a, const void *b) {
    const oc_time_lookup *left = a, *right = b;
    if (left->time != right->time)
        return left->time < right->time ? -1 : 1;
    return oc_by_partition(a, b);
}

int oc_by_peek(const void *a, const void *b) {
    const oc_peek *left = a, *right = b;
    int order = oc_by_partition(a, b);
    if (order == 0)
        order = (left->from > right->from) - (left->from < right->from);
    return order != 0 ? order : (left->end > right->end) - (left->end < right->end);
}

const oc_group *oc_observed_group(const oc_observation *observed, const char *name) {
    return OC_SEARCH(observed->groups, &name, oc_by_name);
}

const oc_topic *oc_observed_topic(const oc_observation *observed, const char *name) {
    return OC_SEARCH(observed->topics, &name, oc_by_name);
}

const oc_log_range *oc_observed_log(const oc_observation *observed, oc_partition partition) {
    const oc_topic *topic = oc_observed_topic(observed, partition.topic);
    return topic != NULL ? OC_SEARCH_PARTITION(topic->partitions, partition) : NULL;
}

const oc_time_lookup *oc_observed_time(const oc_observation *observed, oc_partition partition,
                                       oc_time time) {
    oc_time_lookup key = {.partition = partition, .time = time};
    return OC_SEARCH(observed->times, &key, oc_by_lookup);
}

const oc_time_lookup *oc_observed_next_time(size_t *next, const oc_observation *observed,
                                            oc_partition partition, oc_time time) {
    const oc_time_lookup *found =
        *next < observed->times.len ? &observed->times.items[*next] : NULL;
    if (found == NULL || found->time != time || oc_by_partition(found, &partition) != 0)
        found = oc_observed_time(observed, partition, time);
    if (found != NULL)
        *next = (size_t)(found - observed->times.items) + 1;
    return found;
}

const oc_snapshot_lookup *oc_observed_snapshot(const oc_observation *observed,
                                               oc_snapshot_lookup question) {
    return OC_SEARCH(observed->snapshots, &question, oc_by_snapshot_lookup);
}

oc_activity oc_observed_activity(const oc_observation *observed, const char *group) {
    const oc_group *found = oc_observed_group(observed, group);
    if (found == NULL || observed->activity == NULL)
        return OC_ACTIVITY_UNREAD;
    return observed->activity[found - observed->groups.items];
}

oc_activity oc_observed_activity_on(const oc_observation *observed, const char *group,
                                    const char *topic) {
    OC_EACH (left, observed->left)
        if (oc_text_equal(left->group, group) && oc_text_equal(left->topic, topic))
            return left->activity;
    return oc_observed_activity(observed, group);
}

static const char *members_text(const oc_group *group, oc_arena *arena) {
    if (group->members.len == 0)
        return oc_format(arena, "the group is %s", group->state != NULL ? group->state : "in use");
    oc_texts names = {0};
    bool any_static = false;
    OC_EACH (member, group->members) {
        const char *name = member->instance_id != NULL ? member->instance_id : member->client_id;
        any_static |= member->instance_id != NULL;
        OC_PUSH(arena, names,
                oc_format(arena, "%s on %s", name != NULL ? name : member->id,
                          member->host != NULL ? member->host : "an unknown host"));
    }
    return oc_format(arena, "the group has %s (%s)%s",
                     oc_plural(arena, (int64_t)names.len, "member"), oc_texts_join(arena, names, 3),
                     any_static ? "; a static member stays until its session times out" : "");
}

oc_fault oc_activity_fault(const oc_observation *observed, const oc_group *group,
                           oc_activity activity, oc_arena *arena) {
    if (activity == OC_ACTIVITY_MEMBERS)
        return (oc_fault){OC_REASON_GROUP_ACTIVE, members_text(group, arena)};
    if (activity == OC_ACTIVITY_UNSURE)
        return group->unsure;
    if (group->active)
        return (oc_fault){
            OC_REASON_COMMITS_MOVING,
            activity == OC_ACTIVITY_MOVING
                ? "no member subscribes to those topics, but one still commits on them"
                : "no member subscribes to those topics, and their commits are being watched"};
    if (activity != OC_ACTIVITY_MOVING)
        return (oc_fault){OC_REASON_COMMITS_MOVING,
                          "the group has no members, and its commits are being watched"};
    return (oc_fault){OC_REASON_COMMITS_MOVING,
                      oc_texts_have(observed->in_transaction, group->name)
                          ? "the group has no members, but an open transaction holds commits of its"
                          : "the group has no members, but something still commits for it, such "
                            "as a consumer that uses assign()"};
}
