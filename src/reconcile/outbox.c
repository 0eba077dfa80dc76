#include "update.h"

static bool is_ours(const oc_event *event, const oc_update *update) {
    return oc_text_equal(event->owner, update->owner);
}

static oc_duration owned_for(const oc_event *event, const oc_update *update) {
    return oc_lease_end(update->times, event->id, event->owned_until) - update->now;
}

/* Its events are for that config's receivers, which this one would take for removed. */
static bool is_of_other_config(const oc_record *record, const oc_config *config) {
    return record->status.file != NULL && !oc_in_scope(config->source_path, record->status.file);
}

void oc_outbox_send(oc_notifier *notifier, const oc_update *blank) {
    /* A run from bare flags knows no receivers, and must not take them for removed. */
    if (blank->config->receivers.len == 0 && blank->config->forge.kind == OC_FORGE_NONE)
        return;
    oc_events owed = {0};
    OC_EACH (record, oc_ledger_current(blank->ledger)->records)
        OC_EACH (event, (*record)->outbox)
            if (is_ours(event, blank) ||
                (owned_for(event, blank) <= 0 && !is_of_other_config(*record, blank->config)))
                OC_PUSH(blank->arena, owed, *event);
    oc_notifier_send(notifier, owed);
}

/* Gives whether `event` has changed. A claim is renewed only while deliveries go through, so that a
 * receiver that stays down causes no commits. */
static bool update_event(oc_event *event, oc_notifier *notifier, const oc_update *update,
                         bool leaving) {
    oc_texts left = {0};
    bool queued = false;
    OC_EACH (receiver, event->receivers) {
        oc_delivery delivery = oc_notifier_check(notifier, *receiver, event->id);
        queued |= delivery == OC_DELIVERY_PENDING;
        if (delivery != OC_DELIVERY_SETTLED)
            OC_PUSH(update->arena, left, *receiver);
    }
    bool changed = left.len < event->receivers.len;
    event->receivers = left;
    oc_duration lease = update->config->apply_timeout, rest = owned_for(event, update);
    if (!is_ours(event, update) || rest <= 0 || (!leaving && (!queued || rest > lease / 2)))
        return changed;
    event->owner = leaving ? NULL : event->owner;
    event->owned_until = leaving ? 0 : update->now + lease;
    return true;
}

void oc_outbox_record(oc_notifier *notifier, oc_update *update, bool leaving) {
    OC_EACH (record, oc_ledger_current(update->ledger)->records) {
        oc_events left = {0};
        bool changed = false;
        OC_EACH (recorded, (*record)->outbox) {
            oc_event event = *recorded;
            changed |= update_event(&event, notifier, update, leaving);
            if (event.receivers.len > 0)
                OC_PUSH(update->arena, left, event);
        }
        update->delivered |= left.len < (*record)->outbox.len;
        if (changed)
            oc_update_edit(update, (*record)->status.kind, (*record)->status.name)->outbox = left;
    }
}
