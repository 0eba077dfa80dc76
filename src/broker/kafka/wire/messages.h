/* The messages that we exchange with a broker ourselves, with only the fields that we use. An
 * `error` is one of Kafka's codes, which are librdkafka's too. */
#pragma once

#include "codec.h"

typedef enum {
    OC_API_VERSIONS,            /* nothing -> oc_wire_versions */
    OC_API_SASL_HANDSHAKE,      /* const char *, the mechanism -> oc_wire_mechanisms */
    OC_API_SASL_AUTHENTICATE,   /* oc_bytes -> oc_wire_challenge */
    OC_API_METADATA,            /* nothing -> oc_wire_cluster */
    OC_API_LIST_GROUPS,         /* nothing -> oc_wire_listing */
    OC_API_FIND_COORDINATOR,    /* oc_wire_names -> oc_wire_coordinators */
    OC_API_OFFSET_FETCH,        /* oc_wire_names -> oc_wire_groups_commits */
    OC_API_LIST_OFFSETS,        /* oc_wire_log_places -> oc_wire_log_places */
    OC_API_DESCRIBE_CLASSIC,    /* oc_wire_names -> oc_wire_descriptions, as the next three */
    OC_API_DESCRIBE_CONSUMER,   /* KIP-848 */
    OC_API_DESCRIBE_STREAMS,    /* KIP-1071 */
    OC_API_DESCRIBE_SHARE,      /* KIP-932 */
    OC_API_SHARE_OFFSETS,       /* oc_wire_names -> oc_wire_groups_commits */
    OC_API_ALTER_SHARE_OFFSETS, /* oc_wire_group_commits -> oc_wire_group_commits */
    OC_API_COUNT
} oc_wire_api;

typedef struct {
    int16_t key;
    int16_t oldest, newest; /* The versions that the tables describe. */
    bool flexible;
    const oc_wire_field *request, *answer;
    size_t answer_size;
} oc_wire_message;
extern const oc_wire_message oc_wire_messages[OC_API_COUNT];

typedef struct {
    int16_t key, oldest, newest;
} oc_wire_version;
typedef struct {
    int16_t error;
    OC_VEC(oc_wire_version) offered;
} oc_wire_versions;

typedef struct {
    int16_t error;
    oc_texts offered;
} oc_wire_mechanisms;

typedef struct {
    int16_t error;
    const char *message;
    oc_bytes bytes;
    int64_t lifetime; /* Of the session, in milliseconds; 0 if it has no end. */
} oc_wire_challenge;

typedef struct {
    const char *group; /* Only of a coordinator, as are `id` and `error`. */
    int32_t id;
    const char *host;
    int32_t port;
    int16_t error;
} oc_wire_broker;
typedef OC_VEC(oc_wire_broker) oc_wire_brokers;
typedef oc_wire_brokers oc_wire_coordinators;
typedef struct {
    oc_wire_brokers brokers;
    const char *id;
} oc_wire_cluster;

typedef struct {
    const char *name, *protocol, *state;
    const char *type; /* NULL before Kafka 3.8, where every group is classic. */
} oc_wire_listed;
typedef struct {
    int16_t error;
    OC_VEC(oc_wire_listed) groups;
} oc_wire_listing;

typedef struct {
    oc_texts groups;
    bool require_stable; /* OffsetFetch */
} oc_wire_names;

typedef struct {
    int32_t id, leader_epoch;
    int64_t offset;
    int64_t lag; /* Of a share group, from version 1 on. */
    oc_bytes metadata;
    int16_t error;
} oc_wire_commit;
typedef struct {
    const char *name;
    OC_VEC(oc_wire_commit) partitions;
} oc_wire_topic_commits;
typedef struct {
    const char *name;
    OC_VEC(oc_wire_topic_commits) topics;
    int16_t error;
} oc_wire_group_commits;
typedef OC_VEC(oc_wire_group_commits) oc_wire_groups_commits;

/* A request gives a time, or a code for one end of the log. The answer gives the offset there. */
typedef struct {
    int32_t id, leader_epoch;
    int64_t time, offset;
    int16_t error;
} oc_wire_log_place;
typedef struct {
    const char *name;
    OC_VEC(oc_wire_log_place) partitions;
} oc_wire_topic_places;
typedef struct {
    int32_t replica; /* -1 for a client. */
    bool committed_only;
    OC_VEC(oc_wire_topic_places) topics;
} oc_wire_log_places;

/* Partitions of a topic, or in a Streams group tasks of a subtopology. */
typedef struct {
    const char *name;
    OC_VEC(int32_t) partitions;
} oc_wire_assigned;
typedef OC_VEC(oc_wire_assigned) oc_wire_assignment;

typedef struct {
    const char *id, *instance_id, *client_id, *host;
    oc_wire_assignment assignment;
    oc_texts subscribed;
    /* For a consumer, the two tables at the end of this file describe these. */
    oc_bytes classic_subscription, classic_assignment;
} oc_wire_member;

typedef struct {
    const char *name;
} oc_wire_internal_topic;
typedef struct {
    const char *name;
    oc_texts sources;
    OC_VEC(oc_wire_internal_topic) repartitioned;
} oc_wire_subtopology;
typedef OC_VEC(oc_wire_subtopology) oc_wire_topology;

typedef struct {
    const char *name, *state;
    const char *protocol; /* Of a classic group. */
    OC_VEC(oc_wire_member) members;
    oc_wire_topology topology;
    int16_t error;
} oc_wire_description;
typedef OC_VEC(oc_wire_description) oc_wire_descriptions;

/* Into an oc_wire_member, and into an oc_wire_assignment. They are not flexible, and later versions
 * only add to their ends. */
extern const oc_wire_field oc_wire_classic_subscription[], oc_wire_classic_assignment[];
