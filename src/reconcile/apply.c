#include "apply.h"

#include "offsetctl/base/clock.h"
#include "offsetctl/base/thread.h"

typedef struct {
    oc_applied result;
    oc_write_facts facts;
    oc_write *next; /* The write, and then the one that undoes a partial write. */
    bool sent;      /* That write has had its turn. */
    bool open;      /* Its outcome is not decided yet. */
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

static void conclude(const batch *b, change *c) {
    c->facts.uptime = oc_clock_uptime();
    c->result.outcome = oc_plan_outcome(b->plan, c->result.item, &c->facts, b->arena);
    c->open = false;
}

static void recheck(const batch *b) {
    oc_arena *scratch = oc_arena_new();
    oc_observation later = read_again(b, true, scratch);
    OC_EACH (each, b->changes) {
        const oc_plan_item *item = each->result.item;
        each->facts.held_back = oc_plan_recheck(item, &later, scratch);
        if (each->facts.held_back.reason != OC_REASON_NONE) {
            conclude(b, each);
            continue;
        }
        each->facts.moves = oc_plan_follow_start(item, &later, b->arena);
        each->facts.write = oc_plan_write(item, each->facts.moves, b->arena);
        each->next = &each->facts.write;
    }
    oc_arena_free(scratch);
}

/* The broker takes each group once a call, so two requests for one group go in turn. */
static bool send_round(const batch *b) {
    OC_VEC(change *) turn = {0};
    oc_writes writes = {0};
    oc_map groups = {0};
    OC_EACH (each, b->changes) {
        if (!each->open || each->sent || oc_map_get(&groups, each->next->group) != NULL)
            continue;
        each->sent = true;
        each->next->outcome = OC_WRITE_ACCEPTED;
        if (each->next->offsets.len == 0)
            continue;
        oc_map_put(&groups, each->next->group, each, b->arena);
        OC_PUSH(b->arena, turn, each);
        OC_PUSH(b->arena, writes, *each->next);
    }
    if (writes.len == 0)
        return false;
    oc_broker *broker = oc_fleet_broker(b->fleet, b->observed->config);
    broker->ops->write_offsets(broker, writes, b->send_by, b->arena);
    for (size_t i = 0; i < turn.len; i++) {
        *turn.items[i]->next = writes.items[i];
        oc_fleet_forget_quiet(b->fleet, b->observed->config, writes.items[i].group);
    }
    return true;
}

static void send_all(const batch *b) {
    while (send_round(b))
        continue;
}

static const oc_group *readable(const oc_observation *later, const char *name) {
    const oc_group *group = oc_observed_group(later, name);
    bool read = later->fault.reason == OC_REASON_NONE && group->fault.reason == OC_REASON_NONE;
    return read ? group : NULL;
}

static void read_back(const batch *b) {
    oc_arena *scratch = oc_arena_new();
    oc_observation later = read_again(b, false, scratch);
    OC_EACH (each, b->changes) {
        if (!each->open)
            continue;
        oc_write_facts *facts = &each->facts;
        facts->read_back = readable(&later, facts->write.group);
        if (facts->write.outcome != OC_WRITE_PARTIAL || each->next == &facts->put_back) {
            conclude(b, each);
            continue;
        }
        facts->put_back = (oc_write){.group = facts->write.group,
                                     .offsets = oc_plan_put_back(each->result.item, facts->moves,
                                                                 facts->read_back, b->arena)};
        each->next = &facts->put_back;
        each->sent = false;
    }
    oc_arena_free(scratch);
}

static void apply_batch(void *item, oc_arena *arena) {
    batch *b = item;
    b->arena = arena;
    recheck(b);
    send_all(b);
    OC_EACH (each, b->changes)
        if (each->open &&
            (each->next->outcome == OC_WRITE_REFUSED || each->next->outcome == OC_WRITE_NOT_SENT))
            conclude(b, each);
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
