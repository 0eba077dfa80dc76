/* Delivers by writing to a topic. Many records are in flight, and each is settled only once the
 * broker has acknowledged it and all before it. */
#include <string.h>

#include "deliverer.h"
#include "letter.h"

enum { ROOM_FOR_HEADERS = 2048 };
enum { QUEUE_SHIFT = 32 }; /* A tag is a queue's number, and a letter's within it. */

typedef struct {
    const char *name;
    size_t largest_sent;
} target;

typedef struct {
    oc_deliverer deliverer;
    const oc_recovery_order *order;
    oc_letter_buffer *buffer;
    oc_send_checks *checks;
    OC_VEC(target) targets;
    oc_sender *sender;
    size_t *first_failed; /* For each queue; SIZE_MAX if none has. */
    bool alone;           /* Whether the record on its way is the only one. */
    bool refused;         /* The recovery goes on, but with a new sender. */
    size_t suspects;      /* How many records are still to go alone, after a refused batch. */
} republisher;

/* Whether the record may be at fault, and not the cluster or the account. */
static bool is_refusal(const republisher *self, oc_reason reason) {
    return reason == OC_REASON_BROKER_REFUSED ||
           (self->order->parks &&
            (reason == OC_REASON_DELIVERY_FAILED || reason == OC_REASON_UNKNOWN_PARTITION));
}

/* A cluster that is away is a pause; anything else parks this record, or stops the recovery. */
static void fail_at(republisher *self, size_t queue, size_t nth, oc_error *err) {
    bool refusal = is_refusal(self, err->reason);
    if (refusal && self->alone && self->order->parks && oc_buffer_park(self->buffer, queue, err)) {
        self->refused = true;
        return;
    }
    self->first_failed[queue] = OC_MIN(self->first_failed[queue], nth);
    /* A batch is refused as a whole, and a person may well skip the record that is named. */
    self->refused |= refusal && !self->alone;
    if (self->refused && refusal)
        return;
    const oc_message *letter = &self->buffer->queues.items[queue].letters.items[nth]->message;
    oc_arena *scratch = oc_arena_new();
    oc_error_prefix(err, "stopped at %s",
                    oc_place_text(scratch, (oc_offset){letter->partition, letter->offset, NULL}));
    oc_arena_free(scratch);
    if (err->reason != OC_REASON_CLUSTER_UNREACHABLE &&
        err->reason != OC_REASON_PARTITION_UNAVAILABLE)
        err->reason = OC_REASON_DELIVERY_FAILED;
    /* What fails after the first may do so only because of it. */
    if (!self->checks->closed)
        oc_checks_fail_at(self->checks, letter, err);
}

static void on_sent(void *context, uint64_t tag, oc_fault fault) {
    if (fault.reason == OC_REASON_NONE)
        return;
    oc_error err;
    oc_error_set(&err, fault.reason, "%s", fault.message);
    fail_at(context, (size_t)(tag >> QUEUE_SHIFT), (uint32_t)tag, &err);
}

static int choose_target(target **out, int32_t *partition, const republisher *self,
                         const oc_message *letter, oc_error *err) {
    oc_letter_source to =
        self->order->deliver == OC_DELIVER_ORIGINAL
            ? oc_letter_origin(letter, self->order->broker_kind, &self->order->filter.headers)
            : (oc_letter_source){oc_bytes_of(self->order->to_topic), -1};
    if (to.topic.data == NULL)
        return oc_fail(
            err, OC_REASON_DELIVERY_FAILED,
            "its headers name no original topic; skip it, or republish to a named topic");
    *partition = to.partition;
    OC_EACH (each, self->targets) {
        *out = each;
        if (strncmp(each->name, to.topic.data, to.topic.len) == 0 &&
            each->name[to.topic.len] == '\0')
            return 0;
    }
    return oc_fail(err, OC_REASON_DELIVERY_FAILED, "its original topic is not among those checked");
}

static int make_copy(oc_message *out, target **to, const republisher *self,
                     const oc_message *letter, oc_arena *arena, oc_error *err) {
    *out = (oc_message){.key = letter->key, .value = letter->value};
    if (choose_target(to, &out->partition.id, self, letter, err) < 0)
        return -1;
    out->partition.topic = (*to)->name;
    out->headers = oc_letter_own_headers(letter, self->order, arena);
    OC_PUSH(
        arena, out->headers,
        (oc_header){OC_LETTER_ID_HEADER, oc_bytes_of(oc_letter_id(letter, self->order, arena))});
    return 0;
}

