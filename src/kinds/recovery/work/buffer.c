#include "buffer.h"

#include <string.h>

#include "offsetctl/base/log.h"

enum { BUFFER_BYTES = 24 * 1024 * 1024, STREAM_BYTES = 6 * 1024 * 1024 };

static const oc_span *span_of(const oc_letter_buffer *buffer, size_t queue) {
    return &buffer->index->partitions.items[queue].span;
}

void oc_buffer_init(oc_letter_buffer *buffer, const oc_letter_index *index, oc_arena *arena) {
    size_t count = index->partitions.len;
    *buffer = (oc_letter_buffer){.index = index,
                                 .positions = oc_alloc(arena, count, sizeof(int64_t)),
                                 .tallies = oc_alloc(arena, count, sizeof(oc_buffer_tally)),
                                 .ahead = oc_alloc(arena, count, sizeof(oc_buffer_queue)),
                                 .letters_ahead = oc_arena_new()};
    oc_sequence *sequences = oc_alloc(arena, count, sizeof *sequences);
    for (size_t i = 0; i < count; i++) {
        const oc_span *span = span_of(buffer, i);
        buffer->positions[i] = span->from;
        OC_PUSH(arena, buffer->queues, (oc_buffer_queue){.read_to = span->from});
        buffer->ahead[i] = (oc_buffer_queue){.read_to = span->from};
        oc_sequence *sequence = &sequences[oc_index_sequence_of(index, i)];
        if (span->from < span->end)
            OC_PUSH(arena, *sequence, i);
    }
    for (size_t i = 0; i < count; i++)
        if (sequences[i].len > 0)
            OC_PUSH(arena, buffer->sequences, sequences[i]);
    buffer->stream.patience = index->order->timeout;
    if (index->order->deliver != OC_DELIVER_HOOK && index->keys.spread == 0)
        OC_EACH (partition, index->partitions)
            OC_PUSH(arena, buffer->stream.spans, partition->span);
}

void oc_buffer_free(oc_letter_buffer *buffer) {
    oc_scan_close(&buffer->stream);
    OC_EACH (queue, buffer->queues)
        oc_arena_free(queue->arena);
    oc_arena_free(buffer->stream_letters);
    oc_arena_free(buffer->letters_ahead);
}

static bool has_unread(const oc_letter_buffer *buffer, size_t queue) {
    return buffer->queues.items[queue].read_to < span_of(buffer, queue)->end;
}

static bool has_run_dry(const oc_letter_buffer *buffer, size_t number) {
    const oc_buffer_queue *queue = &buffer->queues.items[number];
    return queue->head == queue->letters.len && has_unread(buffer, number);
}

const oc_message *oc_buffer_peek(size_t *queue, const oc_letter_buffer *buffer,
                                 oc_sequence sequence) {
    const oc_message *oldest = NULL;
    OC_EACH (number, sequence) {
        const oc_buffer_queue *candidate = &buffer->queues.items[*number];
        if (has_run_dry(buffer, *number))
            return NULL;
        if (candidate->head == candidate->letters.len)
            continue;
        const oc_message *next = &candidate->letters.items[candidate->head].message;
        if (oldest == NULL || next->time < oldest->time) {
            oldest = next;
            *queue = *number;
        }
    }
    return oldest;
}

oc_letter_fate oc_buffer_decide(oc_letter_buffer *buffer, size_t number) {
    oc_buffer_queue *queue = &buffer->queues.items[number];
    oc_buffered_letter *letter = &queue->letters.items[queue->head];
    const oc_key *key =
        buffer->failures > 0 ? oc_keys_find(&buffer->index->keys, letter->message.key) : NULL;
    if (key != NULL && key->parked)
        letter->fate = OC_FATE_PARK;
    return letter->fate;
}

