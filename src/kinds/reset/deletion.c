/* Deleting a group, and bringing it back. */
#include "planning.h"

/* Kafka hides a group's commits on the topics that we may not describe, and would delete them with
 * the group. Only a client that may describe every topic is told that this one does not exist. */
static const char any_topic[] = "7f3c.any-topic.checked-by-offsetctl";

void oc_reset_want_deletion(oc_wants *wants, const oc_plan_item *item) {
    if (item->cluster->kind == OC_BROKER_KAFKA)
        oc_want_topic(wants, item->cluster, any_topic);
}

static bool sees_every_commit(const oc_plan_item *item) {
    return item->cluster->kind != OC_BROKER_KAFKA ||
           oc_observed_topic(item->observed, any_topic)->fault.reason == OC_REASON_UNKNOWN_TOPIC;
}

void oc_reset_begin_deletion(oc_plan *plan, oc_plan_item *item, const oc_group *group) {
    item->status.deletes_group = sees_every_commit(item);
    item->status.group_settings = group->settings;
    if (item->status.deletes_group)
        return;
    if (group->commits.len == 0)
        oc_item_refuse(plan, item, item->manifest->at, OC_REASON_NOT_AUTHORIZED,
                       "the group may have commits that offsetctl can neither see nor back up; to "
                       "delete it, grant Describe on every topic");
    else
        oc_item_warn(plan, item,
                     "offsetctl may not describe every topic, so the group may have commits that "
                     "it cannot back up. It removes only those that it sees, and leaves the group "
                     "for Kafka to drop");
}

bool oc_reset_check_deletion(oc_plan *plan, oc_plan_item *item, oc_moves moves) {
    if (!item->status.deletes_group)
        return true;
    OC_EACH (commit, oc_observed_group(item->observed, item->status.group)->commits)
        if (OC_SEARCH(moves, &commit->partition, oc_by_partition) == NULL)
            return oc_item_refuse(plan, item, item->manifest->at,
                                  item->question == OC_QUESTION_RETRY ? OC_REASON_OFFSET_MOVED
                                                                      : OC_REASON_UNKNOWN_PARTITION,
                                  "the group has a commit on %s, %s, so the backup would lack it",
                                  oc_partition_text(plan->arena, commit->partition),
                                  item->question == OC_QUESTION_RETRY
                                      ? "which is not among the recorded targets"
                                      : "which the topic does not have");
    return true;
}

/* Kafka drops a group that has lost its last commit, so any removal may have ended the group. */
static const oc_status *removal_undone_by(const oc_plan *plan, const oc_plan_item *item) {
    oc_scope scope = oc_reset_scope(plan, item, plan->arena);
    OC_EACH (wanted, scope) {
        const oc_target *to = wanted->part.to;
        const oc_record *undone =
            oc_target_traits_of(to).reads_backup ? oc_target_backup(plan, item, to) : NULL;
        if (undone == NULL || !oc_text_equal(undone->status.group, item->status.group))
            continue;
        OC_EACH (move, undone->status.moves)
            if (move->target == OC_NO_OFFSET && move->before != OC_NO_OFFSET)
                return &undone->status;
    }
    return NULL;
}

static bool is_share(const char *group_type) {
    return oc_group_type_named(group_type) == OC_GROUP_SHARE;
}

const oc_group *oc_reset_group(oc_plan *plan, oc_plan_item *item) {
    const oc_status *removal = removal_undone_by(plan, item);
    item->creates_group = oc_reset_spec_of(item->manifest)->create_group || removal != NULL;
    const char *recorded_type = item->status.group_type; /* Only a retry has one. */
    /* The first attempt at a deletion may have landed. */
    const oc_group *group =
        oc_item_group(plan, item, item->creates_group || item->status.deletes_group);
    if (group != NULL && !group->exists)
        item->status.group_type = recorded_type;
    if (group == NULL || removal == NULL)
        return group;
    item->new_settings = removal->group_settings;
    /* The other types take over a group that a commit has made, but a share group cannot. */
    if (!group->exists && is_share(removal->group_type))
        item->status.group_type = removal->group_type;
    if (is_share(item->status.group_type) == is_share(removal->group_type))
        return group;
    oc_item_refuse(plan, item, item->manifest->at, OC_REASON_UNSUPPORTED,
                   "request \"%s\" backed up a %s group, and the name now belongs to a %s group",
                   removal->name, removal->group_type, item->status.group_type);
    return NULL;
}
