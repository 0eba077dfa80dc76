/* Where nothing is merged or sent side by side, one stream serves every fill, and is read ahead
 * during the delivery. Otherwise each fill reads a share of every partition. */
#include "filler.h"

#include <string.h>

#include "offsetctl/base/thread.h"
#include "offsetctl/broker/scan.h"

enum { BUFFER_BYTES = 24 * 1024 * 1024, STREAM_BYTES = 6 * 1024 * 1024 };
enum { STREAM_ROOM = STREAM_BYTES + STREAM_BYTES / 4 };

struct oc_filler {
    oc_letter_buffer *buffer;
    oc_broker *broker;
    oc_arena *streamed; /* It holds the buffer's letters. NULL if there is no stream. */
    oc_job *reading;
    atomic_bool halted;

    /* While `reading` runs, the rest is its alone. */
    oc_scan stream;
    oc_buffer_queue *ahead; /* For each queue, what has been read for the next fill. */
    oc_arena *letters_ahead;
    oc_error failure;
};

oc_filler *oc_filler_new(oc_letter_buffer *buffer, oc_broker *broker, oc_arena *arena) {
    const oc_letter_index *index = buffer->index;
    oc_filler *self = OC_NEW(arena, oc_filler);
    *self = (oc_filler){.buffer = buffer, .broker = broker};
    if (index->order->deliver == OC_DELIVER_HOOK || index->keys.spread > 0)
        return self;
    self->stream = (oc_scan){.broker = broker, .patience = index->order->timeout};
    OC_EACH (partition, index->partitions)
        OC_PUSH(arena, self->stream.spans, partition->span);
    self->ahead = oc_copy(arena, buffer->queues.items, buffer->queues.len, sizeof *self->ahead);
    self->streamed = oc_arena_new();
    self->letters_ahead = oc_arena_new();
    return self;
}

void oc_filler_stop(oc_filler *self) {
    self->halted = true;
    oc_job_finish(&self->reading, -1);
    oc_scan_close(&self->stream);
}

void oc_filler_close(oc_filler *self) {
    oc_filler_stop(self);
    oc_arena_free(self->streamed);
    oc_arena_free(self->letters_ahead);
}

static oc_bytes move_to(char **space, oc_bytes bytes) {
    if (bytes.data == NULL)
        return bytes;
    oc_bytes moved = {memcpy(*space, bytes.data, bytes.len), bytes.len};
    *space += bytes.len;
    return moved;
}

/* In one piece of memory: there are millions of these. */
static oc_buffered_letter *copy_letter(const oc_message *letter, size_t size, oc_arena *arena) {
    oc_buffered_letter *whole = oc_alloc(arena, 1, sizeof *whole + size - sizeof *letter);
    oc_message copy = *letter;
    copy.headers.items = (oc_header *)(whole + 1);
    copy.headers.cap = copy.headers.len;
    char *space = (char *)(copy.headers.items + copy.headers.len);
    for (size_t i = 0; i < copy.headers.len; i++) {
        const oc_header *header = &letter->headers.items[i];
        oc_bytes name = move_to(&space, (oc_bytes){header->name, strlen(header->name) + 1});
        copy.headers.items[i] = (oc_header){name.data, move_to(&space, header->value)};
    }
    copy.key = move_to(&space, letter->key);
    copy.value = move_to(&space, letter->value);
    whole->message = copy;
    return whole;
}

/* Gives its size. One that is passed over counts too, so that a fill never reads for long. */
static int64_t add_letter(const oc_letter_buffer *buffer, oc_buffer_queue *queue, size_t number,
                          const oc_message *letter, oc_arena *arena) {
    size_t size = oc_letter_size(letter);
    oc_letter_fate fate = oc_index_fate(buffer->index, number, letter);
    if (oc_fate_passes_over(fate))
        return (int64_t)size;
    oc_buffered_letter *copy = copy_letter(letter, size, arena);
    copy->message.partition = oc_buffer_span(buffer, number)->partition;
    copy->fate = fate;
    OC_PUSH(arena, queue->letters, copy);
    return (int64_t)size;
}

/* Empties the queue, and gives the offsets that are likely to fill its share of the buffer. */
static oc_span start_over(oc_letter_buffer *buffer, size_t number, int64_t share) {
    const oc_index_partition *partition = &buffer->index->partitions.items[number];
    int64_t offset_size = 1 + partition->bytes / (partition->span.end - partition->span.from);
    oc_span span = partition->span;
    span.from = buffer->positions[number];
    span.end = OC_MIN(span.end, span.from + 1 + share / offset_size);

    oc_buffer_queue *queue = &buffer->queues.items[number];
    oc_arena_free(queue->arena);
    *queue = (oc_buffer_queue){.arena = oc_arena_new(), .read_to = span.end};
    return span;
}

