#include "fetcher.h"

#include <inttypes.h>

#include "offsetctl/base/clock.h"

/* How soon it sees that the client is cut off, or needs a token. */
enum { LONGEST_WAIT_MS = 50 };

const oc_property oc_kafka_fetch_settings[] = {{"isolation.level", "read_committed"},
                                               {"auto.offset.reset", "error"},
                                               {"enable.auto.commit", "false"},
                                               {"enable.auto.offset.store", "false"},
                                               {"enable.partition.eof", "true"},
                                               {"check.crcs", "true"},
                                               {"fetch.queue.backoff.ms", "2"},
                                               {"fetch.error.backoff.ms", "100"},
                                               {NULL, NULL}};

/* What was taken from the library before a cursor moves belongs to its old place. */
static void drop_taken(oc_kafka_fetcher *fetcher, const rd_kafka_topic_t *topic, int32_t id) {
    size_t kept = fetcher->next;
    for (size_t i = fetcher->next; i < fetcher->taken_count; i++) {
        rd_kafka_message_t *message = fetcher->taken[i];
        if (message->rkt == topic && message->partition == id)
            rd_kafka_message_destroy(message);
        else
            fetcher->taken[kept++] = message;
    }
    fetcher->taken_count = kept;
}

int oc_kafka_fetch_start(oc_kafka_fetcher *fetcher, oc_kafka_cursor *cursor, int64_t offset,
                         oc_error *err) {
    oc_kafka_client *client = fetcher->client;
    if (oc_kafka_connect(client, err) < 0)
        return -1;
    if (fetcher->queue == NULL)
        fetcher->queue = rd_kafka_queue_new(client->handle);
    /* Taken first, so that the library does not forget the topic between the stop and the start. */
    rd_kafka_topic_t *topic = rd_kafka_topic_new(client->handle, cursor->partition.topic, NULL);
    if (topic == NULL)
        return oc_kafka_fetch_fail(cursor->partition, offset, rd_kafka_last_error(), err);
    oc_kafka_fetch_stop(cursor);
    drop_taken(fetcher, topic, cursor->partition.id);
    if (rd_kafka_consume_start_queue(topic, cursor->partition.id, offset, fetcher->queue) < 0) {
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

/* It has no cursor if there is nothing to tell. The library tries again after a passing error. */
static oc_kafka_fetched fetched_of(oc_kafka_fetcher *fetcher, const rd_kafka_message_t *message) {
    oc_kafka_fetched fetched = {.offset = message->offset};
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR)
        fetched.message = message;
    else if (message->rkt == NULL || oc_kafka_is_passing(message->err))
        return fetched;
    else if (message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF)
        fetched.error = message->err;
    fetched.cursor = cursor_of(fetcher, message);
    return fetched;
}

static void free_lent(oc_kafka_fetcher *fetcher) {
    if (fetcher->lent != NULL)
        rd_kafka_message_destroy(fetcher->lent);
    fetcher->lent = NULL;
}

static bool take_more(oc_kafka_fetcher *fetcher, oc_duration until) {
    for (int wait = 0;;) {
        rd_kafka_event_destroy(oc_kafka_await(fetcher->client, 0));
        if (oc_kafka_is_cut_off(fetcher->client))
            return false;
        /* The library would wait until the batch is full. */
        size_t most = wait > 0 ? 1 : OC_COUNT(fetcher->taken);
        ssize_t count = rd_kafka_consume_batch_queue(fetcher->queue, wait, fetcher->taken, most);
        if (count > 0) {
            fetcher->next = 0;
            fetcher->taken_count = (size_t)count;
            return true;
        }
        oc_duration left = until - oc_clock_uptime();
        if (left <= 0)
            return false;
        wait = (int)OC_MIN(left, LONGEST_WAIT_MS);
    }
}

bool oc_kafka_fetch_next(oc_kafka_fetched *out, oc_kafka_fetcher *fetcher, oc_duration until) {
    do {
        free_lent(fetcher);
        if (fetcher->next == fetcher->taken_count && !take_more(fetcher, until))
            return false;
        fetcher->lent = fetcher->taken[fetcher->next++];
        *out = fetched_of(fetcher, fetcher->lent);
    } while (out->cursor == NULL);
    return true;
}

void oc_kafka_fetch_close(oc_kafka_fetcher *fetcher) {
    free_lent(fetcher);
    while (fetcher->next < fetcher->taken_count)
        rd_kafka_message_destroy(fetcher->taken[fetcher->next++]);
    OC_EACH (cursor, fetcher->cursors)
        oc_kafka_fetch_stop(cursor);
    if (fetcher->queue != NULL)
        rd_kafka_queue_destroy(fetcher->queue);
    fetcher->queue = NULL;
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
