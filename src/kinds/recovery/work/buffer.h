/* The buffer keeps the next few megabytes of every partition in memory, so that partitions can be
 * delivered side by side or merged by time whatever order the broker sends them in. */
#pragma once

#include <stdatomic.h>

#include "index.h"

typedef struct {
    oc_message message;
    oc_letter_fate fate;
} oc_buffered_letter;

/* What has been settled in one partition. A parked letter counts as settled for the buffer. */
typedef struct {
    oc_letter_count done;
    int64_t parked;
    size_t parked_keys;
    int64_t first_parked[OC_MOST_PARKED]; /* The first letter of each of those keys, in order. */
} oc_buffer_tally;

/* One partition. Its letters are settled up to `settled`, and handed out up to `head`. */
typedef struct {
    oc_arena *arena; /* NULL if the filler holds its letters. */
    OC_VEC(oc_buffered_letter *) letters;
    size_t settled, head;
    int64_t read_to; /* The letters are all that there is before this offset. */
} oc_buffer_queue;

/* Partitions that share keys, and so go one record at a time. */
typedef OC_VEC(size_t) oc_sequence;

typedef struct {
    const oc_letter_index *index;
    OC_VEC(oc_buffer_queue) queues; /* As the index numbers them, */
    int64_t *positions;             /* and for each, where its settled records end. */
    oc_buffer_tally *tallies;
    OC_VEC(oc_sequence) sequences;
    oc_offset failed[OC_MOST_PARKED]; /* The letters that were parked because they failed. */
    atomic_size_t failures;           /* It also counts those that found no room there. */
} oc_letter_buffer;

void oc_buffer_init(oc_letter_buffer *buffer, const oc_letter_index *index, oc_arena *arena);
void oc_buffer_free(oc_letter_buffer *buffer);

static inline const oc_span *oc_buffer_span(const oc_letter_buffer *buffer, size_t queue) {
    return &buffer->index->partitions.items[queue].span;
}

bool oc_buffer_has_unread(const oc_letter_buffer *buffer, size_t queue);
bool oc_buffer_has_run_dry(const oc_letter_buffer *buffer, size_t queue); /* It must be filled. */
bool oc_buffer_is_settled(const oc_letter_buffer *buffer); /* All that it holds now. */
bool oc_buffer_is_complete(const oc_letter_buffer *buffer);

/* The rest may run side by side for different sequences. */
/* The oldest of the sequence's next letters; NULL when it has ended, or must be filled. */
const oc_message *oc_buffer_peek(size_t *queue, const oc_letter_buffer *buffer,
                                 oc_sequence sequence);
/* That of the queue's next letter, which is parked from now on if its key is. */
oc_letter_fate oc_buffer_decide(oc_letter_buffer *buffer, size_t queue);
/* Parks the queue's next letter, which has failed for the reason in `why`, and its key. If too many
 * are parked, it says so in `why`, and gives false. */
bool oc_buffer_park(oc_letter_buffer *buffer, size_t queue, oc_error *why);
/* The queue's letters before `count` are delivered and unblocked, or else parked. */
void oc_buffer_settle(oc_letter_buffer *buffer, size_t queue, size_t count);
