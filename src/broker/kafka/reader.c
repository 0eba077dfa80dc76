/* Reads spans of records, in order within each partition. */
#include "fetcher.h"
#include "offsetctl/base/clock.h"

/* The library unpacks a whole fetch at once, and records can pack a few thousand to one. So a
 * reader begins with small fetches, and goes on with larger ones once it has seen what they unpack
 * to. The largest are still small, since the library keeps some hundred bytes for each record. */
enum { FIRST_FETCH = 8 * 1024, LARGEST_FETCH = 2 * 1024 * 1024, MOST_UNPACKED = 16 * 1024 * 1024 };
enum { TRIAL_FETCHES = 16, RECORD_OVERHEAD = 300 };
/* A fetch runs past the end of a span, so short spans get little of each partition at a time. */
enum { LONGEST_SHORT_SPAN = 2000 };
static const oc_property short_spans_fixed = {"max.partition.fetch.bytes", "32768"};

static const oc_property reader_defaults[] = {{"fetch.wait.max.ms", "50"},
                                              {"queued.min.messages", "10000"},
                                              {"queued.max.messages.kbytes", "8192"},
                                              {NULL, NULL}};

/* During the trial nothing is fetched ahead, so what comes between two waits is one fetch. Several
 * would look like one that packs well, and a busy machine would be left with small fetches. */
static const oc_property trial_fixed[] = {{"queued.min.messages", "1"},
                                          {"fetch.queue.backoff.ms", "1"}};

typedef struct {
    int fetches;
    size_t bytes, most_bytes;
} fetch_trial;

typedef struct {
    oc_reader reader;
    oc_arena *arena;
    oc_kafka_client client;
    oc_kafka_role role;
    fetch_trial trial;
    bool has_short_spans;
    oc_kafka_fetcher fetcher;        /* Each cursor's owner is what is left of its span. */
    OC_VEC(oc_kafka_cursor *) ended; /* Spans whose end is still to be reported. */
    size_t open;
    oc_headers headers;
    oc_duration silence; /* Time spent waiting since the last record; the caller's is left out. */
    oc_error failure;
} kafka_reader;

static void set_fetch_size(kafka_reader *self, size_t size) {
    /* A batch that is larger still comes whole. The library wants the first not above the second.
     */
    const oc_property sizes[] = {{"message.max.bytes", oc_format(self->arena, "%zu", size)},
                                 {"fetch.max.bytes", oc_format(self->arena, "%zu", size)}};
    oc_properties fixed = {0};
    for (size_t i = 0; i < OC_COUNT(sizes); i++)
        OC_PUSH(self->arena, fixed, sizes[i]);
    for (const oc_property *each = oc_kafka_fetch_settings; each->key != NULL; each++)
        OC_PUSH(self->arena, fixed, *each);
    for (size_t i = 0; self->trial.fetches < TRIAL_FETCHES && i < OC_COUNT(trial_fixed); i++)
        OC_PUSH(self->arena, fixed, trial_fixed[i]);
    if (self->has_short_spans)
        OC_PUSH(self->arena, fixed, short_spans_fixed);
    OC_PUSH(self->arena, fixed, (oc_property){NULL, NULL});
    self->role = (oc_kafka_role){RD_KAFKA_CONSUMER, reader_defaults, fixed.items};
}

/* Called whenever the reader has to wait. Another size takes another connection. */
static void adapt_fetch_size(kafka_reader *self) {
    fetch_trial *trial = &self->trial;
    if (trial->bytes == 0 || trial->fetches == TRIAL_FETCHES)
        return;
    trial->most_bytes = OC_MAX(trial->most_bytes, trial->bytes);
    trial->bytes = 0;
    if (++trial->fetches < TRIAL_FETCHES)
        return;
    size_t growth = OC_MAX(MOST_UNPACKED / trial->most_bytes, 1);
    oc_kafka_fetch_close(&self->fetcher);
    set_fetch_size(self, OC_MIN(FIRST_FETCH * growth, (size_t)LARGEST_FETCH));
    OC_EACH (cursor, self->fetcher.cursors) {
        const oc_span *left = cursor->owner;
        if (left->from < left->end &&
            oc_kafka_fetch_start(&self->fetcher, cursor, left->from, &self->failure) < 0)
            return;
    }
}

static void end_span(kafka_reader *self, oc_kafka_cursor *cursor) {
    OC_PUSH(self->arena, self->ended, cursor);
    self->open--;
}

static int lend(oc_message *out, kafka_reader *self, const oc_kafka_fetched *fetched) {
    const rd_kafka_message_t *message = fetched->message;
    rd_kafka_headers_t *headers = NULL;
    rd_kafka_resp_err_t error = rd_kafka_message_headers(message, &headers);
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR && error != RD_KAFKA_RESP_ERR__NOENT)
        return oc_kafka_fetch_fail(fetched->cursor->partition, fetched->offset, error,
                                   &self->failure);
    self->headers.len = 0;
    for (size_t i = 0; headers != NULL && i < rd_kafka_header_cnt(headers); i++) {
        const char *name = NULL;
        const void *value = NULL;
        size_t len = 0;
        rd_kafka_header_get_all(headers, i, &name, &value, &len);
        OC_PUSH(self->arena, self->headers, (oc_header){name, {value, len}});
        self->trial.bytes += len;
    }
    self->trial.bytes += RECORD_OVERHEAD + message->key_len + message->len;
    rd_kafka_timestamp_type_t stamp;
    rd_kafka_message_timestamp(message, &stamp);
    *out = (oc_message){.partition = fetched->cursor->partition,
                        .broker_stamped = stamp == RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME,
                        .offset = message->offset,
                        .time = oc_kafka_record_time(message),
                        .key = {message->key, message->key_len},
                        .value = {message->payload, message->len},
                        .headers = self->headers};
    return 0;
}

