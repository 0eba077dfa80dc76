/* Samples a cluster again and again, and remembers each group for as long as it exists. */
#include <string.h>

#include "offsetctl/base/clock.h"
#include "sampler.h"

/* After this many failed looks, what came before says nothing about the consumers. */
enum { OUTAGE = 3 };

typedef struct {
    const char *name;
    oc_arena *arena; /* NULL once the memory has moved on to the next list. */
    oc_history *history;
    oc_chart chart;
    oc_commit_trail trail;
} memory;
typedef OC_VEC(memory) memories;

struct oc_watcher {
    oc_arena *arena, *list_arena;
    const oc_cluster_config *cluster;
    oc_duration timeout;
    oc_broker *broker;
    oc_date_cache dates;
    oc_texts first_brokers; /* RocketMQ: those of the first look, for want of a ledger. */
    memories groups;        /* Sorted. */
    size_t failures;        /* In a row. */
};

oc_watcher *oc_watcher_new(void) {
    oc_arena *own = oc_arena_new();
    oc_watcher *watcher = OC_NEW(own, oc_watcher);
    watcher->arena = own;
    return watcher;
}

void oc_watcher_aim(oc_watcher *watcher, const oc_cluster_config *cluster, oc_duration timeout) {
    oc_broker_close(watcher->broker);
    oc_date_cache_clear(&watcher->dates);
    watcher->broker = NULL;
    watcher->first_brokers = (oc_texts){0};
    watcher->cluster = cluster;
    watcher->timeout = timeout;
}

static void forget_groups(oc_watcher *watcher) {
    OC_EACH (group, watcher->groups) {
        if (group->arena != NULL)
            oc_history_free(group->history);
        oc_arena_free(group->arena);
    }
    oc_arena_free(watcher->list_arena);
}

void oc_watcher_free(oc_watcher *watcher) {
    if (watcher == NULL)
        return;
    oc_watcher_aim(watcher, NULL, 0);
    forget_groups(watcher);
    oc_arena_free(watcher->arena);
}

static memory take_memory(oc_watcher *watcher, const char *name) {
    memory *known = OC_SEARCH(watcher->groups, &name, oc_by_name);
    if (known != NULL) {
        memory taken = *known;
        known->arena = NULL;
        return taken;
    }
    memory fresh = {.arena = oc_arena_new(), .history = oc_history_new()};
    fresh.name = oc_text_copy(fresh.arena, name);
    OC_RESERVE(fresh.arena, fresh.chart, OC_CHART_POINTS);
    return fresh;
}

/* Leaves one memory for each of the sample's groups, in its order. */
static void match_memories(oc_watcher *watcher, const oc_cluster_sample *sample) {
    oc_arena *arena = oc_arena_new();
    memories groups = {0};
    OC_RESERVE(arena, groups, sample->groups.len);
    OC_EACH (group, sample->groups) {
        OC_PUSH(arena, groups, take_memory(watcher, group->group->name));
        if (watcher->failures >= OUTAGE)
            oc_history_restart(OC_LAST(groups)->history);
    }
    forget_groups(watcher);
    watcher->list_arena = arena;
    watcher->groups = groups;
}

static void extend_chart(oc_chart *chart, oc_chart_point point) {
    if (chart->len == OC_CHART_POINTS)
        memmove(chart->items, chart->items + 1, --chart->len * sizeof *chart->items);
    chart->items[chart->len++] = point;
}

static oc_group_lag judge(const oc_group_sample *sample, memory *known, const oc_lag_query *query,
                          oc_arena *arena) {
    const oc_group_expectations *own = OC_SEARCH(query->exceptions, sample->group, oc_by_name);
    const oc_expectations *expected = own != NULL ? &own->expected : &query->expected;
    oc_group_lag group = {
        .name = sample->group->name,
        .health = oc_judge(known != NULL ? known->history : NULL, sample, expected, arena),
        .reset_at = expected->reset_at};
    if (known != NULL) {
        extend_chart(&known->chart, (oc_chart_point){sample->now, group.health.figures.lag});
        group.chart = known->chart;
        OC_UNSHARE(arena, group.chart);
    }
    return group;
}

