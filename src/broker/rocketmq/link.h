/* The connection to one server, opened when it is needed. */
#pragma once

#include "client.h"
#include "offsetctl/net.h"

typedef struct oc_rmq_link {
    const char *address;
    oc_stream *stream; /* NULL while closed. */
    oc_duration used_at;
} oc_rmq_link;

typedef OC_VEC(oc_rmq_call *) oc_rmq_queue;

/* Sends the calls in order, and gives each a reply or a fault. */
void oc_rmq_link_run(oc_rmq_link *link, oc_rmq_queue calls, const oc_rmq_client *client,
                     oc_arena *arena);
void oc_rmq_link_close(oc_rmq_link *link);
