#include "window.h"

#include <string.h>

#include "letter.h"

enum { WINDOW_BYTES = 24 * 1024 * 1024, STREAM_BYTES = 8 * 1024 * 1024 };

static const oc_span *span_of(const oc_window *window, size_t track) {
    return &window->census->partitions.items[track].span;
}

oc_window oc_window_new(const oc_census *census, oc_arena *arena) {
    size_t count = census->partitions.len;
    oc_window window = {.census = census, .positions = oc_alloc(arena, count, sizeof(int64_t))};
    oc_strand *strands = oc_alloc(arena, count, sizeof *strands);
    for (size_t i = 0; i < count; i++) {
        const oc_span *span = span_of(&window, i);
        window.positions[i] = span->from;
        OC_PUSH(arena, window.tracks, (oc_window_track){.read_to = span->from});
        oc_strand *strand = &strands[oc_census_strand(census, i)];
        if (span->from < span->end)
            OC_PUSH(arena, *strand, i);
    }
    for (size_t i = 0; i < count; i++)
        if (strands[i].len > 0)
            OC_PUSH(arena, window.strands, strands[i]);
    window.stream.patience = census->order->timeout;
    if (census->order->deliver != OC_DELIVER_HOOK && census->keys.spread == 0)
        OC_EACH (partition, census->partitions)
            OC_PUSH(arena, window.stream.spans, partition->span);
    return window;
}

void oc_window_free(oc_window *window) {
    oc_scan_close(&window->stream);
    OC_EACH (track, window->tracks)
        oc_arena_free(track->arena);
}

static bool has_unread(const oc_window *window, size_t track) {
    return window->tracks.items[track].read_to < span_of(window, track)->end;
}

static bool has_run_dry(const oc_window *window, size_t index) {
    const oc_window_track *track = &window->tracks.items[index];
    return track->head == track->letters.len && has_unread(window, index);
}

const oc_message *oc_window_peek(size_t *track, const oc_window *window, oc_strand strand) {
    const oc_message *oldest = NULL;
    OC_EACH (index, strand) {
        const oc_window_track *candidate = &window->tracks.items[*index];
        if (has_run_dry(window, *index))
            return NULL;
        if (candidate->head == candidate->letters.len)
            continue;
        const oc_message *next = &candidate->letters.items[candidate->head];
        if (oldest == NULL || next->time < oldest->time) {
            oldest = next;
            *track = *index;
        }
    }
    return oldest;
}

void oc_window_settle(oc_window *window, size_t index, size_t count) {
    oc_window_track *track = &window->tracks.items[index];
    for (; track->settled < count; track->settled++) {
        bool skipped =
            oc_letter_is_skipped(&track->letters.items[track->settled], window->census->order);
        track->skipped += skipped;
        track->delivered += !skipped;
    }
    track->head = count;
    window->positions[index] =
        count < track->letters.len ? track->letters.items[count].offset : track->read_to;
}

bool oc_window_is_settled(const oc_window *window) {
    OC_EACH (track, window->tracks)
        if (track->settled < track->letters.len)
            return false;
    return true;
}

