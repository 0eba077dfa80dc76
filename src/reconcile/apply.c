#include "apply.h"

#include "offsetctl/base/clock.h"

/* One item's write. */
typedef struct {
    const oc_plan_item *item;
    enum { UNCHECKED, TO_SEND, SENT, DONE } state;
    oc_write *write; /* That of the facts, and after a partial write the one that undoes it. */
    oc_write_facts facts;
    oc_outcome outcome;
} change;

typedef struct oc_write_job {
    oc_cluster *cluster;
    oc_plan plan;
    const char *attempt;
    oc_duration send_by;
    OC_VEC(change) changes;
    oc_arena *arena;
} write_job;

/* Reads the groups of the open changes, and the topics of those that are yet to be checked. */
static oc_observation read_again(const write_job *job, oc_arena *arena) {
    oc_observation later = {.config = job->cluster->config, .topic_flags = OC_READ_HIGH_WATERMARK};
    oc_texts groups = {0}, topics = {0};
    OC_EACH (each, job->changes) {
        if (each->state != DONE)
            OC_PUSH(arena, groups, each->item->status.group);
        for (size_t i = 0; each->state == UNCHECKED && i < each->item->topics.len; i++)
            OC_PUSH(arena, topics, each->item->topics.items[i].topic);
    }
    oc_texts_sort_unique(&groups);
    oc_texts_sort_unique(&topics);
    const oc_observation *before = job->changes.items[0].item->observed;
    OC_EACH (name, groups)
        OC_PUSH(arena, later.groups,
                (oc_group){.name = *name, .topics = oc_observed_group(before, *name)->topics});
    OC_EACH (name, topics)
        OC_PUSH(arena, later.topics, (oc_topic){.name = *name});
    oc_cluster_read(job->cluster, OC_FOR_CHECK, &later, arena);
    return later;
}

static void conclude(const write_job *job, change *c) {
    c->facts.uptime = oc_clock_uptime();
    c->outcome = oc_plan_outcome(&job->plan, c->item, &c->facts, job->arena);
    c->state = DONE;
}

static void recheck(const write_job *job, oc_arena *writes) {
    oc_arena *scratch = oc_arena_new();
    oc_observation later = read_again(job, scratch);
    OC_EACH (each, job->changes) {
        each->facts.held_back = oc_plan_recheck(each->item, &later, scratch);
        if (each->facts.held_back.reason != OC_REASON_NONE) {
            conclude(job, each);
            continue;
        }
        each->facts.moves = oc_plan_follow_start(each->item, &later, job->arena);
        each->facts.write = oc_plan_write(each->item, each->facts.moves, writes);
        each->write = &each->facts.write;
        each->write->coordinator = oc_observed_group(&later, each->write->group)->coordinator;
        each->state = TO_SEND;
    }
    oc_arena_free(scratch);
}

/* The broker takes each group once a call, so two requests for one group go in turn. */
static void send_writes(const write_job *job) {
    for (;;) {
        OC_VEC(change *) turn = {0};
        oc_writes writes = {0};
        oc_map groups = {0};
        OC_EACH (each, job->changes) {
            if (each->state != TO_SEND || oc_map_get(&groups, each->write->group) != NULL)
                continue;
            each->state = SENT;
            each->write->outcome = OC_WRITE_ACCEPTED;
            if (each->write->offsets.len == 0 && !each->write->delete_group)
                continue;
            oc_map_put(&groups, each->write->group, each, job->arena);
            OC_PUSH(job->arena, turn, each);
            OC_PUSH(job->arena, writes, *each->write);
        }
        if (writes.len == 0)
            return;
        oc_broker *broker = job->cluster->broker;
        broker->ops->write_offsets(broker, writes, job->send_by, job->arena);
        for (size_t i = 0; i < turn.len; i++) {
            *turn.items[i]->write = writes.items[i];
            oc_quiet_forget(&job->cluster->quiet, writes.items[i].group);
        }
    }
}

static void read_back(const write_job *job) {
    oc_arena *scratch = oc_arena_new();
    oc_observation later = read_again(job, scratch);
    OC_EACH (each, job->changes) {
        if (each->state == DONE)
            continue;
        oc_write_facts *facts = &each->facts;
        const oc_group *group = oc_observed_group(&later, facts->write.group);
        bool read = later.fault.reason == OC_REASON_NONE && group->fault.reason == OC_REASON_NONE;
        facts->read_back = read ? group : NULL;
        if (facts->write.outcome != OC_WRITE_PARTIAL || each->write == &facts->put_back) {
            conclude(job, each);
            continue;
        }
        facts->put_back = (oc_write){
            .type = facts->write.type,
            .group = facts->write.group,
            .settings = each->item->status.group_settings,
            .offsets = oc_plan_put_back(each->item, facts->moves, facts->read_back, job->arena)};
        each->write = &facts->put_back;
        each->state = TO_SEND;
    }
    oc_arena_free(scratch);
}

static void write_all(void *item, oc_arena *unused) {
    (void)unused;
    const write_job *job = item;
    oc_arena *writes = oc_arena_new(); /* Unlike the outcomes, they need not wait for the ledger. */
    recheck(job, writes);
    send_writes(job);
    OC_EACH (each, job->changes)
        if (each->state == SENT &&
            (each->write->outcome == OC_WRITE_REFUSED || each->write->outcome == OC_WRITE_NOT_SENT))
            conclude(job, each);
    read_back(job);
    send_writes(job); /* These put partial writes back. */
    read_back(job);
    oc_arena_free(writes);
}

static bool is_written_on(const oc_plan_item *item, const oc_observation *observed) {
    return item->action == OC_ACTION_WRITE && item->observed == observed;
}

void oc_apply_start(oc_clusters *clusters, const oc_plan *plan, const char *attempt,
                    oc_duration send_by) {
    OC_EACH (observed, plan->observations) {
        write_job job = {
            oc_clusters_find(clusters, observed->config), *plan, attempt, send_by, {0}, NULL};
        size_t count = 0;
        OC_EACH (item, plan->items)
            count += is_written_on(item, observed);
        if (count == 0)
            continue;
        OC_RESERVE(plan->arena, job.changes, count);
        OC_EACH (item, plan->items)
            if (is_written_on(item, observed))
                OC_PUSH(plan->arena, job.changes, (change){.item = item});
        OC_ASSERT(!observed->late);
        job.arena = oc_arena_new();
        job.cluster->writing = oc_copy(job.arena, &job, 1, sizeof job);
        oc_cluster_start(job.cluster, write_all, job.cluster->writing, job.arena);
    }
}

bool oc_apply_is_under_way(const oc_clusters *clusters) {
    return OC_ANY(c, clusters->all, c->writing != NULL);
}

bool oc_apply_has_ended(oc_clusters *clusters) {
    return OC_ANY(c, clusters->all, c->writing != NULL && oc_job_finish(&c->job, 0));
}

oc_results oc_apply_collect(oc_clusters *clusters, oc_arena *arena) {
    oc_results results = {0};
    OC_EACH (c, clusters->all) {
        const write_job *job = c->writing;
        if (job == NULL || !oc_job_finish(&c->job, 0))
            continue;
        OC_RESERVE(arena, results, job->changes.len);
        OC_EACH (each, job->changes) {
            oc_duration length = oc_plan_intent_length(clusters->config, each->item);
            OC_PUSH(arena, results,
                    (oc_result){each->outcome, job->attempt, oc_clock_uptime() + length});
        }
        oc_arena_keep(arena, job->arena);
        oc_arena_free(job->arena);
        c->writing = NULL;
    }
    return results;
}
