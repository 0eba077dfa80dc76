/* Messages as a pull returns them, end to end, and their properties and bodies. Pure. */
#pragma once

#include "offsetctl/broker.h"

enum { OC_RMQ_LARGEST_BODY = 64 * 1024 * 1024 }; /* Once inflated. */

/* It borrows the bytes that it was read from. */
typedef struct {
    int64_t offset;
    uint64_t log_position; /* In the commit log, which all of a broker's queues share. */
    oc_time stored_at;
    uint32_t flags, checksum;
    oc_bytes body, properties;
} oc_rmq_stored;

/* Takes the first message off `rest`. */
int oc_rmq_message_take(oc_rmq_stored *out, oc_bytes *rest, oc_error *err);
/* Checks and inflates the body, and splits the properties. The partition is left empty. */
int oc_rmq_message_open(oc_message *out, const oc_rmq_stored *stored, oc_arena *arena,
                        oc_error *err);

/* After a POP retry, a dead letter names the retry topic as its origin. This puts the real one
 * there, going by the group whose dead-letter topic the message's partition is of. */
void oc_rmq_restore_origin(oc_message *letter);

/* The properties to send `message` with: its own, less those of its earlier delivery. */
int oc_rmq_properties_for(const char **out, const oc_message *message, oc_arena *arena,
                          oc_error *err);
/* The body to send, compressed if it is large, and the flags that say so. */
oc_bytes oc_rmq_body_for(uint32_t *flags, oc_bytes value, oc_arena *arena);
/* The place among `count` queues that the Java client's SelectMessageQueueByHash gives a key. */
size_t oc_rmq_queue_for(oc_bytes key, size_t count);
/* A FIFO message's group; empty for another message. */
oc_bytes oc_rmq_message_group(const oc_message *message);
/* The place among `count` queues that a proxy or a gRPC client gives a message group. */
size_t oc_rmq_queue_for_group(oc_bytes group, size_t count);
