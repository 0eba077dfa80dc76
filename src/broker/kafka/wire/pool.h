/* Our own connections to a Kafka cluster, for the calls that librdkafka lacks or cannot batch.
 *
 * This is not a second client: records and the commits of consumer groups go through librdkafka. It
 * takes librdkafka's settings. Where it cannot honour one of them, it is not used at all. */
#pragma once

#include "connection.h"

/* Start with {.arena, .login}. It must not move once it has a connection. */
typedef struct {
    oc_arena *arena;
    oc_wire_login login;
    OC_VEC(oc_wire_connection *) connections; /* The bootstrap servers come first. */
    size_t preferred;                         /* The one that worked last. */
} oc_wire_pool;

/* The first setting that only librdkafka can honour, or NULL. */
const char *oc_wire_unhonoured(oc_properties settings);

/* An open connection to any broker. */
int oc_wire_to_any(oc_wire_connection **out, oc_wire_pool *pool, oc_duration until, oc_error *err);
/* The connection to that broker, which may be closed. */
oc_wire_connection *oc_wire_to(oc_wire_pool *pool, const oc_wire_broker *broker);
void oc_wire_close_all(oc_wire_pool *pool);
