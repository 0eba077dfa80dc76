#include "outbox.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "channel.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"
#include "offsetctl/notify.h"
#include "queue.h"

/* Some refusals are for ever, as on a locked pull request, and their alert must end too. */
#define LONGEST_REFUSED (30 * OC_DAY)

enum {
    FIRST_PAUSE = 100,
    LONGEST_PAUSE = 30 * 1000,
    FIRST_PAUSE_AFTER_REFUSAL = 2 * 1000,
    LONGEST_PAUSE_AFTER_REFUSAL = 10 * 60 * 1000,
    QUICK_ATTEMPTS = 5,
    GATHER = 100 /* How long the rest of a burst has to arrive, where events may be merged. */
};

struct oc_sender_queue {
    const char *name;
    oc_arena *arena;
    oc_channel channel; /* The thread's own. */
    atomic_bool closing;

    pthread_mutex_t lock; /* For all that follows. Times are uptimes. */
    pthread_cond_t changed;
    pthread_t thread;
    bool started;
    oc_queue queue;
    oc_duration retry_at;   /* Our own pause. */
    oc_duration allowed_at; /* The receiver's. */
    oc_duration progress_at, hurried_at;
    int64_t failures;
    int failures_in_a_row; /* Since the last success or hurry, and not counting "slow down". */
    bool failing;
    int refusals;             /* How often events were set aside, since there were last none. */
    oc_duration take_back_at; /* When those are tried again. */
};

static void wait_until(oc_sender_queue *box, oc_duration uptime) {
    struct timespec at;
    clock_gettime(CLOCK_MONOTONIC, &at);
    oc_duration ms = at.tv_nsec / 1000000 + 1 + OC_MAX(uptime - oc_clock_uptime(), 0);
    at = (struct timespec){at.tv_sec + ms / 1000, ms % 1000 * 1000000};
    pthread_cond_timedwait(&box->changed, &box->lock, &at);
}

/* Doubles, and varies by up to a quarter so that replicas do not retry in step. */
static oc_duration pause_after(int failures, oc_duration first, oc_duration longest,
                               oc_arena *arena) {
    oc_duration pause = OC_MIN(first << OC_MIN(failures, 16), longest);
    uint64_t chance = oc_hash(OC_HASH_SEED, oc_random_id(arena), 8);
    return pause + (oc_duration)(chance % (uint64_t)(pause / 4));
}

static void note_failure(oc_sender_queue *box, oc_attempt attempt, const oc_error *err,
                         oc_arena *arena) {
    oc_duration now = oc_clock_uptime();
    oc_log(box->failing ? OC_LOG_DEBUG : OC_LOG_WARNING,
           "cannot notify \"%s\", and will try again: %s", box->name, err->message);
    box->retry_at = now + pause_after(box->failures_in_a_row, FIRST_PAUSE, LONGEST_PAUSE, arena);
    box->allowed_at = now + attempt.retry_after;
    box->failures_in_a_row += attempt.retry_after == 0;
    box->failing = true;
}

static void note_answer(oc_sender_queue *box) {
    box->progress_at = oc_clock_uptime();
    box->allowed_at = oc_channel_ready_at(&box->channel);
    box->failures_in_a_row = 0;
    box->failing = false;
}

static bool is_empty(const oc_sender_queue *box) {
    return !oc_queue_has_pending(&box->queue) && !oc_queue_has_aside(&box->queue);
}

static void drop(oc_sender_queue *box, const oc_event *first, size_t count, const oc_error *err,
                 oc_arena *arena) {
    oc_log(OC_LOG_ERROR, "\"%s\" refused the notification about %s%s, which is dropped: %s",
           box->name, first->status.name,
           count > 1 ? oc_format(arena, " and %zu more", count - 1) : "", err->message);
    oc_drops_add(box->name, count);
    oc_queue_return(&box->queue, count);
}

