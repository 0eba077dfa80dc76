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
    return order != 0 ? order : (left->from > right->from) - (left->from < right->from);
}

const oc_group *oc_observed_group(const oc_observation *observed, const char *name) {
    return OC_SEARCH(observed->groups, &name, oc_by_name);
}

const oc_topic *oc_observed_topic(const oc_observation *observed, const char *name) {
    return OC_SEARCH(observed->topics, &name, oc_by_name);
}

const oc_log_range *oc_observed_log(const oc_observation *observed, oc_partition partition) {
    const oc_topic *topic = oc_observed_topic(observed, partition.topic);
    return topic != NULL ? OC_SEARCH(topic->partitions, &partition, oc_by_partition) : NULL;
}

const oc_time_lookup *oc_observed_time(const oc_observation *observed, oc_partition partition,
                                       oc_time time) {
    oc_time_lookup key = {.partition = partition, .time = time};
    return OC_SEARCH(observed->times, &key, oc_by_lookup);
}

oc_activity oc_observed_activity(const oc_observation *observed, const char *group) {
    const oc_group *found = oc_observed_group(observed, group);
    if (found == NULL || observed->activity == NULL)
        return OC_ACTIVITY_UNREAD;
    return observed->activity[found - observed->groups.items];
}
