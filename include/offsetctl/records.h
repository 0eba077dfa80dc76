/* Reading and writing a broker's records, for time lag and dead letters. Reading joins no group,
 * commits nothing, and sees only committed transactions. The rules of broker.h hold. */
#pragma once

#include "offsetctl/broker.h"

typedef struct {
    const char *name;
    oc_bytes value;
} oc_header;
typedef OC_VEC(oc_header) oc_headers;

typedef struct {
    oc_partition partition;
    int64_t offset;
    oc_time time;
    oc_bytes key, value; /* RocketMQ: the KEYS property, and the body, inflated. */
    oc_headers headers;  /* In order, with repeats. RocketMQ: the properties. */
} oc_message;

/* Asks for the first record in [from, end). */
typedef struct {
    oc_partition partition;
    int64_t from, end;

    /* Filled in by peek. */
    oc_fault fault;
    int64_t offset; /* OC_NO_OFFSET: the range holds only markers, aborted records or gaps. */
    oc_time time;
    bool unstamped; /* The record has no timestamp, as opposed to one of 0. */
} oc_peek;
typedef OC_VEC(oc_peek) oc_peeks;

typedef struct {
    oc_partition partition;
    int64_t from, end;
} oc_span;
typedef OC_VEC(oc_span) oc_spans;

typedef enum {
    OC_READ_MESSAGE,  /* *out is the next of its partition. */
    OC_READ_SPAN_END, /* out->partition has nothing more before its end. */
    OC_READ_IDLE,     /* Nothing came in time; ask again. */
    OC_READ_DONE,     /* Every span has ended. */
    OC_READ_FAILED    /* OutOfRange if retention has passed the position: it never jumps. */
} oc_read_result;

/* Reads spans in bounded memory. A message is lent until the next call. */
typedef struct oc_reader oc_reader;
struct oc_reader {
    oc_read_result (*next)(oc_message *out, oc_reader *reader, oc_duration wait, oc_error *err);
    void (*close)(oc_reader *reader);
};

/* Called from send() or flush(), once for each message. `fault` is lent. */
typedef void oc_sent(void *context, uint64_t tag, oc_fault fault);

/* Keeps the order of what goes to one partition, in bounded memory. After a message has failed,
 * none that was sent later to its partition is written. */
typedef struct oc_sender oc_sender;
struct oc_sender {
    /* Copies the message. A partition id of -1 chooses by key, as the broker's Java client does,
     * and a time of 0 means now. If this fails, the message was not sent and gets no callback. */
    int (*send)(oc_sender *sender, const oc_message *message, uint64_t tag, oc_error *err);
    /* Returns when every message has had its callback. */
    void (*flush)(oc_sender *sender);
    void (*close)(oc_sender *sender);
};

/* A reader or sender has connections of its own, so it may serve another thread than its broker.
 * It must be closed first. */
typedef struct oc_record_ops {
    /* A partition may come several times. */
    int (*peek)(oc_broker *broker, oc_peeks peeks, oc_arena *arena, oc_error *err);
    int (*open_reader)(oc_reader **out, oc_broker *broker, oc_spans spans, oc_error *err);
    int (*open_sender)(oc_sender **out, oc_broker *broker, oc_sent *sent, void *context,
                       oc_error *err);
} oc_record_ops;
