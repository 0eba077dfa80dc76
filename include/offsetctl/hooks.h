/* A hook is a way to reach outside that the operator has named in the config, so that a manifest
 * never holds a command or a URL. An action runs one command or posts to one URL: it takes a dead
 * letter, unblocks a key or receives an event. A Redis hook unblocks a key with one command. A
 * drain hook stops a group's consumers and starts them again, through Kubernetes, Kafka Connect or
 * a pair of actions. A hook for Kafka Connect also reads and writes its connector's offsets. This
 * module only makes the calls, and keeps no state between them but a connection. The holds in
 * plan.h decide when a drain hook is called. */
#pragma once

#include <stdatomic.h>

#include "offsetctl/config.h"
#include "offsetctl/net.h"

/* Actions */

typedef struct {
    const oc_action_config *config;
    oc_properties variables; /* For a command: on top of our environment. It gets no shell. */
    oc_properties headers;   /* For a URL. The config's own win over these. */
    oc_bytes body;           /* The command's input, or the body of the POST. */
    oc_duration timeout;
} oc_action;

typedef struct {
    bool worth_retrying; /* A time-out, a failed connection, 408, 429, 5xx, or exit status 75. */
    oc_duration retry_after;
} oc_action_failure;

/* Tries once. Only exit status 0 or a 2xx answer is a success. Errors go into
 * the ledger, so they have only the status: what the other side said may quote a record, and is
 * logged. `failure` may be NULL, and so may `http` for a command. */
int oc_action_run(oc_action_failure *failure, const oc_action *action, oc_http *http,
                  oc_arena *arena, oc_error *err);

/* Runs nothing. Fails for a command that is not there to be run. */
int oc_action_check(const oc_action_config *config, oc_arena *arena, oc_error *err);

/* Redis hooks, which clear keys' flags over one kept connection. One thread at a time. */

typedef struct {
    const char *address; /* host:port */
    bool tls;
    const char *username, *password, *database; /* Each may be NULL. */
} oc_redis_target;

/* redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], or rediss://. Pure. */
int oc_redis_parse(oc_redis_target *out, const oc_redis_config *config, oc_arena *arena,
                   oc_error *err);

typedef struct oc_redis oc_redis;

/* Touches no network. Borrows `config` until it is freed. */
oc_redis *oc_redis_new(const oc_redis_config *config, oc_duration timeout);
void oc_redis_free(oc_redis *redis);
/* Tries once. A flag that is not set is a success. */
int oc_redis_unblock(oc_redis *redis, oc_bytes key, oc_arena *arena, oc_error *err);

/* Signs in, and has Redis queue the hook's command in a transaction that never runs. *is_queued
 * stays false for a server or a user that has no transactions. */
int oc_redis_rehearse(bool *is_queued, const oc_redis_config *config, oc_duration timeout,
                      oc_arena *arena, oc_error *err);

/* This is the one that it was built with, since hiredis does not say which is loaded. */
const char *oc_redis_library_version(void);

/* Drain hooks. Each call may be repeated, and is safe beside others. The simulation links its own
 * version of them. */

typedef struct {
    const oc_hook_config *hook;         /* One of OC_DRAIN_HOOKS. */
    const char *name, *cluster, *group; /* Of the resource that it is for. */
    const char *restore;                /* From oc_hook_inspect(). */
    oc_duration timeout;                /* For the whole call. */
} oc_hook_call;

/* Changes nothing. Checks that the consumers can be stopped and started, and gives what it takes to
 * put them back, as text for the ledger. */
int oc_hook_inspect(const char **restore, const oc_hook_call *call, oc_arena *arena, oc_error *err);
/* Asks them to stop; they may take longer than the call. */
int oc_hook_stop(const oc_hook_call *call, oc_arena *arena, oc_error *err);

typedef enum {
    OC_HOOK_STOPPING,
    OC_HOOK_STOPPED,   /* As far as the hook can tell; the broker is asked as well. */
    OC_HOOK_OVERRIDDEN /* Something has started them again. */
} oc_hook_state;
/* *detail says what is still running, or the likely cause of an override. */
int oc_hook_check(oc_hook_state *out, const char **detail, const oc_hook_call *call,
                  oc_arena *arena, oc_error *err);

/* Also succeeds if they were never stopped, or if someone else has started or replaced them. */
int oc_hook_start(const oc_hook_call *call, oc_arena *arena, oc_error *err);

/* The offsets of a `connect` hook's connector */

/* Both are JSON objects, as Kafka Connect spells them. Writing a NULL offset removes it. */
typedef struct {
    const char *partition, *offset;
} oc_connector_offset;
typedef OC_VEC(oc_connector_offset) oc_connector_offsets;

typedef struct {
    bool is_source;
    bool stopped;                 /* It was STOPPED, with no tasks, before the offsets were read. */
    oc_connector_offsets offsets; /* Only a source's are read. */
} oc_connector_reading;

/* It gives up as soon as *halted is set, unless that is NULL. */
int oc_connector_read(oc_connector_reading *out, const oc_hook_config *hook,
                      const atomic_bool *halted, oc_arena *arena, oc_error *err);

typedef enum {
    OC_CONNECTOR_REFUSED, /* Nothing was written. */
    OC_CONNECTOR_UNKNOWN, /* Any part of it may have been written, or may yet be. */
    OC_CONNECTOR_ACCEPTED,
    OC_CONNECTOR_ACCEPTED_UNCHECKED /* Connect stored them, but the connector did not vouch. */
} oc_connector_answer;

/* Sends one request, and never repeats it. Unless that is accepted, `err` says why. */
oc_connector_answer oc_connector_write(const oc_hook_config *hook, oc_connector_offsets offsets,
                                       oc_arena *arena, oc_error *err);
