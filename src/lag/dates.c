/* Reads the records on either side of each commit. A record never changes, so a place is read once
 * for as long as some group's commit stays there. */
#include <inttypes.h>

#include "cluster_sample.h"
#include "offsetctl/base/clock.h"

/* Each refusal is a line in the broker's security log. */
#define BETWEEN_REFUSALS (10 * OC_MINUTE)

typedef enum { DECLARED, STANDING, MOVING, LAST_READ, URGENCIES } urgency;

typedef struct {
    oc_peek peek; /* Its partition is borrowed from the sample that asks. */
    bool answered;
    bool standing; /* The sample before asked about it too. */
    urgency urgency;
} place;

typedef struct {
    oc_duration at;
    const char *message;
} refusal;

typedef struct {
    oc_group_sample *group;
    oc_partition_sample *row;
    const place *place;
    bool is_unread;
} question;

typedef struct {
    const oc_date_cache *old;
    oc_date_cache fresh;
    const oc_lag_query *query;
    oc_arena *arena, *scratch;
    OC_VEC(place *) places;
    OC_VEC(question) questions;
} date_reads;

void oc_date_cache_clear(oc_date_cache *cache) {
    oc_arena_free(cache->arena);
    *cache = (oc_date_cache){0};
}

/* "Nothing here" holds only up to the end that was asked about. */
static bool still_holds(const place *known, int64_t end) {
    if (!known->answered)
        return false;
    return known->peek.offset != OC_NO_OFFSET ? known->peek.offset < end : known->peek.end == end;
}

static place *place_of(date_reads *s, const oc_partition_sample *row, bool is_unread) {
    oc_partition partition = row->log->partition;
    int64_t from = is_unread ? oc_sample_start(row) : row->committed - 1;
    int64_t end = is_unread ? oc_sample_end(row) : row->committed;
    const char *key =
        oc_format(s->scratch, "%s %s %" PRId64 " %d", oc_partition_text(s->scratch, partition),
                  row->topic->id != NULL ? row->topic->id : "", from, is_unread);
    place *found = oc_map_get(&s->fresh.places, key);
    if (found != NULL)
        return found;
    const place *known = oc_map_get(&s->old->places, key);
    found = OC_NEW(s->fresh.arena, place);
    *found = (place){.peek = {.partition = partition, .from = from, .end = end},
                     .standing = known != NULL,
                     .urgency = URGENCIES};
    if (known != NULL && still_holds(known, end)) {
        found->answered = true;
        found->peek.offset = known->peek.offset;
        found->peek.time = known->peek.time;
    }
    oc_map_put(&s->fresh.places, oc_text_copy(s->fresh.arena, key), found, s->fresh.arena);
    OC_PUSH(s->scratch, s->places, found);
    return found;
}

/* A consumer that has read a whole transaction stands one offset, its marker, short of the end. */
static bool may_be_only_markers(const oc_group_sample *group) {
    return !OC_ANY(row, group->partitions, oc_sample_lag(row) > 1);
}

/* Unless it is `wanted`, a record is read only to confirm a stall. */
static void ask_unread(date_reads *s, oc_group_sample *group, oc_partition_sample *row, bool wanted,
                       bool declared) {
    if (!wanted && (s->query->once || !group->group->active))
        return;
    place *asked = place_of(s, row, true);
    if (!wanted && !asked->standing)
        return;
    urgency own = declared ? DECLARED : asked->standing ? STANDING : MOVING;
    asked->urgency = OC_MIN(asked->urgency, own);
    OC_PUSH(s->scratch, s->questions, (question){group, row, asked, true});
}

/* Once a commit is seen to move, the history knows better when the group last consumed. */
static void ask_last_read(date_reads *s, oc_group_sample *group, oc_partition_sample *row) {
    if (row->committed <= row->log->earliest || row->committed > row->log->latest)
        return;
    place *asked = place_of(s, row, false);
    if (asked->standing || s->old->arena == NULL)
        asked->urgency = LAST_READ;
    OC_PUSH(s->scratch, s->questions, (question){group, row, asked, false});
}

