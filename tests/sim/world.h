/* The truth about all that lies outside offsetctl. */
#pragma once

#include "offsetctl/record.h"
#include "offsetctl/records.h"
#include "process.h"

enum {
    SIM_PARTITIONS = 2,
    SIM_APPS = 2,
    SIM_APP_REPLICAS = 3,
    SIM_KEYS = 3,
    SIM_MOST_LETTERS = 12
};
#define SIM_TOPIC "events"
#define SIM_DEAD_LETTERS "dead"
#define SIM_DELIVER_HOOK "retry"
#define SIM_UNBLOCK_HOOK "flags"
#define SIM_LOG_END INT64_C(1000000000)

/* What a drain hook stops and starts. */
typedef struct {
    const char *hook;
    int replicas;
    bool stopped_late; /* Nothing can fence such a stop, so only its own process answers for it. */
    bool scripted;     /* Its hook can tell nothing of its state. */
} sim_app;

typedef struct {
    const char *name, *topic;
    int64_t commits[SIM_PARTITIONS];

    /* Its consumer. */
    sim_app *app;
    sim_fiber *consumer;
    bool assigns; /* It commits without being a member. */
    bool online;
    bool stale; /* Offsets were written while it was online, and it does not know. */
    int64_t positions[SIM_PARTITIONS];
    oc_duration online_since, committed_at;
} sim_group;

enum { SIM_PROGRESS_GROUP = SIM_APPS, SIM_GROUPS };

typedef struct {
    int32_t partition;
    int64_t offset;
    int key;
    oc_duration written_at;
    bool poisoned; /* The hook turns it down until the calm. */
    bool excused;  /* Some manifest has skipped it. */
    bool delivered;
} sim_letter;

typedef struct {
    sim_letter letters[SIM_MOST_LETTERS];
    int64_t end;
} sim_dead_log;

typedef enum { SIM_RESET_A, SIM_RESET_B, SIM_RESET_C, SIM_RULE, SIM_RECOVERY, SIM_NAMES } sim_name;
extern const char *const sim_names[SIM_NAMES];

typedef struct {
    bool rocketmq;
    oc_duration blind_until; /* A RocketMQ broker that has just started knows no members. */
    sim_app apps[SIM_APPS];
    sim_group groups[SIM_GROUPS];

    bool recovers; /* The first group has dead letters. */
    bool unblocks;
    sim_dead_log dead[SIM_PARTITIONS];
    bool blocked[SIM_KEYS];

    const oc_ledger_view *ledger;
    bool added[SIM_NAMES], deleted[SIM_NAMES]; /* At some time. */
} sim_world;
extern sim_world world;

static inline bool sim_has_members(const sim_group *group) {
    return group->online && !group->assigns;
}

/* broker.c */
oc_partition sim_partition(const char *topic, int id);
sim_group *sim_group_named(const char *name);

/* consumers.c */
void sim_consumers_begin(void);
/* Now and then makes a consumer act at once, just when it hurts. */
void sim_provoke(sim_group *group, oc_duration within);

/* records.c */
extern const oc_record_ops sim_record_ops;

/* service.c */
extern const char *const sim_keys[SIM_KEYS];
void sim_service_begin(void);
/* Now and then writes a dead letter, and blocks its key. */
void sim_service_may_fail(void);
/* Whether the sender hears that the letter with this value was taken. */
bool sim_deliver(oc_bytes value, sim_service way);

/* ledger.c */
void sim_ledger_begin(void);

/* source.c */
void sim_source_begin(void);
void sim_source_commit(const oc_memory_file *files, size_t count);

/* authors.c */
void sim_authors_begin(void);
void sim_authors_mend(void);
sim_name sim_name_of(const char *name);

/* operators.c: the replicas, and a person with `resolve`. */
void sim_operators_begin(void);
bool sim_replica_owes_start(void);

/* notifier.c */
void sim_notifier_begin(void);
bool sim_was_notified(const char *event_id);