bool oc_buffer_park(oc_letter_buffer *buffer, size_t number, oc_error *why) {
    oc_buffer_queue *queue = &buffer->queues.items[number];
    oc_buffered_letter *letter = &queue->letters.items[queue->head];
    size_t nth = buffer->failures++;
    if (nth >= OC_MOST_PARKED) {
        oc_error_prefix(why, "%d dead letters have failed already, and no more are parked",
                        OC_MOST_PARKED);
        return false;
    }
    buffer->failed[nth] = (oc_offset){letter->message.partition, letter->message.offset, NULL};
    letter->fate = OC_FATE_PARK;
    oc_key *key = oc_keys_find(&buffer->index->keys, letter->message.key);
    if (key != NULL)
        key->parked = true;
    oc_arena *scratch = oc_arena_new();
    oc_log(OC_LOG_WARNING, "%s: parked %s: %s", buffer->index->order->name,
           oc_place_text(scratch, buffer->failed[nth]), why->message);
    oc_arena_free(scratch);
    return true;
}

static void count_parked(oc_letter_buffer *buffer, size_t number, const oc_message *letter) {
    oc_buffer_tally *tally = &buffer->tallies[number];
    oc_key *key = oc_keys_find(&buffer->index->keys, letter->key);
    oc_key_end *end = key != NULL ? oc_key_end_in(key, number) : NULL;
    tally->parked++;
    if (end != NULL && end->has_parked)
        return;
    if (end != NULL)
        end->has_parked = true;
    OC_ASSERT(tally->parked_keys < OC_MOST_PARKED);
    tally->first_parked[tally->parked_keys++] = letter->offset;
}

void oc_buffer_settle(oc_letter_buffer *buffer, size_t number, size_t count) {
    oc_buffer_queue *queue = &buffer->queues.items[number];
    for (; queue->settled < count; queue->settled++) {
        const oc_buffered_letter *letter = &queue->letters.items[queue->settled];
        buffer->tallies[number].done.delivered += letter->fate == OC_FATE_DELIVER;
        buffer->tallies[number].done.skipped += letter->fate == OC_FATE_SKIP;
        if (letter->fate == OC_FATE_PARK)
            count_parked(buffer, number, &letter->message);
    }
    queue->head = count;
    buffer->positions[number] =
        count < queue->letters.len ? queue->letters.items[count].message.offset : queue->read_to;
}

bool oc_buffer_is_settled(const oc_letter_buffer *buffer) {
    OC_EACH (queue, buffer->queues)
        if (queue->settled < queue->letters.len)
            return false;
    return true;
}

bool oc_buffer_is_complete(const oc_letter_buffer *buffer) {
    for (size_t i = 0; i < buffer->queues.len; i++)
        if (buffer->positions[i] < span_of(buffer, i)->end)
            return false;
    return true;
}

static oc_bytes move_to(char **space, oc_bytes bytes) {
    if (bytes.data == NULL)
        return bytes;
    oc_bytes moved = {memcpy(*space, bytes.data, bytes.len), bytes.len};
    *space += bytes.len;
    return moved;
}

/* In one piece of memory: there are millions of these. */
static oc_message copy_letter(const oc_message *letter, size_t size, oc_arena *arena) {
    oc_message copy = *letter;
    copy.headers.items = oc_alloc(arena, size - sizeof copy, 1);
    copy.headers.cap = copy.headers.len;
    char *space = (char *)(copy.headers.items + copy.headers.len);
    for (size_t i = 0; i < copy.headers.len; i++) {
        const oc_header *header = &letter->headers.items[i];
        oc_bytes name = move_to(&space, (oc_bytes){header->name, strlen(header->name) + 1});
        copy.headers.items[i] = (oc_header){name.data, move_to(&space, header->value)};
    }
    copy.key = move_to(&space, letter->key);
    copy.value = move_to(&space, letter->value);
    return copy;
}

