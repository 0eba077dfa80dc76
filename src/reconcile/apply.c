#include "apply.h"

#include "offsetctl/base/clock.h"
#include "offsetctl/base/thread.h"

typedef struct {
    oc_applied result;
    oc_write write;
    bool sent;     /* Its write has had its turn. */
    bool open;     /* Its status is not decided yet. */
    bool put_back; /* `write` is now the one that undoes a partial write. */
    oc_fault refusal;
} change;

/* The work on one cluster. */
typedef struct {
    oc_fleet *fleet;
    const oc_plan *plan;
    const oc_observation *observed;
    oc_duration send_by;
    OC_VEC(change) changes;
    oc_arena *arena;
} batch;

static oc_observation read_again(const batch *b, bool with_topics, oc_arena *arena) {
    oc_observation later = {.config = b->observed->config, .topic_flags = OC_READ_HIGH_WATERMARK};
    oc_texts groups = {0}, topics = {0};
    OC_EACH (each, b->changes) {
        if (!each->open)
            continue;
        OC_PUSH(arena, groups, each->result.item->status.group);
        for (size_t i = 0; with_topics && i < each->result.item->topics.len; i++)
            OC_PUSH(arena, topics, each->result.item->topics.items[i].topic);
    }
    oc_texts_sort_unique(&groups);
    oc_texts_sort_unique(&topics);
    OC_EACH (name, groups)
        OC_PUSH(arena, later.groups,
                (oc_group){.name = *name, .topics = oc_observed_group(b->observed, *name)->topics});
    OC_EACH (name, topics)
        OC_PUSH(arena, later.topics, (oc_topic){.name = *name});
    if (groups.len > 0)
        oc_fleet_reread(b->fleet, &later, arena);
    return later;
}

static void withdraw(const batch *b, change *c, oc_fault fault) {
    oc_plan_item *item = c->result.item;
    oc_plan_mark_withdrawn(&item->status, fault, b->arena);
    /* Trying these again by itself would hammer the broker, or stop the consumers over and over. */
    if (fault.reason == OC_REASON_BROKER_REFUSED ||
        (fault.reason == OC_REASON_NOT_AUTHORIZED && item->holds != NULL))
        oc_plan_mark_failed(&item->status, OC_PHASE_FAILED,
                            (oc_fault){OC_REASON_BROKER_REFUSED, item->status.message}, b->arena);
    c->result.withdrawn = true;
    c->open = false;
}

static void recheck(const batch *b) {
    oc_arena *scratch = oc_arena_new();
    oc_observation later = read_again(b, true, scratch);
    OC_EACH (each, b->changes) {
        oc_fault fault = oc_plan_recheck(each->result.item, &later, scratch);
        if (fault.reason != OC_REASON_NONE)
            withdraw(b, each, fault);
        else
            oc_plan_follow_start(&each->result.item->status, &later, b->arena);
    }
    oc_arena_free(scratch);
}

static oc_offsets commits_before(const batch *b, const oc_plan_item *item) {
    return oc_observed_group(b->observed, item->status.group)->commits;
}

static oc_write write_of(const batch *b, const oc_plan_item *item) {
    const oc_manifest *manifest = item->manifest;
    oc_write write = {.group = item->status.group,
                      .create_group =
                          manifest->kind == OC_KIND_GROUP || manifest->reset.create_group};
    oc_offsets before = commits_before(b, item);
    OC_RESERVE(b->arena, write.offsets, item->status.moves.len);
    OC_EACH (move, item->status.moves)
        if (move->target != OC_NO_OFFSET ||
            oc_offsets_find(before, move->partition) != OC_NO_OFFSET)
            OC_PUSH(b->arena, write.offsets, oc_move_commit(move));
    return write;
}

/* The broker takes each group once a call, so two requests for one group go in turn. */
static bool send_round(const batch *b) {
    OC_VEC(change *) turn = {0};
    oc_writes writes = {0};
    oc_map groups = {0};
    OC_EACH (each, b->changes) {
        if (!each->open || each->sent || oc_map_get(&groups, each->write.group) != NULL)
            continue;
        each->sent = true;
        each->write.outcome = OC_WRITE_ACCEPTED;
        if (each->write.offsets.len == 0)
            continue;
        oc_map_put(&groups, each->write.group, each, b->arena);
        OC_PUSH(b->arena, turn, each);
        OC_PUSH(b->arena, writes, each->write);
    }
    if (writes.len == 0)
        return false;
    oc_broker *broker = oc_fleet_broker(b->fleet, b->observed->config);
    broker->ops->write_offsets(broker, writes, b->send_by, b->arena);
    for (size_t i = 0; i < turn.len; i++) {
        turn.items[i]->write = writes.items[i];
        oc_fleet_forget_quiet(b->fleet, b->observed->config, writes.items[i].group);
    }
    return true;
}

static void send_all(const batch *b) {
    while (send_round(b))
        continue;
}

static oc_fault not_sent(const oc_write *write) {
    if (write->fault.reason != OC_REASON_NONE && write->fault.reason != OC_REASON_TIMED_OUT)
        return write->fault;
    return (oc_fault){OC_REASON_TIMED_OUT,
                      "half of applyTimeout had passed before it was its turn; "
                      "if that recurs, raise applyTimeout"};
}

static void leave_open(change *c, oc_duration settle_at) {
    c->result.item->memory.settle_at = settle_at;
    c->open = false;
}

static void fail(const batch *b, change *c, oc_phase phase, oc_reason reason, const char *message) {
    oc_plan_mark_failed(&c->result.item->status, phase, (oc_fault){reason, message}, b->arena);
    c->open = false;
}