/* `commit` is NULL if the receiver would refuse every other event too. */
static void set_aside(oc_sender_queue *box, const char *commit, const oc_error *err,
                      oc_arena *arena) {
    oc_log(box->refusals > 0 ? OC_LOG_DEBUG : OC_LOG_ERROR,
           "\"%s\" refused a notification, which is kept and tried again: %s", box->name,
           err->message);
    if (!oc_queue_has_aside(&box->queue))
        box->take_back_at =
            oc_clock_uptime() + pause_after(box->refusals++, FIRST_PAUSE_AFTER_REFUSAL,
                                            LONGEST_PAUSE_AFTER_REFUSAL, arena);
    commit = oc_text_copy(arena, commit); /* Its event may be freed when it is returned. */
    oc_queue_return(&box->queue, 0);
    oc_queue_set_aside(&box->queue, commit);
}

static void handle_setback(oc_sender_queue *box, oc_events events, oc_attempt attempt,
                           const oc_error *err, oc_arena *arena) {
    box->failures++;
    if (attempt.setback == OC_SETBACK_PASSING) {
        if (!box->closing)
            note_failure(box, attempt, err, arena);
        oc_queue_return(&box->queue, 0);
        return;
    }
    note_answer(box);
    bool too_old = oc_clock_now() - events.items[attempt.events - 1].at > LONGEST_REFUSED;
    if (attempt.setback == OC_SETBACK_BAD_EVENT || too_old)
        drop(box, events.items, attempt.events, err, arena);
    else
        set_aside(box, attempt.setback == OC_SETBACK_REFUSED ? NULL : events.items[0].commit, err,
                  arena);
}

/* Lets go of the lock while it sends. */
static void send_batch(oc_sender_queue *box) {
    oc_arena *arena = oc_arena_new();
    oc_events events = oc_queue_lend(&box->queue, oc_channel_appetite(&box->channel), arena);
    oc_attempt attempt;
    oc_error err;
    pthread_mutex_unlock(&box->lock);
    bool failed = oc_channel_send(&attempt, &box->channel, events, arena, &err) < 0;
    pthread_mutex_lock(&box->lock);
    if (failed) {
        handle_setback(box, events, attempt, &err, arena);
    } else {
        note_answer(box);
        oc_queue_return(&box->queue, attempt.events);
    }
    if (is_empty(box))
        box->refusals = 0;
    pthread_cond_broadcast(&box->changed);
    oc_arena_free(arena);
}

static void *work(void *context) {
    oc_sender_queue *box = context;
    pthread_mutex_lock(&box->lock);
    while (!box->closing) {
        oc_duration now = oc_clock_uptime(), due = OC_MAX(box->retry_at, box->allowed_at);
        if (is_empty(box))
            pthread_cond_wait(&box->changed, &box->lock);
        else if (!oc_queue_has_pending(&box->queue) && now < box->take_back_at)
            wait_until(box, box->take_back_at);
        else if (!oc_queue_has_pending(&box->queue))
            oc_queue_take_back(&box->queue);
        else if (now < due)
            wait_until(box, due);
        else
            send_batch(box);
    }
    pthread_mutex_unlock(&box->lock);
    return NULL;
}

/* Signals stay with the threads that are waiting for them. */
static void start_thread(oc_sender_queue *box) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    OC_ASSERT(pthread_create(&box->thread, NULL, work, box) == 0);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    box->started = true;
}

static bool is_closing(void *context) {
    return ((oc_sender_queue *)context)->closing;
}

static void note_progress(void *context) {
    oc_sender_queue *box = context;
    pthread_mutex_lock(&box->lock);
    box->progress_at = oc_clock_uptime();
    pthread_mutex_unlock(&box->lock);
}

