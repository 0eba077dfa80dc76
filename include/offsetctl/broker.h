/* A broker is one handle to a Kafka or a RocketMQ cluster. Each call takes a batch of groups,
 * topics or partitions, and fills in the answer beside each question. A call fails as a whole only
 * when the cluster does (ClusterUnreachable, NotAuthorized or InvalidConfig), and it does so within
 * the handle's timeout. Otherwise each item has a fault of its own. What could not be read is never
 * reported as absent, and reading changes nothing on the cluster. A handle serves one thread at a
 * time, and reconnects by itself after a failure. */
#pragma once

#include "offsetctl/base/text.h"
#include "offsetctl/config.h"

/* What a cluster shows */

typedef struct {
    const char *id; /* Stable for the cluster's life; NULL if it has none. */
    /* RocketMQ accepts a write for a live group, so the caller must check before and after. */
    bool accepts_live_writes;
    /* RocketMQ: the brokers that are registered now, sorted. A stopped one vanishes, and with it
     * its queues and commits, so only a caller that remembers this list can tell. */
    oc_texts brokers;
    oc_texts masters; /* The address of each of them; NULL for one that has only slaves. */
} oc_cluster_info;

typedef struct {
    const char *id, *client_id, *host;
    const char *instance_id; /* A static member's; otherwise NULL. */
    oc_partitions assigned;  /* Sorted; empty where the broker does not say. */
} oc_member;

/* Kafka: the broker that answered for a group. */
typedef struct {
    bool known;
    int32_t id;
} oc_coordinator;

typedef struct {
    const char *name;
    oc_texts topics; /* Also ask about these by name, so that a missing right is not silent. */

    /* Filled in by read_groups. */
    oc_fault fault; /* Then the rest means nothing. CommitsMoving: an open transaction has some. */
    bool exists;    /* It has members or commits, or the broker lists it. */
    bool active;    /* Not provably free of members, even if `members` is empty. */
    bool rebalancing;
    oc_group_type type;
    bool expires_since_empty; /* Its commits expire counted from when its last member left. */
    const char *state;        /* The broker's own word. */
    OC_VEC(oc_member) members;
    const char *unsupported; /* Why its offsets cannot be reset, such as a Connect worker group. */
    bool broadcasting, clustering; /* RocketMQ: the mode of its clients, where it shows. */
    oc_texts subscribed;           /* The topics that its members ask for or hold. Sorted. */
    bool subscriptions_known;      /* Kafka: `subscribed` leaves out no member's topic. */
    const char *settings;          /* RocketMQ: the group's own, as a JSON object. */
    oc_fault unsure;               /* BrokerStarting: `active` cannot be trusted to be false. */
    oc_offsets commits;            /* Sorted, and none is negative. */
    oc_offsets lags; /* Of a share group: the broker's own count for each commit, if it has one. */
    oc_texts denied; /* Those of `topics` whose commits we may not read. */
    oc_coordinator coordinator;
} oc_group;
typedef OC_VEC(oc_group) oc_groups;

/* Whether the group has members, and certainly none of them subscribes to the topic. */
static inline bool oc_group_has_left(const oc_group *group, const char *topic) {
    return group->subscriptions_known && !oc_texts_have(group->subscribed, topic);
}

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
    bool broker_stamps;    /* Its settings say that the broker gives records their time. */
    oc_duration retention; /* With its settings; 0 if unknown or unlimited. */
} oc_topic;
typedef OC_VEC(oc_topic) oc_topics;

enum {
    OC_READ_STABLE = 1,       /* read_groups: a commit in an open transaction is a fault. */
    OC_READ_COMMITS_ONLY = 2, /* read_groups: leave out state and members, if that is faster. */
    OC_READ_JUST_LISTED = 4,  /* read_groups: list_groups came right before, and may serve again. */
    OC_READ_HIGH_WATERMARK = 8, /* read_topics */
    OC_READ_SETTINGS = 16,      /* read_topics */
    OC_READ_AFTER_GROUPS = 32 /* read_topics: what read_groups has just learnt of them may serve. */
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

/* Writing offsets */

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
    const char *settings; /* Those of a group that it creates, as oc_group has them; or NULL. */
    bool delete_group;    /* Then `offsets` removes each commit that the group has. */
    oc_group_type type;
    oc_coordinator coordinator; /* From a read a moment ago. It only saves a request. */
    bool progress_only; /* These are a recovery's progress, which no consumer starts from. */

    /* Filled in by write_offsets. */
    oc_write_outcome outcome;
    oc_fault fault;
} oc_write;
typedef OC_VEC(oc_write) oc_writes;

/* The handle */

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
    const struct oc_record_ops *records;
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

/* Messages, for time lag and dead letters. Reading them joins no group, commits nothing, and sees
 * only committed transactions. */

typedef struct {
    const char *name;
    oc_bytes value;
} oc_header;
typedef OC_VEC(oc_header) oc_headers;

typedef struct {
    oc_partition partition;
    int64_t offset;
    oc_time time;
    oc_bytes key, value; /* RocketMQ: the KEYS property, and the body, inflated. */
    oc_headers headers;  /* In order, with repeats. RocketMQ: the properties. */
    bool broker_stamped; /* Its time is the broker's, and not the producer's. */
} oc_message;

