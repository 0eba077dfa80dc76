/* Delivers through a hook, and unblocks each key straight after its last record. Sequences go side
 * by side, in lanes that keep their connections. */
#include "deliverer.h"
#include "hook_call.h"
#include "letter.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"
#include "offsetctl/base/thread.h"
#include "offsetctl/hooks.h"

enum { MOST_LANES = 16 };
static const oc_duration retry_pauses[] = {200, 600, 1800};
#define LONGEST_RETRY_PAUSE (30 * OC_SECOND)

typedef struct hook_deliverer hook_deliverer;

typedef struct {
    hook_deliverer *deliverer;
    OC_VEC(oc_sequence) sequences;
    size_t current; /* It stays with a sequence for as long as a record of it is unfinished. */
    oc_http *http;
    oc_redis *redis;

    /* The record in hand. */
    size_t queue;
    bool delivered;
    size_t failures;
    oc_duration retry_at;
} lane;

struct hook_deliverer {
    oc_deliverer deliverer;
    const oc_recovery_order *order;
    oc_letter_buffer *buffer;
    oc_send_checks *checks;
    OC_VEC(lane) lanes;
    oc_duration until;
};

static void pause_before_retry(lane *self, oc_duration retry_after) {
    oc_duration pause = OC_MAX(retry_pauses[self->failures], retry_after);
    self->retry_at = oc_clock_uptime() + OC_MIN(pause, LONGEST_RETRY_PAUSE);
    self->failures++;
}

/* True if the recovery goes on all the same. `skip` must get past any letter, also one whose key no
 * hook can take, and a key that stays blocked loses no record. */
static bool give_up(lane *self, const oc_message *letter, oc_error *err, oc_arena *arena) {
    const oc_recovery_order *order = self->deliverer->order;
    const char *place = oc_place_text(arena, (oc_offset){letter->partition, letter->offset, NULL});
    if (oc_letter_is_skipped(letter, order)) {
        oc_log(OC_LOG_WARNING, "%s: the key of %s stays blocked: %s", order->name, place,
               err->message);
        self->deliverer->checks->failed_unblocks++;
        return true;
    }
    if (!self->delivered && order->parks &&
        oc_buffer_park(self->deliverer->buffer, self->queue, err))
        return true;
    if (self->delivered)
        oc_error_prefix(err, "stopped at %s: the hook %s did not unblock its key", place,
                        order->unblock_hook->name);
    else
        oc_error_prefix(err, "stopped at %s: the hook %s did not take it", place,
                        order->deliver_hook->name);
    err->reason = self->delivered ? OC_REASON_UNBLOCK_FAILED : OC_REASON_DELIVERY_FAILED;
    oc_checks_fail_at(self->deliverer->checks, letter, err);
    return false;
}

/* True once the call needs no repeating. */
static bool call_hook(lane *self, const oc_message *letter, oc_arena *arena) {
    const oc_recovery_order *order = self->deliverer->order;
    oc_action_failure failure = {0};
    oc_error err;
    int rc = 0;
    if (self->delivered && self->redis != NULL) {
        rc = oc_redis_unblock(self->redis, letter->key, arena, &err);
    } else {
        oc_action action = self->delivered ? oc_unblock_call(letter, order, arena)
                                           : oc_deliver_call(letter, order, arena);
        rc = oc_action_run(&failure, &action, self->http, arena, &err);
    }
    if (rc < 0 && self->failures < OC_COUNT(retry_pauses)) {
        pause_before_retry(self, failure.retry_after);
        return false;
    }
    self->failures = 0;
    return rc == 0 || give_up(self, letter, &err, arena);
}

static bool deliver_letter(lane *self, const oc_message *letter, oc_arena *arena) {
    const hook_deliverer *deliverer = self->deliverer;
    if (!self->delivered)
        self->delivered = oc_buffer_decide(deliverer->buffer, self->queue) != OC_FATE_DELIVER ||
                          (oc_checks_admit(deliverer->checks, deliverer->until) &&
                           call_hook(self, letter, arena));
    return self->delivered;
}

