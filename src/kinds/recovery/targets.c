/* Where a recovery may republish to, and what its reviewer should know. */
#include "planning.h"

bool oc_topic_is_confirmed(const oc_plan_item *item, const char *name) {
    const oc_topic *topic = oc_observed_topic(item->observed, name);
    return topic->fault.reason == OC_REASON_NONE || topic->partitions.len > 0;
}

static bool has_commits_on(const oc_plan_item *item, const char *topic) {
    return OC_ANY(commit, oc_observed_group(item->observed, item->status.group)->commits,
                  oc_text_equal(commit->partition.topic, topic));
}

/* A header can name any topic. So an entry that confines groups, and lists no topics, allows only
 * those that the group reads. */
static const char *policy_objection(const oc_plan *plan, const oc_plan_item *item,
                                    const char *topic) {
    OC_EACH (entry, plan->in.config->policy) {
        if (!oc_policy_matches(entry, item->manifest->at.file, item->status.cluster,
                               item->status.group))
            continue;
        if (entry->allow_topics.given && !oc_glob_any(entry->allow_topics.globs, topic))
            return "the policy's allowTopics leaves out";
        if (!entry->allow_topics.given && entry->allow_groups.given && !has_commits_on(item, topic))
            return "the group has no commits on; the policy must list it in allowTopics";
    }
    return NULL;
}

/* The broker makes a retry topic for every group, and takes messages for it that nobody will get.
 * Only the group's commits show who reads it. */
static const char *why_retries_go_unread(const oc_plan_item *item) {
    const oc_recovery_order *order = &oc_recovery_of(item)->order;
    bool read = false;
    OC_EACH (commit, oc_observed_group(item->observed, order->group)->commits) {
        if (oc_pop_retried_topic(commit->partition.topic, order->group) != NULL)
            return "the group's POP or gRPC consumers do not read. Deliver to original, or to a "
                   "hook";
        read |= oc_text_equal(commit->partition.topic, order->to_topic);
    }
    return read ? NULL
                : "the group has never read. Only a push consumer does, once it has run for a "
                  "minute. For other consumers, deliver to original, or to a hook";
}

/* A group's own retry topic is covered by the right to the group. */
static oc_fault objection(const oc_plan *plan, const oc_plan_item *item, const oc_topic *topic) {
    const oc_recovery_order *order = &oc_recovery_of(item)->order;
    bool own_retries = order->deliver == OC_DELIVER_RETRY;
    if (oc_text_equal(topic->name, order->topic))
        return (oc_fault){OC_REASON_INVALID_TARGET, "is the dead-letter topic itself"};
    const char *denied = own_retries ? NULL : policy_objection(plan, item, topic->name);
    if (denied != NULL)
        return (oc_fault){OC_REASON_POLICY_DENIED, denied};
    if (topic->internal || (!own_retries && oc_role_of_topic(topic->name) != OC_TOPIC_ORDINARY))
        return (oc_fault){OC_REASON_INVALID_TARGET, "is one of the broker's own"};
    if (topic->fault.reason == OC_REASON_UNKNOWN_TOPIC)
        return (oc_fault){OC_REASON_UNKNOWN_TOPIC, "does not exist"};
    const char *unread = own_retries ? why_retries_go_unread(item) : NULL;
    if (unread != NULL)
        return (oc_fault){OC_REASON_UNSUPPORTED, unread};
    if (oc_recovery_spec_of(item->manifest)->allow_compacted ||
        !oc_topic_is_confirmed(item, topic->name))
        return (oc_fault){0};
    if (topic->compacted)
        return (oc_fault){OC_REASON_INVALID_TARGET,
                          "is compacted, so an old value or tombstone would replace the current "
                          "one. If that is meant, set allowCompacted: true"};
    if (topic->compaction_unknown)
        return (oc_fault){OC_REASON_INVALID_TARGET,
                          "may be compacted: its settings could not be read. Grant DescribeConfigs "
                          "on it, or set allowCompacted: true"};
    return (oc_fault){0};
}

static bool check_target(oc_plan *plan, oc_plan_item *item, const char *name, const char *who) {
    const oc_topic *topic = oc_observed_topic(item->observed, name);
    oc_position at = oc_recovery_spec_of(item->manifest)->to.at;
    oc_fault fault = objection(plan, item, topic);
    if (fault.reason != OC_REASON_NONE)
        return oc_item_refuse(plan, item, at, fault.reason, "%s would go to topic \"%s\", which %s",
                              who, name, fault.message);
    OC_PUSH(plan->arena, oc_recovery_of(item)->baseline.targets, name);
    return oc_item_topic(plan, item, name, at) != NULL;
}

/* Neither the name nor the broker's message about it is shown, since a header can hold anything. */
static bool refuse_unconfirmed(oc_plan *plan, oc_plan_item *item, const char *name,
                               const char *who) {
    oc_reason reason = oc_observed_topic(item->observed, name)->fault.reason;
    const char *why = reason == OC_REASON_UNKNOWN_TOPIC    ? "does not exist"
                      : reason == OC_REASON_NOT_AUTHORIZED ? "this account may not describe"
                                                           : "cannot be read now";
    return oc_item_refuse(plan, item, oc_recovery_spec_of(item->manifest)->to.at, reason,
                          "%s would go to a topic that %s; that letter's headers have its name",
                          who, why);
}

