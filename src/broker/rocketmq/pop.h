/* The POP service on RocksDB (popConsumerKVServiceEnable) goes on from a position that it keeps
 * beside the commit. A plain commit leaves that alone, and only the stock tool's reset moves it. */
#pragma once

#include "groups.h"

/* A broker's name to its settings, for each broker that is new enough to have the service. */
typedef struct {
    oc_map by_broker;
} oc_rmq_pop_services;

oc_rmq_pop_services oc_rmq_read_pop_services(oc_rmq_client *client, oc_rmq_rosters rosters,
                                             oc_arena *arena);
bool oc_rmq_pop_ignores_commits(const oc_rmq_pop_services *services, const char *broker);
/* Fails unless there is certainly a way to make POP consumers start at `target`. */
int oc_rmq_pop_check(const oc_rmq_pop_services *services, oc_offset target, oc_error *err);
