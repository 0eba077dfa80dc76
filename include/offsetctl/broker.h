/* One batched interface to Kafka and RocketMQ. A call fails as a whole only when the cluster does
 * (ClusterUnreachable, NotAuthorized, InvalidConfig), within its `timeout`; otherwise each item has
 * a fault of its own. What could not be read is never reported as absent. Reading changes nothing
 * on the broker. A handle serves one thread at a time, and reconnects by itself after a failure. */
#pragma once

#include "offsetctl/config.h"

typedef struct {
    const char *id; /* Stable for the cluster's life; NULL if it has none. */
    /* RocketMQ accepts a write for a live group, so the caller must check before and after. */
    bool accepts_live_writes;
    /* RocketMQ: the brokers that are registered now, sorted. A stopped one vanishes, and with it
     * its queues and commits, so only a caller that remembers this list can tell. */
    oc_texts brokers;
} oc_cluster_info;

typedef struct {
    const char *id, *client_id, *host;
    const char *instance_id; /* A static member's; otherwise NULL. */
    oc_partitions assigned;  /* Sorted; empty where the broker does not say. */
} oc_member;

typedef struct {
    const char *name;
    oc_texts topics; /* Also ask about these by name, so that a missing right is not silent. */

    /* Filled in by read_groups. */
    oc_fault fault; /* Then the rest means nothing. CommitsMoving: an open transaction has some. */
    bool exists;    /* It has members or commits, or the broker lists it. */
    bool active;    /* Not provably free of members, even if `members` is empty. */
    bool rebalancing;
    bool expires_since_empty; /* Its commits expire counted from when its last member left. */
    const char *state;        /* The broker's own word. */
    OC_VEC(oc_member) members;
    const char *unsupported; /* Why its offsets cannot be reset, such as a Connect worker group. */
    bool broadcasting, clustering; /* RocketMQ: the mode of its clients, where it shows. */
    oc_texts subscribed;           /* RocketMQ: the topics that clustering clients ask for. */
    oc_fault unsure;               /* BrokerStarting: `active` cannot be trusted to be false. */
    oc_offsets commits;            /* Sorted, and none is negative. */
    oc_texts denied;               /* Those of `topics` whose commits we may not read. */
} oc_group;
typedef OC_VEC(oc_group) oc_groups;

typedef struct {
    oc_partition partition;
    oc_fault fault; /* PartitionUnavailable or NotAuthorized; the offsets are then OC_NO_OFFSET. */
    int64_t earliest;
    int64_t latest;         /* The last stable offset. */
    int64_t high_watermark; /* Only with OC_READ_HIGH_WATERMARK; otherwise `latest`. */
} oc_log_range;

typedef struct {
    const char *name;

    /* Filled in by read_topics. */
    oc_fault fault; /* UnknownTopic, NotAuthorized, or PartitionUnavailable for a lost master. */
    const char *id; /* Changes when it is recreated; NULL where the broker has none. */
    bool internal;
    OC_VEC(oc_log_range) partitions; /* Sorted. */
    bool compacted;                  /* Only with OC_READ_SETTINGS, and if we may read them. */
    bool compaction_unknown;         /* Its settings were not read. */
    oc_duration retention;           /* Likewise; 0 if unknown or unlimited. */
} oc_topic;
typedef OC_VEC(oc_topic) oc_topics;

enum {
    OC_READ_STABLE = 1,         /* read_groups: a commit in an open transaction is a fault. */
    OC_READ_COMMITS_ONLY = 2,   /* read_groups: leave out state and members, if that is faster. */
    OC_READ_HIGH_WATERMARK = 4, /* read_topics */
    OC_READ_SETTINGS = 8        /* read_topics */
};

typedef struct {
    oc_partition partition;
    oc_time time;

    /* Filled in by find_times. */
    oc_fault fault;
    int64_t offset;      /* The first record at or after `time`; OC_NO_OFFSET if there is none. */
    oc_time record_time; /* That record's, or 0. */
} oc_time_lookup;
typedef OC_VEC(oc_time_lookup) oc_time_lookups;

typedef enum {
    OC_WRITE_ACCEPTED, /* Every partition. */
    OC_WRITE_REFUSED,  /* Certainly none. The fault is GroupActive if that is why. */
    OC_WRITE_PARTIAL,  /* Some were accepted and the rest certainly not. */
    OC_WRITE_UNKNOWN,  /* Something that was sent got no clear answer, and may still land. */
    OC_WRITE_NOT_SENT  /* The deadline passed, or the cluster failed, before anything was sent. */
} oc_write_outcome;

typedef struct {
    const char *group;
    oc_offsets offsets; /* Sorted. OC_NO_OFFSET removes a commit. */
    bool create_group;
    bool progress_only; /* These are a recovery's progress, which no consumer starts from. */

    /* Filled in by write_offsets. */
    oc_write_outcome outcome;
    oc_fault fault;
} oc_write;
typedef OC_VEC(oc_write) oc_writes;

typedef struct oc_broker oc_broker;

/* Results live in `arena`. */
typedef struct {
    int (*identify)(oc_cluster_info *out, oc_broker *broker, oc_arena *arena, oc_error *err);
    /* Sorted, and without the broker's own. */
    int (*list_groups)(oc_texts *out, oc_broker *broker, oc_arena *arena, oc_error *err);
    int (*list_topics)(oc_texts *out, oc_broker *broker, oc_arena *arena, oc_error *err);
    int (*read_groups)(oc_broker *broker, oc_groups groups, unsigned flags, oc_arena *arena,
                       oc_error *err);
    int (*read_topics)(oc_broker *broker, oc_topics topics, unsigned flags, oc_arena *arena,
                       oc_error *err);
    /* The partitions exist. One may come several times, with different times. */
    int (*find_times)(oc_broker *broker, oc_time_lookups lookups, oc_arena *arena, oc_error *err);
    /* Sends nothing once oc_clock_uptime() reaches `send_by`, and sends a write again only if the
     * broker has said that it did not take it. Each group comes once. It does not read back. */
    void (*write_offsets)(oc_broker *broker, oc_writes writes, oc_duration send_by,
                          oc_arena *arena);
    void (*close)(oc_broker *broker);
} oc_broker_ops;

struct oc_broker {
    const oc_broker_ops *ops;
    const struct oc_record_ops *records; /* See records.h. */
};

/* Checks the settings but does not wait for the network. Borrows `config` until it is closed. */
int oc_broker_open(oc_broker **out, const oc_cluster_config *config, oc_duration timeout,
                   oc_error *err);
void oc_broker_close(oc_broker *broker);

int oc_kafka_open(oc_broker **out, const oc_cluster_config *config, oc_duration timeout,
                  oc_error *err);
int oc_rocketmq_open(oc_broker **out, const oc_cluster_config *config, oc_duration timeout,
                     oc_error *err);
const char *oc_kafka_library_version(void);
const char *oc_zlib_library_version(void);
const char *oc_zstd_library_version(void);
const char *oc_lz4_library_version(void);
