#pragma once

#include "offsetctl/config.h"
#include "offsetctl/model.h"

/* Counts the notifications that this process has given up on. The counts outlive a reload of the
 * config. Safe on any thread. */

typedef struct {
    const char *receiver;
    int64_t count;
    oc_time last_at; /* 0 if there has been none. */
} oc_drop_count;
typedef OC_VEC(oc_drop_count) oc_drop_counts;

/* Adding 0 makes the receiver known, so that its metric exists before the first drop. */
void oc_drops_add(const char *receiver, size_t events);
oc_drop_counts oc_drops_so_far(oc_arena *arena);

/* Sends events in the background, so that a receiver that hangs holds up nothing, not even another
 * receiver. Each receiver gets its events in the order that they were queued. The simulation links
 * its own version of this module. */

typedef struct oc_notifier oc_notifier;

/* Borrows `config` until it is freed. Fails for a receiver that is unresolved or set up wrongly. */
int oc_notifier_new(oc_notifier **out, const oc_config *config, oc_error *err);
/* Abandons what is in flight; the ledger still has it. */
void oc_notifier_free(oc_notifier *notifier);

/* The names of the receivers whose filters pass `event`. Pure. */
oc_texts oc_notify_receivers(const oc_config *config, const oc_event *event, oc_arena *arena);

/* Copies the event, and retries it with a growing pause for as long as the notifier lives. Does
 * nothing if it has that event for that receiver already, pending or settled. */
void oc_notifier_queue(oc_notifier *notifier, const char *receiver, const oc_event *event);

typedef enum {
    OC_DELIVERY_PENDING,
    OC_DELIVERY_FAILING, /* Pending, and its receiver has failed since its last success. */
    OC_DELIVERY_SETTLED  /* Delivered, or dropped, or the receiver is no longer set up. */
} oc_delivery;
oc_delivery oc_notifier_check(oc_notifier *notifier, const char *receiver, const char *event_id);
/* Lets go of an event that the ledger no longer lists for `receiver`. */
void oc_notifier_forget(oc_notifier *notifier, const char *receiver, const char *event_id);

/* For a command that is about to exit: waits while deliveries succeed, and for a few quick retries.
 * A receiver that takes nothing for `patience` is given up on. */
void oc_notifier_flush(oc_notifier *notifier, oc_duration patience);
/* Attempts that have failed so far, for metrics. */
int64_t oc_notifier_failures(oc_notifier *notifier);
