/* Each broker has groups, commits and members of its own. */
#pragma once

#include "rocketmq.h"

typedef struct {
    oc_rmq_broker broker;
    int64_t version;
    oc_texts names;
    oc_map groups; /* A group's name to its settings, an oc_rmq_value. */
} oc_rmq_roster;
typedef OC_VEC(oc_rmq_roster) oc_rmq_rosters;

/* One for each master, sorted. It is the only safe way to learn whether a group exists: several
 * requests that name a group create it. */
int oc_rmq_read_rosters(oc_rmq_rosters *out, oc_rmq_client *client, const oc_rmq_layout *layout,
                        oc_arena *arena, oc_error *err);

/* Fills in who is online, for each group that has no fault. Its commits are known already. */
int oc_rmq_read_members(oc_rmq_client *client, oc_rmq_rosters rosters, oc_groups groups,
                        oc_arena *arena, oc_error *err);

/* pop.c: the POP service on RocksDB (popConsumerKVServiceEnable) goes on from a position that it
 * keeps beside the commit. A plain commit leaves that alone, and only the stock tool's reset moves
 * it. */

/* A broker's name to its settings, for each broker that is new enough to have the service. */
typedef struct {
    oc_map by_broker;
} oc_rmq_pop_services;

oc_rmq_pop_services oc_rmq_read_pop_services(oc_rmq_client *client, oc_rmq_rosters rosters,
                                             oc_arena *arena);
bool oc_rmq_pop_ignores_commits(const oc_rmq_pop_services *services, const char *broker);
/* Fails unless there is certainly a way to make POP consumers start at `target`. */
int oc_rmq_pop_check(const oc_rmq_pop_services *services, oc_offset target, oc_error *err);