static void ask_about(date_reads *s, oc_group_sample *group) {
    bool declared = OC_SEARCH(s->query->exceptions, group->group, oc_by_name) != NULL;
    bool wanted = s->query->time_lag || may_be_only_markers(group);
    OC_EACH (row, group->partitions) {
        int64_t lag = oc_sample_lag(row);
        /* Past the stable end there is nothing that we can read. */
        if (lag > 0 && row->committed < row->log->latest)
            ask_unread(s, group, row, wanted, declared);
        else if (lag > 0 && s->query->time_lag)
            group->unread_failure = "the next record lies behind an open transaction";
        if (lag != OC_UNSET && s->query->time_lag)
            ask_last_read(s, group, row);
    }
}

static void note_refusal(date_reads *s, const char *topic, refusal refused) {
    oc_arena *arena = s->fresh.arena;
    if (oc_map_get(&s->fresh.denied, topic) != NULL)
        return;
    refused.message = oc_text_copy(arena, refused.message);
    oc_map_put(&s->fresh.denied, oc_text_copy(arena, topic),
               oc_copy(arena, &refused, 1, sizeof refused), arena);
}

static bool was_refused(date_reads *s, place *asked, oc_duration now) {
    const refusal *refused = oc_map_get(&s->old->denied, asked->peek.partition.topic);
    if (refused == NULL || now - refused->at > BETWEEN_REFUSALS)
        return false;
    note_refusal(s, asked->peek.partition.topic, *refused);
    asked->peek.fault = (oc_fault){OC_REASON_NOT_AUTHORIZED, refused->message};
    return true;
}

static void read_places(date_reads *s, oc_broker *broker) {
    oc_duration now = oc_clock_uptime();
    OC_VEC(place *) chosen = {0};
    oc_peeks peeks = {0};
    for (urgency level = DECLARED; level < URGENCIES; level++) {
        OC_EACH (asked, s->places) {
            if ((*asked)->urgency != level || (*asked)->answered || was_refused(s, *asked, now) ||
                peeks.len == s->query->most_reads)
                continue;
            OC_PUSH(s->scratch, chosen, *asked);
            OC_PUSH(s->scratch, peeks, (*asked)->peek);
        }
    }
    oc_error err;
    bool failed = peeks.len > 0 && broker->records->peek(broker, peeks, s->scratch, &err) < 0;
    oc_fault failure = failed ? oc_fault_of(s->scratch, &err) : (oc_fault){0};
    for (size_t i = 0; i < chosen.len; i++) {
        place *asked = chosen.items[i];
        asked->peek = peeks.items[i];
        asked->peek.fault = failed ? failure : asked->peek.fault;
        asked->answered = asked->peek.fault.reason == OC_REASON_NONE;
        if (asked->peek.fault.reason == OC_REASON_NOT_AUTHORIZED)
            note_refusal(s, asked->peek.partition.topic, (refusal){now, asked->peek.fault.message});
    }
}

/* A producer can stamp anything. Seconds in place of milliseconds land in 1970, and Kafka itself
 * allows a clock to be an hour ahead. */
static oc_time time_of(const question *q) {
    static const oc_time year_2000 = INT64_C(946684800000);
    oc_time time = q->place->peek.time;
    if (time >= year_2000 && time <= q->group->now + OC_HOUR)
        return time;
    q->row->misdated = true;
    return 0;
}

static void answer(const date_reads *s, const question *q) {
    const oc_peek *peek = &q->place->peek;
    bool found = q->place->answered && peek->offset != OC_NO_OFFSET;
    if (!q->is_unread) {
        q->row->read_time = found ? time_of(q) : 0;
    } else if (q->place->answered) {
        q->row->unread = found ? OC_UNREAD_FOUND : OC_UNREAD_NONE;
        q->row->unread_offset = peek->offset;
        q->row->unread_time = found ? time_of(q) : 0;
    } else if (s->query->time_lag && q->group->unread_failure == NULL) {
        q->group->unread_failure = peek->fault.reason != OC_REASON_NONE
                                       ? oc_text_copy(s->arena, peek->fault.message)
                                       : "there were too many records to read in one sample";
    }
}

void oc_sample_dates(oc_cluster_sample *sample, oc_date_cache *cache, oc_broker *broker,
                     const oc_lag_query *query, oc_arena *arena) {
    date_reads s = {.old = cache,
                    .fresh.arena = oc_arena_new(),
                    .query = query,
                    .arena = arena,
                    .scratch = oc_arena_new()};
    OC_EACH (group, sample->groups)
        ask_about(&s, group);
    read_places(&s, broker);
    OC_EACH (asked, s.questions)
        answer(&s, asked);
    oc_arena_free(s.scratch);
    oc_date_cache_clear(cache);
    *cache = s.fresh;
}