bool oc_window_is_complete(const oc_window *window) {
    for (size_t i = 0; i < window->tracks.len; i++)
        if (window->positions[i] < span_of(window, i)->end)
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

static void empty(oc_window_track *track, int64_t read_to) {
    oc_arena_free(track->arena);
    *track = (oc_window_track){.arena = oc_arena_new(),
                               .read_to = read_to,
                               .delivered = track->delivered,
                               .skipped = track->skipped};
}

/* Gives its size. One that is passed over counts too, so that a fill never reads for long. */
static int64_t add_letter(oc_window *window, size_t index, const oc_message *letter) {
    oc_window_track *track = &window->tracks.items[index];
    size_t size = oc_letter_size(letter);
    if (oc_letter_is_passed_over(letter, window->census->order))
        return (int64_t)size;
    OC_PUSH(track->arena, track->letters, copy_letter(letter, size, track->arena));
    OC_LAST(track->letters)->partition = span_of(window, index)->partition;
    return (int64_t)size;
}

/* Empties the track, and gives the offsets that are likely to fill its share of the window. */
static oc_span start_over(oc_window *window, size_t index, int64_t share) {
    const oc_census_partition *partition = &window->census->partitions.items[index];
    int64_t offset_size = 1 + partition->bytes / (partition->span.end - partition->span.from);
    oc_span span = partition->span;
    span.from = window->positions[index];
    span.end = OC_MIN(span.end, span.from + 1 + share / offset_size);

    oc_window_track *track = &window->tracks.items[index];
    empty(track, span.end);
    OC_RESERVE(track->arena, track->letters,
               OC_MIN((size_t)(span.end - span.from), 1 + (size_t)share / sizeof(oc_message)));
    return span;
}

/* Where records are far larger than the average, the track ends early. */
static void keep(oc_window *window, const oc_message *letter, int64_t *room) {
    size_t index = oc_census_index(window->census, letter->partition);
    oc_window_track *track = &window->tracks.items[index];
    if (room[index] > 0)
        room[index] -= add_letter(window, index, letter);
    else
        track->read_to = OC_MIN(track->read_to, letter->offset);
}

static int read_spans(oc_window *window, oc_scan *scan, int64_t *room, oc_error *err) {
    oc_message letter;
    oc_read_result result = OC_READ_IDLE;
    while (result != OC_READ_DONE && result != OC_READ_FAILED) {
        result = oc_scan_next(&letter, scan, err);
        if (result == OC_READ_MESSAGE)
            keep(window, &letter, room);
    }
    oc_scan_close(scan);
    return result == OC_READ_FAILED ? -1 : 0;
}

static int fill_by_shares(oc_window *window, oc_broker *broker, oc_error *err) {
    int64_t unfinished = 0, dry = 0;
    for (size_t i = 0; i < window->tracks.len; i++) {
        unfinished += window->positions[i] < span_of(window, i)->end;
        dry += has_run_dry(window, i);
    }
    if (dry == 0 || unfinished == 0)
        return 0;

    oc_arena *scratch = oc_arena_new();
    oc_scan scan = {.broker = broker, .patience = window->census->order->timeout};
    int64_t share = WINDOW_BYTES / unfinished;
    int64_t *room = oc_alloc(scratch, window->tracks.len, sizeof *room);
    for (size_t i = 0; i < window->tracks.len; i++) {
        const oc_window_track *track = &window->tracks.items[i];
        /* Those that will soon be dry come along, because opening a reader is the costly part. */
        if (has_unread(window, i) && track->head * 4 >= track->letters.len * 3) {
            OC_PUSH(scratch, scan.spans, start_over(window, i, share));
            room[i] = 1 + share + share / 2;
        }
    }
    int rc = read_spans(window, &scan, room, err);
    oc_arena_free(scratch);
    return rc;
}

static int fill_from_stream(oc_window *window, oc_broker *broker, oc_error *err) {
    if (!oc_window_is_settled(window))
        return 0;
    OC_EACH (track, window->tracks)
        empty(track, track->read_to);
    window->stream.broker = broker;
    oc_read_result result = OC_READ_IDLE;
    for (int64_t room = STREAM_BYTES; room > 0 && result != OC_READ_DONE;) {
        oc_message letter;
        result = oc_scan_next(&letter, &window->stream, err);
        if (result == OC_READ_FAILED)
            return -1;
        if (result == OC_READ_MESSAGE) {
            size_t index = oc_census_index(window->census, letter.partition);
            room -= add_letter(window, index, &letter);
            window->tracks.items[index].read_to = letter.offset + 1;
        }
    }
    for (size_t i = 0; result == OC_READ_DONE && i < window->tracks.len; i++)
        window->tracks.items[i].read_to = span_of(window, i)->end;
    return 0;
}

int oc_window_fill(oc_window *window, oc_broker *broker, oc_error *err) {
    if ((window->stream.spans.len > 0 ? fill_from_stream : fill_by_shares)(window, broker, err) < 0)
        return -1;
    for (size_t i = 0; i < window->tracks.len; i++)
        oc_window_settle(window, i, window->tracks.items[i].settled);
    return 0;
}
