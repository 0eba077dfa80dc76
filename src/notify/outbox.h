/* One receiver's events, and the thread that sends them in order. The functions are those of
 * notify.h, and are safe on any thread. */
#pragma once

#include "offsetctl/notify.h"

typedef struct oc_outbox oc_outbox;

/* `receiver` is NULL for the forge. The thread starts with the first event. */
int oc_outbox_new(oc_outbox **out, const oc_config *config, const oc_receiver_config *receiver,
                  oc_error *err);
void oc_outbox_free(oc_outbox *outbox);
const char *oc_outbox_name(const oc_outbox *outbox);

void oc_outbox_queue(oc_outbox *outbox, const oc_event *event);
oc_delivery oc_outbox_check(oc_outbox *outbox, const char *event_id);
void oc_outbox_forget(oc_outbox *outbox, const char *event_id);
int64_t oc_outbox_failures(oc_outbox *outbox);

/* Cuts a pause after failures short, and starts the clock of oc_outbox_await(). */
void oc_outbox_hurry(oc_outbox *outbox);
/* Returns when it is empty, or has been given up on. */
void oc_outbox_await(oc_outbox *outbox, oc_duration patience);
