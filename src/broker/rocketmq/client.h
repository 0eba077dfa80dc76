/* Requests in batches: pipelined to each server, and to all servers side by side. */
#pragma once

#include "body.h"
#include "frame.h"
#include "offsetctl/base/map.h"
#include "offsetctl/broker.h"

typedef struct {
    const char *address;
    oc_rmq_request request;
    void *subject; /* The caller's own. */

    /* Filled in by oc_rmq_exchange(). */
    bool sent;      /* The server may have acted on it, even if there is a fault. */
    oc_fault fault; /* No reply came. */
    oc_rmq_reply reply;
} oc_rmq_call;
typedef OC_VEC(oc_rmq_call) oc_rmq_calls;

typedef struct {
    oc_duration send_by, answer_by; /* On oc_clock_uptime(). */
} oc_rmq_deadline;

typedef struct {
    const oc_rocketmq_config *config;
    oc_duration timeout;
    oc_rmq_deadline deadline; /* Of the operation under way. */
    size_t name_server;       /* The one to ask first: the last that answered. */
    oc_arena *arena;
    OC_VEC(struct oc_rmq_link *) links;
    oc_map starts; /* For members.c: each broker's last start that was seen. */
} oc_rmq_client;

/* Borrows `config`. */
oc_rmq_client *oc_rmq_client_new(const oc_rocketmq_config *config, oc_duration timeout);
void oc_rmq_client_free(oc_rmq_client *client);
/* Starts an operation, which has the client's time-out for all of its exchanges. */
void oc_rmq_begin(oc_rmq_client *client);

typedef struct {
    oc_broker base;
    oc_rmq_client *client;
} oc_rmq_handle;

/* The broker's client, with a new operation begun. */
oc_rmq_client *oc_rmq_start(oc_broker *broker);
/* Another client of the same cluster, which the caller owns. Safe on any thread. */
oc_rmq_client *oc_rmq_fork(const oc_broker *broker);

/* Adds a call, which the next addition may move. `fields` is NULL, or made by OC_RMQ_FIELDS. */
oc_rmq_call *oc_rmq_add(oc_rmq_calls *calls, const char *address, oc_rmq_request_code code,
                        const oc_property *fields, oc_arena *arena);
#define OC_RMQ_FIELDS(...) ((const oc_property[]){__VA_ARGS__, {NULL, NULL}})
const char *oc_rmq_number(oc_arena *arena, int64_t number);

/* Gives each call a reply or a fault. A call is sent again only if the server says it is busy. */
void oc_rmq_exchange(oc_rmq_client *client, oc_rmq_calls calls, oc_arena *arena);

bool oc_rmq_answered(const oc_rmq_call *call, int64_t code);
/* Fails with NotAuthorized or ClusterUnreachable, unless the reply says that all is well. */
int oc_rmq_check(const oc_rmq_call *call, oc_error *err);
/* Checks the call, and finds the object or array `name` in its body; NULL gives the whole body. */
int oc_rmq_table(oc_rmq_value *out, const oc_rmq_call *call, const char *name, oc_error *err);
/* A setting from the reply to OC_RMQ_GET_CONFIG; NULL if it has none. */
const char *oc_rmq_setting(const oc_rmq_call *call, const char *name, oc_arena *arena);
#define oc_rmq_malformed(call, what, err)                                                          \
    oc_fail(err, OC_REASON_CLUSTER_UNREACHABLE, "%s: malformed reply: cannot read %s",             \
            (call)->address, what)
/* The fault of a topic or a queue, for which an unreachable master is PartitionUnavailable. */
oc_fault oc_rmq_queue_fault(oc_arena *arena, const oc_error *err);
