/* The model is the plain data that all later modules share. A resource is a manifest together with
 * its record in the ledger, and has a kind and a name. It is either a request, which runs once, or
 * a rule, which stands. Its status says which phase it is in and why, and lists its moves: for each
 * partition, where the commit is and where it is to go. A plan, a report, a notification and the
 * ledger all carry that same status. A record adds what must outlive the process, such as the
 * intent to write and the events that are still to be sent. */
#pragma once

#include "offsetctl/base/json.h"
#include "offsetctl/base/map.h"
#include "offsetctl/base/text.h"
#include "offsetctl/base/time.h"

/* Partitions and offsets. A RocketMQ queue counts as a partition. */

/* No commit, or no answer. A real offset is never negative. */
#define OC_NO_OFFSET INT64_C(-1)

typedef struct {
    const char *topic;
    const char *broker; /* RocketMQ's broker name; NULL on Kafka. */
    int32_t id;
} oc_partition;
typedef OC_VEC(oc_partition) oc_partitions;

/* What a Kafka client has stored beside an offset. It goes into backups, and is never shown. */
typedef struct {
    oc_bytes metadata;    /* Any bytes. */
    int64_t leader_epoch; /* Or -1. */
} oc_commit_data;

typedef struct {
    oc_partition partition;
    int64_t offset;
    const oc_commit_data *data; /* NULL if there is neither metadata nor an epoch. */
} oc_offset;
typedef OC_VEC(oc_offset) oc_offsets;

/* The offsets from `from` up to, but not including, `end`. */
typedef struct {
    oc_partition partition;
    int64_t from, end;
} oc_span;
typedef OC_VEC(oc_span) oc_spans;

/* An oc_compare by topic, broker and number, also for structs whose first member is a partition. */
int oc_by_partition(const void *a, const void *b);
/* The item for a partition in a vector that is in that order, or NULL. */
#define OC_SEARCH_PARTITION(vec, partition)                                                        \
    oc_search_partition(partition, (vec).items, (vec).len, sizeof *(vec).items)
void *oc_search_partition(oc_partition wanted, const void *items, size_t len, size_t size);
oc_partition oc_partition_copy(oc_arena *arena, oc_partition partition);

/* "3" or "broker-a:3" */
const char *oc_partition_label(oc_arena *arena, oc_partition partition);
/* "orders/3" or "orders/broker-a:3" */
const char *oc_partition_text(oc_arena *arena, oc_partition partition);
/* Reads a label. The topic is left NULL. */
bool oc_partition_parse(oc_partition *out, const char *label, oc_arena *arena);

/* The offset of `partition` in sorted `offsets`, or OC_NO_OFFSET. */
int64_t oc_offsets_find(oc_offsets offsets, oc_partition partition);
/* Likewise the whole commit. */
oc_offset oc_commit_of(oc_offsets commits, oc_partition partition);

/* These two lend the part of sorted offsets that is on one topic. The second takes the first topic
 * off `rest`, which must not be empty. */
oc_offsets oc_offsets_on(oc_offsets offsets, const char *topic);
oc_offsets oc_offsets_take_topic(oc_offsets *rest);
bool oc_commit_data_equal(const oc_commit_data *a, const oc_commit_data *b);
const oc_commit_data *oc_commit_data_copy(oc_arena *arena, const oc_commit_data *data);
/* The same partitions, with the same offsets and data. */
bool oc_commits_equal(oc_offsets a, oc_offsets b);
oc_offsets oc_commits_copy(oc_arena *arena, oc_offsets commits);

/* Phases */

#define OC_PHASES(X)                                                                               \
    X(VALID, "Valid") /* Only from `validate`. */                                                  \
    X(READY, "Ready")                                                                              \
    X(WAITING, "Waiting")                                                                          \
    X(BLOCKED, "Blocked")                                                                          \
    X(APPLYING, "Applying")                                                                        \
    X(APPLIED, "Applied")                                                                          \
    X(SKIPPED, "Skipped")                                                                          \
    X(EXPIRED, "Expired")                                                                          \
    X(CANCELLED, "Cancelled")                                                                      \
    X(FAILED, "Failed")                                                                            \
    X(INDETERMINATE, "Indeterminate")                                                              \
    X(IN_SYNC, "InSync")                                                                           \
    X(DRIFTED, "Drifted")

typedef enum {
#define OC_PHASE_ENUM(id, name) OC_PHASE_##id,
    OC_PHASES(OC_PHASE_ENUM)
#undef OC_PHASE_ENUM
        OC_PHASE_COUNT
} oc_phase;