/* Whether RocketMQ sets this property anew whenever a message is sent or delivered. Pure. */
bool oc_is_delivery_property(const char *name);

/* Asks for the first record in [from, end). */
typedef struct {
    oc_partition partition;
    int64_t from, end;
    bool reads_all; /* It goes on to `end`, to look for records that have no timestamp. */

    /* Filled in by peek. */
    oc_fault fault;
    int64_t offset; /* OC_NO_OFFSET: the range holds only markers, aborted records or gaps. */
    oc_time time;
    bool unstamped; /* With `reads_all`: a record has no timestamp, as opposed to one of 0. */
} oc_peek;
typedef OC_VEC(oc_peek) oc_peeks;

typedef enum {
    OC_READ_MESSAGE,  /* *out is the next of its partition. */
    OC_READ_SPAN_END, /* out->partition has nothing more before its end. */
    OC_READ_IDLE,     /* Nothing came in time; ask again. */
    OC_READ_DONE,     /* Every span has ended. */
    OC_READ_FAILED    /* OutOfRange if retention has passed the position: it never jumps. */
} oc_read_result;

/* Reads spans in bounded memory. A message is lent until the next call. */
typedef struct oc_reader oc_reader;
struct oc_reader {
    oc_read_result (*next)(oc_message *out, oc_reader *reader, oc_duration wait, oc_error *err);
    void (*close)(oc_reader *reader);
    bool has_own_connections; /* Then it may read on one thread while another uses the broker. */
};

/* Called from send() or flush(), once for each message. `fault` is lent. */
typedef void oc_sent(void *context, uint64_t tag, oc_fault fault);

/* Keeps the order of what goes to one partition, in bounded memory. After a message has failed,
 * none that was sent later to its partition is written. */
typedef struct oc_sender oc_sender;
struct oc_sender {
    /* Copies the message. A partition id of -1 chooses by key, as the broker's Java client does,
     * and a time of 0 means now. If this fails, the message was not sent and gets no callback. */
    int (*send)(oc_sender *sender, const oc_message *message, uint64_t tag, oc_error *err);
    /* Returns when every message has had its callback. */
    void (*flush)(oc_sender *sender);
    void (*close)(oc_sender *sender);
    /* The caller may set it before it sends. Records then wait longer to share a batch. */
    bool is_flushed_seldom;
};

/* A reader or sender has connections of its own, so it may serve another thread than its broker.
 * It must be closed first. */
typedef struct oc_record_ops {
    /* A partition may come several times. */
    int (*peek)(oc_broker *broker, oc_peeks peeks, oc_arena *arena, oc_error *err);
    int (*open_reader)(oc_reader **out, oc_broker *broker, oc_spans spans, oc_error *err);
    int (*open_sender)(oc_sender **out, oc_broker *broker, oc_sent *sent, void *context,
                       oc_error *err);
} oc_record_ops;

/* The topics that RocketMQ keeps for a group. Only its driver knows how they are named, and no
 * Kafka topic can have such a name. Pure. */

typedef enum {
    OC_TOPIC_ORDINARY,
    OC_TOPIC_RETRIES, /* Messages that a group has failed on, and will get again. */
    OC_TOPIC_DEAD_LETTERS
} oc_topic_role;

oc_topic_role oc_role_of_topic(const char *topic);

const char *oc_dead_letter_topic_of(const char *group, oc_arena *arena);
/* The retry topic that the group's push consumers read. */
const char *oc_retry_topic_of(const char *group, oc_arena *arena);
/* POP and gRPC consumers have a retry topic for each topic. This adds each name that it may have.
 */
void oc_add_pop_retry_topics(oc_texts *names, const char *group, const char *topic,
                             oc_arena *arena);
/* If `topic` is such a retry topic of the group, the part of it that names the other; or NULL. */
const char *oc_pop_retried_topic(const char *topic, const char *group);
/* Whether it is the group's retry topic of either kind. */
bool oc_is_retry_topic_of(const char *topic, const char *group);
/* The reverse of oc_retry_topic_of() and oc_dead_letter_topic_of(); NULL for another topic. */
const char *oc_group_of_retries(const char *topic);
const char *oc_group_of_dead_letters(const char *topic);

/* Commit trails, which say when a group with no members was seen to commit, by the boot clock */

enum { OC_TRAIL_LENGTH = 8 };

/* The commits changed somewhere between two looks. */
typedef struct {
    oc_duration after, by;
} oc_commit_sighting;

/* All zeros has seen nothing. */
typedef struct {
    uint64_t commits; /* Their hash at the last look. */
    oc_duration looked_at;
    size_t count;
    oc_commit_sighting sightings[OC_TRAIL_LENGTH]; /* Oldest first. */
    oc_duration longest_earlier_gap;               /* Among the sightings that have made room. */
} oc_commit_trail;

uint64_t oc_commits_hash(oc_offsets commits);
/* Adds a look at the group, taken between two times. A member wipes the trail. */
void oc_commit_trail_extend(oc_commit_trail *trail, const oc_group *group, oc_duration began,
                            oc_duration ended);

typedef struct {
    const char *group;
    const char *cluster; /* Its name in the config. */
    oc_commit_trail trail;
} oc_group_trail;
typedef OC_VEC(oc_group_trail) oc_group_trails;
