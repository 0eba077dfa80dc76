/* Produces records in order, and with no gap after one that failed.
 *
 * The producer is idempotent, so the broker refuses whatever follows a batch that it did not take.
 * But it takes any first batch from a producer that it does not know yet, so nothing follows a
 * partition's first record until that one is acknowledged. */
#include <inttypes.h>

#include "kafka.h"
#include "offsetctl/base/clock.h"

/* The library spins while a batch that is due waits behind another of its partition. So batches are
 * large, and linger unless we wait for them. The cautious size is for a topic whose limit we may
 * not read. */
enum { USUAL_BATCH = 1000 * 1000, CAUTIOUS_BATCH = 256 * 1024, BATCH_OVERHEAD = 128 };
enum { KEYLESS_RUN = 1000, POLL_EVERY = 256, NUDGES = 5, NUDGE_MS = 20, ANSWER_MS = 20 };

static const oc_property sender_fixed[] = {
    {"enable.idempotence", "true"}, {"enable.gapless.guarantee", "true"},    {"acks", "all"},
    {"max.in.flight", "5"},         {"delivery.report.only.error", "false"}, {NULL, NULL}};

typedef enum { UNTRIED, TRYING, PROVEN, FAILED } lane_state;

typedef struct {
    const char *name;
    int32_t partitions;
    lane_state *lanes;
    rd_kafka_topic_t *topic; /* NULL until the current handle sends to it. */
} target;

typedef struct {
    oc_sender sender;
    oc_arena *arena;
    oc_sent *sent;
    void *context;
    oc_kafka_client admin, producer;
    oc_kafka_role role;
    int64_t batch_size;
    OC_VEC(target *) targets;
    oc_map by_name;
    size_t pending, keyless;
    int nudges; /* Left for the current handle. */
} kafka_sender;

static void set_defaults(kafka_sender *self) {
    oc_duration timeout = OC_MAX(OC_MIN(self->producer.cluster->timeout, OC_HOUR), OC_SECOND);
    const oc_property defaults[] = {
        {"batch.size", oc_format(self->arena, "%" PRId64, self->batch_size)},
        {"message.timeout.ms", oc_format(self->arena, "%" PRId64, timeout)},
        {"message.max.bytes", "67108864"}, /* Whether a record is too large is for its topic. */
        {"linger.ms", self->sender.is_flushed_seldom ? "40" : "8"},
        {"queue.buffering.max.kbytes", "65536"},
        {"queue.buffering.max.messages", "30000"},
        {NULL, NULL}};
    self->role.defaults = oc_copy(self->arena, defaults, OC_COUNT(defaults), sizeof *defaults);
}

static int explain(const kafka_sender *self, const char *topic, rd_kafka_resp_err_t error,
                   oc_error *err) {
    bool dropped = error == RD_KAFKA_RESP_ERR__PURGE_QUEUE || error == RD_KAFKA_RESP_ERR__FATAL ||
                   error == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT;
    rd_kafka_resp_err_t cause =
        dropped ? rd_kafka_fatal_error(self->producer.handle, NULL, 0) : error;
    if (cause == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED)
        return oc_fail(
            err, OC_REASON_NOT_AUTHORIZED,
            "not authorized to write to topic \"%s\"; grant Write "
            "on it, and before Kafka 2.8 also IdempotentWrite on the cluster (with MSK's IAM, "
            "kafka-cluster:WriteDataIdempotently)",
            topic);
    if (oc_kafka_is_denial(cause))
        return oc_fail(err, OC_REASON_NOT_AUTHORIZED,
                       "not authorized to write to topic \"%s\"; grant Write on it", topic);
    if (error == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT || oc_kafka_is_cut_off(&self->producer))
        return oc_kafka_fail(&self->producer, err);
    return oc_fail(err, OC_REASON_BROKER_REFUSED, "cannot write to topic \"%s\": %s", topic,
                   dropped ? "an earlier record failed" : oc_kafka_error_text(error));
}

static void report(kafka_sender *self, rd_kafka_event_t *event) {
    lane_state *lane = NULL; /* An event's messages share one partition, or failed before that. */
    for (const rd_kafka_message_t *message; (message = rd_kafka_event_message_next(event));) {
        const char *topic = rd_kafka_topic_name(message->rkt);
        oc_fault fault = {0};
        oc_error err;
        if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
            explain(self, topic, message->err, &err);
            fault = (oc_fault){err.reason, err.message};
        }
        if (lane == NULL || fault.reason != OC_REASON_NONE) {
            target *to = oc_map_get(&self->by_name, topic);
            bool known = message->partition >= 0 && message->partition < to->partitions;
            lane = known ? &to->lanes[message->partition] : NULL;
        }
        if (lane != NULL && *lane != FAILED)
            *lane = fault.reason == OC_REASON_NONE ? PROVEN : FAILED;
        self->pending--;
        self->sent(self->context, (uintptr_t)message->_private, fault);
    }
}

