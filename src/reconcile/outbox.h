/* Between the records' outboxes and the notifier. An event is sent only once it is in the ledger,
 * and leaves the ledger only once it is delivered. */
#pragma once

#include "offsetctl/notify.h"
#include "update.h"

/* Gives the notifier the events that no other process is sending. */
void oc_outbox_send(oc_notifier *notifier, const oc_update *blank);
/* Strikes off what is delivered, and keeps or, when `leaving`, gives up our claim to the rest. */
void oc_outbox_record(oc_notifier *notifier, oc_update *update, bool leaving);
