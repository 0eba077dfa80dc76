/* Sends one message at a time: a broker stores pipelined messages in any order. */
#include "message.h"
#include "offsetctl/clock.h"
#include "rocketmq.h"

typedef struct {
    oc_partition partition;
    const char *master;
    bool failed;
} queue;
typedef OC_VEC(queue) queues;

typedef struct {
    oc_sender base;
    oc_rmq_client *client;
    oc_arena *arena;
    oc_sent *sent;
    void *context;
    oc_map topics; /* To the queues that can be written. They stay fixed, so a key keeps its own. */
    size_t turn;   /* For messages with no key. */
} sender;

static int find_queues(queues **out, sender *self, const char *topic, oc_error *err) {
    *out = oc_map_get(&self->topics, topic);
    if (*out != NULL)
        return 0;
    topic = oc_text_copy(self->arena, topic);
    oc_rmq_layout layout;
    if (oc_rmq_locate(&layout, self->client, (oc_texts){&topic, 1, 1}, self->arena, err) < 0)
        return -1;
    const oc_rmq_route *route = oc_map_get(&layout.routes, topic);
    if (route->fault.reason != OC_REASON_NONE)
        return oc_fail(err, route->fault.reason, "%s", route->fault.message);
    *out = OC_NEW(self->arena, queues);
    OC_EACH (on, route->queues)
        for (int32_t id = 0; id < OC_MIN(on->writable, on->readable); id++)
            OC_PUSH(
                self->arena, **out,
                (queue){.partition = {topic, on->broker.name, id}, .master = on->broker.master});
    oc_map_put(&self->topics, topic, *out, self->arena);
    return 0;
}

static int choose_queue(queue **out, sender *self, const oc_message *message, oc_arena *scratch,
                        oc_error *err) {
    queues *all = NULL;
    if (find_queues(&all, self, message->partition.topic, err) < 0)
        return -1;
    *out = NULL;
    if (message->partition.id >= 0)
        *out = OC_SEARCH(*all, &message->partition, oc_by_partition);
    else if (all->len > 0)
        *out = &all->items[message->key.len > 0 ? oc_rmq_queue_for(message->key, all->len)
                                                : self->turn++ % all->len];
    if (*out == NULL)
        return oc_fail(err, OC_REASON_UNKNOWN_PARTITION, "%s cannot be written to",
                       message->partition.id >= 0 ? oc_partition_text(scratch, message->partition)
                                                  : message->partition.topic);
    return 0;
}

/* With no earlier deliveries counted, or a retry topic would send it straight back. */
static int deliver(sender *self, const queue *to, const oc_message *message, const char *properties,
                   oc_arena *scratch, oc_error *err) {
    if (to->failed)
        return oc_fail(err, OC_REASON_DELIVERY_FAILED, "an earlier message to its queue failed");
    uint32_t flags = 0;
    oc_bytes body = oc_rmq_body_for(&flags, message->value, scratch);
    oc_time born = message->time != 0 ? message->time : oc_clock_now();
    oc_rmq_calls calls = {0};
    oc_rmq_call *call =
        oc_rmq_add(&calls, to->master, OC_RMQ_SEND,
                   OC_RMQ_FIELDS({"producerGroup", "offsetctl"}, {"topic", to->partition.topic},
                                 {"defaultTopic", "TBW102"}, {"defaultTopicQueueNums", "4"},
                                 {"queueId", oc_rmq_number(scratch, to->partition.id)},
                                 {"sysFlag", oc_rmq_number(scratch, flags)},
                                 {"bornTimestamp", oc_rmq_number(scratch, born)}, {"flag", "0"},
                                 {"reconsumeTimes", "0"}, {"properties", properties}),
                   scratch);
    call->request.body = body;
    oc_rmq_exchange(self->client, calls, scratch);
    if (oc_rmq_check(call, err) == 0)
        return 0;
    if (call->reply.is_reply && err->reason != OC_REASON_NOT_AUTHORIZED)
        err->reason = OC_REASON_DELIVERY_FAILED;
    if (call->reply.is_reply && call->reply.code >= OC_RMQ_FLUSH_TIMED_OUT &&
        call->reply.code <= OC_RMQ_SLAVE_TIMED_OUT)
        return oc_wrap(err,
                       "the master has the message, but not durably, so a retry may repeat it");
    return -1;
}

static int send_message(oc_sender *base, const oc_message *message, uint64_t tag, oc_error *err) {
    sender *self = (sender *)base;
    oc_arena *scratch = oc_arena_new();
    queue *to = NULL;
    const char *properties = NULL;
    oc_rmq_begin(self->client);
    int rc = choose_queue(&to, self, message, scratch, err);
    if (rc == 0)
        rc = oc_rmq_properties_for(&properties, message, scratch, err);
    if (rc == 0) {
        oc_error why;
        to->failed = deliver(self, to, message, properties, scratch, &why) < 0;
        self->sent(self->context, tag, to->failed ? oc_fault_of(scratch, &why) : (oc_fault){0});
    }
    oc_arena_free(scratch);
    return rc;
}

static void flush(oc_sender *base) {
    (void)base; /* Nothing is ever in flight. */
}

static void close_sender(oc_sender *base) {
    sender *self = (sender *)base;
    oc_rmq_client_free(self->client);
    oc_arena_free(self->arena);
}

int oc_rmq_open_sender(oc_sender **out, oc_broker *broker, oc_sent *sent, void *context,
                       oc_error *err) {
    (void)err;
    oc_arena *arena = oc_arena_new();
    sender *self = OC_NEW(arena, sender);
    *self = (sender){.base = {send_message, flush, close_sender},
                     .client = oc_rmq_fork(broker),
                     .arena = arena,
                     .sent = sent,
                     .context = context};
    *out = &self->base;
    return 0;
}
