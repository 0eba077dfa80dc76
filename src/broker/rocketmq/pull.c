#include "pull.h"

enum { PEEKS_AT_ONCE = 128 }; /* Each brings a whole message, which may be megabytes. */

oc_rmq_call *oc_rmq_add_pull(oc_rmq_calls *calls, const char *master, const char *group,
                             oc_partition queue, int64_t offset, int64_t most, oc_arena *arena) {
    const char *with_subscription = "4"; /* And so with no commit, and no waiting. */
    return oc_rmq_add(calls, master, OC_RMQ_PULL,
                      OC_RMQ_FIELDS({"consumerGroup", group}, {"topic", queue.topic},
                                    {"queueId", oc_rmq_number(arena, queue.id)},
                                    {"queueOffset", oc_rmq_number(arena, offset)},
                                    {"maxMsgNums", oc_rmq_number(arena, most)},
                                    {"sysFlag", with_subscription}, {"commitOffset", "0"},
                                    {"suspendTimeoutMillis", "0"}, {"subscription", "*"},
                                    {"subVersion", "0"}, {"expressionType", "TAG"}),
                      arena);
}

int oc_rmq_read_pull(oc_rmq_pulled *out, const oc_rmq_call *call, oc_error *err) {
    *out = (oc_rmq_pulled){0};
    bool has_none = oc_rmq_answered(call, OC_RMQ_PULL_AT_END) ||
                    oc_rmq_answered(call, OC_RMQ_PULL_AGAIN) ||
                    oc_rmq_answered(call, OC_RMQ_PULL_OUT_OF_RANGE);
    if (!has_none && oc_rmq_check(call, err) < 0) {
        if (err->reason == OC_REASON_NOT_AUTHORIZED)
            return oc_wrap(err, "reading messages needs Sub on the topic and on the group "
                                "TOOLS_CONSUMER, and a topic that is readable (updateTopic -p 6)");
        return -1;
    }
    if (!oc_rmq_reply_count(&out->next, &call->reply, "nextBeginOffset") ||
        !oc_rmq_reply_count(&out->start, &call->reply, "minOffset") ||
        (!has_none && call->reply.body.len == 0))
        return oc_rmq_malformed(call, "the result of a pull", err);
    if (!has_none)
        out->messages = call->reply.body;
    return 0;
}

/* A peek that is under way. */
typedef struct {
    oc_peek *peek;
    const char *master;
    int64_t position;
} probe;
typedef OC_VEC(probe) probes;

/* Ends the probe, or moves it past messages that are gone. */
static int advance(probe *p, const oc_rmq_call *call, oc_error *err) {
    oc_rmq_pulled pulled;
    oc_rmq_stored first;
    int64_t asked = p->position;
    p->position = p->peek->end;
    if (oc_rmq_read_pull(&pulled, call, err) < 0)
        return -1;
    if (pulled.messages.len == 0) {
        if (pulled.next > asked)
            p->position = pulled.next;
        else if (oc_rmq_answered(call, OC_RMQ_PULL_AGAIN))
            return oc_rmq_check(call, err);
        return 0;
    }
    if (oc_rmq_message_take(&first, &pulled.messages, err) < 0)
        return oc_wrap(err, "%s", call->address);
    if (first.offset < asked)
        return oc_rmq_malformed(call, "a message's offset", err);
    if (first.offset < p->peek->end) {
        p->peek->offset = first.offset;
        p->peek->time = first.stored_at;
    }
    return 0;
}

/* Runs the last few of `waiting`, and puts back those that must go on. */
static void run_some(oc_rmq_client *client, probes *waiting, oc_arena *arena) {
    oc_arena *scratch = oc_arena_new();
    size_t count = OC_MIN(waiting->len, (size_t)PEEKS_AT_ONCE);
    waiting->len -= count;
    probe *batch = oc_copy(scratch, waiting->items + waiting->len, count, sizeof *batch);
    oc_rmq_calls calls = {0};
    for (probe *p = batch; p < batch + count; p++)
        oc_rmq_add_pull(&calls, p->master, OC_RMQ_READING_GROUP, p->peek->partition, p->position, 1,
                        scratch)
            ->subject = p;
    oc_rmq_exchange(client, calls, scratch);
    OC_EACH (call, calls) {
        probe *p = call->subject;
        oc_error err;
        if (advance(p, call, &err) < 0)
            p->peek->fault = oc_rmq_queue_fault(arena, &err);
        else if (p->position < p->peek->end)
            OC_PUSH(arena, *waiting, *p);
    }
    oc_arena_free(scratch);
}

void oc_rmq_peek_all(oc_rmq_client *client, const oc_rmq_layout *layout, oc_peeks peeks,
                     oc_arena *arena) {
    probes waiting = {0};
    OC_EACH (peek, peeks) {
        *peek = (oc_peek){peek->partition, peek->from, peek->end, .offset = OC_NO_OFFSET};
        probe p = {.peek = peek, .position = peek->from};
        oc_error err;
        if (oc_rmq_master(&p.master, layout, peek->partition.broker, &err) < 0)
            peek->fault = oc_fault_of(arena, &err);
        else if (peek->from < peek->end)
            OC_PUSH(arena, waiting, p);
    }
    while (waiting.len > 0)
        run_some(client, &waiting, arena);
}

int oc_rmq_peek(oc_broker *broker, oc_peeks peeks, oc_arena *arena, oc_error *err) {
    oc_rmq_client *client = oc_rmq_start(broker);
    oc_rmq_layout layout;
    if (oc_rmq_locate(&layout, client, (oc_texts){0}, arena, err) < 0)
        return -1;
    oc_rmq_peek_all(client, &layout, peeks, arena);
    return 0;
}
