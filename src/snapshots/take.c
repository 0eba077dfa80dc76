/* Taking what is due, and storing it. Replicas may read a cluster at the same time, but only one
 * can move the branch. The other then finds that nothing is due. */
#include <string.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/base/thread.h"
#include "parts.h"

/* A job that cron starts every hour would otherwise miss every second snapshot by a moment. */
#define MOST_EARLY (30 * OC_SECOND)

/* A snapshot from a clock that was far ahead must not stop all others until its time has come. */
static bool is_due(oc_snapshot_task *task, const oc_snapshots *s, const oc_snapshot_order *order,
                   oc_time now) {
    oc_duration every = s->config->snapshots.every;
    const oc_snapshot_file *last = oc_snapshots_last(s, task->name, now + OC_MAX(every, 0));
    task->last = last != NULL ? last->time : 0;
    return order->even_if_not_due || now - task->last >= every - OC_MIN(every / 20, MOST_EARLY);
}

/* Storing */

static oc_snapshot_lookups kept_on_each_cluster(const oc_snapshots *s, oc_snapshot_lookups kept,
                                                oc_arena *arena) {
    oc_snapshot_lookups lookups = {0};
    OC_EACH (file, s->files) {
        if (file > s->files.items && oc_text_equal(file[-1].cluster, file->cluster))
            continue;
        OC_EACH (each, kept)
            OC_PUSH(arena, lookups,
                    (oc_snapshot_lookup){file->cluster, each->group, .at = each->at});
    }
    OC_SORT(lookups, oc_by_snapshot_lookup);
    return lookups;
}

/* A snapshot that shows a group as absent stays too, or the request would use an earlier one. If a
 * lookup fails, nobody knows which it needs, so all that it could need stay. */
static oc_texts needed_paths(oc_snapshots *s, const oc_snapshot_order *order, oc_arena *arena) {
    oc_snapshot_lookups lookups = kept_on_each_cluster(s, order->kept, arena);
    oc_snapshots_look_up(s, lookups, arena);
    oc_texts paths = {0};
    OC_EACH (file, s->files) {
        if (file->time <= order->all_kept_until)
            OC_PUSH(arena, paths, file->path);
        OC_EACH (lookup, lookups)
            if (oc_text_equal(file->cluster, lookup->cluster) && file->time <= lookup->at &&
                (file->time == lookup->taken_at || file->time == lookup->absent_at ||
                 lookup->fault.reason != OC_REASON_NONE))
                oc_texts_add(&paths, file->path, arena);
    }
    return paths;
}

static void add_drops(oc_snapshot_changes *changes, oc_snapshots *s, oc_snapshot_files files,
                      const oc_snapshot_order *order, oc_time now, oc_arena *arena) {
    const oc_config *config = s->config;
    OC_SORT(files, oc_by_snapshot_file);
    oc_texts dropped =
        oc_snapshots_to_drop(files, config->source_path, needed_paths(s, order, arena),
                             config->snapshots.keep, now, arena);
    OC_EACH (path, dropped)
        OC_PUSH(arena, *changes, (oc_store_file){.path = *path});
}

static bool has_content(oc_snapshots *s, const oc_snapshot_file *file, oc_bytes content,
                        oc_arena *arena) {
    oc_bytes stored;
    oc_error ignored;
    return oc_flat_branch_read(&stored, s->branch, s->tip, file->path, arena, &ignored) == 0 &&
           stored.len == content.len && memcmp(stored.data, content.data, content.len) == 0;
}

/* A push of ours may have landed unanswered. Another replica's snapshot of the very same
 * millisecond is not replaced, since ours can as well claim to be a little older. */
static bool is_stored(oc_snapshot_task *task, oc_snapshots *s, oc_bytes content, oc_arena *arena) {
    for (;; task->taken_at--) {
        const oc_snapshot_file *file = oc_snapshots_last(s, task->name, task->taken_at);
        if (file == NULL || file->time != task->taken_at)
            return false;
        if (has_content(s, file, content, arena))
            return true;
    }
}