static int expect_brokers(oc_lag_query *query, oc_watcher *watcher, oc_error *err) {
    if (watcher->cluster->kind != OC_BROKER_ROCKETMQ || query->once || query->brokers.len > 0)
        return 0;
    if (watcher->first_brokers.len == 0) {
        oc_arena *scratch = oc_arena_new();
        oc_cluster_info info;
        if (watcher->broker->ops->identify(&info, watcher->broker, scratch, err) == 0)
            OC_EACH (name, info.brokers)
                OC_PUSH(watcher->arena, watcher->first_brokers,
                        oc_text_copy(watcher->arena, *name));
        oc_arena_free(scratch);
    }
    query->brokers = watcher->first_brokers;
    return query->brokers.len > 0 ? 0 : -1;
}

static int look(oc_cluster_lag *out, oc_watcher *watcher, const oc_lag_query *query,
                oc_arena *arena, oc_error *err) {
    oc_cluster_sample sample;
    oc_duration began = oc_clock_uptime();
    if (watcher->broker == NULL &&
        oc_broker_open(&watcher->broker, watcher->cluster, watcher->timeout, err) < 0)
        return -1;
    oc_texts known_names = {0};
    OC_EACH (group, watcher->groups)
        OC_PUSH(arena, known_names, group->name);
    oc_lag_query whole = *query;
    if (expect_brokers(&whole, watcher, err) < 0 ||
        oc_sample_cluster(&sample, watcher->broker, &whole, known_names, arena, err) < 0)
        return -1;
    oc_duration sampled = oc_clock_uptime();
    oc_sample_dates(&sample, &watcher->dates, watcher->broker, query, arena);
    if (!query->once)
        match_memories(watcher, &sample);
    OC_RESERVE(arena, out->groups, sample.groups.len);
    for (size_t i = 0; i < sample.groups.len; i++) {
        memory *known = query->once ? NULL : &watcher->groups.items[i];
        sample.groups.items[i].cluster = query->unnamed ? NULL : out->name;
        OC_PUSH(arena, out->groups, judge(&sample.groups.items[i], known, query, arena));
        OC_LAST(out->groups)->cluster = out->name;
        if (known == NULL)
            continue;
        oc_commit_trail_extend(&known->trail, sample.groups.items[i].group, began, sampled);
        OC_LAST(out->groups)->trail = known->trail;
    }
    out->listed = sample.listed;
    out->unlisted = sample.unlisted;
    return 0;
}

oc_cluster_lag oc_watcher_look(oc_watcher *watcher, const oc_lag_query *query, oc_arena *arena) {
    oc_duration started = oc_clock_uptime();
    oc_cluster_lag cluster = {.name = oc_text_copy(arena, watcher->cluster->name)};
    oc_error err;
    bool failed = look(&cluster, watcher, query, arena, &err) < 0;
    if (failed)
        cluster.fault = oc_fault_of(arena, &err);
    watcher->failures = failed ? watcher->failures + 1 : 0;
    cluster.at = failed ? 0 : oc_clock_now();
    cluster.took = oc_clock_uptime() - started;
    return cluster;
}

void oc_last_look_clear(oc_last_look *last) {
    oc_arena_free(last->groups_arena);
    oc_arena_free(last->fault_arena);
    *last = (oc_last_look){0};
}

void oc_last_look_update(oc_last_look *last, oc_cluster_lag seen, oc_arena *arena) {
    if (seen.fault.reason == OC_REASON_NONE) {
        oc_last_look_clear(last);
        *last = (oc_last_look){.lag = seen, .groups_arena = arena};
        return;
    }
    seen.at = last->lag.at;
    seen.groups = last->lag.groups;
    if (seen.groups.len > 0)
        seen.fault.message =
            oc_format(arena, "%s; its groups are shown as they were at %s", seen.fault.message,
                      oc_time_text(arena, seen.at - seen.at % OC_SECOND));
    oc_arena_free(last->fault_arena);
    last->fault_arena = arena;
    last->lag = seen;
}
