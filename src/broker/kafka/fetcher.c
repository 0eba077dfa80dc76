#include "fetcher.h"

#include <inttypes.h>

const oc_property oc_kafka_fetch_settings[] = {{"isolation.level", "read_committed"},
                                               {"auto.offset.reset", "error"},
                                               {"enable.auto.commit", "false"},
                                               {"enable.auto.offset.store", "false"},
                                               {"enable.partition.eof", "true"},
                                               {"check.crcs", "true"},
                                               {"fetch.queue.backoff.ms", "2"},
                                               {"fetch.error.backoff.ms", "100"},
                                               {NULL, NULL}};

int oc_kafka_fetch_start(oc_kafka_fetcher *fetcher, oc_kafka_cursor *cursor, int64_t offset,
                         oc_error *err) {
    oc_kafka_client *client = fetcher->client;
    if (oc_kafka_connect(client, err) < 0)
        return -1;
    /* Taken first, so that the library does not forget the topic between the stop and the start. */
    rd_kafka_topic_t *topic = rd_kafka_topic_new(client->handle, cursor->partition.topic, NULL);
    if (topic == NULL)
        return oc_kafka_fetch_fail(cursor->partition, offset, rd_kafka_last_error(), err);
    oc_kafka_fetch_stop(cursor);
    if (rd_kafka_consume_start_queue(topic, cursor->partition.id, offset, client->events) < 0) {
        rd_kafka_topic_destroy(topic);
        return oc_kafka_fetch_fail(cursor->partition, offset, rd_kafka_last_error(), err);
    }
    cursor->topic = topic;
    return 0;
}

void oc_kafka_fetch_stop(oc_kafka_cursor *cursor) {
    if (cursor->topic == NULL)
        return;
    rd_kafka_consume_stop(cursor->topic, cursor->partition.id);
    rd_kafka_topic_destroy(cursor->topic);
    cursor->topic = NULL;
}

static oc_kafka_cursor *find(const oc_kafka_fetcher *fetcher, const char *topic, int32_t id) {
    oc_partition key = {.topic = topic, .id = id};
    oc_kafka_cursor *cursor = OC_SEARCH(fetcher->cursors, &key, oc_by_partition);
    return cursor != NULL && cursor->topic != NULL ? cursor : NULL;
}

/* Records come in long runs of one partition. */
static oc_kafka_cursor *cursor_of(oc_kafka_fetcher *fetcher, const rd_kafka_message_t *message) {
    const oc_kafka_cursor *last = fetcher->last;
    if (last == NULL || last->topic != message->rkt || last->partition.id != message->partition)
        fetcher->last = find(fetcher, rd_kafka_topic_name(message->rkt), message->partition);
    return fetcher->last;
}

static oc_kafka_fetched take_event(oc_kafka_fetcher *fetcher) {
    if (rd_kafka_event_type(fetcher->event) == RD_KAFKA_EVENT_FETCH) {
        const rd_kafka_message_t *message = rd_kafka_event_message_next(fetcher->event);
        return (oc_kafka_fetched){
            .cursor = cursor_of(fetcher, message), .message = message, .offset = message->offset};
    }
    rd_kafka_topic_partition_t *where = rd_kafka_event_topic_partition(fetcher->event);
    rd_kafka_resp_err_t error = rd_kafka_event_error(fetcher->event);
    oc_kafka_fetched fetched = {0};
    if (where == NULL)
        return fetched;
    if (!oc_kafka_is_passing(error)) /* The library tries those again. */
        fetched = (oc_kafka_fetched){
            .cursor = find(fetcher, where->topic, where->partition),
            .error = error == RD_KAFKA_RESP_ERR__PARTITION_EOF ? RD_KAFKA_RESP_ERR_NO_ERROR : error,
            .offset = where->offset};
    rd_kafka_topic_partition_destroy(where);
    return fetched;
}

bool oc_kafka_fetch_next(oc_kafka_fetched *out, oc_kafka_fetcher *fetcher, oc_duration until) {
    do {
        rd_kafka_event_destroy(fetcher->event);
        fetcher->event = oc_kafka_await(fetcher->client, until);
        if (fetcher->event == NULL)
            return false;
        *out = take_event(fetcher);
    } while (out->cursor == NULL);
    return true;
}

void oc_kafka_fetch_close(oc_kafka_fetcher *fetcher) {
    rd_kafka_event_destroy(fetcher->event);
    fetcher->event = NULL;
    OC_EACH (cursor, fetcher->cursors)
        oc_kafka_fetch_stop(cursor);
    oc_kafka_disconnect(fetcher->client);
}

int oc_kafka_fetch_fail(oc_partition partition, int64_t offset, rd_kafka_resp_err_t error,
                        oc_error *err) {
    if (error == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET ||
        error == RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE)
        return oc_fail(err, OC_REASON_OUT_OF_RANGE,
                       "offset %" PRId64 " is outside the log of %s/%" PRId32, offset,
                       partition.topic, partition.id);
    if (oc_kafka_is_denial(error))
        return oc_fail(err, OC_REASON_NOT_AUTHORIZED,
                       "not authorized to read the records of topic \"%s\"; grant Read on it",
                       partition.topic);
    return oc_fail(err, OC_REASON_PARTITION_UNAVAILABLE,
                   "cannot read %s/%" PRId32 " at offset %" PRId64 ": %s", partition.topic,
                   partition.id, offset, oc_kafka_error_text(error));
}

oc_time oc_kafka_record_time(const rd_kafka_message_t *message) {
    oc_time time = rd_kafka_message_timestamp(message, NULL);
    return OC_MAX(time, 0);
}