int oc_sender_queue_new(oc_sender_queue **out, const oc_config *config,
                        const oc_receiver_config *receiver, oc_error *err) {
    oc_arena *arena = oc_arena_new();
    oc_sender_queue *box = OC_NEW(arena, oc_sender_queue);
    oc_forge_callbacks watcher = {is_closing, note_progress, box};
    *out = NULL;
    if (oc_channel_open(&box->channel, config, receiver, watcher, arena, err) < 0) {
        oc_arena_free(arena);
        return -1;
    }
    box->arena = arena;
    box->name = receiver != NULL ? receiver->name : OC_FORGE_RECEIVER;
    oc_drops_add(box->name, 0);
    oc_queue_init(&box->queue);
    pthread_mutex_init(&box->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&box->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    *out = box;
    return 0;
}

void oc_sender_queue_free(oc_sender_queue *box) {
    pthread_mutex_lock(&box->lock);
    box->closing = true;
    pthread_cond_broadcast(&box->changed);
    pthread_mutex_unlock(&box->lock);
    if (box->started)
        pthread_join(box->thread, NULL);
    oc_queue_destroy(&box->queue);
    oc_channel_close(&box->channel);
    pthread_cond_destroy(&box->changed);
    pthread_mutex_destroy(&box->lock);
    oc_arena_free(box->arena);
}

const char *oc_sender_queue_name(const oc_sender_queue *box) {
    return box->name;
}

void oc_sender_queue_queue(oc_sender_queue *box, const oc_event *event) {
    pthread_mutex_lock(&box->lock);
    bool was_empty = !oc_queue_has_pending(&box->queue);
    oc_queue_add(&box->queue, event);
    if (was_empty && oc_channel_appetite(&box->channel) > 1)
        box->retry_at = oc_clock_uptime() + GATHER;
    if (!box->started)
        start_thread(box);
    pthread_cond_broadcast(&box->changed);
    pthread_mutex_unlock(&box->lock);
}

oc_delivery oc_sender_queue_check(oc_sender_queue *box, const char *event_id) {
    pthread_mutex_lock(&box->lock);
    oc_delivery delivery = oc_queue_has_settled(&box->queue, event_id) ? OC_DELIVERY_SETTLED
                           : box->failing || box->refusals > 0         ? OC_DELIVERY_FAILING
                                                                       : OC_DELIVERY_PENDING;
    pthread_mutex_unlock(&box->lock);
    return delivery;
}

void oc_sender_queue_forget(oc_sender_queue *box, const char *event_id) {
    pthread_mutex_lock(&box->lock);
    oc_queue_forget(&box->queue, event_id);
    pthread_mutex_unlock(&box->lock);
}

int64_t oc_sender_queue_failures(oc_sender_queue *box) {
    pthread_mutex_lock(&box->lock);
    int64_t failures = box->failures;
    pthread_mutex_unlock(&box->lock);
    return failures;
}

void oc_sender_queue_hurry(oc_sender_queue *box) {
    pthread_mutex_lock(&box->lock);
    box->hurried_at = box->retry_at = oc_clock_uptime();
    box->failures_in_a_row = 0;
    pthread_cond_broadcast(&box->changed);
    pthread_mutex_unlock(&box->lock);
}

/* Once the process has been told to stop, successes no longer buy time. */
static oc_duration give_up_at(const oc_sender_queue *box, oc_duration patience) {
    if (oc_stop_requested())
        return box->hurried_at + patience;
    return OC_MAX(box->hurried_at, box->progress_at) + patience;
}

void oc_sender_queue_await(oc_sender_queue *box, oc_duration patience) {
    pthread_mutex_lock(&box->lock);
    while (oc_queue_has_pending(&box->queue) && box->failures_in_a_row < QUICK_ATTEMPTS) {
        oc_duration deadline = give_up_at(box, patience);
        if (oc_clock_uptime() >= deadline || box->allowed_at >= deadline)
            break;
        wait_until(box, deadline);
    }
    if (!is_empty(box))
        oc_log(OC_LOG_WARNING,
               "\"%s\" has not taken every notification; a later run sends the rest", box->name);
    pthread_mutex_unlock(&box->lock);
}