/* False if it is not its turn. A record that is larger than any that its topic has taken
 * goes alone: if the broker refuses it, it takes no earlier record with it, and no later one is on
 * its way to another partition. */
static bool send_letter(republisher *self, const oc_message *letter, size_t queue,
                        oc_duration until, oc_arena *arena) {
    size_t nth = self->buffer->queues.items[queue].head;
    target *to = NULL;
    oc_message copy;
    oc_error err;
    oc_arena_clear(arena, ROOM_FOR_HEADERS);
    bool sound = make_copy(&copy, &to, self, letter, arena, &err) == 0;
    size_t size = oc_letter_size(&copy);
    bool alone = !sound || size > to->largest_sent || self->suspects > 0;
    if (alone)
        self->sender->flush(self->sender);
    if (self->refused || !oc_checks_admit(self->checks, until))
        return false;
    self->alone = alone;
    self->suspects -= self->suspects > 0;
    uint64_t tag = (uint64_t)queue << QUEUE_SHIFT | nth;
    if (!sound || self->sender->send(self->sender, &copy, tag, &err) < 0) {
        self->sender->flush(self->sender); /* An earlier failure may be the cause. */
        fail_at(self, queue, nth, &err);
    } else if (alone) {
        self->sender->flush(self->sender);
        if (!self->refused)
            to->largest_sent = OC_MAX(to->largest_sent, size);
    }
    return true;
}

static bool hand_out(republisher *self, const oc_message *letter, size_t queue, oc_duration until,
                     oc_arena *arena) {
    if (oc_buffer_decide(self->buffer, queue) == OC_FATE_DELIVER &&
        !send_letter(self, letter, queue, until, arena))
        return false;
    self->buffer->queues.items[queue].head++;
    return !self->checks->closed;
}

static void hand_out_all(republisher *self, oc_duration until, oc_arena *arena) {
    OC_EACH (sequence, self->buffer->sequences) {
        size_t queue = 0;
        for (const oc_message *letter; (letter = oc_buffer_peek(&queue, self->buffer, *sequence));)
            if (!hand_out(self, letter, queue, until, arena))
                return;
    }
}

static void close_deliverer(oc_deliverer *deliverer) {
    republisher *self = (republisher *)deliverer;
    if (self->sender != NULL)
        self->sender->close(self->sender);
    self->sender = NULL;
}

/* What is not settled goes again, one by one, which finds the record at fault. */
static void settle(republisher *self) {
    for (size_t i = 0; i < self->buffer->queues.len; i++) {
        size_t head = self->buffer->queues.items[i].head;
        size_t arrived = OC_MIN(head, self->first_failed[i]);
        oc_buffer_settle(self->buffer, i, arrived);
        self->suspects += head - arrived;
        self->first_failed[i] = SIZE_MAX;
    }
    if (self->refused)
        close_deliverer(&self->deliverer); /* A sender takes nothing after a failure. */
    self->refused = false;
}

static void deliver(oc_deliverer *deliverer, oc_duration until) {
    republisher *self = (republisher *)deliverer;
    oc_broker *broker = self->checks->broker;
    oc_error err;
    if (self->sender == NULL &&
        broker->records->open_sender(&self->sender, broker, on_sent, self, &err) < 0) {
        oc_checks_fail(self->checks, &err);
        return;
    }
    oc_arena *scratch = oc_arena_new();
    hand_out_all(self, until, scratch);
    oc_arena_free(scratch);
    self->sender->flush(self->sender);
    settle(self);
}

oc_deliverer *oc_republisher_new(oc_letter_buffer *buffer, oc_send_checks *checks, oc_texts targets,
                                 oc_arena *arena) {
    republisher *self = OC_NEW(arena, republisher);
    *self = (republisher){.deliverer = {deliver, close_deliverer},
                          .order = buffer->index->order,
                          .buffer = buffer,
                          .checks = checks,
                          .first_failed = oc_alloc(arena, buffer->queues.len, sizeof(size_t))};
    for (size_t i = 0; i < buffer->queues.len; i++)
        self->first_failed[i] = SIZE_MAX;
    OC_EACH (name, targets)
        OC_PUSH(arena, self->targets, (target){.name = oc_text_copy(arena, *name)});
    return &self->deliverer;
}
