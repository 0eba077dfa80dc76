/* Giving an item its phase, reason and message. */
#include "planner.h"

static bool passes_by_itself(oc_reason reason) {
    return reason == OC_REASON_GROUP_ACTIVE || reason == OC_REASON_COMMITS_MOVING ||
           reason == OC_REASON_CLUSTER_UNREACHABLE || reason == OC_REASON_PARTITION_UNAVAILABLE ||
           reason == OC_REASON_BROKER_STARTING || reason == OC_REASON_TIMED_OUT ||
           reason == OC_REASON_LEDGER_FAILED;
}

void oc_item_set(oc_plan *plan, oc_plan_item *item, oc_phase phase, oc_reason reason,
                 const char *format, ...) {
    va_list args;
    va_start(args, format);
    item->status.message = oc_vformat(plan->arena, format, args);
    va_end(args);
    item->status.phase = phase;
    item->status.reason = reason;
}

bool oc_item_is_ready(const oc_plan_item *item) {
    return item->status.phase == OC_PHASE_READY;
}

bool oc_item_refuse(oc_plan *plan, oc_plan_item *item, oc_position at, oc_reason reason,
                    const char *format, ...) {
    oc_phase phase = passes_by_itself(reason) ? OC_PHASE_WAITING : OC_PHASE_BLOCKED;
    if (!oc_item_is_ready(item) &&
        !(item->status.phase == OC_PHASE_WAITING && phase == OC_PHASE_BLOCKED))
        return false;
    va_list args;
    va_start(args, format);
    const char *message = oc_vformat(plan->arena, format, args);
    va_end(args);
    if (phase == OC_PHASE_BLOCKED && at.file != NULL)
        message = oc_format(plan->arena, "%s: %s", oc_position_text(plan->arena, at), message);
    oc_item_set(plan, item, phase, reason, "%s", message);
    return false;
}

bool oc_item_check_fault(oc_plan *plan, oc_plan_item *item, oc_position at, oc_fault fault) {
    return fault.reason == OC_REASON_NONE ||
           oc_item_refuse(plan, item, at, fault.reason, "%s", fault.message);
}

void oc_item_warn(oc_plan *plan, oc_plan_item *item, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *warning = oc_vformat(plan->arena, format, args);
    va_end(args);
    oc_texts_add(&item->status.warnings, warning, plan->arena);
}

static bool is_overlay(oc_reason reason) {
    return reason == OC_REASON_EDITED_AFTER_APPLY || reason == OC_REASON_NAME_USED ||
           reason == OC_REASON_RESTART_FAILED;
}

oc_status oc_recorded_status(const oc_record *record) {
    oc_status status = record->status;
    status.warnings.cap = status.warnings.len; /* So that a push copies them. */
    for (size_t i = record->history.len; i > 0 && is_overlay(status.reason); i--) {
        const oc_history_entry *entry = &record->history.items[i - 1];
        if (entry->phase != status.phase)
            break;
        status.reason = entry->reason;
        status.message = entry->message;
    }
    if (is_overlay(status.reason))
        status.reason = OC_REASON_NONE;
    return status;
}

void oc_plan_wake(oc_plan *plan, oc_time at) {
    if (at > plan->in.now && (plan->wake_at == 0 || at < plan->wake_at))
        plan->wake_at = at;
}

void oc_plan_mark_applied(oc_status *status, oc_arena *arena) {
    bool is_rule = status->kind == OC_KIND_GROUP;
    status->phase = is_rule ? OC_PHASE_IN_SYNC : OC_PHASE_APPLIED;
    status->reason = OC_REASON_NONE;
    status->message = oc_format(arena, "%s %s, and read them back from the broker",
                                is_rule ? "corrected the offsets of" : "moved the offsets of",
                                oc_plural(arena, (int64_t)status->moves.len, "partition"));
}

void oc_plan_mark_failed(oc_status *status, oc_phase phase, oc_fault fault, oc_arena *arena) {
    bool is_rule = status->kind == OC_KIND_GROUP;
    status->phase = is_rule ? OC_PHASE_BLOCKED : phase;
    status->reason = fault.reason;
    if (is_rule)
        status->message = oc_format(arena, "%s. It is tried again later", fault.message);
    else
        status->message = oc_format(
            arena, "%s. Decide with: offsetctl resolve %s --as %s", fault.message, status->name,
            phase == OC_PHASE_FAILED ? "retry|skipped" : "applied|retry|skipped");
}

void oc_plan_mark_withdrawn(oc_status *status, oc_fault fault, oc_arena *arena) {
    oc_phase waiting = status->kind == OC_KIND_GROUP ? OC_PHASE_DRIFTED : OC_PHASE_WAITING;
    status->phase = passes_by_itself(fault.reason) ? waiting : OC_PHASE_BLOCKED;
    status->reason = fault.reason;
    status->message = oc_format(arena, "nothing was written: %s", fault.message);
}

void oc_plan_mark_restart_failed(oc_status *status, const oc_hold *hold, oc_arena *arena) {
    status->reason = OC_REASON_RESTART_FAILED;
    status->message = oc_format(arena,
                                "the consumers of hook \"%s\" are still stopped, and "
                                "starting them is tried again: %s",
                                hold->hook, hold->failure);
}

bool oc_plan_correction_failed(const oc_status *status) {
    oc_reason reason = status->reason;
    return status->kind == OC_KIND_GROUP && status->phase == OC_PHASE_BLOCKED &&
           (reason == OC_REASON_DRAIN_FAILED || reason == OC_REASON_DRAIN_TIMEOUT ||
            reason == OC_REASON_DRAIN_OVERRIDDEN || reason == OC_REASON_BROKER_REFUSED ||
            reason == OC_REASON_READ_BACK_DIFFERS);
}
