/* Replaces ledger.h. A commit is a view in memory, and the branch moves by compare-and-swap. */
#include "offsetctl/ledger.h"

#include "checks.h"

struct oc_ledger {
    const oc_ledger_view *view;
    bool is_writable;
};

typedef struct {
    const oc_ledger_view *parent;
    oc_ledger_view view;
    OC_VEC(const oc_record *) records;
    const char *subject;
    sim_process *author;
} push;

static const oc_ledger_view empty_view, first_view = {.tip = "tip"};

void sim_ledger_begin(void) {
    world.ledger = &first_view;
}

static void keep(const char **text) {
    *text = oc_text_copy(history.arena, *text);
}

static void keep_all(oc_texts *texts) {
    OC_UNSHARE(history.arena, *texts);
    OC_EACH (text, *texts)
        keep(text);
}

static void keep_topic(oc_topic_id *topic) {
    keep(&topic->topic);
    keep(&topic->id);
}

static void keep_outbox(oc_events *outbox) {
    OC_UNSHARE(history.arena, *outbox);
    OC_EACH (event, *outbox) {
        event->status = oc_status_copy(history.arena, &event->status);
        keep(&event->id);
        keep(&event->owner);
        keep_all(&event->receivers);
    }
}

static void keep_seen(oc_seen_topics *all) {
    OC_UNSHARE(history.arena, *all);
    OC_EACH (seen, *all) {
        keep_topic(&seen->topic);
        OC_UNSHARE(history.arena, seen->partitions);
        OC_EACH (partition, seen->partitions)
            *partition = oc_partition_copy(history.arena, *partition);
    }
}

static const oc_record *copy_record(oc_record record) {
    oc_arena *arena = history.arena;
    record.status = oc_status_copy(arena, &record.status);
    keep(&record.digest);
    keep(&record.intent.attempt);
    OC_UNSHARE(arena, record.intent.topics);
    OC_EACH (topic, record.intent.topics)
        keep_topic(topic);
    OC_UNSHARE(arena, record.history);
    if (record.history.len > 0) /* The earlier ones are kept already. */
        keep(&OC_LAST(record.history)->message);
    keep_outbox(&record.outbox);
    keep_seen(&record.seen);
    record.own_starts = oc_moves_copy(arena, record.own_starts);
    keep(&record.recovered.group);
    record.recovered.backup = oc_commits_copy(arena, record.recovered.backup);
    record.recovered.moves = oc_moves_copy(arena, record.recovered.moves);
    OC_UNSHARE(arena, record.earlier_backups);
    OC_EACH (backup, record.earlier_backups)
        *backup = (oc_backup){oc_moves_copy(arena, backup->moves),
                              oc_connector_moves_copy(arena, backup->connector_moves)};
    OC_UNSHARE(arena, record.shifts_from);
    OC_EACH (commit, record.shifts_from)
        commit->partition = oc_partition_copy(arena, commit->partition);
    return oc_copy(arena, &record, 1, sizeof record);
}

static const oc_hold *copy_hold(oc_hold hold) {
    const char **texts[] = {&hold.hook,  &hold.restore, &hold.cluster,
                            &hold.group, &hold.owner,   &hold.failure};
    for (size_t i = 0; i < OC_COUNT(texts); i++)
        keep(texts[i]);
    OC_UNSHARE(history.arena, hold.holders);
    OC_EACH (holder, hold.holders)
        keep(&holder->name);
    return oc_copy(history.arena, &hold, 1, sizeof hold);
}

static const oc_cluster_record *copy_cluster(oc_cluster_record cluster) {
    keep(&cluster.name);
    keep(&cluster.id);
    keep_all(&cluster.brokers);
    keep_all(&cluster.broadcasting);
    return oc_copy(history.arena, &cluster, 1, sizeof cluster);
}

static int by_kind_and_name(const void *a, const void *b) {
    const oc_status *left = &(*(const oc_record *const *)a)->status;
    const oc_status *right = &(*(const oc_record *const *)b)->status;
    int order = (int)(left->kind - right->kind);
    return order != 0 ? order : oc_text_compare(left->name, right->name);
}

static int by_hook(const void *a, const void *b) {
    return oc_by_name(*(const oc_hold *const *)a, *(const oc_hold *const *)b);
}

static void merge_records(push *p, const oc_ledger_change *change) {
    OC_EACH (record, change->records)
        OC_PUSH(history.arena, p->records, copy_record(*record));
    OC_SORT(p->records, by_kind_and_name);
    OC_RESERVE(history.arena, p->view.records, SIM_NAMES);
    OC_EACH (record, p->records)
        OC_PUSH(history.arena, p->view.records, *record);
    OC_EACH (record, p->parent->records)
        if (OC_SEARCH(p->records, record, by_kind_and_name) == NULL)
            OC_PUSH(history.arena, p->view.records, *record);
    OC_SORT(p->view.records, by_kind_and_name);
}

