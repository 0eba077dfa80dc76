/* A short conversation with Kafka Connect's REST API about one connector, under one deadline. An
 * answer may quote the connector's config, so an error has only its status, and the log its text.
 */
#pragma once

#include "offsetctl/hooks.h"

typedef struct {
    const oc_connect_config *config;
    const char *connector;
    oc_duration deadline;      /* On the boot clock. */
    const atomic_bool *halted; /* If it is given, setting it ends the conversation. */
    oc_http *http;
    oc_arena *arena;
    OC_VEC(oc_json *) answers;
    int status; /* Of the last answer; 0 if none came. */
} oc_connect;

enum { OC_CONNECT_NOT_FOUND = 404 };

oc_connect oc_connect_open(const oc_connect_config *config, oc_duration timeout, oc_arena *arena);
void oc_connect_close(oc_connect *connect);

/* Sends a request without a body to the connector's `action`, such as "stop", and repeats it after
 * a passing fault. *out, which is NULL for an empty answer, is lent until the close. */
int oc_connect_call(const oc_json **out, oc_connect *connect, const char *method,
                    const char *action, oc_error *err);

/* Likewise with a body, but it is sent only once. */
int oc_connect_patch(const oc_json **out, oc_connect *connect, const char *action, oc_bytes body,
                     oc_error *err);

/* Whether the worker lists its connectors, and this one is not among them. */
bool oc_connect_is_deleted(oc_connect *connect);

typedef enum {
    OC_CONNECTOR_RUNNING,
    OC_CONNECTOR_PAUSED,
    OC_CONNECTOR_STOPPED,
    OC_CONNECTOR_FAILED,
    OC_CONNECTOR_IN_TRANSIT /* Unassigned or restarting, which hides the state that it is to have.
                             */
} oc_connector_state;

typedef struct {
    oc_connector_state state;
    size_t tasks;
    bool is_source;
} oc_connector_status;

/* As Connect spells it. Any other name is OC_CONNECTOR_IN_TRANSIT. */
const char *oc_connector_state_name(oc_connector_state state);
oc_connector_state oc_connector_state_named(const char *name);
/* Reads the answer to GET status, of which Strimzi keeps a copy. */
oc_connector_status oc_connector_status_of(const oc_json *answer);
int oc_connect_status(oc_connector_status *out, oc_connect *connect, oc_error *err);

/* connect.c has the steps of hooks.h for a `connect` hook. */

int oc_connect_inspect(const char **restore, oc_connect *connect, oc_error *err);
int oc_connect_stop(oc_connect *connect, const char *restore, oc_error *err);
int oc_connect_check(oc_hook_state *out, const char **detail, oc_connect *connect,
                     const char *restore, oc_error *err);
int oc_connect_start(oc_connect *connect, const char *restore, oc_error *err);
