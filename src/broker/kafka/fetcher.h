/* Fetches partitions from exact offsets. It belongs to no group, so it needs no right on one. */
#pragma once

#include "kafka.h"

typedef struct {
    oc_partition partition;
    rd_kafka_topic_t *topic; /* While it is being fetched. */
    void *owner;
} oc_kafka_cursor;

/* Start with {.client}, and cursors that are sorted and distinct. */
typedef struct {
    oc_kafka_client *client;
    OC_VEC(oc_kafka_cursor) cursors;
    rd_kafka_event_t *event; /* Holds the message that is lent. */
    oc_kafka_cursor *last;   /* Of the latest message. */
} oc_kafka_fetcher;

typedef struct {
    oc_kafka_cursor *cursor;
    const rd_kafka_message_t *message; /* Lent until the next call. Without one: */
    rd_kafka_resp_err_t error;         /* why not, or none at the stable end of the log. */
    int64_t offset;                    /* Of the message, or of that end. */
} oc_kafka_fetched;

/* What every role that fetches must fix. */
extern const oc_property oc_kafka_fetch_settings[];

/* Also moves a cursor that is started: what was fetched for it before is dropped. */
int oc_kafka_fetch_start(oc_kafka_fetcher *fetcher, oc_kafka_cursor *cursor, int64_t offset,
                         oc_error *err);
void oc_kafka_fetch_stop(oc_kafka_cursor *cursor);
/* False at `until`, or once the client is cut off. */
bool oc_kafka_fetch_next(oc_kafka_fetched *out, oc_kafka_fetcher *fetcher, oc_duration until);
/* Stops every cursor, and disconnects. */
void oc_kafka_fetch_close(oc_kafka_fetcher *fetcher);

/* Explains the error of a fetch at `offset`, and gives -1. */
int oc_kafka_fetch_fail(oc_partition partition, int64_t offset, rd_kafka_resp_err_t error,
                        oc_error *err);
/* 0 for a record that has none. */
oc_time oc_kafka_record_time(const rd_kafka_message_t *message);
