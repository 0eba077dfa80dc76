/* The next few megabytes of every partition, in memory, so that partitions can be delivered side by
 * side or merged by time whatever order the broker sends them in. */
#pragma once

#include "census.h"
#include "scan.h"

/* One partition. Its letters are settled up to `settled`, and handed out up to `head`. */
typedef struct {
    oc_arena *arena;
    OC_VEC(oc_message) letters;
    size_t settled, head;
    int64_t read_to; /* The letters are all that there is before this offset. */
    int64_t delivered, skipped;
} oc_window_track;

/* Partitions that share keys, and so go one record at a time. */
typedef OC_VEC(size_t) oc_strand;

typedef struct {
    const oc_census *census;
    OC_VEC(oc_window_track) tracks; /* As the census numbers them, */
    int64_t *positions;             /* and for each, where its settled records end. */
    OC_VEC(oc_strand) strands;
    /* Where nothing is merged or sent side by side, one scan serves every fill, and reads ahead
     * during the delivery. Without spans, each fill reads a share of every partition instead. */
    oc_scan stream;
} oc_window;

oc_window oc_window_new(const oc_census *census, oc_arena *arena);
void oc_window_free(oc_window *window);

/* Reads on where a strand cannot go on without. Nothing may be handed out and not settled. */
int oc_window_fill(oc_window *window, oc_broker *broker, oc_error *err);
bool oc_window_is_settled(const oc_window *window); /* All that it holds now. */
bool oc_window_is_complete(const oc_window *window);

/* The rest may run side by side for different strands. */
/* The oldest of the strand's next letters; NULL when it has ended, or must be filled. */
const oc_message *oc_window_peek(size_t *track, const oc_window *window, oc_strand strand);
/* The track's letters before `count` are delivered and unblocked. */
void oc_window_settle(oc_window *window, size_t track, size_t count);
