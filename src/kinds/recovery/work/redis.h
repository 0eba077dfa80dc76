/* Clears keys' flags in Redis, over one kept connection. One thread at a time. */
#pragma once

#include "offsetctl/config.h"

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
