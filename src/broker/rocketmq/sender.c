/* Sends one message at a time: a broker stores pipelined messages in any order. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"
#include "pull.h"

enum { POSITION_DIGITS = 16, INDEXING_PAUSE_MS = 5 };

typedef struct {
    oc_partition partition;
    const char *master;
    bool failed;
    int64_t end; /* Of a retry queue, after the last message that was seen to arrive; or 0. */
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

static size_t place_of(sender *self, const oc_message *message, size_t count) {
    oc_bytes group = oc_rmq_message_group(message);
    if (group.len > 0)
        return oc_rmq_queue_for_group(group, count);
    return message->key.len > 0 ? oc_rmq_queue_for(message->key, count) : self->turn++ % count;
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
        *out = &all->items[place_of(self, message, all->len)];
    if (*out == NULL)
        return oc_fail(err, OC_REASON_UNKNOWN_PARTITION, "%s cannot be written to",
                       message->partition.id >= 0 ? oc_partition_text(scratch, message->partition)
                                                  : message->partition.topic);
    return 0;
}

/* A message's id ends in its position in the commit log. */
static int read_receipt(oc_rmq_stored *out, const oc_rmq_call *send, oc_error *err) {
    const char *id = oc_properties_get(send->reply.fields, "msgId");
    if (id == NULL || strlen(id) < POSITION_DIGITS ||
        !oc_rmq_reply_count(&out->offset, &send->reply, "queueOffset") || out->offset == INT64_MAX)
        return oc_rmq_malformed(send, "the receipt for a message", err);
    out->log_position = strtoull(id + strlen(id) - POSITION_DIGITS, NULL, 16);
    return 0;
}

static bool brings(const oc_rmq_call *pull, const oc_rmq_stored *sent) {
    oc_rmq_pulled pulled;
    oc_rmq_stored first;
    oc_error ignored;
    return oc_rmq_read_pull(&pulled, pull, &ignored) == 0 &&
           oc_rmq_message_take(&first, &pulled.messages, &ignored) == 0 &&
           first.log_position == sent->log_position;
}

/* While an ordered consumer of the group holds a lock, a broker turns a retry into a dead letter,
 * and still reports success. The receipt names no topic, so the message is looked for in both. */
static int confirm_retry(sender *self, queue *to, const oc_rmq_call *send, oc_arena *scratch,
                         oc_error *err) {
    oc_rmq_stored sent = {0};
    if (read_receipt(&sent, send, err) < 0)
        return -1;
    bool follows_last = to->end > 0 && sent.offset == to->end;
    to->end = sent.offset + 1;
    if (follows_last)
        return 0;
    oc_partition letters = {
        oc_dead_letter_topic_of(oc_group_of_retries(to->partition.topic), scratch),
        to->partition.broker, 0};
    for (oc_duration pause = INDEXING_PAUSE_MS;; pause *= 2) {
        oc_rmq_calls pulls = {0};
        oc_rmq_add_pull(&pulls, to->master, OC_RMQ_READING_GROUP, to->partition, sent.offset, 1,
                        scratch);
        oc_rmq_add_pull(&pulls, to->master, OC_RMQ_READING_GROUP, letters, sent.offset, 1, scratch);
        oc_rmq_exchange(self->client, pulls, scratch);
        if (brings(&pulls.items[0], &sent))
            return 0;
        if (brings(&pulls.items[1], &sent))
            return oc_fail(err, OC_REASON_DELIVERY_FAILED,
                           "the broker made it a dead letter again, as it does for up to a minute "
                           "after an ordered consumer was killed. Then add the copy to skip: "
                           "{partition: \"%s\", offset: %" PRId64 "}",
                           oc_partition_label(scratch, letters), sent.offset);
        oc_rmq_pulled pulled;
        if (oc_rmq_read_pull(&pulled, &pulls.items[0], err) < 0)
            return oc_wrap(err, "cannot see whether it has reached %s", to->partition.topic);
        if (oc_clock_uptime() + pause >= self->client->deadline.send_by)
            return oc_fail(err, OC_REASON_DELIVERY_FAILED,
                           "the broker took it, but it has not appeared in %s",
                           to->partition.topic);
        oc_clock_sleep(pause);
    }
}

/* With no earlier deliveries counted, and a limit above that, or a retry topic would send it
 * straight back. The limit is not stored, so the group's own holds from then on. */
static int deliver(sender *self, queue *to, const oc_message *message, const char *properties,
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
                                 {"reconsumeTimes", "0"}, {"maxReconsumeTimes", "1"},
                                 {"properties", properties}),
                   scratch);
    call->request.body = body;
    oc_rmq_exchange(self->client, calls, scratch);
    bool is_retry = oc_role_of_topic(to->partition.topic) == OC_TOPIC_RETRIES;
    if (oc_rmq_check(call, err) == 0)
        return is_retry ? confirm_retry(self, to, call, scratch, err) : 0;
    /* The broker's remark can quote the message's properties, which must stay out of the ledger. */
    if (call->reply.is_reply && err->reason != OC_REASON_NOT_AUTHORIZED) {
        oc_log(OC_LOG_WARNING, "%s", err->message);
        oc_error_set(err, OC_REASON_DELIVERY_FAILED,
                     "%s refused it with code %" PRId64 "; offsetctl's log has the reason",
                     call->address, call->reply.code);
    }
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
    *self = (sender){.base = {.send = send_message, .flush = flush, .close = close_sender},
                     .client = oc_rmq_fork(broker),
                     .arena = arena,
                     .sent = sent,
                     .context = context};
    *out = &self->base;
    return 0;
}