const char *oc_phase_name(oc_phase phase);
bool oc_phase_parse(oc_phase *out, const char *name);
bool oc_phase_is_over(oc_phase phase);      /* Applied, Skipped, Expired or Cancelled. */
bool oc_phase_needs_person(oc_phase phase); /* Blocked, Failed or Indeterminate. */

/* Kinds */

struct oc_needs;

/* A kind of resource is one row of the table in src/kinds/kinds.c. Each layer that a kind has a say
 * in defines the type of its own part, and finds that part here. */
typedef struct {
    const char *name;          /* "OffsetReset" */
    const char *ledger_folder; /* "resets/" */
    int ledger_format;         /* The oldest format whose readers know that folder. */
    bool once;                 /* It is a request, and not a standing rule. */
    bool delivers; /* It delivers records instead of moving commits, so it has no backup. */
    /* What it moves instead of a group, such as "connector", or NULL. Such a kind has no cluster,
     * and reads and writes through its worker. JSON lists its changes under `changes_key`. */
    const char *subject, *changes_key;
    /* Some records belong to no resource: that of the errors in the manifests, and those of groups'
     * rewinds. One row has each in its folder, and ledgers depend on which. */
    bool keeps_errors, keeps_rewinds;
    const struct oc_shape *own_shape;  /* Of its own keys in a record, if any. See model/shape.h. */
    const struct oc_spec_part *spec;   /* See manifest.h. */
    const struct oc_words_part *words; /* See report.h. */
    const struct oc_planner *planner;  /* See plan.h. */
    const struct oc_worker *worker;    /* See kinds.h. It is NULL without background work. */
    void (*add_needs)(struct oc_needs *needs); /* See kinds.h. It is NULL without a cluster. */
} oc_kind;

/* The layers below src/kinds are given the table as an argument. */
typedef OC_VEC(const oc_kind) oc_kind_table;

/* NULL if there is none of that name. */
const oc_kind *oc_kind_find(oc_kind_table kinds, const char *name);
/* "OffsetReset/replay", which tells a resource from those of other kinds, as the key of a map. */
const char *oc_resource_key(oc_arena *arena, const oc_kind *kind, const char *name);

/* Moves */

/* Kafka's types of group. RocketMQ's groups have none, and neither has one that does not exist. */
typedef enum {
    OC_GROUP_UNTYPED,
    OC_GROUP_CLASSIC,
    OC_GROUP_CONSUMER,
    OC_GROUP_STREAMS,
    OC_GROUP_SHARE
} oc_group_type;
const char *oc_group_type_name(oc_group_type type); /* "classic"; NULL for OC_GROUP_UNTYPED. */
oc_group_type oc_group_type_named(const char *name);

enum {
    OC_MOVE_MOVING = 1,          /* The target follows the log or a commit, so it may change. */
    OC_MOVE_NO_LATER_RECORD = 2, /* Nothing is at or after the time, so the target is the end. */
    OC_MOVE_CLAMPED = 4,
    OC_MOVE_LEFT_IN_PLACE = 8,  /* It would have moved against the request's `direction`. */
    OC_MOVE_ODD_TIMESTAMP = 16, /* A record that decided the target has an absurd time. */
    OC_MOVE_EXACT = 32,         /* The group is carried to the copy of the record at its commit. */
    OC_MOVE_APPROXIMATE = 64,   /* It is carried to a place that may be earlier, but not later. */
    OC_MOVE_CARRIED = OC_MOVE_EXACT | OC_MOVE_APPROXIMATE
};

/* The word for each of those bits, ended by NULL. */
extern const char *const oc_note_words[];

/* Dead letters. Those of other groups, and offsets that hold no record, are in neither figure. */
typedef struct {
    int64_t delivered, skipped;
} oc_letter_count;

typedef struct {
    oc_partition partition;
    int64_t before; /* OC_NO_OFFSET: it had no commit. */
    int64_t target; /* OC_NO_OFFSET: its commit is removed. */
    int64_t earliest, latest;
    oc_time record_time; /* Of the record at the target, where a lookup gave it. */
    unsigned notes;
    bool follows_start; /* If the log's start passes the target, the start is written instead. */
    int64_t high_watermark; /* 0 unless an open transaction holds `latest` below it. */
    int64_t already_read;   /* The target, less the records before it that were never read; or 0. */
    int64_t early_by;       /* How far a carried group's target may lie before its exact place. */
    int64_t acknowledged;   /* Records at or after `before` that a share group is done with. */
    int64_t start_trails;   /* How far a share group's start offset lay below `before`. */
    const oc_commit_data *before_data;
    const oc_commit_data *target_data; /* What a rollback restores; otherwise NULL. */
    const oc_letter_count *letters;    /* A recovery's, between `before` and `target`. */
} oc_move;
typedef OC_VEC(oc_move) oc_moves;

