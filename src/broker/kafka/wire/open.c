/* Opens a connection: TLS, the versions that both sides know, and the login. */
#include "../settings.h"
#include "connection.h"
#include "offsetctl/base/clock.h"

static int agree_on_versions(oc_wire_connection *connection, oc_duration until, oc_arena *arena,
                             oc_error *err) {
    oc_wire_versions answer;
    connection->versions[OC_API_VERSIONS] = 0;
    if (oc_wire_ask(&answer, connection, OC_API_VERSIONS, NULL, until, arena, err) < 0)
        return -1;
    for (size_t api = 0; api < OC_API_COUNT; api++) {
        const oc_wire_message *ours = &oc_wire_messages[api];
        connection->versions[api] = -1;
        OC_EACH (theirs, answer.offered)
            if (theirs->key == ours->key && theirs->newest >= ours->oldest &&
                theirs->oldest <= ours->newest)
                connection->versions[api] = OC_MIN(theirs->newest, ours->newest);
    }
    return 0;
}

/* Nothing is due between two requests, so anything to read means that the broker has left. */
static bool is_sound(const oc_wire_connection *connection) {
    char byte = 0;
    size_t count = 0;
    oc_error ignored;
    return connection->stream != NULL &&
           (connection->renew_at == 0 || oc_clock_uptime() < connection->renew_at) &&
           oc_stream_receive(&count, connection->stream, &byte, 1, &ignored) == 0 && count == 0;
}

/* A name may come to point at another cluster, while librdkafka keeps to the brokers it knows. */
static int check_cluster(oc_wire_connection *connection, oc_duration until, oc_error *err) {
    const char *wanted = connection->login->cluster_id;
    if (oc_text_equal(wanted, connection->checked_id) || connection->versions[OC_API_METADATA] < 0)
        return 0;
    oc_arena *scratch = oc_arena_new();
    oc_wire_cluster cluster;
    int rc = oc_wire_ask(&cluster, connection, OC_API_METADATA, NULL, until, scratch, err);
    if (rc == 0 && !oc_text_equal(cluster.id, wanted))
        rc = oc_fail(err, OC_REASON_CLUSTER_CHANGED, "%s belongs to another cluster",
                     connection->address);
    connection->checked_id = wanted;
    oc_arena_free(scratch);
    return rc;
}

static int connect_and_sign_in(oc_wire_connection *connection, oc_duration until, oc_error *err) {
    oc_wire_close(connection);
    oc_properties settings = connection->login->settings;
    oc_tls_config tls = {.enabled = oc_kafka_protocol_has(settings, "SSL"),
                         .configure = oc_wire_configure_tls,
                         .context = connection};
    oc_arena *scratch = oc_arena_new();
    int rc = oc_stream_open(&connection->stream, connection->address, &tls,
                            until - oc_clock_uptime(), err);
    if (rc == 0)
        rc = agree_on_versions(connection, until, scratch, err);
    if (rc == 0 && oc_kafka_protocol_has(settings, "SASL"))
        rc = oc_wire_sign_in(connection, until, err);
    oc_arena_free(scratch);
    return rc;
}

int oc_wire_open(oc_wire_connection *connection, oc_duration until, oc_error *err) {
    if ((is_sound(connection) || connect_and_sign_in(connection, until, err) == 0) &&
        check_cluster(connection, until, err) == 0)
        return 0;
    oc_wire_close(connection);
    return -1;
}
