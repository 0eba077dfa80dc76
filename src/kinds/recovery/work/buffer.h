/* The buffer keeps the next few megabytes of every partition in memory, so that partitions can be
 * delivered side by side or merged by time whatever order the broker sends them in. */
#pragma once

#include <stdatomic.h>

#include "index.h"
#include "offsetctl/broker/scan.h"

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
    oc_arena *arena; /* NULL if the stream fills it. */
    OC_VEC(oc_buffered_letter) letters;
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
    /* Where nothing is merged or sent side by side, one scan serves every fill, and reads ahead
     * during the delivery. Without spans, each fill reads a share of every partition instead. */
    oc_scan stream;
    oc_buffer_queue *ahead; /* For each queue, what the stream has read for the next fill. */
    oc_arena *stream_letters, *letters_ahead; /* They hold the letters of this fill and the next. */
    int64_t bytes_ahead;
} oc_letter_buffer;

void oc_buffer_init(oc_letter_buffer *buffer, const oc_letter_index *index, oc_arena *arena);
void oc_buffer_free(oc_letter_buffer *buffer);

/* Reads on where a sequence cannot go on without. Nothing may be handed out and not settled. */
int oc_buffer_fill(oc_letter_buffer *buffer, oc_broker *broker, oc_error *err);
/* Takes what the stream has at hand, for the next fill. Letters may be on their way meanwhile. */
int oc_buffer_read_ahead(oc_letter_buffer *buffer, oc_error *err);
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
