/* A ConnectorReset's part in planning. */
#include "planning.h"

static oc_period period(const oc_manifest *manifest) {
    const oc_connector_spec *spec = oc_connector_spec_of(manifest);
    return (oc_period){spec->not_before, spec->expires};
}

/* An entry that confines a team to some clusters would otherwise leave it every connector. */
static void check_entry(oc_policy_check *check, const oc_policy_entry *entry) {
    oc_allow_list hooks = entry->allow_hooks;
    hooks.given |= entry->allow_clusters.given;
    oc_policy_check_allowed(check, hooks, "hook", check->manifest->drain.hook);
}

static void check_hooks(oc_policy_check *check) {
    oc_policy_check_hook(check, check->manifest->drain.hook, 1U << OC_HOOK_CONNECT,
                         "reach a connector's offsets, which takes a `connect` hook");
}

/* Until a retry has its intent, the record keeps the targets and the backup of the last write. */
static void record(oc_record *record, oc_status *status, const oc_plan_item *item,
                   const oc_recording *recording) {
    const oc_connector_plan *next = item->own;
    if (next != NULL && next->withdrawn) {
        oc_record_withdraw(record, status);
    } else if (item->question == OC_QUESTION_RETRY && item->action == OC_ACTION_WRITE) {
        oc_record_keep_backup(record, recording->arena);
    } else if (item->question == OC_QUESTION_RETRY) {
        status->hook = record->status.hook;
        status->subject = record->status.subject;
        status->changes = record->status.changes;
    }
}

const oc_planner oc_connector_planner = {
    .resume = oc_connector_resume,
    .period = period,
    .check_entry = check_entry,
    .check_hooks = check_hooks,
    .propose = oc_connector_propose,
    .retry = oc_connector_propose,
    .take_turns = oc_connector_take_turns,
    .activity = oc_connector_activity,
    .record = record,
    .first_pause = OC_MINUTE,
    .late_writes = OC_CONNECT_LONGEST_WRITE,
    .keeps_backup = true,
};
