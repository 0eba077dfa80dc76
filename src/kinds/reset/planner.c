/* An OffsetReset's part in planning. */
#include "planning.h"

static oc_targets targets(const oc_manifest *manifest, oc_arena *arena) {
    oc_targets all = {0};
    OC_PUSH(arena, all, &oc_reset_spec_of(manifest)->to);
    OC_EACH (entry, oc_reset_spec_of(manifest)->topics)
        OC_PUSH(arena, all, &entry->to);
    return all;
}

static oc_period period(const oc_manifest *manifest) {
    return (oc_period){oc_reset_spec_of(manifest)->not_before, oc_reset_spec_of(manifest)->expires};
}

static void check_entry(oc_policy_check *in, const oc_policy_entry *entry) {
    oc_policy_check_allowed(in, oc_policy_or_nothing(entry->allow_topics, entry), "topic",
                            oc_reset_spec_of(in->manifest)->keep_skipped);
}

/* A POP consumer's retry topic may hold a backlog before the group has any commit on it. */
static void want_retry_topics(oc_wants *wants, const oc_observation *observed, const char *name,
                              oc_scope scope, oc_arena *arena) {
    const oc_group *group = oc_observed_group(observed, name);
    if (group == NULL)
        return;
    oc_texts names = {0};
    OC_PUSH(arena, names, oc_retry_topic_of(group->name, arena));
    OC_EACH (wanted, scope) {
        oc_add_pop_retry_topics(&names, group->name, wanted->part.topic.name, arena);
        if (wanted->part.to->from != NULL)
            oc_add_pop_retry_topics(&names, group->name, wanted->part.to->from, arena);
    }
    OC_EACH (commit, group->commits)
        if (oc_role_of_topic(commit->partition.topic) == OC_TOPIC_RETRIES)
            OC_PUSH(arena, names, commit->partition.topic);
    OC_EACH (topic, names)
        oc_want_topic(wants, observed->config, *topic);
}

static void want(oc_wants *wants, const oc_plan *plan, const oc_plan_item *item, oc_arena *arena) {
    const char *kept_in = oc_reset_spec_of(item->manifest)->keep_skipped.name;
    if (kept_in != NULL)
        oc_want_topic(wants, item->cluster, kept_in);
    if (item->question == OC_QUESTION_RETRY)
        return;
    oc_want_target_list(wants, item, &oc_reset_spec_of(item->manifest)->to);
    if (oc_reset_deletes_group(oc_reset_spec_of(item->manifest)))
        oc_reset_want_deletion(wants, item);
    oc_scope scope = oc_reset_scope(plan, item, arena);
    OC_EACH (wanted, scope) {
        const oc_target *to = wanted->part.to;
        const char *topic = wanted->part.topic.name;
        /* A topic that was found among commits is no reason to read the group again. */
        if (wanted->entry != NULL || oc_target_has_list(to))
            oc_want_group(wants, item->cluster, item->status.group, topic);
        oc_want_target(wants, item, to, topic,
                       to->direction == OC_DIRECTION_BACK ? 0 : OC_COMMIT_ANY);
    }
    if (item->cluster->kind != OC_BROKER_ROCKETMQ)
        return;
    want_retry_topics(wants, item->observed, item->status.group, scope, arena);
    OC_EACH (source, item->sources)
        if (source->observed->config->kind == OC_BROKER_ROCKETMQ)
            want_retry_topics(wants, source->observed, source->to->name, scope, arena);
}

static bool has_new_shifts(const oc_plan_item *item) {
    const oc_reset_plan *own = item->own;
    return own != NULL &&
           own->shifts_from.len > oc_reset_recall_shifts(item->record, &item->status).len;
}

static bool has_news(const oc_plan_item *item) {
    const oc_reset_plan *own = item->own;
    return has_new_shifts(item) ||
           (own != NULL && own->copy.step != OC_COPY_REST && own->copy.step != OC_COPY_GO_ON);
}

static void finish(oc_plan *plan, oc_plan_item *item) {
    oc_copy_plan copy = oc_reset_plan_copy(plan, item);
    if (item->own == NULL && copy.step == OC_COPY_REST)
        return;
    if (item->own == NULL) {
        oc_reset_plan kept = {.shifts_from = oc_reset_recall_shifts(item->record, &item->status)};
        item->own = oc_copy(plan->arena, &kept, 1, sizeof kept);
    }
    ((oc_reset_plan *)item->own)->copy = copy;
    /* The group may move on during the shortest wait, so the ledger gets a shift's start at once.
     */
    if (has_new_shifts(item))
        item->transient = false;
}

static void record(oc_record *record, oc_status *status, const oc_plan_item *item,
                   const oc_recording *recording) {
    const oc_reset_plan *own = item->own;
    oc_reset_record kept = {own != NULL ? own->shifts_from
                                        : oc_reset_recall_shifts(record, status)};
    record->own = oc_copy(recording->arena, &kept, 1, sizeof kept);
    if (own != NULL)
        oc_reset_record_copy(&record->copy, &own->copy, recording);
    /* An edit has taken `keepSkipped` out, so a copy that was begun must not pass for a whole one.
     */
    if (item->action == OC_ACTION_WRITE &&
        oc_reset_spec_of(item->manifest)->keep_skipped.name == NULL)
        record->copy = (oc_kept_copy){0};
    if (item->question != OC_QUESTION_RETRY)
        return;
    /* Until a retry has its intent, a rollback needs the backup of the attempt before it. */
    if (item->action == OC_ACTION_WRITE) {
        oc_record_keep_backup(record, recording->arena);
    } else {
        status->moves = record->status.moves;
        oc_status_total(status);
    }
}

const oc_planner oc_reset_planner = {
    .targets = targets,
    .period = period,
    .check_entry = check_entry,
    .want = want,
    .propose = oc_reset_propose,
    .retry = oc_reset_retry,
    .finish = finish,
    .has_news = has_news,
    .record = record,
    .unknown_group_advice = "; to create it, set createGroup: true",
    .first_pause = OC_MINUTE,
    .keeps_backup = true,
};