/* How far a consumer can have read: the high watermark. */
int64_t oc_move_end(const oc_move *move);
/* What is written. A partition that stays keeps its data, and one that moves loses it. */
oc_offset oc_move_commit(const oc_move *move);
oc_moves oc_moves_copy(oc_arena *arena, oc_moves moves);

/* Both count only records that are still in the log. Where there was no commit, what lies after
 * the target counts as replayed and what lies before it as skipped, so that limits still hold.
 * Where it is removed, the consumer may start at either end, so both count in full. */
int64_t oc_move_replayed(const oc_move *move);
int64_t oc_move_skipped(const oc_move *move);
/* A recovery's figures. Where the ledger has no count, each offset is taken for a delivery. */
oc_letter_count oc_move_letters(const oc_move *move);
/* What a partition's row shows, for a resource of that kind. */
int64_t oc_row_replayed(const oc_kind *kind, const oc_move *move);
int64_t oc_row_skipped(const oc_kind *kind, const oc_move *move);

/* The move of a kind that has a subject. Only that subject understands the partition and the
 * offsets. Each is a JSON object, and an offset is NULL where there is none. */
typedef struct {
    const char *partition, *before, *target;
} oc_change;
typedef OC_VEC(oc_change) oc_changes;

oc_changes oc_changes_copy(oc_arena *arena, oc_changes moves);

/* Statuses */

typedef struct {
    const char *name;
    int64_t count;
} oc_tally;
typedef OC_VEC(oc_tally) oc_tallies;

/* What a recovery has to deliver. Never a record's value. */
typedef struct {
    int64_t records, keys;
    oc_time oldest, newest;
    oc_tallies origins, errors; /* Commonest first. */
    int64_t other_groups;       /* Letters that it passes over, since they name another group. */
    int64_t not_selected;       /* Letters that `select` leaves for a later recovery. */
    int64_t already_delivered;  /* Letters beyond the progress that were settled before. */
    int64_t parked;             /* Letters that failed, and the later ones of their keys. */
    oc_offsets parked_at;       /* Those that failed. */
} oc_backlog;

typedef struct {
    const oc_kind *kind;
    const char *name;
    const char *file; /* Within the repository. */
    const char *cluster, *group;
    const char *group_type; /* As oc_group_type_name() gives it; NULL until it is known. */
    const char *why;        /* The manifest's `reason`. */
    oc_phase phase;
    oc_reason reason;
    const char *message;
    int64_t replayed, skipped;
    bool at_most;   /* A topic is compacted, so the two are upper bounds. */
    oc_moves moves; /* Sorted. From the intent on, `before` is the backup. */
    oc_texts warnings;
    bool deletes_group;
    const char *group_settings; /* The backup of a deleted group's own settings; or NULL. */
    const oc_backlog *backlog;  /* Only for a recovery. */
    /* A kind with a subject has these in place of `cluster`, `group` and `moves`. */
    const char *hook, *subject;
    oc_changes changes;
} oc_status;

/* Whether a manifest has the name of a request that is over. The phase is that request's. */
bool oc_status_will_not_run(const oc_status *status);

/* Sets `replayed` and `skipped` from the moves. */
void oc_status_total(oc_status *status);
/* Everything that it points to is copied too. */
oc_status oc_status_copy(oc_arena *arena, const oc_status *status);

/* Writes a status for reports and webhooks, as members of an object that the caller opens and
 * closes. */
void oc_status_write_json(oc_json_writer *json, const oc_status *status);

/* These write the same in two parts. The second has the moves and the changes. */
void oc_status_write_summary_json(oc_json_writer *json, const oc_status *status);
void oc_moves_write_json(oc_json_writer *json, const oc_kind *kind, oc_moves moves,
                         oc_changes changes);
/* Writes the members "topic", "partition" and, if there is one, "broker". */
void oc_partition_write_json(oc_json_writer *json, oc_partition partition);

/* Records */

typedef struct {
    const char *topic;
    const char *id; /* NULL where the broker has none. */
} oc_topic_id;
typedef OC_VEC(oc_topic_id) oc_topic_ids;

