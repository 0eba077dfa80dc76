/* The parts of the Kafka broker, for each other. */
#pragma once

#include "client.h"
#include "offsetctl/base/map.h"
#include "offsetctl/broker.h"
#include "wire/pool.h"

/* A topic as the cluster's metadata has it. */
typedef struct {
    const char *name;
    oc_fault fault;
    const char *id;
    bool internal;
    OC_VEC(int32_t) leaders; /* By partition; -1 where there is none. */

    /* From oc_kafka_read_settings(); zero where we may not read them. */
    bool settings_read, compacted, broker_stamps;
    oc_duration retention;
    int64_t largest_batch;
} oc_kafka_topic;

typedef struct {
    int32_t id;
    oc_wire_broker address;
} oc_kafka_leader;

/* Each topic once. Start with {.arena}. */
typedef struct {
    oc_arena *arena;
    OC_VEC(oc_kafka_topic *) list;
    oc_map by_name;
    OC_VEC(oc_kafka_leader) leaders; /* Every broker that leads one of their partitions. */
} oc_kafka_catalog;

/* A broker lists the groups that it coordinates, with their states. */
typedef struct {
    const oc_wire_listed *said;
    oc_wire_connection *coordinator;
} oc_kafka_listed;

typedef struct {
    oc_broker broker;
    oc_arena *arena;
    oc_kafka_cluster cluster;
    oc_kafka_client admin, peeker;
    oc_wire_pool wire;
    const char *obstacle;        /* Why `wire` cannot be used, or NULL. It is tried again... */
    oc_duration direct_again_at; /* ...from this time on the boot clock. */
    oc_map listed; /* Of oc_kafka_listed, from a direct listing until the next read of groups. */
    oc_arena *listed_arena;
    oc_kafka_catalog recent; /* Of the last stable read of groups. It has an arena of its own. */
    oc_duration recent_at;   /* On the boot clock. */
} oc_kafka;

void oc_kafka_forget_listing(oc_kafka *kafka);

/* The broker's admin client, with an operation begun. */
static inline oc_kafka_client *oc_kafka_admin(oc_broker *broker) {
    oc_kafka_client *admin = &((oc_kafka *)broker)->admin;
    oc_kafka_begin(admin);
    return admin;
}
/* Has the client exchange one request with the cluster, and says why if it cannot. */
int oc_kafka_greet(oc_kafka_client *client, oc_error *err);

/* Adds the topic unless it is there. */
oc_kafka_topic *oc_kafka_catalog_add(oc_kafka_catalog *catalog, const char *name);
/* Fills in the topics that a read of groups has described a moment ago, to save a request. The
 * catalog borrows from `kafka`, until the next such read. */
void oc_kafka_recall_topics(oc_kafka *kafka, oc_kafka_catalog *catalog);
/* Fills in every other topic of the catalog. It never creates one. */
int oc_kafka_describe(oc_kafka_client *client, oc_kafka_catalog *catalog, oc_error *err);
int oc_kafka_read_settings(oc_kafka_client *client, oc_kafka_catalog *catalog, oc_error *err);
/* Why a partition of a described topic cannot be asked about; all zeros if it can. */
oc_fault oc_kafka_partition_fault(const oc_kafka_topic *topic, int32_t id, oc_arena *arena);

#define OC_KAFKA_OFFSETS_TOPIC "__consumer_offsets"

/* The consumer groups that the brokers have listed. Start with {.arena}. */
typedef struct {
    oc_arena *arena;
    oc_texts names;
    oc_map empty; /* An oc_group for each of those that have no members, without its commits. */
} oc_kafka_listing;

oc_group_type oc_kafka_type_of(rd_kafka_consumer_group_type_t type);
/* Asks each broker once, and does not mind one that gives no list. */
int oc_kafka_list_once(oc_kafka_client *client, oc_kafka_listing *listing, oc_error *err);
/* The share and Streams groups, sorted, as far as the brokers answer. `only` is a name, or NULL. */
rd_kafka_resp_err_t oc_kafka_list_other_types(oc_texts *out, oc_kafka_client *client,
                                              const char *only, oc_arena *arena);

/* Asks whether an open transaction holds a commit on a partition that has none yet. Gives the
 * finished calls, whose subjects are the groups. */
int oc_kafka_ask_first_commits(oc_kafka_calls *out, oc_kafka *kafka, oc_groups groups,
                               oc_arena *arena, oc_error *err);

/* The two ways to read groups. The first leaves *done false where the second must be taken. */
int oc_kafka_read_directly(bool *done, oc_kafka *kafka, oc_groups groups, unsigned flags,
                           oc_arena *arena, oc_error *err);
int oc_kafka_read_by_library(oc_kafka *kafka, oc_groups groups, unsigned flags, oc_arena *arena,
                             oc_error *err);
void oc_kafka_write_share_group(oc_broker *broker, oc_write *write, oc_duration send_by,
                                oc_arena *arena);

int oc_kafka_list_groups(oc_texts *out, oc_broker *broker, oc_arena *arena, oc_error *err);
int oc_kafka_read_groups(oc_broker *broker, oc_groups groups, unsigned flags, oc_arena *arena,
                         oc_error *err);
int oc_kafka_read_topics(oc_broker *broker, oc_topics topics, unsigned flags, oc_arena *arena,
                         oc_error *err);
int oc_kafka_find_times(oc_broker *broker, oc_time_lookups lookups, oc_arena *arena, oc_error *err);
void oc_kafka_write_offsets(oc_broker *broker, oc_writes writes, oc_duration send_by,
                            oc_arena *arena);

extern const oc_kafka_role oc_kafka_peek_role;
int oc_kafka_peek(oc_broker *broker, oc_peeks peeks, oc_arena *arena, oc_error *err);
int oc_kafka_open_reader(oc_reader **out, oc_broker *broker, oc_spans spans, oc_error *err);
int oc_kafka_open_sender(oc_sender **out, oc_broker *broker, oc_sent *sent, void *context,
                         oc_error *err);
