/* A thread for each cluster, and the lock under which their last samples meet the last pass. */
#include "offsetctl/serve.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

#include "duties.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"

/* A long `interval` spares the git server; verdicts should not wait for it. */
#define LONGEST_PERIOD (30 * OC_SECOND)
enum { MOST_READS = 2000 };

typedef struct {
    const char *name;
    oc_monitor *monitor;
    oc_watcher *watcher;
    pthread_t thread;
    oc_last_look last; /* It has no name before the first sample. */
} lookout;

struct oc_monitor {
    oc_arena *arena, *lookout_arena, *pass_arena;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool stopping;
    oc_duration period;
    const char *only_cluster; /* As in oc_page_view. */
    OC_VEC(lookout) lookouts;
    oc_duties duties;
    oc_map brokers; /* A cluster's name to the oc_texts that the ledger has for it. */
    oc_page_pass pass;
};

static bool is_on(const oc_duty *duty, const lookout *post) {
    if (post->monitor->only_cluster != NULL)
        return true;
    if (duty->cluster == NULL)
        return post->monitor->lookouts.len == 1;
    return oc_text_equal(duty->cluster, post->name);
}

static oc_texts copy_names(oc_texts names, oc_arena *arena) {
    oc_texts copy = {0};
    OC_EACH (name, names)
        OC_PUSH(arena, copy, oc_text_copy(arena, *name));
    return copy;
}

/* A cluster that came from flags stands in for the ledger's only one. */
static oc_map brokers_in(const oc_ledger_view *ledger, const char *only_cluster, oc_arena *arena) {
    oc_map brokers = {0};
    if (ledger == NULL)
        return brokers;
    OC_EACH (record, ledger->clusters) {
        bool stands_in = only_cluster != NULL && ledger->clusters.len == 1;
        oc_texts *names = OC_NEW(arena, oc_texts);
        *names = copy_names((*record)->brokers, arena);
        oc_map_put(&brokers, oc_text_copy(arena, stands_in ? only_cluster : (*record)->name), names,
                   arena);
    }
    return brokers;
}

static oc_offsets copy_offsets(oc_arena *arena, oc_offsets offsets) {
    OC_UNSHARE(arena, offsets);
    OC_EACH (offset, offsets)
        offset->partition = oc_partition_copy(arena, offset->partition);
    return offsets;
}

static oc_lag_query query_for(const lookout *post, oc_arena *arena) {
    const oc_monitor *monitor = post->monitor;
    oc_lag_query query = {.time_lag = true,
                          .most_reads = MOST_READS,
                          .unnamed = monitor->only_cluster != NULL,
                          .expected = oc_usual_expectations(OC_WINDOW_STEPS * monitor->period)};
    const oc_texts *brokers = oc_map_get(&monitor->brokers, post->name);
    if (brokers != NULL)
        query.brokers = copy_names(*brokers, arena);
    OC_EACH (duty, monitor->duties) {
        if (!is_on(duty, post))
            continue;
        oc_expectations expected = duty->expected;
        expected.window = query.expected.window;
        expected.reset_ends = copy_offsets(arena, expected.reset_ends);
        expected.skipped_to = copy_offsets(arena, expected.skipped_to);
        OC_PUSH(arena, query.exceptions,
                (oc_group_expectations){oc_text_copy(arena, duty->group), expected});
    }
    return query;
}

static void log_change(const lookout *post, oc_fault fault) {
    if (fault.reason == post->last.lag.fault.reason)
        return;
    if (fault.reason != OC_REASON_NONE)
        oc_log(OC_LOG_WARNING, "cannot watch the lag on %s: %s", post->name, fault.message);
    else
        oc_log(OC_LOG_INFO, "watching the lag on %s again", post->name);
}

/* Called with the lock, which it lets go of while it talks to the broker. */
static void take_sample(lookout *post) {
    oc_arena *arena = oc_arena_new();
    oc_lag_query query = query_for(post, arena);
    pthread_mutex_unlock(&post->monitor->lock);
    oc_cluster_lag seen = oc_watcher_look(post->watcher, &query, arena);
    log_change(post, seen.fault);
    pthread_mutex_lock(&post->monitor->lock);
    oc_last_look_update(&post->last, seen, arena);
}

static struct timespec after(oc_duration duration) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t ms = now.tv_sec * OC_SECOND + now.tv_nsec / 1000000 + duration;
    return (struct timespec){.tv_sec = ms / OC_SECOND, .tv_nsec = ms % OC_SECOND * 1000000};
}

static void *keep_watch(void *argument) {
    lookout *post = argument;
    oc_monitor *monitor = post->monitor;
    pthread_mutex_lock(&monitor->lock);
    while (!monitor->stopping) {
        struct timespec next = after(monitor->period);
        take_sample(post);
        for (int rc = 0; !monitor->stopping && rc != ETIMEDOUT;)
            rc = pthread_cond_timedwait(&monitor->wake, &monitor->lock, &next);
    }
    pthread_mutex_unlock(&monitor->lock);
    return NULL;
}

static void join_lookouts(oc_monitor *monitor) {
    pthread_mutex_lock(&monitor->lock);
    monitor->stopping = true;
    pthread_cond_broadcast(&monitor->wake);
    pthread_mutex_unlock(&monitor->lock);
    OC_EACH (post, monitor->lookouts)
        pthread_join(post->thread, NULL);
}

static void free_lookouts(oc_monitor *monitor) {
    OC_EACH (post, monitor->lookouts) {
        oc_watcher_free(post->watcher);
        oc_last_look_clear(&post->last);
    }
    oc_arena_free(monitor->lookout_arena);
}

