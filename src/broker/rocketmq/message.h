/* Messages as a pull returns them, end to end, and their properties and bodies. Pure. */
#pragma once

#include "offsetctl/records.h"

enum { OC_RMQ_LARGEST_BODY = 64 * 1024 * 1024 }; /* Once inflated. */

/* It borrows the bytes that it was read from. */
typedef struct {
    int64_t offset;
    oc_time stored_at;
    uint32_t flags, checksum;
    oc_bytes body, properties;
} oc_rmq_stored;

/* Takes the first message off `rest`. */
int oc_rmq_message_take(oc_rmq_stored *out, oc_bytes *rest, oc_error *err);
/* Checks and inflates the body, and splits the properties. The partition is left empty. */
int oc_rmq_message_open(oc_message *out, const oc_rmq_stored *stored, oc_arena *arena,
                        oc_error *err);

/* The properties to send `message` with: its own, less those of its earlier delivery. */
int oc_rmq_properties_for(const char **out, const oc_message *message, oc_arena *arena,
                          oc_error *err);
/* The body to send, compressed if it is large, and the flags that say so. */
oc_bytes oc_rmq_body_for(uint32_t *flags, oc_bytes value, oc_arena *arena);
/* The place among `count` queues that the Java client's SelectMessageQueueByHash gives a key. */
size_t oc_rmq_queue_for(oc_bytes key, size_t count);
