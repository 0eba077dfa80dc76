#include "outbox.h"

static const char *key_of(oc_arena *arena, const char *receiver, const char *event) {
    return oc_format(arena, "%s %s", event, receiver);
}

void oc_outbox_close(oc_outbox *outbox) {
    oc_notifier_free(outbox->notifier);
    oc_arena_free(outbox->arena);
    *outbox = (oc_outbox){0};
}

static bool is_ours(const oc_event *event, const oc_journal *journal) {
    return oc_text_equal(event->owner, journal->owner);
}

static oc_duration owned_for(const oc_event *event, const oc_journal *journal) {
    return oc_lease_end(journal->times, event->id, event->owned_until) - journal->now;
}

/* Its events are for that config's receivers, which this one would take for removed. */
static bool is_of_other_config(const oc_record *record, const oc_config *config) {
    return record->status.file != NULL && !oc_in_scope(config->source_path, record->status.file);
}

static void send_event(oc_outbox *next, const oc_event *event) {
    oc_arena *arena = next->arena;
    OC_EACH (receiver, event->receivers) {
        oc_notifier_queue(next->notifier, *receiver, event);
        OC_PUSH(arena, next->parcels,
                (oc_parcel){oc_text_copy(arena, *receiver), oc_text_copy(arena, event->id)});
        oc_map_put(&next->by_key, key_of(arena, *receiver, event->id), next->notifier, arena);
    }
}

void oc_outbox_send(oc_outbox *outbox, const oc_journal *blank) {
    /* A run from bare flags knows no receivers, and must not take them for removed. */
    if (blank->config->receivers.len == 0 && blank->config->forge.kind == OC_FORGE_NONE)
        return;
    oc_outbox next = {.notifier = outbox->notifier, .arena = oc_arena_new()};
    OC_EACH (record, oc_ledger_current(blank->ledger)->records)
        OC_EACH (event, (*record)->outbox)
            if (is_ours(event, blank) ||
                (owned_for(event, blank) <= 0 && !is_of_other_config(*record, blank->config)))
                send_event(&next, event);
    OC_EACH (parcel, outbox->parcels)
        if (oc_map_get(&next.by_key, key_of(blank->arena, parcel->receiver, parcel->event)) == NULL)
            oc_notifier_forget(outbox->notifier, parcel->receiver, parcel->event);
    oc_arena_free(outbox->arena);
    *outbox = next;
}

/* Gives whether `event` has changed. A claim is renewed only while deliveries go through, so that a
 * receiver that stays down causes no commits. */
static bool update_event(oc_event *event, const oc_outbox *outbox, const oc_journal *journal,
                         bool leaving) {
    oc_texts left = {0};
    bool queued = false;
    OC_EACH (receiver, event->receivers) {
        oc_delivery delivery = OC_DELIVERY_FAILING;
        if (oc_map_get(&outbox->by_key, key_of(journal->arena, *receiver, event->id)) != NULL)
            delivery = oc_notifier_check(outbox->notifier, *receiver, event->id);
        queued |= delivery == OC_DELIVERY_PENDING;
        if (delivery != OC_DELIVERY_SETTLED)
            OC_PUSH(journal->arena, left, *receiver);
    }
    bool changed = left.len < event->receivers.len;
    event->receivers = left;
    oc_duration lease = journal->config->apply_timeout, rest = owned_for(event, journal);
    if (!is_ours(event, journal) || rest <= 0 || (!leaving && (!queued || rest > lease / 2)))
        return changed;
    event->owner = leaving ? NULL : event->owner;
    event->owned_until = leaving ? 0 : journal->now + lease;
    return true;
}

void oc_outbox_record(const oc_outbox *outbox, oc_journal *journal, bool leaving) {
    OC_EACH (record, oc_ledger_current(journal->ledger)->records) {
        oc_events left = {0};
        bool changed = false;
        OC_EACH (recorded, (*record)->outbox) {
            oc_event event = *recorded;
            changed |= update_event(&event, outbox, journal, leaving);
            if (event.receivers.len > 0)
                OC_PUSH(journal->arena, left, event);
        }
        journal->delivered |= left.len < (*record)->outbox.len;
        if (changed)
            oc_journal_edit(journal, (*record)->status.kind, (*record)->status.name)->outbox = left;
    }
}

oc_outbox_counts oc_outbox_count(const oc_outbox *outbox) {
    oc_outbox_counts counts = {0};
    OC_EACH (parcel, outbox->parcels) {
        oc_delivery delivery = oc_notifier_check(outbox->notifier, parcel->receiver, parcel->event);
        counts.pending += delivery == OC_DELIVERY_PENDING;
        counts.failing += delivery == OC_DELIVERY_FAILING;
        counts.settled += delivery == OC_DELIVERY_SETTLED;
    }
    return counts;
}