static const oc_group *readable(const oc_observation *later, const char *name) {
    const oc_group *group = oc_observed_group(later, name);
    bool read = later->fault.reason == OC_REASON_NONE && group->fault.reason == OC_REASON_NONE;
    return read ? group : NULL;
}

/* A write of the offsets that the broker has already does not show when it lands. */
static bool would_show(const oc_status *status) {
    OC_EACH (move, status->moves)
        if (move->target != move->before)
            return true;
    return false;
}

static void judge_write(const batch *b, change *c, const oc_group *group) {
    oc_status *status = &c->result.item->status;
    bool accepted = c->write.outcome == OC_WRITE_ACCEPTED;
    const char *difference =
        group != NULL ? oc_plan_difference(status->moves, group->commits, b->arena) : NULL;
    if (group == NULL || (!accepted && (difference != NULL || !would_show(status)))) {
        /* A write with no answer may yet land, so it gets until the intent's deadline. */
        leave_open(c, accepted ? oc_clock_uptime() + b->plan->in.config->quiet_period : INT64_MAX);
    } else if (difference != NULL) {
        fail(b, c, OC_PHASE_INDETERMINATE, OC_REASON_READ_BACK_DIFFERS,
             oc_format(b->arena, "the broker accepted the write, but now %s", difference));
    } else if (b->observed->info.accepts_live_writes) {
        status->message = "written and read back; it is confirmed after a quiet period";
        leave_open(c, oc_clock_uptime() + b->plan->in.config->quiet_period);
    } else {
        oc_plan_mark_applied(status, b->arena);
        c->open = false;
    }
}

static bool is_same_commit(oc_offset a, oc_offset b) {
    return a.offset == b.offset && oc_commit_data_equal(a.data, b.data);
}

static bool is_drained(const oc_group *group) {
    return group != NULL && !group->active && group->unsure.reason == OC_REASON_NONE;
}

/* Only what still shows our target is ours to undo, and only while the group is still drained. */
static void prepare_put_back(const batch *b, change *c, const oc_group *group) {
    const oc_plan_item *item = c->result.item;
    oc_offsets before = commits_before(b, item);
    c->refusal = c->write.fault;
    c->write = (oc_write){.group = item->status.group};
    c->put_back = true;
    c->sent = false;
    bool drained = is_drained(group);
    for (size_t i = 0; drained && i < item->status.moves.len; i++) {
        const oc_move *move = &item->status.moves.items[i];
        oc_offset was = oc_commit_of(before, move->partition);
        oc_offset is = oc_commit_of(group->commits, move->partition);
        if (is_same_commit(is, oc_move_commit(move)) && !is_same_commit(is, was))
            OC_PUSH(b->arena, c->write.offsets, was);
    }
}

static void judge_put_back(const batch *b, change *c, const oc_group *group) {
    const oc_plan_item *item = c->result.item;
    oc_offsets before = commits_before(b, item);
    /* Where nothing was put back, a consumer may have replayed its way to the old offsets. */
    bool restored = c->write.offsets.len > 0 ? group != NULL && c->write.outcome != OC_WRITE_UNKNOWN
                                             : is_drained(group);
    OC_EACH (move, item->status.moves)
        restored = restored && is_same_commit(oc_commit_of(group->commits, move->partition),
                                              oc_commit_of(before, move->partition));
    bool denied =
        c->refusal.reason == OC_REASON_NOT_AUTHORIZED && item->status.kind != OC_KIND_GROUP;
    fail(b, c, restored ? OC_PHASE_FAILED : OC_PHASE_INDETERMINATE,
         denied ? OC_REASON_NOT_AUTHORIZED : OC_REASON_BROKER_REFUSED,
         oc_format(b->arena, "the broker took only part of the write, %s: %s",
                   restored ? "which was put back" : "and it could not be put back",
                   c->refusal.message != NULL ? c->refusal.message : "it gave no cause"));
}

static void read_back(const batch *b) {
    oc_arena *scratch = oc_arena_new();
    oc_observation later = read_again(b, false, scratch);
    OC_EACH (each, b->changes) {
        if (!each->open)
            continue;
        const oc_group *group = readable(&later, each->write.group);
        if (each->put_back)
            judge_put_back(b, each, group);
        else if (each->write.outcome == OC_WRITE_PARTIAL)
            prepare_put_back(b, each, group);
        else
            judge_write(b, each, group);
    }
    oc_arena_free(scratch);
}

static void apply_batch(void *item, oc_arena *arena) {
    batch *b = item;
    b->arena = arena;
    recheck(b);
    OC_EACH (each, b->changes)
        each->write = write_of(b, each->result.item);
    send_all(b);
    OC_EACH (each, b->changes) {
        if (each->open && each->write.outcome == OC_WRITE_REFUSED)
            withdraw(b, each, each->write.fault);
        else if (each->open && each->write.outcome == OC_WRITE_NOT_SENT)
            withdraw(b, each, not_sent(&each->write));
    }
    read_back(b);
    send_all(b); /* What is to be put back. */
    read_back(b);
}

oc_applieds oc_apply(oc_fleet *fleet, oc_plan *plan, oc_duration send_by) {
    OC_VEC(batch) batches = {0};
    OC_EACH (observed, plan->observations) {
        batch b = {.fleet = fleet, .plan = plan, .observed = observed, .send_by = send_by};
        OC_EACH (item, plan->items)
            if (item->action == OC_ACTION_WRITE && item->observed == observed)
                OC_PUSH(plan->arena, b.changes, (change){.result.item = item, .open = true});
        if (b.changes.len > 0)
            OC_PUSH(plan->arena, batches, b);
    }
    OC_PARALLEL(apply_batch, batches, plan->arena);
    oc_applieds results = {0};
    OC_EACH (b, batches)
        OC_EACH (each, b->changes)
            OC_PUSH(plan->arena, results, each->result);
    return results;
}
