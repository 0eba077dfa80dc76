/* Writes the start offsets of a share group, which librdkafka cannot. An offset of -1 is how the
 * broker itself says that there is none, so a removal is a write like any other. */
#include "direct.h"
#include "offsetctl/base/clock.h"
#include "progress.h"

static oc_wire_group_commits request_for(const char *group, oc_offsets piece, oc_arena *arena) {
    oc_wire_group_commits request = {.name = group};
    OC_EACH (offset, piece) {
        const char *topic = offset->partition.topic;
        if (request.topics.len == 0 || !oc_text_equal(OC_LAST(request.topics)->name, topic))
            OC_PUSH(arena, request.topics, (oc_wire_topic_commits){.name = topic});
        OC_PUSH(arena, OC_LAST(request.topics)->partitions,
                (oc_wire_commit){.id = offset->partition.id, .offset = offset->offset});
    }
    return request;
}

/* One error for each partition of `piece`; one that the answer leaves out is unclear. */
static const rd_kafka_resp_err_t *errors_in(const oc_wire_group_commits *answer, oc_offsets piece,
                                            oc_arena *arena) {
    rd_kafka_resp_err_t *errors = oc_alloc(arena, piece.len, sizeof *errors);
    for (size_t i = 0; i < piece.len; i++)
        errors[i] = answer->error != 0 ? answer->error : RD_KAFKA_RESP_ERR__BAD_MSG;
    OC_EACH (topic, answer->topics) {
        OC_EACH (said, topic->partitions) {
            oc_partition key = {.topic = topic->name, .id = said->id};
            const oc_offset *asked = OC_SEARCH(piece, &key, oc_by_partition);
            if (asked != NULL && answer->error == 0)
                errors[asked - piece.items] = said->error;
        }
    }
    return errors;
}

/* Leaves *out NULL, with the cause in `err`, if it is worth trying again. */
static int reach_coordinator(oc_wire_connection **out, oc_kafka *kafka, const char *group,
                             oc_duration until, oc_error *err) {
    oc_wire_connection *any = NULL;
    oc_kafka_place place;
    *out = NULL;
    if (oc_kafka_reach(&any, kafka, 0, err) < 0)
        return -1;
    if (any == NULL)
        return oc_fail(err, OC_REASON_UNSUPPORTED, "cannot write to a share group: %s",
                       kafka->obstacle);
    oc_kafka_find_coordinators(&place, kafka, any, (oc_texts){&group, 1, 1}, until);
    if (place.connection == NULL) {
        oc_error_set(err,
                     oc_kafka_is_denial(place.error) ? OC_REASON_NOT_AUTHORIZED
                                                     : OC_REASON_CLUSTER_UNREACHABLE,
                     "cannot find the coordinator of group \"%s\": %s", group,
                     oc_kafka_error_text(place.error));
        return oc_kafka_is_passing(place.error) ? 0 : -1;
    }
    if (oc_wire_open(place.connection, until, err) < 0) {
        err->reason = OC_REASON_CLUSTER_UNREACHABLE;
        oc_error_prefix(err, "cannot reach the coordinator of group \"%s\"", group);
        return 0;
    }
    if (place.connection->versions[OC_API_ALTER_SHARE_OFFSETS] < 0)
        return oc_fail(err, OC_REASON_UNSUPPORTED,
                       "this Kafka cannot change the offsets of a share group");
    *out = place.connection;
    return 0;
}

/* Returns whether the broker has said that it did not take the piece, but may later. */
static bool send_piece(oc_kafka_progress *progress, oc_wire_connection *connection,
                       oc_duration answer_by, oc_arena *scratch) {
    oc_offsets piece = oc_kafka_progress_piece(progress);
    oc_wire_group_commits request = request_for(progress->write->group, piece, scratch), answer;
    oc_error err;
    if (oc_wire_ask(&answer, connection, OC_API_ALTER_SHARE_OFFSETS, &request, answer_by, scratch,
                    &err) == 0)
        return oc_kafka_progress_answer(progress, errors_in(&answer, piece, scratch));
    oc_kafka_progress_lose(progress, err.message);
    return false;
}

void oc_kafka_write_share_group(oc_broker *broker, oc_write *write, oc_duration send_by,
                                oc_arena *arena) {
    oc_kafka *kafka = (oc_kafka *)broker;
    oc_kafka_client *admin = oc_kafka_admin(broker);
    oc_arena *scratch = oc_arena_new();
    oc_kafka_progress progress = oc_kafka_progress_start(write, arena, scratch);
    oc_error err;
    oc_error_set(&err, OC_REASON_TIMED_OUT, "the time to send the commit ran out");
    for (int attempt = 0; progress.left.len > 0;) {
        oc_duration until = OC_MIN(send_by, admin->deadline);
        oc_wire_connection *connection = NULL;
        if (oc_clock_uptime() >= until ||
            reach_coordinator(&connection, kafka, write->group, until, &err) < 0)
            break;
        if (connection != NULL)
            oc_error_set(&err, OC_REASON_TIMED_OUT, "the time to send the commit ran out");
        if (connection == NULL || oc_clock_uptime() >= send_by ||
            send_piece(&progress, connection, oc_clock_uptime() + kafka->cluster.timeout, scratch))
            oc_kafka_back_off(++attempt, until);
        else
            oc_kafka_note_progress(admin);
    }
    oc_kafka_progress_finish(&progress, oc_fault_of(arena, &err));
    oc_arena_free(scratch);
}
