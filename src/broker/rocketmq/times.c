/* The first message stored at or after a time. Before 5.2 the broker names the nearest message
 * instead, so its answer is only the first guess of a search through the messages themselves. */
#include "pull.h"

enum { START, END, GUESS, QUESTIONS };

/* Everything before `low` is too early, and nothing from `high` on is. */
typedef struct {
    oc_time_lookup *lookup;
    int64_t low, high;
    int64_t guess, end;
    bool trusted; /* The guess comes from a broker that gets it right. */
    int probes;
} search;
typedef OC_VEC(search) searches;

static void ask(oc_rmq_calls *calls, const char *master, oc_time_lookup *lookup, oc_arena *arena) {
    oc_property topic = {"topic", lookup->partition.topic};
    oc_property queue = {"queueId", oc_rmq_number(arena, lookup->partition.id)};
    oc_property time = {"timestamp", oc_rmq_number(arena, lookup->time)};
    oc_rmq_add(calls, master, OC_RMQ_GET_START, OC_RMQ_FIELDS(topic, queue), arena)->subject =
        lookup;
    oc_rmq_add(calls, master, OC_RMQ_GET_END, OC_RMQ_FIELDS(topic, queue), arena);
    oc_rmq_add(calls, master, OC_RMQ_SEARCH_TIME, OC_RMQ_FIELDS(topic, queue, time), arena);
}

static int begin_search(search *out, const oc_rmq_call *calls, oc_error *err) {
    int64_t offsets[QUESTIONS];
    for (size_t i = 0; i < QUESTIONS; i++) {
        if (oc_rmq_check(&calls[i], err) < 0)
            return -1;
        if (!oc_rmq_reply_count(&offsets[i], &calls[i].reply, "offset"))
            return oc_rmq_malformed(&calls[i], "an offset", err);
    }
    *out = (search){.lookup = calls->subject,
                    .low = offsets[START],
                    .high = offsets[END],
                    .guess = OC_MAX(offsets[GUESS], offsets[START]),
                    .end = offsets[END],
                    .trusted = calls[GUESS].reply.version >= OC_RMQ_V5_2};
    return 0;
}

/* The guess, then its neighbour on the side that is still open, and then halves. */
static int64_t next_probe(const search *s) {
    if (s->probes < 2)
        return OC_MAX(s->low, OC_MIN(s->guess, s->high - 1));
    return s->low + (s->high - s->low) / 2;
}

static void narrow(search *s, const oc_peek *peek) {
    oc_time_lookup *lookup = s->lookup;
    s->probes++;
    if (peek->fault.reason != OC_REASON_NONE) {
        /* An account that may only look, as for a pull request's plan, still gets its answer. */
        bool settled = peek->fault.reason == OC_REASON_NOT_AUTHORIZED && s->trusted;
        lookup->fault = settled ? (oc_fault){0} : peek->fault;
        lookup->offset = settled && s->guess < s->end ? s->guess : OC_NO_OFFSET;
        lookup->record_time = 0;
        s->high = s->low;
    } else if (peek->offset == OC_NO_OFFSET) {
        s->high = peek->from;
    } else if (peek->time < lookup->time) {
        s->low = peek->offset + 1;
    } else {
        s->high = peek->from;
        lookup->offset = peek->offset;
        lookup->record_time = peek->time;
    }
}

static void finish(oc_rmq_client *client, const oc_rmq_layout *layout, searches open,
                   oc_arena *arena) {
    while (open.len > 0) {
        oc_peeks peeks = {0};
        OC_EACH (s, open)
            OC_PUSH(arena, peeks,
                    (oc_peek){
                        .partition = s->lookup->partition, .from = next_probe(s), .end = s->high});
        oc_rmq_peek_all(client, layout, peeks, arena);
        size_t kept = 0;
        for (size_t i = 0; i < peeks.len; i++) {
            narrow(&open.items[i], &peeks.items[i]);
            if (open.items[i].low < open.items[i].high)
                open.items[kept++] = open.items[i];
        }
        open.len = kept;
    }
}

int oc_rmq_find_times(oc_broker *broker, oc_time_lookups lookups, oc_arena *arena, oc_error *err) {
    oc_rmq_client *client = oc_rmq_start(broker);
    oc_rmq_layout layout;
    if (oc_rmq_locate(&layout, client, (oc_texts){0}, arena, err) < 0)
        return -1;
    oc_rmq_calls calls = {0};
    oc_error why;
    OC_EACH (lookup, lookups) {
        *lookup = (oc_time_lookup){lookup->partition, lookup->time, .offset = OC_NO_OFFSET};
        const char *master = NULL;
        if (oc_rmq_master(&master, &layout, lookup->partition.broker, &why) < 0)
            lookup->fault = oc_fault_of(arena, &why);
        else
            ask(&calls, master, lookup, arena);
    }
    oc_rmq_exchange(client, calls, arena);

    searches open = {0};
    for (size_t i = 0; i < calls.len; i += QUESTIONS) {
        oc_time_lookup *lookup = calls.items[i].subject;
        search s;
        if (begin_search(&s, &calls.items[i], &why) < 0)
            lookup->fault = oc_rmq_queue_fault(arena, &why);
        else if (s.low < s.high)
            OC_PUSH(arena, open, s);
    }
    finish(client, &layout, open, arena);
    return 0;
}
