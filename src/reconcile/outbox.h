/* Between the ledger's outboxes and the notifier. An event is sent only once it is in the ledger,
 * and leaves the ledger only once it is delivered. */
#pragma once

#include "journal.h"
#include "offsetctl/notify.h"

typedef struct {
    const char *receiver, *event;
} oc_parcel;

/* Start with a notifier. */
typedef struct {
    oc_notifier *notifier;
    oc_arena *arena;
    OC_VEC(oc_parcel) parcels; /* What the notifier has been given. */
    oc_map by_key;
} oc_outbox;

void oc_outbox_close(oc_outbox *outbox);

/* Hands over the events that no other process is sending. */
void oc_outbox_send(oc_outbox *outbox, const oc_journal *blank);
/* Strikes off what is delivered, and keeps or, when `leaving`, gives up our claim to the rest. */
void oc_outbox_record(const oc_outbox *outbox, oc_journal *journal, bool leaving);

typedef struct {
    size_t pending, failing, settled;
} oc_outbox_counts;
oc_outbox_counts oc_outbox_count(const oc_outbox *outbox);
