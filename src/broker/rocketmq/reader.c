/* Reads one span after another, a pull at a time. */
#include <inttypes.h>

#include "offsetctl/base/clock.h"
#include "pull.h"

enum { MESSAGES_A_PULL = 32, LONGEST_PAUSE_MS = 100 };

typedef struct {
    oc_reader base;
    oc_rmq_client *client;
    oc_arena *arena;
    oc_arena *pull_arena, *message_arena; /* Of the current pull, and of the message on loan. */
    oc_rmq_layout layout;                 /* No brokers until it has been asked for. */
    oc_spans spans;                       /* Each `from` moves on as it is read. */
    size_t current;
    oc_bytes unread;
} reader;

static void renew(oc_arena **arena) {
    oc_arena_free(*arena);
    *arena = oc_arena_new();
}

static int find_master(const char **out, reader *self, const char *broker, oc_error *err) {
    oc_rmq_layout layout = self->layout;
    if (layout.brokers.len == 0 &&
        oc_rmq_locate(&layout, self->client, (oc_texts){0}, self->arena, err) < 0)
        return -1;
    self->layout = layout;
    return oc_rmq_master(out, &self->layout, broker, err);
}

static int pull(reader *self, oc_span *span, oc_error *err) {
    const char *master = NULL;
    renew(&self->pull_arena);
    oc_rmq_begin(self->client);
    if (find_master(&master, self, span->partition.broker, err) < 0)
        return -1;
    oc_rmq_calls calls = {0};
    const oc_rmq_call *call =
        oc_rmq_add_pull(&calls, master, OC_RMQ_READING_GROUP, span->partition, span->from,
                        OC_MIN(span->end - span->from, MESSAGES_A_PULL), self->pull_arena);
    oc_rmq_exchange(self->client, calls, self->pull_arena);
    oc_rmq_pulled pulled;
    if (oc_rmq_read_pull(&pulled, call, err) < 0)
        return -1;
    if (span->from < pulled.start || oc_rmq_answered(call, OC_RMQ_PULL_OUT_OF_RANGE) ||
        oc_rmq_answered(call, OC_RMQ_PULL_AT_END))
        return oc_fail(err, OC_REASON_OUT_OF_RANGE, "it is no longer in the queue");
    self->unread = pulled.messages;
    return 0;
}

/* Leaves the span at its end, if the next message lies beyond it. */
static int take(oc_message *out, reader *self, oc_span *span, oc_error *err) {
    oc_rmq_stored stored;
    if (oc_rmq_message_take(&stored, &self->unread, err) < 0)
        return -1;
    if (stored.offset < span->from)
        return oc_fail(err, OC_REASON_CLUSTER_UNREACHABLE,
                       "malformed reply: a message is out of order");
    if (stored.offset >= span->end) {
        span->from = span->end;
        out->offset = OC_NO_OFFSET;
        return 0;
    }
    if (oc_rmq_message_open(out, &stored, self->message_arena, err) < 0)
        return -1;
    out->partition = span->partition;
    oc_rmq_restore_origin(out);
    span->from = stored.offset + 1;
    return 0;
}

static oc_read_result fail(reader *self, const oc_span *span, oc_error *err) {
    self->unread = (oc_bytes){0};
    self->layout = (oc_rmq_layout){0}; /* The master may have moved. */
    oc_error_prefix(err, "%s, offset %" PRId64,
                    oc_partition_text(self->message_arena, span->partition), span->from);
    return OC_READ_FAILED;
}

static oc_read_result next(oc_message *out, oc_reader *base, oc_duration wait, oc_error *err) {
    reader *self = (reader *)base;
    *out = (oc_message){.offset = OC_NO_OFFSET};
    renew(&self->message_arena);
    if (self->current == self->spans.len)
        return OC_READ_DONE;
    oc_span *span = &self->spans.items[self->current];
    if (span->from < span->end) {
        if (self->unread.len == 0 && pull(self, span, err) < 0)
            return fail(self, span, err);
        if (self->unread.len == 0) {
            oc_clock_sleep(OC_MIN(wait, LONGEST_PAUSE_MS));
            return OC_READ_IDLE;
        }
        if (take(out, self, span, err) < 0)
            return fail(self, span, err);
    }
    out->partition = span->partition;
    if (out->offset != OC_NO_OFFSET)
        return OC_READ_MESSAGE;
    self->unread = (oc_bytes){0};
    self->current++;
    return OC_READ_SPAN_END;
}

static void close_reader(oc_reader *base) {
    reader *self = (reader *)base;
    oc_rmq_client_free(self->client);
    oc_arena_free(self->pull_arena);
    oc_arena_free(self->message_arena);
    oc_arena_free(self->arena);
}

int oc_rmq_open_reader(oc_reader **out, oc_broker *broker, oc_spans spans, oc_error *err) {
    (void)err;
    oc_arena *arena = oc_arena_new();
    reader *self = OC_NEW(arena, reader);
    *self = (reader){.base = {.next = next, .close = close_reader},
                     .client = oc_rmq_fork(broker),
                     .arena = arena};
    OC_EACH (span, spans)
        OC_PUSH(arena, self->spans,
                (oc_span){oc_partition_copy(arena, span->partition), span->from, span->end});
    *out = &self->base;
    return 0;
}