static void merge_holds(push *p, const oc_ledger_change *change) {
    OC_EACH (hold, change->holds)
        OC_PUSH(history.arena, p->view.holds, copy_hold(*hold));
    OC_SORT(p->view.holds, by_hook);
    OC_EACH (hold, p->parent->holds) {
        if (oc_view_hold(&p->view, (*hold)->hook) == NULL &&
            !oc_texts_have(change->released, (*hold)->hook))
            OC_PUSH(history.arena, p->view.holds, *hold);
        OC_SORT(p->view.holds, by_hook);
    }
}

static push *draft(const oc_ledger_view *parent, const oc_ledger_change *change) {
    push *p = OC_NEW(history.arena, push);
    *p = (push){.parent = parent,
                .view = {.tip = parent->tip, .clusters = parent->clusters},
                .subject = oc_text_copy(history.arena, change->subject),
                .author = sim_own_process()};
    merge_records(p, change);
    merge_holds(p, change);
    if (change->clusters.len > 0) { /* There is only one. */
        p->view.clusters = empty_view.clusters;
        OC_PUSH(history.arena, p->view.clusters, copy_cluster(change->clusters.items[0]));
    }
    return p;
}

static bool land(const push *p) {
    if (world.ledger != p->parent) {
        SIM_TRACE("ledger: too late for \"%s\"", p->subject);
        SIM_COUNT(SIM_RACES);
        return false;
    }
    SIM_TRACE("ledger: \"%s\"", p->subject);
    world.ledger = &p->view;
    world.activity.commits++;
    OC_EACH (record, p->records) {
        const oc_status *status = &(*record)->status;
        if (!oc_name_is_valid(status->name))
            continue; /* It only remembers which errors were told. */
        sim_check_record(oc_view_record(p->parent, status->kind, status->name), *record, p->author);
    }
    return true;
}

/* Compare-and-swap needs no bound on this. */
static void land_late(void *item) {
    sim_linger(sim_between(1, 2 * SIM_APPLY_TIMEOUT));
    SIM_COUNT(SIM_LATE);
    land(item);
}

static void adopt(oc_ledger *ledger, const oc_ledger_view *view) {
    ledger->view = view;
    sim_own_process()->host->cached_ledger = view;
}

oc_swap oc_ledger_commit(oc_ledger *ledger, const oc_ledger_change *change, oc_error *err) {
    *err = (oc_error){OC_REASON_LEDGER_FAILED, "the push did not win"};
    if (!ledger->is_writable)
        return OC_SWAP_FAILED;
    push *p = draft(ledger->view, change);
    OC_EACH (record, p->records)
        if ((*record)->status.phase == OC_PHASE_APPLYING)
            sim_provoke(sim_group_named((*record)->status.group), 10);
    sim_fate fate = sim_ask(SIM_GIT, "push");
    bool won = sim_arrives(fate) && land(p);
    if (fate == SIM_DELAYED)
        sim_spawn(land_late, p, NULL);
    sim_receive(fate);
    if (fate != SIM_ANSWERED)
        return fate == SIM_DROPPED && sim_one_in(2) ? OC_SWAP_FAILED : OC_SWAP_UNKNOWN;
    if (won)
        adopt(ledger, &p->view);
    return won ? OC_SWAP_WON : OC_SWAP_LOST;
}

int oc_ledger_refresh(oc_ledger *ledger, oc_error *err) {
    sim_fate fate = sim_ask(SIM_GIT, "fetch the ledger");
    const oc_ledger_view *tip = world.ledger;
    ledger->is_writable = sim_reply(fate, OC_REASON_LEDGER_FAILED, err) == 0;
    if (!ledger->is_writable)
        return -1;
    adopt(ledger, tip);
    return 0;
}

int oc_ledger_load_cached(oc_ledger *ledger, oc_error *err) {
    const oc_ledger_view *cached = sim_own_process()->host->cached_ledger;
    ledger->is_writable = false;
    if (cached == NULL)
        return oc_fail(err, OC_REASON_LEDGER_MISSING, "the cache has no copy of the ledger");
    ledger->view = cached;
    return 0;
}

int oc_ledger_open(oc_ledger **out, oc_kind_table kinds, const oc_config *config, oc_error *err) {
    (void)kinds;
    (void)config, (void)err;
    *out = OC_NEW(history.arena, oc_ledger);
    (*out)->view = &empty_view;
    return 0;
}

const oc_ledger_view *oc_ledger_current(const oc_ledger *ledger) {
    return ledger->view;
}

void oc_ledger_sweep(oc_ledger *ledger) {
    (void)ledger;
}

void oc_ledger_free(oc_ledger *ledger) {
    (void)ledger;
}