/* Reports what has been answered, waiting up to `wait` for the first. */
static void serve(kafka_sender *self, oc_duration wait) {
    oc_kafka_client *client = &self->producer;
    for (oc_duration until = oc_clock_uptime() + wait;; until = 0) {
        rd_kafka_event_t *event = oc_kafka_await(client, until);
        if (event == NULL && oc_kafka_is_cut_off(client)) {
            rd_kafka_purge(client->handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
            event = rd_kafka_queue_poll(client->events, (int)wait);
        } else if (event != NULL) {
            client->outages = 0;
        } else if (rd_kafka_fatal_error(client->handle, NULL, 0) != RD_KAFKA_RESP_ERR_NO_ERROR) {
            /* The library's own purge misses a batch that is on its way back for a retry. */
            rd_kafka_purge(client->handle, RD_KAFKA_PURGE_F_QUEUE);
        }
        if (event == NULL)
            return;
        if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_DR)
            report(self, event);
        rd_kafka_event_destroy(event);
    }
}

/* Reports what has been answered. If nothing has, it first sends what lingers. */
static void await_answers(kafka_sender *self) {
    size_t before = self->pending;
    serve(self, 0);
    if (self->pending < before)
        return;
    rd_kafka_flush(self->producer.handle, 1);
    serve(self, ANSWER_MS);
}

/* A new producer asks for its id before it has a broker to ask, and then waits half a second,
 * unless an answer with metadata comes first. */
static void nudge(kafka_sender *self) {
    const struct rd_kafka_metadata *metadata = NULL;
    if (rd_kafka_metadata(self->producer.handle, 0, NULL, &metadata, NUDGE_MS) == 0)
        rd_kafka_metadata_destroy(metadata);
    await_answers(self);
}

static void flush(oc_sender *sender) {
    kafka_sender *self = (kafka_sender *)sender;
    for (; self->pending > 0 && self->nudges > 0; self->nudges--)
        nudge(self);
    self->nudges = 0;
    while (self->pending > 0)
        await_answers(self);
}

static void disconnect(kafka_sender *self) {
    OC_EACH (each, self->targets) {
        target *to = *each;
        if (to->topic != NULL)
            rd_kafka_topic_destroy(to->topic);
        to->topic = NULL;
        for (int32_t id = 0; id < to->partitions; id++)
            to->lanes[id] = to->lanes[id] == FAILED ? FAILED : UNTRIED;
    }
    oc_kafka_abandon(&self->producer);
}

static int add_target(target **out, kafka_sender *self, const char *name, oc_error *err) {
    oc_kafka_catalog catalog = {.arena = self->arena};
    const oc_kafka_topic *known = oc_kafka_catalog_add(&catalog, name);
    oc_kafka_begin(&self->admin);
    if (oc_kafka_describe(&self->admin, &catalog, err) < 0 ||
        oc_kafka_read_settings(&self->admin, &catalog, err) < 0)
        return -1;
    if (known->fault.reason != OC_REASON_NONE)
        return oc_fail(err, known->fault.reason, "%s", known->fault.message);
    /* The library never splits a batch that its topic finds too large. */
    int64_t room = known->largest_batch > 0 ? OC_MAX(known->largest_batch - BATCH_OVERHEAD, 1)
                                            : CAUTIOUS_BATCH;
    if (room < self->batch_size) {
        flush(&self->sender);
        disconnect(self);
        self->batch_size = room;
    }
    *out = OC_NEW(self->arena, target);
    **out = (target){.name = known->name,
                     .partitions = (int32_t)known->leaders.len,
                     .lanes = oc_alloc(self->arena, known->leaders.len, sizeof(lane_state))};
    OC_PUSH(self->arena, self->targets, *out);
    oc_map_put(&self->by_name, known->name, *out, self->arena);
    return 0;
}

static int find_target(target **out, kafka_sender *self, const char *name, oc_error *err) {
    *out = oc_map_get(&self->by_name, name);
    if (*out == NULL && add_target(out, self, name, err) < 0)
        return -1;
    if ((*out)->topic != NULL)
        return 0;
    if (self->producer.handle == NULL) {
        set_defaults(self);
        self->nudges = NUDGES;
    }
    if (oc_kafka_connect(&self->producer, err) < 0)
        return -1;
    (*out)->topic = rd_kafka_topic_new(self->producer.handle, name, NULL);
    return (*out)->topic != NULL ? 0 : explain(self, name, rd_kafka_last_error(), err);
}

