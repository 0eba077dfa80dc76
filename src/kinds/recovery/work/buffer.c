#include "buffer.h"

#include "offsetctl/base/log.h"

void oc_buffer_init(oc_letter_buffer *buffer, const oc_letter_index *index, oc_arena *arena) {
    size_t count = index->partitions.len;
    *buffer = (oc_letter_buffer){.index = index,
                                 .positions = oc_alloc(arena, count, sizeof(int64_t)),
                                 .tallies = oc_alloc(arena, count, sizeof(oc_buffer_tally))};
    oc_sequence *sequences = oc_alloc(arena, count, sizeof *sequences);
    for (size_t i = 0; i < count; i++) {
        const oc_span *span = oc_buffer_span(buffer, i);
        buffer->positions[i] = span->from;
        OC_PUSH(arena, buffer->queues, (oc_buffer_queue){.read_to = span->from});
        oc_sequence *sequence = &sequences[oc_index_sequence_of(index, i)];
        if (span->from < span->end)
            OC_PUSH(arena, *sequence, i);
    }
    for (size_t i = 0; i < count; i++)
        if (sequences[i].len > 0)
            OC_PUSH(arena, buffer->sequences, sequences[i]);
}

void oc_buffer_free(oc_letter_buffer *buffer) {
    OC_EACH (queue, buffer->queues)
        oc_arena_free(queue->arena);
}

bool oc_buffer_has_unread(const oc_letter_buffer *buffer, size_t queue) {
    return buffer->queues.items[queue].read_to < oc_buffer_span(buffer, queue)->end;
}

bool oc_buffer_has_run_dry(const oc_letter_buffer *buffer, size_t number) {
    const oc_buffer_queue *queue = &buffer->queues.items[number];
    return queue->head == queue->letters.len && oc_buffer_has_unread(buffer, number);
}

/* Another thread has written the letters, so they are not in this core's cache. */
static void prefetch(const oc_buffer_queue *queue) {
    enum { LETTERS_AHEAD = 4, CACHE_LINE = 64, LINES = 8 };
    if (queue->head + LETTERS_AHEAD >= queue->letters.len)
        return;
    uintptr_t letter = (uintptr_t)queue->letters.items[queue->head + LETTERS_AHEAD];
    for (uintptr_t line = 0; line < LINES; line++)
        __builtin_prefetch((const void *)(letter + line * CACHE_LINE));
}

const oc_message *oc_buffer_peek(size_t *queue, const oc_letter_buffer *buffer,
                                 oc_sequence sequence) {
    const oc_message *oldest = NULL;
    OC_EACH (number, sequence) {
        const oc_buffer_queue *candidate = &buffer->queues.items[*number];
        if (oc_buffer_has_run_dry(buffer, *number))
            return NULL;
        if (candidate->head == candidate->letters.len)
            continue;
        prefetch(candidate);
        const oc_message *next = &candidate->letters.items[candidate->head]->message;
        if (oldest == NULL || next->time < oldest->time) {
            oldest = next;
            *queue = *number;
        }
    }
    return oldest;
}

oc_letter_fate oc_buffer_decide(oc_letter_buffer *buffer, size_t number) {
    oc_buffer_queue *queue = &buffer->queues.items[number];
    oc_buffered_letter *letter = queue->letters.items[queue->head];
    const oc_key *key =
        buffer->failures > 0 ? oc_keys_find(&buffer->index->keys, letter->message.key) : NULL;
    if (key != NULL && key->parked)
        letter->fate = OC_FATE_PARK;
    return letter->fate;
}

bool oc_buffer_park(oc_letter_buffer *buffer, size_t number, oc_error *why) {
    oc_buffer_queue *queue = &buffer->queues.items[number];
    oc_buffered_letter *letter = queue->letters.items[queue->head];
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
        const oc_buffered_letter *letter = queue->letters.items[queue->settled];
        buffer->tallies[number].done.delivered += letter->fate == OC_FATE_DELIVER;
        buffer->tallies[number].done.skipped += letter->fate == OC_FATE_SKIP;
        if (letter->fate == OC_FATE_PARK)
            count_parked(buffer, number, &letter->message);
    }
    queue->head = count;
    buffer->positions[number] =
        count < queue->letters.len ? queue->letters.items[count]->message.offset : queue->read_to;
}

bool oc_buffer_is_settled(const oc_letter_buffer *buffer) {
    OC_EACH (queue, buffer->queues)
        if (queue->settled < queue->letters.len)
            return false;
    return true;
}

bool oc_buffer_is_complete(const oc_letter_buffer *buffer) {
    for (size_t i = 0; i < buffer->queues.len; i++)
        if (buffer->positions[i] < oc_buffer_span(buffer, i)->end)
            return false;
    return true;
}