static bool check_origin(oc_plan *plan, oc_plan_item *item, const oc_letter_subset *origin) {
    const char *who = oc_format(plan->arena, "%s, first %s,",
                                oc_plural(plan->arena, origin->count, "dead letter"),
                                oc_place_text(plan->arena, origin->first));
    if (!oc_topic_is_confirmed(item, origin->name))
        return refuse_unconfirmed(plan, item, origin->name, who);
    if (!check_target(plan, item, origin->name, who))
        return false;
    size_t partitions = oc_observed_topic(item->observed, origin->name)->partitions.len;
    if (origin->highest_partition >= (int64_t)partitions)
        oc_item_warn(
            plan, item,
            "%s no longer has the partition that a letter came from, so the recovery stops there",
            origin->name);
    return true;
}

bool oc_recovery_check_targets(oc_plan *plan, oc_plan_item *item,
                               const oc_letter_summary *summary) {
    const oc_recovery_order *order = &oc_recovery_of(item)->order;
    if (order->to_topic != NULL && summary->spans.len > 0)
        return check_target(plan, item, order->to_topic, "the dead letters");
    if (order->deliver == OC_DELIVER_ORIGINAL)
        OC_EACH (origin, summary->origins)
            if (!check_origin(plan, item, origin))
                return false;
    return true;
}

static void warn_of_republishing(oc_plan *plan, oc_plan_item *item,
                                 const oc_letter_summary *summary) {
    const oc_recovery_order *order = &oc_recovery_of(item)->order;
    oc_texts targets = oc_recovery_of(item)->baseline.targets;
    if (targets.len > 0)
        oc_item_warn(plan, item, "republishing puts old records behind newer ones of the same key");
    if (targets.len > 0 && order->deliver != OC_DELIVER_RETRY)
        oc_item_warn(plan, item, "every group that reads %s will see these records, not only %s",
                     oc_texts_join(plan->arena, targets, 5), order->group);
    OC_EACH (name, targets)
        if (oc_observed_topic(item->observed, *name)->compacted)
            oc_item_warn(plan, item,
                         "%s is compacted, so an old value or tombstone replaces the current one",
                         *name);
    if (order->deliver == OC_DELIVER_ORIGINAL && summary->orphans.count > 0)
        oc_item_warn(plan, item, "no original topic is named in %s, so the recovery stops at %s",
                     oc_plural(plan->arena, summary->orphans.count, "dead letter"),
                     oc_place_text(plan->arena, summary->orphans.first));
}

static void warn_of_choice(oc_plan *plan, oc_plan_item *item, const oc_letter_summary *summary) {
    if (summary->backlog.not_selected > 0)
        oc_item_warn(plan, item,
                     "\"select\" leaves %s for a later recovery, so a key's letters may arrive out "
                     "of order",
                     oc_plural(plan->arena, summary->backlog.not_selected, "dead letter"));
    if (summary->lost_parked > 0)
        oc_item_warn(plan, item,
                     "the log has lost %s, so it cannot tell which later ones were parked too, and "
                     "delivers them all again",
                     oc_plural(plan->arena, summary->lost_parked, "parked dead letter"));
    OC_EACH (name, summary->absent_headers)
        oc_item_warn(plan, item, "no dead letter has the header \"%s\" of originHeaders", *name);
}

void oc_recovery_warn(oc_plan *plan, oc_plan_item *item, const oc_letter_summary *summary) {
    const oc_recovery_plan *next = item->own;
    if (next->order.deliver != OC_DELIVER_HOOK)
        warn_of_republishing(plan, item, summary);
    warn_of_choice(plan, item, summary);
    if (summary->backlog.other_groups > 0)
        oc_item_warn(
            plan, item,
            "it passes over %s of groups other than %s. A recovery of each of those groups "
            "delivers them, or allGroups: true does if it is set now",
            oc_plural(plan->arena, summary->backlog.other_groups, "dead letter"),
            next->order.group);
    if (summary->taken_from_others > 0)
        oc_item_warn(
            plan, item, "it also delivers %s of groups other than %s, which it does not wait for",
            oc_plural(plan->arena, summary->taken_from_others, "dead letter"), next->order.group);
    if (summary->spread_keys > 0)
        oc_item_warn(plan, item,
                     "the records of %s lie in several partitions, and go in the order of their "
                     "timestamps",
                     oc_plural(plan->arena, summary->spread_keys, "key"));
    OC_EACH (commit, next->baseline.main_commits)
        if (oc_text_equal(commit->partition.topic, next->order.topic))
            oc_item_warn(plan, item, "%s itself reads %s: is that really its dead-letter topic?",
                         next->order.group, next->order.topic);
    if (next->recovered.delivered > 0)
        oc_item_warn(plan, item, "it goes on after the %s that it has delivered",
                     oc_plural(plan->arena, next->recovered.delivered, "record"));
}
