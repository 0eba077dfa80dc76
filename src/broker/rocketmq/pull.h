/* Pulling messages, which neither joins a group nor commits. */
#pragma once

#include "message.h"
#include "rocketmq.h"

/* A pull creates the group that it names, so reads go under one that every broker has. */
#define OC_RMQ_READING_GROUP "TOOLS_CONSUMER"

oc_rmq_call *oc_rmq_add_pull(oc_rmq_calls *calls, const char *master, const char *group,
                             oc_partition queue, int64_t offset, int64_t most, oc_arena *arena);

typedef struct {
    oc_bytes messages; /* Empty if there is none from the offset up to `next`. */
    int64_t next;      /* Where to go on; no further than the offset, at the queue's end. */
    int64_t start;     /* The queue's. */
} oc_rmq_pulled;
int oc_rmq_read_pull(oc_rmq_pulled *out, const oc_rmq_call *call, oc_error *err);

/* The peek of records.h, within an operation that has begun. */
void oc_rmq_peek_all(oc_rmq_client *client, const oc_rmq_layout *layout, oc_peeks peeks,
                     oc_arena *arena);