static lookout take_lookout(oc_monitor *monitor, const char *name) {
    OC_EACH (old, monitor->lookouts) {
        if (oc_text_equal(old->name, name)) {
            lookout taken = *old;
            *old = (lookout){0};
            return taken;
        }
    }
    return (lookout){.monitor = monitor, .watcher = oc_watcher_new()};
}

void oc_monitor_reconfigure(oc_monitor *monitor, const oc_config *config) {
    join_lookouts(monitor);
    pthread_mutex_lock(&monitor->lock);
    oc_arena *arena = oc_arena_new();
    lookout *posts = oc_alloc(arena, config->clusters.len, sizeof *posts);
    for (size_t i = 0; i < config->clusters.len; i++) {
        const oc_cluster_config *cluster = &config->clusters.items[i];
        posts[i] = take_lookout(monitor, cluster->name);
        posts[i].name = oc_text_copy(arena, cluster->name);
        oc_watcher_aim(posts[i].watcher, cluster, config->timeout);
    }
    free_lookouts(monitor);
    monitor->lookout_arena = arena;
    monitor->lookouts.items = posts;
    monitor->lookouts.len = config->clusters.len;
    monitor->only_cluster = config->cluster_from_flags ? posts[0].name : NULL;
    monitor->period = OC_MIN(config->interval, LONGEST_PERIOD);
    monitor->stopping = false;
    OC_EACH (post, monitor->lookouts)
        OC_ASSERT(pthread_create(&post->thread, NULL, keep_watch, post) == 0);
    pthread_mutex_unlock(&monitor->lock);
}

oc_monitor *oc_monitor_start(const oc_config *config) {
    oc_arena *own = oc_arena_new();
    oc_monitor *monitor = OC_NEW(own, oc_monitor);
    monitor->arena = own;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&monitor->wake, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&monitor->lock, NULL);
    oc_monitor_reconfigure(monitor, config);
    return monitor;
}

void oc_monitor_stop(oc_monitor *monitor) {
    join_lookouts(monitor);
    free_lookouts(monitor);
    pthread_cond_destroy(&monitor->wake);
    pthread_mutex_destroy(&monitor->lock);
    oc_arena_free(monitor->pass_arena);
    oc_arena_free(monitor->arena);
}

void oc_monitor_update(oc_monitor *monitor, const oc_pass_result *result) {
    oc_arena *arena = oc_arena_new();
    oc_time now = oc_clock_now();
    oc_page_pass pass = oc_page_pass_of(&result->report, now, arena);
    oc_duties duties =
        result->manifests != NULL ? oc_duties_of(result, now, arena) : (oc_duties){0};
    pthread_mutex_lock(&monitor->lock);
    oc_arena_free(monitor->pass_arena);
    monitor->pass_arena = arena;
    monitor->pass = pass;
    monitor->duties = duties;
    monitor->brokers = brokers_in(result->ledger, monitor->only_cluster, arena);
    pthread_mutex_unlock(&monitor->lock);
}

oc_announcements oc_monitor_announcements(oc_monitor *monitor, oc_arena *arena) {
    oc_announcements news = {0};
    pthread_mutex_lock(&monitor->lock);
    OC_EACH (post, monitor->lookouts) {
        if (post->last.lag.fault.reason != OC_REASON_NONE) /* Another replica may know better. */
            continue;
        OC_EACH (duty, monitor->duties) {
            const oc_group_lag *group = OC_SEARCH(post->last.lag.groups, duty, oc_by_name);
            if (group != NULL && is_on(duty, post))
                oc_duty_announce(&news, duty, group, arena);
        }
    }
    pthread_mutex_unlock(&monitor->lock);
    return news;
}

oc_group_trails oc_monitor_trails(oc_monitor *monitor, oc_arena *arena) {
    oc_group_trails trails = {0};
    pthread_mutex_lock(&monitor->lock);
    OC_EACH (post, monitor->lookouts)
        OC_EACH (group, post->last.lag.groups)
            if (group->trail.count > 0)
                OC_PUSH(arena, trails,
                        (oc_group_trail){oc_text_copy(arena, group->name),
                                         oc_text_copy(arena, post->name), group->trail});
    pthread_mutex_unlock(&monitor->lock);
    return trails;
}

static oc_cluster_lags last_samples(const oc_monitor *monitor, oc_arena *arena) {
    oc_cluster_lags clusters = {0};
    OC_EACH (post, monitor->lookouts)
        if (post->last.lag.name != NULL)
            OC_PUSH(arena, clusters, &post->last.lag);
    return clusters;
}

void oc_monitor_print_metrics(FILE *out, oc_monitor *monitor) {
    oc_arena *arena = oc_arena_new();
    pthread_mutex_lock(&monitor->lock);
    oc_lag_print_metrics(out, last_samples(monitor, arena));
    pthread_mutex_unlock(&monitor->lock);
    oc_arena_free(arena);
}

bool oc_monitor_answer(oc_page_reply *out, oc_monitor *monitor, const char *path,
                       oc_properties query, oc_arena *arena) {
    pthread_mutex_lock(&monitor->lock);
    oc_page_view view = {.now = oc_clock_now(),
                         .period = monitor->period,
                         .clusters = last_samples(monitor, arena),
                         .only_cluster = monitor->only_cluster,
                         .pass = &monitor->pass};
    bool answered = oc_page_answer(out, &view, path, query, arena);
    pthread_mutex_unlock(&monitor->lock);
    return answered;
}