static bool unblock_if_last(lane *self, const oc_message *letter, oc_arena *arena) {
    const hook_deliverer *deliverer = self->deliverer;
    size_t queue = self->queue;
    if (deliverer->order->unblock_hook == NULL ||
        oc_buffer_decide(deliverer->buffer, queue) == OC_FATE_PARK)
        return true;
    const oc_key *key = oc_keys_find(&deliverer->buffer->index->keys, letter->key);
    if (key == NULL || !oc_key_ends_at(key, queue, letter->offset, deliverer->buffer->positions))
        return true;
    oc_unblocking answer = oc_checks_unblocking(deliverer->checks, key);
    return answer == OC_UNBLOCK_NEVER ||
           (answer == OC_UNBLOCK_NOW && call_hook(self, letter, arena));
}

static bool finish_letter(lane *self, const oc_message *letter, size_t queue) {
    oc_arena *scratch = oc_arena_new();
    self->queue = queue;
    bool finished = deliver_letter(self, letter, scratch) && unblock_if_last(self, letter, scratch);
    oc_arena_free(scratch);
    if (finished) {
        oc_letter_buffer *buffer = self->deliverer->buffer;
        oc_buffer_settle(buffer, queue, buffer->queues.items[queue].head + 1);
        self->delivered = false;
    }
    return finished;
}

static void run_lane(void *item, oc_arena *arena) {
    (void)arena;
    lane *self = item;
    const hook_deliverer *deliverer = self->deliverer;
    for (size_t dry = 0; dry < self->sequences.len && !deliverer->checks->closed;) {
        oc_duration now = oc_clock_uptime();
        if (now >= deliverer->until || !oc_checks_have_permit(deliverer->checks))
            return;
        size_t queue = 0;
        const oc_message *letter =
            oc_buffer_peek(&queue, deliverer->buffer, self->sequences.items[self->current]);
        dry = letter == NULL ? dry + 1 : 0;
        if (letter != NULL && now < self->retry_at)
            oc_clock_sleep(OC_MIN(self->retry_at, deliverer->until) - now);
        else if (letter == NULL || finish_letter(self, letter, queue))
            self->current = (self->current + 1) % self->sequences.len;
    }
}

static void deliver(oc_deliverer *base, oc_duration until) {
    hook_deliverer *deliverer = (hook_deliverer *)base;
    oc_arena *scratch = oc_arena_new();
    deliverer->until = until;
    OC_PARALLEL(run_lane, deliverer->lanes, scratch);
    oc_arena_free(scratch);
}

static void close_deliverer(oc_deliverer *base) {
    OC_EACH (each, ((hook_deliverer *)base)->lanes) {
        oc_http_free(each->http);
        oc_redis_free(each->redis);
    }
}

static lane new_lane(hook_deliverer *deliverer) {
    const oc_hook_config *unblock = deliverer->order->unblock_hook;
    lane made = {.deliverer = deliverer, .http = oc_http_new()};
    if (unblock != NULL && unblock->kind == OC_HOOK_REDIS)
        made.redis = oc_redis_new(&unblock->redis, unblock->timeout);
    return made;
}

oc_deliverer *oc_hook_deliverer_new(oc_letter_buffer *buffer, oc_send_checks *checks,
                                    oc_arena *arena) {
    hook_deliverer *deliverer = OC_NEW(arena, hook_deliverer);
    *deliverer = (hook_deliverer){.deliverer = {deliver, close_deliverer},
                                  .order = buffer->index->order,
                                  .buffer = buffer,
                                  .checks = checks};
    for (size_t i = 0; i < buffer->sequences.len; i++) {
        if (i < MOST_LANES)
            OC_PUSH(arena, deliverer->lanes, new_lane(deliverer));
        OC_PUSH(arena, deliverer->lanes.items[i % MOST_LANES].sequences,
                buffer->sequences.items[i]);
    }
    return &deliverer->deliverer;
}
