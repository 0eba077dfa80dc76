#include "update.h"

#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"
#include "offsetctl/report.h"

/* A ConsumerGroup lives for years, and a receiver may stay down. Git keeps what is dropped. */
enum { MOST_HISTORY = 100, MOST_EVENTS = 100 };

oc_record *oc_update_edit(oc_update *update, const oc_kind *kind, const char *name) {
    const char *key = oc_resource_key(update->arena, kind, name);
    oc_record *record = oc_map_get(&update->by_key, key);
    if (record != NULL)
        return record;
    const oc_record *old = oc_view_record(oc_ledger_current(update->ledger), kind, name);
    record = OC_NEW(update->arena, oc_record);
    *record = old != NULL
                  ? *old
                  : (oc_record){.status = {.kind = kind, .name = name}, .first_seen = update->now};
    OC_UNSHARE(update->arena, record->history);
    OC_UNSHARE(update->arena, record->outbox);
    oc_map_put(&update->by_key, key, record, update->arena);
    OC_PUSH(update->arena, update->records, record);
    return record;
}

static void put_in_outbox(oc_update *update, oc_record *record, oc_event event) {
    event.at = update->now;
    if (event.receivers.len == 0)
        return;
    event.id = oc_random_id(update->arena);
    event.owner = update->owner;
    event.owned_until = event.owner != NULL ? update->now + update->config->apply_timeout : 0;
    OC_PUSH(update->arena, record->outbox, event);
    if (record->outbox.len > MOST_EVENTS) {
        oc_log(OC_LOG_WARNING, "%s: dropping the oldest of %d undelivered notifications",
               record->status.name, MOST_EVENTS);
        OC_EACH (receiver, record->outbox.items[0].receivers)
            OC_PUSH(update->arena, update->dropped_for, *receiver);
        record->outbox = (oc_events){record->outbox.items + 1, MOST_EVENTS, MOST_EVENTS};
    }
}

static oc_event about_record(const oc_record *record, oc_event event) {
    if (event.status.name == NULL) {
        event.status = record->status;
        event.commit = record->commit;
        event.author = record->author;
        event.review = record->review;
    }
    return event;
}

void oc_update_end_incidents(oc_update *update, oc_record *record, oc_event event) {
    oc_incidents open = {0};
    event = about_record(record, event);
    OC_EACH (incident, record->incidents) {
        event.incident = incident->id;
        event.receivers = incident->receivers;
        if (oc_incident_ends_with(incident, &event))
            put_in_outbox(update, record, event);
        else
            OC_PUSH(update->arena, open, *incident);
    }
    record->incidents = open;
}

void oc_update_notify(oc_update *update, oc_record *record, oc_event event) {
    event = about_record(record, event);
    oc_update_end_incidents(update, record, event);
    event.receivers = oc_notify_receivers(update->config, &event, update->arena);
    oc_incident_begin(record, &event, update->config, update->arena);
    oc_chat_threads_follow(record, &event, update->config, update->arena);
    put_in_outbox(update, record, event);
}

void oc_update_remind_forge(oc_update *update, oc_record *record) {
    oc_event event = about_record(record, (oc_event){.type = OC_EVENT_PHASE});
    if (oc_texts_have(oc_notify_receivers(update->config, &event, update->arena),
                      OC_FORGE_RECEIVER))
        OC_PUSH(update->arena, event.receivers, OC_FORGE_RECEIVER);
    put_in_outbox(update, record, event);
}

static void add_history(oc_update *update, oc_record *record, const char *by) {
    const oc_status *status = &record->status;
    OC_PUSH(update->arena, record->history,
            (oc_history_entry){update->now, status->phase, status->reason, status->message, by});
    if (record->history.len > MOST_HISTORY) {
        record->history.items += record->history.len - MOST_HISTORY;
        record->history.len = record->history.cap = MOST_HISTORY;
    }
}

static bool ends_correction(const oc_status *before, const oc_status *after) {
    return (before->phase == OC_PHASE_APPLYING && after->phase == OC_PHASE_IN_SYNC) ||
           oc_plan_correction_failed(after);
}

/* Groups come and go by the hundred under a pattern, which is itself reported. */
static bool is_routine_match(const oc_record *record, const oc_status *before) {
    oc_phase phase = record->status.phase;
    bool is_new = record->history.len == 1 || before->phase == OC_PHASE_CANCELLED;
    return oc_matched_group(record->status.name) != NULL &&
           (is_new ? phase == OC_PHASE_IN_SYNC
                   : phase == OC_PHASE_CANCELLED && before->phase == OC_PHASE_IN_SYNC);
}

void oc_update_set_status(oc_update *update, oc_record *record, const oc_status *status,
                          const char *by) {
    oc_status before = record->status;
    record->status = *status;
    if (before.phase == status->phase && before.reason == status->reason && by == NULL)
        return;
    if (ends_correction(&before, status))
        record->corrected_at = update->now;
    if (status->phase == OC_PHASE_CANCELLED && !status->kind->once)
        record->verdict = NULL; /* If it comes back, bad lag is news again. */
    add_history(update, record, by);
    OC_PUSH(update->arena, update->changed, record);
    oc_time paused_until = oc_pause_begun_by_last_entry(record);
    if (paused_until != 0)
        record->status.message = oc_pause_message(status->message, paused_until, update->arena);
    /* A manifest that takes a used name, or gives it up, is no news of the earlier request. */
    bool is_about_name = oc_status_will_not_run(status) ||
                         (oc_status_will_not_run(&before) && before.phase == status->phase &&
                          status->reason != OC_REASON_RESTART_FAILED);
    if (status->reason != OC_REASON_PRE_EXISTING && !is_about_name &&
        !is_routine_match(record, &before))
        oc_update_notify(update, record, (oc_event){.type = OC_EVENT_PHASE});
    else
        oc_update_end_incidents(update, record, (oc_event){.type = OC_EVENT_PHASE});
}

