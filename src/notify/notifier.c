/* Which receivers get an event, and the outbox of each. */
#include <strings.h>

#include "offsetctl/base/log.h"
#include "offsetctl/notify.h"
#include "outbox.h"

struct oc_notifier {
    oc_arena *arena;
    OC_VEC(oc_sender_queue *) outboxes;
};

static bool reports_to_forge(const oc_forge_config *forge) {
    return forge->kind != OC_FORGE_NONE &&
           (forge->token != NULL || forge->unresolved.reason != OC_REASON_NONE);
}

static int add_outbox(oc_notifier *notifier, const oc_config *config,
                      const oc_receiver_config *receiver, oc_error *err) {
    oc_sender_queue *outbox;
    if (oc_sender_queue_new(&outbox, config, receiver, err) < 0)
        return -1;
    OC_PUSH(notifier->arena, notifier->outboxes, outbox);
    return 0;
}

static int add_outboxes(oc_notifier *notifier, const oc_config *config, oc_error *err) {
    OC_EACH (receiver, config->receivers)
        if (add_outbox(notifier, config, receiver, err) < 0)
            return -1;
    return reports_to_forge(&config->forge) ? add_outbox(notifier, config, NULL, err) : 0;
}

int oc_notifier_new(oc_notifier **out, const oc_config *config, oc_error *err) {
    oc_arena *arena = oc_arena_new();
    *out = OC_NEW(arena, oc_notifier);
    (*out)->arena = arena;
    if (add_outboxes(*out, config, err) == 0)
        return 0;
    oc_notifier_free(*out);
    *out = NULL;
    return -1;
}

void oc_notifier_free(oc_notifier *notifier) {
    if (notifier == NULL)
        return;
    OC_EACH (outbox, notifier->outboxes)
        oc_sender_queue_free(*outbox);
    oc_arena_free(notifier->arena);
}

static bool passes_phases(oc_texts phases, const oc_event *event) {
    OC_EACH (phase, phases)
        if (strcasecmp(*phase, oc_phase_name(event->status.phase)) == 0)
            return true;
    return phases.len == 0 || event->type != OC_EVENT_PHASE;
}

static bool passes_groups(oc_texts groups, const char *group) {
    return groups.len == 0 || (group != NULL && oc_glob_any(groups, group));
}

/* Requests that `init` found would otherwise stir up every old pull request. */
static bool concerns_forge(const oc_event *event) {
    return event->type == OC_EVENT_PHASE && event->commit != NULL &&
           event->status.reason != OC_REASON_PRE_EXISTING;
}

oc_texts oc_notify_receivers(const oc_config *config, const oc_event *event, oc_arena *arena) {
    oc_texts names = {0};
    OC_EACH (receiver, config->receivers)
        if (passes_groups(receiver->groups, event->status.group) &&
            passes_phases(receiver->phases, event))
            OC_PUSH(arena, names, receiver->name);
    if (reports_to_forge(&config->forge) && concerns_forge(event))
        OC_PUSH(arena, names, OC_FORGE_RECEIVER);
    return names;
}

static oc_sender_queue *find_outbox(const oc_notifier *notifier, const char *receiver) {
    OC_EACH (outbox, notifier->outboxes)
        if (oc_text_equal(oc_sender_queue_name(*outbox), receiver))
            return *outbox;
    return NULL;
}

void oc_notifier_queue(oc_notifier *notifier, const char *receiver, const oc_event *event) {
    oc_sender_queue *outbox = find_outbox(notifier, receiver);
    if (outbox != NULL)
        oc_sender_queue_queue(outbox, event);
}

oc_delivery oc_notifier_check(oc_notifier *notifier, const char *receiver, const char *event_id) {
    oc_sender_queue *outbox = find_outbox(notifier, receiver);
    return outbox != NULL ? oc_sender_queue_check(outbox, event_id) : OC_DELIVERY_SETTLED;
}

void oc_notifier_forget(oc_notifier *notifier, const char *receiver, const char *event_id) {
    oc_sender_queue *outbox = find_outbox(notifier, receiver);
    if (outbox != NULL) {
        oc_sender_queue_forget(outbox, event_id);
        return;
    }
    oc_log(OC_LOG_WARNING, "dropped a notification for \"%s\", which the config no longer has",
           receiver);
    oc_drops_add(receiver, 1);
}

void oc_notifier_flush(oc_notifier *notifier, oc_duration patience) {
    OC_EACH (outbox, notifier->outboxes)
        oc_sender_queue_hurry(*outbox);
    OC_EACH (outbox, notifier->outboxes)
        oc_sender_queue_await(*outbox, patience);
}

int64_t oc_notifier_failures(oc_notifier *notifier) {
    int64_t failures = 0;
    OC_EACH (outbox, notifier->outboxes)
        failures += oc_sender_queue_failures(*outbox);
    return failures;
}