/* The promise to write status.moves, pushed before the broker is touched. For a recovery it is the
 * lease. It stays after the result, unless the broker certainly took nothing. */
typedef struct {
    const char *attempt; /* Random. NULL: there is no intent, and so no backup. */
    oc_time at, deadline;
    oc_topic_ids topics;
    bool retry; /* A person has asked for the recorded targets to be written again. */
} oc_intent;

/* The moves of an attempt that a retry has followed. */
typedef struct {
    oc_moves moves;
    oc_changes changes;
} oc_backup;

/* The pull request that a manifest came by. All zeros means that none is known. */
typedef struct {
    int64_t pull_request;
    oc_texts approvers; /* Logins, sorted. Each approved its last commit, and is not its author. */
    const char *file;   /* Where they saw the manifest. */
} oc_review;

oc_review oc_review_copy(oc_arena *arena, oc_review review);
bool oc_review_equal(const oc_review *a, const oc_review *b);
/* Writes the members "pullRequest" and "approvers". */
void oc_review_write_json(oc_json_writer *json, const oc_review *review);
/* "pull request #7, approved by alice, bob"; NULL if none is known. */
const char *oc_review_text(oc_arena *arena, const oc_review *review);
/* No forge tells logins apart by letter case. */
bool oc_has_login(oc_texts logins, const char *login);

typedef struct {
    oc_time at;
    oc_phase phase;
    oc_reason reason;
    const char *message;
    const char *by; /* The person, for a `resolve`. */
} oc_history_entry;

typedef enum {
    OC_EVENT_PHASE,     /* Its phase or reason changed. */
    OC_EVENT_UNHEALTHY, /* Its group's lag turned bad. */
    OC_EVENT_RECOVERED,
    OC_EVENT_CAUGHT_UP, /* Its group has read all that the reset gave it. */
    OC_EVENT_UNDONE,    /* What the reset wrote was lost or overwritten. */
    OC_EVENT_REWOUND    /* A group's commits went back or vanished, and not by us. */
} oc_event_type;

/* The message that a request has in Slack. */
typedef struct {
    const char *receiver, *channel; /* As the config had them. */
    const char *channel_id, *ts;    /* As Slack gave them. */
} oc_chat_thread;
typedef OC_VEC(oc_chat_thread) oc_chat_threads;

/* Something that needs a person, and has not ended. */
typedef struct {
    const char *id;
    const char *about; /* "status", "lag" or "manifest". */
    const oc_kind *kind;
    const char *name;
    oc_texts receivers; /* Who is to hear of its end. */
} oc_incident;
typedef OC_VEC(oc_incident) oc_incidents;

/* A notification that someone has still to get. */
typedef struct {
    const char *id;
    oc_event_type type;
    oc_time at;
    oc_status status;             /* As it was then. */
    const char *commit, *author;  /* Of the manifest. */
    oc_review review;             /* Likewise, if it was known by then. */
    const char *verdict, *advice; /* For all but OC_EVENT_PHASE. */
    const char *manifest;         /* For OC_EVENT_REWOUND: the request that restores the commits. */
    oc_texts receivers;           /* Who has still to get it; OC_FORGE_RECEIVER among them. */
    const char *owner;            /* Only this process sends it until `owned_until`; or NULL. */
    oc_time owned_until;
    const char *incident;    /* The id of the one that it begins or ends, or NULL. */
    oc_chat_threads threads; /* Its record's, while it is being sent. They are not stored here. */
} oc_event;
typedef OC_VEC(oc_event) oc_events;
#define OC_FORGE_RECEIVER "forge"

/* Commits of one group that went back or vanished between two looks. */
typedef struct {
    const char *group, *cluster; /* The cluster's name in the config. */
    oc_group_type type;
    oc_time since, seen_at;
    oc_moves moves; /* Sorted. Each `target` is the commit at the second look. */
} oc_rewind;
typedef OC_VEC(oc_rewind) oc_rewinds;
oc_rewind oc_rewind_copy(oc_arena *arena, oc_rewind rewind);

/* The last rewind of a group that receivers were told of. */
typedef struct {
    oc_time at, seen_at;
    const char *owner; /* The process that saw it. */
    int64_t count;     /* Of those that were told since the group last had a calm day. */
    oc_moves moves;
} oc_told_rewind;

/* The copy that a reset makes of what it skips. It lasts over all attempts that can go on with it.
 */
