/* One receiver's events, and the thread that sends them in order. The functions are those of
 * notify.h, and are safe on any thread. */
#pragma once

#include "offsetctl/notify.h"

typedef struct oc_sender_queue oc_sender_queue;

/* `receiver` is NULL for the forge. The thread starts with the first event. */
int oc_sender_queue_new(oc_sender_queue **out, const oc_config *config,
                        const oc_receiver_config *receiver, oc_error *err);
void oc_sender_queue_free(oc_sender_queue *outbox);
const char *oc_sender_queue_name(const oc_sender_queue *outbox);

void oc_sender_queue_queue(oc_sender_queue *outbox, const oc_event *event);
oc_delivery oc_sender_queue_check(oc_sender_queue *outbox, const char *event_id);
void oc_sender_queue_forget(oc_sender_queue *outbox, const char *event_id);
int64_t oc_sender_queue_failures(oc_sender_queue *outbox);

/* Cuts a pause after failures short, and starts the clock of oc_sender_queue_await(). */
void oc_sender_queue_hurry(oc_sender_queue *outbox);
/* Returns when it is empty, or has been given up on. */
void oc_sender_queue_await(oc_sender_queue *outbox, oc_duration patience);
