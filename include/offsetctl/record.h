/* What the ledger holds, as plain data. */
#pragma once

#include "offsetctl/map.h"
#include "offsetctl/status.h"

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
} oc_backup;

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
    OC_EVENT_UNDONE     /* What the reset wrote was lost or overwritten. */
} oc_event_type;

/* A notification that someone has still to get. */
typedef struct {
    const char *id;
    oc_event_type type;
    oc_time at;
    oc_status status;             /* As it was then. */
    const char *commit, *author;  /* Of the manifest. */
    const char *verdict, *advice; /* For all but OC_EVENT_PHASE. */
    oc_texts receivers;           /* Who has still to get it; OC_FORGE_RECEIVER among them. */
    const char *owner;            /* Only this process sends it until `owned_until`; or NULL. */
    oc_time owned_until;
} oc_event;
typedef OC_VEC(oc_event) oc_events;
#define OC_FORGE_RECEIVER "forge"

/* The partitions of a topic that a ConsumerGroup has been seen with a commit on. */
typedef struct {
    oc_topic_id topic;
    oc_partitions partitions; /* Sorted. */
} oc_seen_topic;
typedef OC_VEC(oc_seen_topic) oc_seen_topics;

/* What a recovery has done, over all of its attempts. */
typedef struct {
    int64_t delivered, skipped;
    oc_moves moves;    /* From where it began to its progress; `latest` is the noted end. */
    bool may_lag;      /* The recovery group may be further on: its last holder has not reported. */
    const char *group; /* The recovery group. */
    oc_offsets backup; /* Its commits on `moves` as the last attempt found them. Sorted. */
    bool passes_over;  /* Other groups' dead letters may lie before the progress, undelivered. */
} oc_recovered;

typedef struct {
    oc_status status;
    const char *digest;          /* Of the spec; from the intent on, of the spec that ran. */
    const char *commit, *author; /* Who last changed its file, as of that digest. */
    oc_time first_seen;
    oc_time edited_at; /* When a changed spec was last recorded, or 0. */
    oc_intent intent;
    OC_VEC(oc_backup) earlier_backups; /* Oldest first. The last write's is in `status`. */
    oc_offsets shifts_from;            /* Where a waiting forward shift first found the group. */
    OC_VEC(oc_history_entry) history;  /* Oldest first. */
    oc_events outbox;                  /* Oldest first. */
    const char *verdict;               /* The last one announced for its group, or NULL. */
    oc_seen_topics seen;               /* ConsumerGroup */
    oc_moves own_starts;    /* ConsumerGroup: first commits beyond the target of `initial`. */
    oc_time corrected_at;   /* ConsumerGroup: the cooldown counts from here. */
    oc_recovered recovered; /* DeadLetterRecovery */
} oc_record;

typedef struct {
    oc_kind kind;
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

const oc_record *oc_view_record(const oc_ledger_view *view, oc_kind kind, const char *name);
const oc_hold *oc_view_hold(const oc_ledger_view *view, const char *hook);
const oc_cluster_record *oc_view_cluster(const oc_ledger_view *view, const char *name);