static int32_t choose_partition(kafka_sender *self, const target *to, const oc_message *message) {
    if (message->partition.id >= 0)
        return message->partition.id;
    if (message->key.data == NULL)
        return (int32_t)(self->keyless++ / KEYLESS_RUN % (size_t)to->partitions);
    return rd_kafka_msg_partitioner_murmur2(to->topic, message->key.data, message->key.len,
                                            to->partitions, NULL, NULL);
}

static rd_kafka_resp_err_t produce(kafka_sender *self, const target *to, int32_t id,
                                   const oc_message *message, uint64_t tag) {
    _Static_assert(sizeof(void *) >= sizeof tag, "a tag travels as the message's pointer");
    rd_kafka_headers_t *headers =
        message->headers.len > 0 ? rd_kafka_headers_new(message->headers.len) : NULL;
    OC_EACH (header, message->headers)
        rd_kafka_header_add(headers, header->name, -1, header->value.data,
                            (ssize_t)header->value.len);
    const rd_kafka_vu_t fields[] = {
        {RD_KAFKA_VTYPE_RKT, {.rkt = to->topic}},
        {RD_KAFKA_VTYPE_PARTITION, {.i32 = id}},
        {RD_KAFKA_VTYPE_KEY, {.mem = {(void *)message->key.data, message->key.len}}},
        {RD_KAFKA_VTYPE_VALUE, {.mem = {(void *)message->value.data, message->value.len}}},
        {RD_KAFKA_VTYPE_TIMESTAMP, {.i64 = message->time}},
        {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
        {RD_KAFKA_VTYPE_OPAQUE, {.ptr = (void *)(uintptr_t)tag}},
        {RD_KAFKA_VTYPE_HEADERS, {.headers = headers}}};
    rd_kafka_error_t *error = rd_kafka_produceva(self->producer.handle, fields, OC_COUNT(fields));
    if (error == NULL)
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    rd_kafka_resp_err_t code = rd_kafka_error_code(error);
    rd_kafka_error_destroy(error);
    if (headers != NULL)
        rd_kafka_headers_destroy(headers);
    return code;
}

static int send_message(oc_sender *sender, const oc_message *message, uint64_t tag, oc_error *err) {
    kafka_sender *self = (kafka_sender *)sender;
    target *to = NULL;
    if (find_target(&to, self, message->partition.topic, err) < 0)
        return -1;
    int32_t id = choose_partition(self, to, message);
    if (id >= to->partitions)
        return oc_fail(err, OC_REASON_UNKNOWN_PARTITION,
                       "topic \"%s\" does not have the partition that it came from", to->name);
    lane_state *lane = &to->lanes[id];
    if (self->pending % POLL_EVERY == POLL_EVERY - 1)
        serve(self, 0);
    while (*lane == TRYING && self->pending > 0)
        await_answers(self);
    rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR__PURGE_QUEUE;
    while (*lane == UNTRIED || *lane == PROVEN) {
        error = produce(self, to, id, message, tag);
        if (error == RD_KAFKA_RESP_ERR_NO_ERROR) {
            *lane = *lane == UNTRIED ? TRYING : PROVEN;
            self->pending++;
            return 0;
        }
        if (error != RD_KAFKA_RESP_ERR__QUEUE_FULL || self->pending == 0)
            break;
        error = RD_KAFKA_RESP_ERR__PURGE_QUEUE;
        await_answers(self);
    }
    *lane = FAILED;
    return explain(self, to->name, error, err);
}

static void close_sender(oc_sender *sender) {
    kafka_sender *self = (kafka_sender *)sender;
    disconnect(self);
    oc_kafka_release(&self->producer);
    oc_kafka_release(&self->admin);
    oc_arena_free(self->arena);
}

int oc_kafka_open_sender(oc_sender **out, oc_broker *broker, oc_sent *sent, void *context,
                         oc_error *err) {
    const oc_kafka *kafka = (oc_kafka *)broker;
    oc_arena *arena = oc_arena_new();
    kafka_sender *self = OC_NEW(arena, kafka_sender);
    *self = (kafka_sender){.sender = {.send = send_message, .flush = flush, .close = close_sender},
                           .arena = arena,
                           .sent = sent,
                           .context = context,
                           .batch_size = USUAL_BATCH,
                           .admin = {.cluster = &kafka->cluster, .role = kafka->admin.role},
                           .producer = {.cluster = &kafka->cluster, .role = &self->role},
                           .role = {.type = RD_KAFKA_PRODUCER, .fixed = sender_fixed}};
    set_defaults(self);
    *out = NULL;
    if (oc_kafka_check(&self->producer, err) < 0) {
        close_sender(&self->sender);
        return -1;
    }
    *out = &self->sender;
    return 0;
}