void oc_update_set_undone(oc_update *update, oc_record *record, oc_fault fault) {
    record->status.reason = fault.reason;
    record->status.message = fault.message;
    record->verdict = oc_reason_name(fault.reason); /* So it is not announced as caught up. */
    add_history(update, record, NULL);
    OC_PUSH(update->arena, update->changed, record);
    oc_update_notify(
        update, record,
        (oc_event){.type = OC_EVENT_UNDONE, .verdict = record->verdict, .advice = fault.message});
}

static bool is_only_for_chat(const oc_event *event, const oc_config *config) {
    size_t chats = 0;
    OC_EACH (receiver, config->receivers)
        chats += receiver->kind != OC_RECEIVER_WEBHOOK &&
                 oc_texts_have(event->receivers, receiver->name);
    return chats == event->receivers.len;
}

static bool stay_stopped(const oc_update *update) {
    const oc_hold *hold = oc_view_hold(update->base, update->change.released.items[0]);
    return hold != NULL && hold->leaves_stopped;
}

static const char *subject_of(const oc_update *update) {
    oc_arena *arena = update->arena;
    const oc_ledger_change *change = &update->change;
    oc_texts names = {0}, phases = {0};
    OC_EACH (record, update->changed) {
        OC_PUSH(arena, names, (*record)->status.name);
        oc_texts_add(&phases, oc_phase_text(arena, &(*record)->status), arena);
    }
    if (names.len > 0)
        return oc_format(arena, "%s: %s", oc_texts_join(arena, phases, 2),
                         oc_texts_join(arena, names, 2));
    if (change->released.len > 0)
        return oc_format(arena, "%s: %s", stay_stopped(update) ? "Left stopped" : "Started again",
                         oc_texts_join(arena, change->released, 3));
    if (change->holds.len > 0)
        return oc_format(arena, "Holding %s", change->holds.items[0].hook);
    if (change->clusters.len > 0)
        return oc_format(arena, "Remember cluster %s", change->clusters.items[0].name);
    OC_EACH (record, update->records)
        OC_PUSH(arena, names, (*record)->status.name);
    return oc_format(arena, "%s: %s", update->delivered ? "Notified" : "Updated",
                     oc_texts_join(arena, names, 2));
}

const oc_ledger_change *oc_update_change(oc_update *update) {
    oc_ledger_change *change = &update->change;
    change->records.len = 0;
    OC_RESERVE(update->arena, change->records, update->records.len);
    OC_EACH (record, update->records) {
        /* A chat message has the totals, and asks of the partitions only whether there are any. */
        OC_EACH (event, (*record)->outbox)
            if (event->status.moves.len > 1 && is_only_for_chat(event, update->config))
                event->status.moves.len = 1;
        OC_PUSH(update->arena, change->records, **record);
    }
    if (change->subject == NULL)
        change->subject = subject_of(update);
    return change;
}

static oc_swap push_once(oc_update *update, oc_error *err) {
    const oc_ledger_change *change = &update->change;
    if (change->subject == NULL &&
        update->records.len + change->holds.len + change->released.len + change->clusters.len == 0)
        return OC_SWAP_WON;
    oc_swap push = oc_ledger_commit(update->ledger, oc_update_change(update), err);
    for (size_t i = 0; push == OC_SWAP_WON && i < update->dropped_for.len; i++)
        oc_drops_add(update->dropped_for.items[i], 1);
    for (size_t i = 0; push == OC_SWAP_WON && i < update->changed.len; i++) {
        const oc_status *status = &update->changed.items[i]->status;
        oc_log(oc_status_needs_person(status) ? OC_LOG_WARNING : OC_LOG_INFO, "%s %s: %s: %s",
               status->kind->name, status->name, oc_phase_text(update->arena, status),
               status->message != NULL ? status->message : "");
    }
    return push;
}

typedef struct {
    oc_update *update, empty;
    oc_update_fill *fill;
    void *context;
} filling;

static oc_swap fill_and_push(void *context, bool again, oc_error *err) {
    const filling *f = context;
    oc_update *update = f->update;
    *update = f->empty;
    if (again && oc_ledger_refresh(update->ledger, err) < 0)
        return OC_SWAP_FAILED;
    update->base = oc_ledger_current(update->ledger);
    update->now = oc_clock_now();
    if (update->times != NULL)
        oc_ledger_times_update(update->times, update->base, update->config->apply_timeout,
                               update->now, oc_clock_uptime());
    return f->fill(update, f->context, err) < 0 ? OC_SWAP_FAILED : push_once(update, err);
}

oc_swap oc_update_commit(oc_update *update, oc_update_fill *fill, void *context, oc_error *err) {
    oc_swap swap =
        oc_swap_until_decided(fill_and_push, &(filling){update, *update, fill, context}, err);
    if (swap == OC_SWAP_LOST)
        oc_error_set(err, OC_REASON_LEDGER_FAILED, "other writers keep coming first; try again");
    return swap;
}