/* Gives its size. One that is passed over counts too, so that a fill never reads for long. */
static int64_t add_letter(const oc_letter_buffer *buffer, oc_buffer_queue *queue, size_t number,
                          const oc_message *letter, oc_arena *arena) {
    size_t size = oc_letter_size(letter);
    oc_letter_fate fate = oc_index_fate(buffer->index, number, letter);
    if (oc_fate_passes_over(fate))
        return (int64_t)size;
    OC_PUSH(arena, queue->letters, (oc_buffered_letter){copy_letter(letter, size, arena), fate});
    OC_LAST(queue->letters)->message.partition = span_of(buffer, number)->partition;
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
    OC_RESERVE(queue->arena, queue->letters,
               OC_MIN((size_t)(span.end - span.from), 1 + (size_t)share / sizeof(oc_message)));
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
        unfinished += buffer->positions[i] < span_of(buffer, i)->end;
        dry += has_run_dry(buffer, i);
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
        if (has_unread(buffer, i) && queue->head * 4 >= queue->letters.len * 3) {
            OC_PUSH(scratch, scan.spans, start_over(buffer, i, share));
            room[i] = 1 + share + share / 2;
        }
    }
    int rc = read_spans(buffer, &scan, room, err);
    oc_arena_free(scratch);
    return rc;
}

static int read_stream(oc_letter_buffer *buffer, bool waits, oc_error *err) {
    oc_read_result result = OC_READ_MESSAGE;
    while (buffer->bytes_ahead < STREAM_BYTES && result != OC_READ_DONE &&
           (waits || result != OC_READ_IDLE)) {
        oc_message letter;
        result = (waits ? oc_scan_next : oc_scan_poll)(&letter, &buffer->stream, err);
        if (result == OC_READ_FAILED)
            return -1;
        if (result == OC_READ_MESSAGE) {
            size_t number = oc_index_number_of(buffer->index, letter.partition);
            buffer->bytes_ahead +=
                add_letter(buffer, &buffer->ahead[number], number, &letter, buffer->letters_ahead);
            buffer->ahead[number].read_to = letter.offset + 1;
        }
    }
    for (size_t i = 0; result == OC_READ_DONE && i < buffer->queues.len; i++)
        buffer->ahead[i].read_to = span_of(buffer, i)->end;
    return 0;
}

int oc_buffer_read_ahead(oc_letter_buffer *buffer, oc_error *err) {
    /* RocketMQ's reader has nothing at hand: it would wait for the broker. */
    if (buffer->stream.reader == NULL || buffer->index->order->broker_kind != OC_BROKER_KAFKA)
        return 0;
    return read_stream(buffer, false, err);
}

static int fill_from_stream(oc_letter_buffer *buffer, oc_broker *broker, oc_error *err) {
    if (!oc_buffer_is_settled(buffer))
        return 0;
    OC_EACH (queue, buffer->queues)
        *queue = (oc_buffer_queue){.read_to = queue->read_to};
    oc_arena_free(buffer->stream_letters);
    buffer->stream_letters = NULL;
    buffer->stream.broker = broker;
    if (read_stream(buffer, true, err) < 0)
        return -1;
    for (size_t i = 0; i < buffer->queues.len; i++) {
        buffer->queues.items[i] = buffer->ahead[i];
        buffer->ahead[i] = (oc_buffer_queue){.read_to = buffer->ahead[i].read_to};
    }
    buffer->stream_letters = buffer->letters_ahead;
    buffer->letters_ahead = oc_arena_new();
    buffer->bytes_ahead = 0;
    return 0;
}

int oc_buffer_fill(oc_letter_buffer *buffer, oc_broker *broker, oc_error *err) {
    if ((buffer->stream.spans.len > 0 ? fill_from_stream : fill_by_shares)(buffer, broker, err) < 0)
        return -1;
    for (size_t i = 0; i < buffer->queues.len; i++)
        oc_buffer_settle(buffer, i, buffer->queues.items[i].settled);
    return 0;
}
