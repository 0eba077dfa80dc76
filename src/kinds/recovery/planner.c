/* A DeadLetterRecovery's part in planning. */
#include "planning.h"

static bool has_usual_recovery_group(const oc_policy_check *in) {
    return oc_text_equal(oc_recovery_spec_of(in->manifest)->recovery_group,
                         oc_format(in->arena, "%s-dlq-recovery", in->manifest->group.name));
}

static void check_recovery_entry(oc_policy_check *in, const oc_policy_entry *entry) {
    const oc_recovery_spec *spec = oc_recovery_spec_of(in->manifest);
    oc_policy_check_allowed(in, oc_policy_or_nothing(entry->allow_hooks, entry), "hook",
                            spec->unblock);
    oc_policy_check_allowed(in, entry->allow_topics, "topic", spec->topic);
    if (spec->deliver == OC_DELIVER_HOOK)
        oc_policy_check_allowed(in, oc_policy_or_nothing(entry->allow_hooks, entry), "hook",
                                spec->to);
    if (spec->deliver == OC_DELIVER_TOPIC)
        oc_policy_check_allowed(in, oc_policy_or_nothing(entry->allow_topics, entry), "topic",
                                spec->to);
    if (!has_usual_recovery_group(in))
        oc_policy_check_allowed(in, entry->allow_groups, "group",
                                (oc_reference){.name = spec->recovery_group});
}

/* A recovery moves its recovery group past any limit. So that cannot be a group
 * of consumers that an entry protects, nor one that needs approvals which the recovery does not. */
static void check_recovery_group(oc_policy_check *in, const oc_policy_entry *entry) {
    const oc_manifest *manifest = in->manifest;
    const char *group = oc_recovery_spec_of(manifest)->recovery_group;
    bool protects = entry->groups.len > 0 || entry->limits.max_skipped != OC_UNSET;
    if (!oc_policy_matches(entry, manifest->at.file, in->cluster, group))
        return;
    if (entry->require_approvals > 0 && !has_usual_recovery_group(in) &&
        !oc_policy_matches(entry, manifest->at.file, in->cluster, manifest->group.name))
        oc_policy_object(in, manifest->at, OC_REASON_POLICY_DENIED,
                         oc_format(in->arena,
                                   "the policy requires approvals for group \"%s\" but not for "
                                   "\"%s\"; use another recoveryGroup",
                                   group, manifest->group.name));
    if (protects && !oc_ends_with(group, "-recovery"))
        oc_policy_object(
            in, manifest->at, OC_REASON_POLICY_DENIED,
            oc_format(in->arena,
                      "the policy protects group \"%s\", so it cannot hold a recovery's "
                      "progress; use a recoveryGroup that ends with \"-recovery\"",
                      group));
}

static void check_hooks(oc_policy_check *in) {
    const oc_recovery_spec *spec = oc_recovery_spec_of(in->manifest);
    if (spec->deliver == OC_DELIVER_HOOK)
        oc_policy_check_hook(in, spec->to, 1U << OC_HOOK_ACTION, "take records");
    oc_policy_check_hook(in, spec->unblock, 1U << OC_HOOK_ACTION | 1U << OC_HOOK_REDIS,
                         "unblock keys");
}

static void want(oc_wants *wants, const oc_plan *plan, const oc_plan_item *item, oc_arena *arena) {
    oc_want_group(wants, item->cluster, oc_recovery_spec_of(item->manifest)->recovery_group,
                  oc_dead_letter_topic(item->manifest, arena));
    oc_texts topics = oc_recovery_topics(plan, item, arena);
    OC_EACH (topic, topics)
        oc_want_topic(wants, item->cluster, *topic);
}

static bool needs_lease(const oc_plan_item *item) {
    return item->own != NULL && (oc_recovery_of(item)->step == OC_RECOVERY_START ||
                                 oc_recovery_of(item)->step == OC_RECOVERY_RENEW);
}

/* A call that begins as the permit ends must be over before anyone takes the lease. */
static oc_duration longest_call(const oc_config *config, const oc_recovery_spec *spec) {
    if (spec->deliver != OC_DELIVER_HOOK)
        return config->timeout;
    oc_duration longest = oc_config_hook(config, spec->to.name)->timeout;
    if (spec->unblock.name != NULL)
        longest = OC_MAX(longest, oc_config_hook(config, spec->unblock.name)->timeout);
    return longest;
}

static void record(oc_record *record, oc_status *status, const oc_plan_item *item,
                   const oc_recording *recording) {
    (void)status;
    if (item->own == NULL)
        return;
    record->recovered = oc_recovery_of(item)->recovered;
    record->own =
        oc_copy(recording->arena, &oc_recovery_of(item)->kept, 1, sizeof(oc_recovery_record));
    if (oc_recovery_of(item)->step == OC_RECOVERY_START)
        record->intent = (oc_intent){.attempt = recording->attempt, .topics = item->topics};
    if (!needs_lease(item))
        return;
    record->intent.at = recording->now;
    record->intent.deadline = recording->now + recording->config->apply_timeout +
                              longest_call(recording->config, oc_recovery_spec_of(item->manifest));
}

static void rule_on(oc_status *status, const oc_record *record, oc_arena *arena) {
    if (status->phase == OC_PHASE_WAITING)
        oc_recovery_clear_figures(status);
    else if (record->status.phase != OC_PHASE_FAILED) /* That has them already. */
        oc_recovery_turn_to_done(status, &record->recovered, arena);
}

static const char *progress_group(const oc_record *record) {
    return record->recovered.group;
}

const oc_planner oc_recovery_planner = {
    .resume = oc_lease_step,
    .check_entry = check_recovery_entry,
    .check_any_entry = check_recovery_group,
    .check_hooks = check_hooks,
    .want = want,
    .propose = oc_recovery_propose,
    .take_turns = oc_recovery_take_turns,
    .finish = oc_recovery_finish,
    .has_news = needs_lease,
    .record = record,
    .rule_on = rule_on,
    .progress_group = progress_group,
    .first_pause = OC_MINUTE,
};