/* Returns whether *out is a message now. The log's end short of the span's is no end: the records
 * may only be waiting for a transaction or for a new leader. */
static bool take(oc_message *out, kafka_reader *self, const oc_kafka_fetched *fetched) {
    oc_span *left = fetched->cursor->owner;
    if (fetched->error != RD_KAFKA_RESP_ERR_NO_ERROR) {
        oc_kafka_fetch_fail(left->partition, left->from, fetched->error, &self->failure);
        return false;
    }
    bool wanted = fetched->message != NULL && fetched->offset < left->end;
    if (wanted && lend(out, self, fetched) < 0)
        return false;
    left->from = wanted ? fetched->offset + 1 : fetched->offset;
    if (left->from >= left->end)
        end_span(self, fetched->cursor);
    self->silence = 0;
    self->client.outages = 0;
    return wanted;
}

static void note_silence(kafka_reader *self, oc_duration waited) {
    self->silence += waited;
    if (oc_kafka_is_cut_off(&self->client)) {
        oc_kafka_fail(&self->client, &self->failure);
        return;
    }
    OC_EACH (cursor, self->fetcher.cursors) {
        const oc_span *left = cursor->owner;
        if (self->silence >= self->client.cluster->timeout && left->from < left->end) {
            oc_kafka_fetch_fail(left->partition, left->from, RD_KAFKA_RESP_ERR__TIMED_OUT,
                                &self->failure);
            return;
        }
    }
}

static oc_read_result next(oc_message *out, oc_reader *reader, oc_duration wait, oc_error *err) {
    kafka_reader *self = (kafka_reader *)reader;
    oc_duration start = 0; /* Most records are at hand, and need no look at the clock. */
    for (bool idle = false; self->failure.reason == OC_REASON_NONE;) {
        if (self->ended.len > 0) {
            oc_kafka_cursor *cursor = self->ended.items[--self->ended.len];
            oc_kafka_fetch_stop(cursor);
            *out = (oc_message){.partition = cursor->partition, .offset = OC_NO_OFFSET};
            return OC_READ_SPAN_END;
        }
        if (self->open == 0 || idle)
            return idle ? OC_READ_IDLE : OC_READ_DONE;
        oc_kafka_fetched fetched;
        idle = !oc_kafka_fetch_next(&fetched, &self->fetcher, 0);
        if (idle) {
            adapt_fetch_size(self);
            if (self->failure.reason != OC_REASON_NONE)
                break;
            start = start > 0 ? start : oc_clock_uptime();
            idle = !oc_kafka_fetch_next(&fetched, &self->fetcher, start + wait);
        }
        if (idle)
            note_silence(self, oc_clock_uptime() - start);
        else if (take(out, self, &fetched))
            return OC_READ_MESSAGE;
    }
    *err = self->failure;
    return OC_READ_FAILED;
}

static void close_reader(oc_reader *reader) {
    kafka_reader *self = (kafka_reader *)reader;
    oc_kafka_fetch_close(&self->fetcher);
    oc_kafka_release(&self->client);
    oc_arena_free(self->arena);
}

/* The library would wait for a topic or partition that does not exist. */
static int check_spans(oc_broker *broker, oc_spans spans, oc_arena *arena, oc_error *err) {
    oc_kafka_catalog catalog = {.arena = arena};
    OC_EACH (span, spans)
        oc_kafka_catalog_add(&catalog, span->partition.topic);
    if (oc_kafka_describe(oc_kafka_admin(broker), &catalog, err) < 0)
        return -1;
    OC_EACH (span, spans) {
        OC_ASSERT(span->from >= 0); /* To the library, a negative offset means an end of the log. */
        const oc_kafka_topic *topic = oc_kafka_catalog_add(&catalog, span->partition.topic);
        oc_fault fault = oc_kafka_partition_fault(topic, span->partition.id, arena);
        if (fault.reason != OC_REASON_NONE)
            return oc_fail(err, fault.reason, "%s", fault.message);
    }
    return 0;
}

static int start_spans(kafka_reader *self, oc_spans spans, oc_error *err) {
    OC_EACH (span, spans) {
        oc_span *left = oc_copy(self->arena, span, 1, sizeof *span);
        left->partition = oc_partition_copy(self->arena, span->partition);
        OC_PUSH(self->arena, self->fetcher.cursors,
                (oc_kafka_cursor){.partition = left->partition, .owner = left});
    }
    OC_SORT(self->fetcher.cursors, oc_by_partition);
    self->open = spans.len;
    OC_EACH (cursor, self->fetcher.cursors) {
        const oc_span *left = cursor->owner;
        if (left->from >= left->end)
            end_span(self, cursor);
        else if (oc_kafka_fetch_start(&self->fetcher, cursor, left->from, err) < 0)
            return -1;
    }
    return 0;
}

int oc_kafka_open_reader(oc_reader **out, oc_broker *broker, oc_spans spans, oc_error *err) {
    oc_arena *arena = oc_arena_new();
    kafka_reader *self = OC_NEW(arena, kafka_reader);
    self->reader = (oc_reader){.next = next, .close = close_reader, .has_own_connections = true};
    self->arena = arena;
    self->client.cluster = &((oc_kafka *)broker)->cluster;
    self->client.role = &self->role;
    self->has_short_spans = !OC_ANY(span, spans, span->end - span->from > LONGEST_SHORT_SPAN);
    set_fetch_size(self, FIRST_FETCH);
    self->fetcher.client = &self->client;
    *out = NULL;
    if (check_spans(broker, spans, arena, err) < 0 || start_spans(self, spans, err) < 0) {
        close_reader(&self->reader);
        return -1;
    }
    *out = &self->reader;
    return 0;
}
