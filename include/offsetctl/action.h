/* Runs one of the operator's commands, or posts to one of the operator's URLs. */
#pragma once

#include "offsetctl/http.h"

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

/* Tries once. Only exit status 0 or a 2xx answer is a success; errors are HookFailed. They go into
 * the ledger, so they have only the status: what the other side said may quote a record, and is
 * logged. `failure` may be NULL, and so may `http` for a command. */
int oc_action_run(oc_action_failure *failure, const oc_action *action, oc_http *http,
                  oc_arena *arena, oc_error *err);

/* Runs nothing. Fails for a command that is not there to be run. */
int oc_action_check(const oc_action_config *config, oc_arena *arena, oc_error *err);