static oc_swap try_to_store(oc_snapshots *s, oc_snapshot_order *order, oc_time now, oc_arena *arena,
                            oc_error *err) {
    const char *scope = s->config->source_path;
    oc_snapshot_changes changes = {0};
    oc_snapshot_files files = s->files;
    oc_texts names = {0};
    OC_UNSHARE(arena, files);
    OC_EACH (task, order->tasks) {
        if (task->taken == NULL)
            continue;
        oc_bytes content = oc_snapshot_encode(task->taken, arena);
        if (content.len > OC_STORE_LARGEST_FILE) {
            task->fault = (oc_fault){OC_REASON_SNAPSHOT_FAILED,
                                     "it would be larger than 64 MiB: narrow snapshots.groups"};
            task->taken = NULL;
        } else if (is_stored(task, s, content, arena)) {
            continue;
        } else if (!is_due(task, s, order, now)) {
            task->taken = NULL;
            task->warnings = (oc_texts){0};
        } else {
            const char *path = oc_snapshot_path(task->name, scope, task->taken_at, arena);
            OC_PUSH(arena, changes, (oc_store_file){path, content});
            OC_PUSH(arena, files, (oc_snapshot_file){task->name, task->taken_at, scope, path});
            OC_PUSH(arena, names, oc_text_clean(arena, task->name, 40));
        }
    }
    if (changes.len == 0)
        return OC_SWAP_WON;
    add_drops(&changes, s, files, order, now, arena);
    return oc_snapshots_replace(
        s, changes, oc_format(arena, "Take a snapshot of %s", oc_texts_join(arena, names, 3)), err);
}

typedef struct {
    oc_snapshots *snapshots;
    oc_snapshot_order *order;
    oc_time now;
} storing;

/* Even the first try fetches, since reading the clusters has taken a while. */
static oc_swap fetch_and_store(void *context, bool again, oc_error *err) {
    (void)again;
    const storing *it = context;
    if (oc_snapshots_fetch(it->snapshots, err) < 0)
        return OC_SWAP_FAILED;
    oc_arena *scratch = oc_arena_new();
    oc_swap swap = try_to_store(it->snapshots, it->order, it->now, scratch, err);
    oc_arena_free(scratch);
    return swap;
}

int oc_snapshots_store(oc_snapshots *s, oc_snapshot_order *order, oc_time now, oc_error *err) {
    oc_swap swap = oc_swap_until_decided(fetch_and_store, &(storing){s, order, now}, err);
    OC_EACH (task, order->tasks) {
        if (swap != OC_SWAP_WON)
            task->taken = NULL;
        if (task->taken != NULL)
            task->last = task->taken_at;
    }
    return swap == OC_SWAP_WON ? 0 : -1;
}

/* Taking */

typedef struct {
    oc_snapshot_task *task;
    oc_snapshot previous;
    oc_duration timeout;
} due_cluster;

static void read_cluster(void *item, oc_arena *arena) {
    due_cluster *due = item;
    oc_snapshot_read_cluster(due->task, &due->previous, due->timeout, arena);
}

/* A damaged snapshot must not prevent the next. */
static oc_snapshot previous_of(oc_snapshots *s, const char *cluster, oc_arena *arena) {
    const oc_snapshot_file *file = oc_snapshots_last(s, cluster, INT64_MAX);
    oc_snapshot previous;
    oc_error ignored;
    return file != NULL && oc_snapshots_read(&previous, s, file, arena, &ignored) == 0
               ? previous
               : (oc_snapshot){0};
}

int oc_snapshots_take(oc_snapshot_order *order, const oc_config *config, oc_arena *arena,
                      oc_error *err) {
    oc_snapshots *s;
    if (oc_snapshots_open(&s, config, err) < 0)
        return oc_wrap(err, "no snapshot was taken");
    OC_VEC(due_cluster) due = {0};
    OC_EACH (task, order->tasks) {
        if (!is_due(task, s, order, oc_clock_now()))
            task->fault = (oc_fault){0};
        else if (task->fault.reason == OC_REASON_NONE)
            OC_PUSH(arena, due,
                    (due_cluster){task, previous_of(s, task->name, arena), config->timeout});
    }
    OC_PARALLEL(read_cluster, due, arena);
    bool has_news = OC_ANY(task, order->tasks, task->taken != NULL);
    int rc = has_news ? oc_snapshots_store(s, order, oc_clock_now(), err) : 0;
    oc_snapshots_free(s);
    return rc < 0 ? oc_wrap(err, "no snapshot was stored") : 0;
}

const char *oc_snapshot_task_failure(const oc_snapshot_task *task, oc_arena *arena) {
    return oc_format(arena, "no snapshot of cluster \"%s\" was taken: %s", task->name,
                     task->fault.message);
}
