/* Delivers through a hook, and unblocks each key straight after its last record. Strands go side by
 * side, in lanes that keep their connections. */
#include "courier.h"
#include "hook_call.h"
#include "letter.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"
#include "offsetctl/base/thread.h"
#include "redis.h"

enum { MOST_LANES = 16 };
static const oc_duration retry_pauses[] = {200, 600, 1800};
#define LONGEST_RETRY_PAUSE (30 * OC_SECOND)

typedef struct hook_courier hook_courier;

typedef struct {
    hook_courier *courier;
    OC_VEC(oc_strand) strands;
    size_t current; /* It stays with a strand for as long as a record of it is unfinished. */
    oc_http *http;
    oc_redis *redis;

    /* The record in hand. */
    bool delivered;
    size_t failures;
    oc_duration retry_at;
} lane;

struct hook_courier {
    oc_courier courier;
    const oc_recovery_order *order;
    oc_window *window;
    oc_gate *gate;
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
    const oc_recovery_order *order = self->courier->order;
    const char *place = oc_place_text(arena, (oc_offset){letter->partition, letter->offset, NULL});
    if (oc_letter_is_skipped(letter, order)) {
        oc_log(OC_LOG_WARNING, "%s: the key of %s stays blocked: %s", order->name, place,
               err->message);
        self->courier->gate->failed_unblocks++;
        return true;
    }
    if (self->delivered)
        oc_error_prefix(err, "stopped at %s: the hook %s did not unblock its key", place,
                        order->unblock_hook->name);
    else
        oc_error_prefix(err, "stopped at %s: the hook %s did not take it", place,
                        order->deliver_hook->name);
    err->reason = self->delivered ? OC_REASON_UNBLOCK_FAILED : OC_REASON_DELIVERY_FAILED;
    oc_gate_fail_at(self->courier->gate, letter, err);
    return false;
}

/* True once the call needs no repeating. */
static bool call_hook(lane *self, const oc_message *letter, oc_arena *arena) {
    const oc_recovery_order *order = self->courier->order;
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
    const hook_courier *courier = self->courier;
    if (!self->delivered)
        self->delivered =
            oc_letter_is_skipped(letter, courier->order) ||
            (oc_gate_admit(courier->gate, courier->until) && call_hook(self, letter, arena));
    return self->delivered;
}

static bool unblock_if_last(lane *self, const oc_message *letter, size_t track, oc_arena *arena) {
    const hook_courier *courier = self->courier;
    if (courier->order->unblock_hook == NULL)
        return true;
    const oc_key *key = oc_keys_find(&courier->window->census->keys, letter->key);
    if (key == NULL || !oc_key_ends_at(key, track, letter->offset, courier->window->positions))
        return true;
    oc_unblocking answer = oc_gate_unblocking(courier->gate, key);
    return answer == OC_UNBLOCK_NEVER ||
           (answer == OC_UNBLOCK_NOW && call_hook(self, letter, arena));
}

static bool finish_letter(lane *self, const oc_message *letter, size_t track) {
    oc_arena *scratch = oc_arena_new();
    bool finished =
        deliver_letter(self, letter, scratch) && unblock_if_last(self, letter, track, scratch);
    oc_arena_free(scratch);
    if (finished) {
        oc_window *window = self->courier->window;
        oc_window_settle(window, track, window->tracks.items[track].head + 1);
        self->delivered = false;
    }
    return finished;
}

static void run_lane(void *item, oc_arena *arena) {
    (void)arena;
    lane *self = item;
    const hook_courier *courier = self->courier;
    for (size_t dry = 0; dry < self->strands.len && !courier->gate->closed;) {
        oc_duration now = oc_clock_uptime();
        if (now >= courier->until || !oc_gate_has_permit(courier->gate))
            return;
        size_t track = 0;
        const oc_message *letter =
            oc_window_peek(&track, courier->window, self->strands.items[self->current]);
        dry = letter == NULL ? dry + 1 : 0;
        if (letter != NULL && now < self->retry_at)
            oc_clock_sleep(OC_MIN(self->retry_at, courier->until) - now);
        else if (letter == NULL || finish_letter(self, letter, track))
            self->current = (self->current + 1) % self->strands.len;
    }
}

static void deliver(oc_courier *base, oc_duration until) {
    hook_courier *courier = (hook_courier *)base;
    oc_arena *scratch = oc_arena_new();
    courier->until = until;
    OC_PARALLEL(run_lane, courier->lanes, scratch);
    oc_arena_free(scratch);
}

static void close_courier(oc_courier *base) {
    OC_EACH (each, ((hook_courier *)base)->lanes) {
        oc_http_free(each->http);
        oc_redis_free(each->redis);
    }
}

static lane new_lane(hook_courier *courier) {
    const oc_hook_config *unblock = courier->order->unblock_hook;
    lane made = {.courier = courier, .http = oc_http_new()};
    if (unblock != NULL && unblock->kind == OC_HOOK_REDIS)
        made.redis = oc_redis_new(&unblock->redis, unblock->timeout);
    return made;
}

oc_courier *oc_hook_courier(oc_window *window, oc_gate *gate, oc_arena *arena) {
    hook_courier *courier = OC_NEW(arena, hook_courier);
    *courier = (hook_courier){.courier = {deliver, close_courier},
                              .order = window->census->order,
                              .window = window,
                              .gate = gate};
    for (size_t i = 0; i < window->strands.len; i++) {
        if (i < MOST_LANES)
            OC_PUSH(arena, courier->lanes, new_lane(courier));
        OC_PUSH(arena, courier->lanes.items[i % MOST_LANES].strands, window->strands.items[i]);
    }
    return &courier->courier;
}