/* Where records are far larger than the average, the queue ends early. */
static void keep(oc_letter_buffer *buffer, const oc_message *letter, int64_t *room) {
    size_t number = oc_index_number_of(buffer->index, letter->partition);
    oc_buffer_queue *queue = &buffer->queues.items[number];
    if (room[number] > 0)
        room[number] -= add_letter(buffer, queue, number, letter, queue->arena);
    else
        queue->read_to = OC_MIN(queue->read_to, letter->offset);
}

static int read_spans(oc_letter_buffer *buffer, oc_scan *scan, int64_t *room, oc_error *err) {
    oc_message letter;
    oc_read_result result = OC_READ_IDLE;
    while (result != OC_READ_DONE && result != OC_READ_FAILED) {
        result = oc_scan_next(&letter, scan, err);
        if (result == OC_READ_MESSAGE)
            keep(buffer, &letter, room);
    }
    oc_scan_close(scan);
    return result == OC_READ_FAILED ? -1 : 0;
}

static int fill_by_shares(oc_letter_buffer *buffer, oc_broker *broker, oc_error *err) {
    int64_t unfinished = 0, dry = 0;
    for (size_t i = 0; i < buffer->queues.len; i++) {
        unfinished += buffer->positions[i] < oc_buffer_span(buffer, i)->end;
        dry += oc_buffer_has_run_dry(buffer, i);
    }
    if (dry == 0 || unfinished == 0)
        return 0;

    oc_arena *scratch = oc_arena_new();
    oc_scan scan = {.broker = broker, .patience = buffer->index->order->timeout};
    int64_t share = BUFFER_BYTES / unfinished;
    int64_t *room = oc_alloc(scratch, buffer->queues.len, sizeof *room);
    for (size_t i = 0; i < buffer->queues.len; i++) {
        const oc_buffer_queue *queue = &buffer->queues.items[i];
        /* Those that will soon be dry come along, because opening a reader is the costly part. */
        if (oc_buffer_has_unread(buffer, i) && queue->head * 4 >= queue->letters.len * 3) {
            OC_PUSH(scratch, scan.spans, start_over(buffer, i, share));
            room[i] = 1 + share + share / 2;
        }
    }
    int rc = read_spans(buffer, &scan, room, err);
    oc_arena_free(scratch);
    return rc;
}

static void read_ahead(void *filler, oc_arena *arena) {
    oc_filler *self = filler;
    const oc_letter_buffer *buffer = self->buffer;
    oc_read_result result = OC_READ_MESSAGE;
    oc_arena_clear(arena, STREAM_ROOM);
    for (int64_t bytes = 0; bytes < STREAM_BYTES && result != OC_READ_DONE && !self->halted;) {
        oc_message letter;
        oc_error err;
        result = oc_scan_next(&letter, &self->stream, &err);
        if (result == OC_READ_FAILED) {
            self->failure = err;
            return;
        }
        if (result == OC_READ_MESSAGE) {
            size_t number = oc_index_number_of(buffer->index, letter.partition);
            bytes += add_letter(buffer, &self->ahead[number], number, &letter, arena);
            self->ahead[number].read_to = letter.offset + 1;
        }
    }
    for (size_t i = 0; result == OC_READ_DONE && i < buffer->index->partitions.len; i++)
        self->ahead[i].read_to = oc_buffer_span(buffer, i)->end;
}

static int fill_from_stream(oc_filler *self, oc_error *err) {
    oc_letter_buffer *buffer = self->buffer;
    if (!oc_buffer_is_settled(buffer))
        return 0;
    if (self->reading == NULL)
        read_ahead(self, self->letters_ahead);
    oc_job_finish(&self->reading, -1);
    if (self->failure.reason != OC_REASON_NONE) {
        *err = self->failure;
        return -1;
    }
    for (size_t i = 0; i < buffer->queues.len; i++) {
        buffer->queues.items[i] = self->ahead[i];
        self->ahead[i] = (oc_buffer_queue){.read_to = self->ahead[i].read_to};
    }
    oc_arena *spent = self->streamed;
    self->streamed = self->letters_ahead;
    self->letters_ahead = spent;
    if (self->stream.reader != NULL && self->stream.reader->has_own_connections)
        self->reading = oc_job_start(read_ahead, self, self->letters_ahead);
    return 0;
}

int oc_filler_fill(oc_filler *self, oc_error *err) {
    oc_letter_buffer *buffer = self->buffer;
    if ((self->streamed != NULL ? fill_from_stream(self, err)
                                : fill_by_shares(buffer, self->broker, err)) < 0)
        return -1;
    for (size_t i = 0; i < buffer->queues.len; i++)
        oc_buffer_settle(buffer, i, buffer->queues.items[i].settled);
    return 0;
}