typedef struct {
    const char *id;  /* Each copied record carries it. NULL if no copy has begun. */
    oc_offsets into; /* The ends of the topic that takes the records, before the first. Sorted. */
    oc_offsets from; /* Where the last attempt on each skipped partition began. Sorted. */
    oc_topic_ids topics; /* Those of both lists. */
    const char *owner;   /* The process that holds the lease; or NULL. */
    oc_time at, deadline;
} oc_kept_copy;

/* What a kind that delivers has done, over all of its attempts. */
typedef struct {
    int64_t delivered, skipped;
    oc_moves moves;    /* From where it began to its progress; `latest` is the noted end. */
    bool may_lag;      /* The recovery group may be further on: its last holder has not reported. */
    const char *group; /* The recovery group. */
    oc_offsets backup; /* Its commits on `moves` as the last attempt found them. Sorted. */
    bool passes_over;  /* Other groups' dead letters may lie before the progress, undelivered. */
} oc_recovered;

/* A manifest's `drain`, which its rollback takes over. */
typedef struct {
    const char *hook; /* NULL if it has none. */
    oc_duration timeout;
    bool leaves_stopped;
} oc_recorded_drain;

typedef struct {
    oc_status status;
    const char *digest;          /* Of the spec; from the intent on, of the spec that ran. */
    const char *commit, *author; /* Who last changed its file, as of that digest. */
    oc_review review;            /* Of the spec with that digest. */
    oc_time first_seen;
    oc_time edited_at; /* When a changed spec was last recorded, or 0. */
    oc_recorded_drain drain;
    oc_intent intent;
    OC_VEC(oc_backup) earlier_backups; /* Oldest first. The last write's is in `status`. */
    OC_VEC(oc_history_entry) history;  /* Oldest first. */
    oc_events outbox;                  /* Oldest first. */
    oc_incidents incidents;
    oc_chat_threads threads;
    const char *verdict;  /* The last one announced for its group, or NULL. */
    oc_time corrected_at; /* When a rule last tried to write. Its cooldown counts from here. */
    oc_kept_copy copy;
    oc_recovered recovered;
    oc_told_rewind rewind; /* Only in the record that stands for a group's rewinds. */
    const void *own;       /* What only its kind reads, in the kind's `own_shape`; or NULL. */
} oc_record;

/* Call it before a retry's moves replace those of the record. */
void oc_record_keep_backup(oc_record *record, oc_arena *arena);
/* Gives up an intent of which nothing was written. After a retry, the attempt before it is the last
 * write again, so `status` gets that one's moves. */
void oc_record_withdraw(oc_record *record, oc_status *status);

/* Holds, clusters, and the ledger as a whole */

typedef struct {
    const oc_kind *kind;
    const char *name;
    oc_time since;
} oc_holder;
typedef OC_VEC(oc_holder) oc_holders;

/* Consumers that were stopped, or are about to be. It goes once they have been started again. */
typedef struct {
    const char *hook;
    const char *restore;         /* The hook's own description of the state to put back. */
    const char *cluster, *group; /* Of the first holder, for the hook's environment. */
    oc_holders holders;
    const char *owner;
    oc_time at, deadline; /* Of its last renewal. The first release did not record `at`. */
    const char *failure;  /* Why the last start failed, or NULL. */
    bool leaves_stopped;  /* A holder has said `start: false`, so the hold ends with no start. */
} oc_hold;

typedef struct {
    const char *name;
    const char *id;
    oc_texts brokers;      /* RocketMQ drops a stopped broker from its routes without a word. */
    oc_texts broadcasting; /* Groups whose clients were last seen in that mode. */
} oc_cluster_record;

/* The repository whose requests the ledger holds: that at `url`, or any that has `commit`. */
typedef struct {
    const char *url; /* NULL if none is pinned. */
    const char *commit;
} oc_source_pin;

/* One commit of the ledger. */
typedef struct {
    const char *tip;                   /* NULL in an empty view. */
    OC_VEC(const oc_record *) records; /* Sorted by kind and name. */
    OC_VEC(const oc_hold *) holds;
    OC_VEC(const oc_cluster_record *) clusters;
    oc_source_pin source;
} oc_ledger_view;

/* An oc_compare by kind and name, for statuses and for structs that begin with one. */
int oc_by_resource(const void *a, const void *b);
const oc_record *oc_view_record(const oc_ledger_view *view, const oc_kind *kind, const char *name);
const oc_hold *oc_view_hold(const oc_ledger_view *view, const char *hook);
const oc_cluster_record *oc_view_cluster(const oc_ledger_view *view, const char *name);
