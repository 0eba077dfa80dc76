/* An OAUTHBEARER token from the operator's command, or from a token endpoint. */
#pragma once

#include "offsetctl/base/system.h"
#include "offsetctl/config.h"

/* All zeros is none. */
typedef struct {
    oc_arena *arena;
    const char *value;
    oc_time fetched, expires;
    oc_duration fetched_uptime;
} oc_kafka_token;

/* Runs `command`, or without one asks the endpoint in `settings`, unless the token has most of its
 * life left. Fails with NotAuthorized. */
int oc_kafka_token_renew(oc_kafka_token *token, const oc_process *command, oc_properties settings,
                         oc_error *err);
void oc_kafka_token_forget(oc_kafka_token *token);
