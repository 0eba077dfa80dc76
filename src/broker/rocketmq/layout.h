/* What the name servers say: the brokers, and where topics have their queues. */
#pragma once

#include "client.h"
#include "offsetctl/base/map.h"
#include "offsetctl/broker.h"

typedef struct {
    const char *name;
    const char *master; /* Its address; NULL if only slaves are up, which must never be used. */
} oc_rmq_broker;

/* A topic's queues on one broker. They count from 0. */
typedef struct {
    oc_rmq_broker broker;
    int32_t readable, writable;
} oc_rmq_queues;

typedef struct {
    oc_fault fault; /* UnknownTopic, Unsupported, or PartitionUnavailable for a lost master. */
    OC_VEC(oc_rmq_queues) queues; /* Sorted by broker. */
} oc_rmq_route;

typedef struct {
    OC_VEC(oc_rmq_broker) brokers; /* Those of clusterNames. Sorted, and never empty. */
    oc_texts clusters;
    oc_texts foreign; /* The brokers that clusterNames leaves out. */
    oc_map routes;    /* oc_rmq_route, for each topic that was asked about. */
} oc_rmq_layout;

/* Asks one name server after another, until one knows of any broker. Topics may repeat. */
int oc_rmq_locate(oc_rmq_layout *out, oc_rmq_client *client, oc_texts topics, oc_arena *arena,
                  oc_error *err);
/* The address of a broker's master. Fails with PartitionUnavailable. */
int oc_rmq_master(const char **out, const oc_rmq_layout *layout, const char *broker, oc_error *err);
/* The name server that gave the last layout. */
const char *oc_rmq_name_server(const oc_rmq_client *client);
