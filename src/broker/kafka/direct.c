#include "direct.h"

#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"
#include "settings.h"

#define AFTER_AN_OBSTACLE (10 * OC_MINUTE)
#define FIRST_PATIENCE (10 * OC_SECOND)
enum { MOST_THREADS = 32 };

static void leave_to_library(oc_kafka *kafka, oc_log_level level, const char *why) {
    if (!oc_text_equal(kafka->obstacle, why)) {
        kafka->obstacle = oc_text_copy(kafka->arena, why);
        oc_log(level, "only consumer groups can be read at %s, and one by one, because %s",
               kafka->cluster.servers, why);
    }
    kafka->direct_again_at = oc_clock_uptime() + AFTER_AN_OBSTACLE;
    oc_wire_close_all(&kafka->wire);
}

void oc_kafka_note_old_broker(oc_kafka *kafka) {
    leave_to_library(kafka, OC_LOG_DEBUG, "a broker is older than Kafka 3.0");
}

bool oc_kafka_can_batch(const oc_wire_connection *connection) {
    static const oc_wire_api needed[] = {OC_API_METADATA, OC_API_LIST_GROUPS,
                                         OC_API_FIND_COORDINATOR, OC_API_OFFSET_FETCH,
                                         OC_API_DESCRIBE_CLASSIC};
    for (size_t i = 0; i < OC_COUNT(needed); i++)
        if (connection->versions[needed[i]] < 0)
            return false;
    return true;
}

rd_kafka_resp_err_t oc_kafka_code_of(const oc_error *err) {
    oc_log(OC_LOG_DEBUG, "a direct request failed: %s", err->message);
    if (err->reason == OC_REASON_TIMED_OUT)
        return RD_KAFKA_RESP_ERR__TIMED_OUT;
    return err->reason == OC_REASON_NOT_AUTHORIZED ? RD_KAFKA_RESP_ERR__AUTHENTICATION
                                                   : RD_KAFKA_RESP_ERR__TRANSPORT;
}

oc_duration oc_kafka_patience(const oc_kafka *kafka, int attempt) {
    oc_duration left = kafka->admin.deadline - oc_clock_uptime();
    return attempt > 0 ? left : OC_MIN(left, OC_MIN(kafka->cluster.timeout / 3, FIRST_PATIENCE));
}

static int connect_directly(oc_wire_connection **out, oc_kafka *kafka, oc_error *err) {
    const oc_kafka_cluster *cluster = &kafka->cluster;
    oc_kafka_token *token = &kafka->admin.token;
    if (cluster->login.tokens.from != OC_TOKENS_NONE &&
        oc_kafka_token_renew(token, &cluster->login.tokens, cluster->timeout, err) < 0)
        return -1;
    kafka->wire.login.token = token->value;
    char *id = kafka->admin.handle != NULL ? rd_kafka_clusterid(kafka->admin.handle, 0) : NULL;
    if (id != NULL && !oc_text_equal(id, kafka->wire.login.cluster_id))
        kafka->wire.login.cluster_id = oc_text_copy(kafka->arena, id);
    rd_kafka_mem_free(kafka->admin.handle, id);
    return oc_wire_to_any(out, &kafka->wire, oc_clock_uptime() + cluster->timeout / 3, err);
}

int oc_kafka_reach(oc_wire_connection **out, oc_kafka *kafka, int attempt, oc_error *err) {
    oc_properties settings = kafka->cluster.settings;
    *out = NULL;
    if (oc_clock_uptime() < kafka->direct_again_at)
        return 0;
    oc_error own;
    const char *setting = oc_wire_unhonoured(settings);
    if (setting != NULL) {
        oc_error_set(&own, OC_REASON_UNSUPPORTED, "only librdkafka can honour %s", setting);
        leave_to_library(kafka, OC_LOG_WARNING, own.message);
        return 0;
    }

    /* The handle connects while we do. It also starts Cyrus SASL, and runs any command for the
     * Kerberos ticket, before which the ticket cache may hold someone else's. */
    bool awaits_ticket = kafka->admin.handle == NULL &&
                         oc_properties_get(settings, "sasl.kerberos.kinit.cmd") != NULL;
    if (oc_kafka_connect(&kafka->admin, err) < 0)
        return -1;
    int rc = awaits_ticket || attempt > 0 ? -1 : connect_directly(out, kafka, &own);
    if (rc < 0) {
        /* Whether the cluster is away, and why, is for librdkafka to say. That it answers is no
         * progress of the operation. */
        oc_duration deadline = kafka->admin.deadline;
        if (oc_kafka_greet(&kafka->admin, err) < 0)
            return -1;
        kafka->admin.deadline = attempt > 0 ? deadline : kafka->admin.deadline;
        rc = connect_directly(out, kafka, &own);
    }
    if (rc == 0 ? !oc_kafka_can_batch(*out) : own.reason == OC_REASON_UNSUPPORTED) {
        oc_kafka_note_old_broker(kafka);
        *out = NULL;
    } else if (rc < 0) {
        oc_error_prefix(&own, "a connection without librdkafka failed");
        leave_to_library(kafka, OC_LOG_WARNING, own.message);
    } else {
        kafka->obstacle = NULL;
    }
    return 0;
}

void oc_kafka_find_coordinators(oc_kafka_place *places, oc_kafka *kafka, oc_wire_connection *any,
                                oc_texts groups, oc_duration until) {
    oc_arena *scratch = oc_arena_new();
    oc_wire_coordinators found;
    oc_error err;
    bool answered = oc_wire_ask(&found, any, OC_API_FIND_COORDINATOR,
                                &(oc_wire_names){.groups = groups}, until, scratch, &err) == 0;
    oc_map by_name = {0};
    for (size_t i = 0; i < groups.len; i++) {
        places[i] = (oc_kafka_place){.error = answered ? RD_KAFKA_RESP_ERR__BAD_MSG
                                                       : RD_KAFKA_RESP_ERR__TRANSPORT};
        oc_map_put(&by_name, groups.items[i], &places[i], scratch);
    }
    for (size_t i = 0; answered && i < found.len; i++) {
        const oc_wire_broker *broker = &found.items[i];
        oc_kafka_place *place = oc_map_get(&by_name, broker->group);
        if (place != NULL && place->error == RD_KAFKA_RESP_ERR__BAD_MSG)
            *place = (oc_kafka_place){broker->error == 0 ? oc_wire_to(&kafka->wire, broker) : NULL,
                                      broker->error,
                                      {broker->error == 0 && broker->id >= 0, broker->id}};
    }
    oc_arena_free(scratch);
}

void oc_kafka_each_broker(oc_work *work, void *items, size_t count, size_t size, oc_arena *arena) {
    for (size_t done = 0; done < count; done += MOST_THREADS)
        oc_parallel(work, (char *)items + done * size, OC_MIN(count - done, MOST_THREADS), size,
                    arena);
}
