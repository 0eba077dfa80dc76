/* A step fills the buffer, delivers from it for a slice of time, and commits what is settled. */
#include "deliverer.h"
#include "filler.h"
#include "offsetctl/base/clock.h"
#include "survey.h"

enum { SLICE_MS = 500, REST_MS = 20, COMMIT_TRIES = 3 };

typedef enum { COMMITTED, TRY_AGAIN, GIVEN_UP } commit_result;

struct oc_catch_up {
    oc_arena *arena;
    oc_send_checks checks;
    oc_letter_buffer buffer;
    oc_filler *filler;
    oc_deliverer *deliverer;
    bool pinned; /* The start is committed, so retention cannot pass it unnoticed. */
    int failed_commits;
    oc_offsets held; /* By the recovery group: first its backup, and then our last commits. */
    bool in_doubt;

    pthread_mutex_t lock; /* For what other threads see. Only steps change it. */
    oc_delivery_progress progress;
    oc_arena *lists; /* It holds the progress's parked letters. */
    oc_error fault;
};

oc_catch_up *oc_catch_up_new(oc_survey *survey, const oc_baseline *baseline) {
    oc_arena *arena = oc_arena_new();
    oc_catch_up *self = OC_NEW(arena, oc_catch_up);
    oc_letter_index *index = oc_survey_index(survey);
    self->arena = arena;
    pthread_mutex_init(&self->lock, NULL);
    oc_checks_init(&self->checks, index, oc_survey_broker(survey), baseline, arena);
    oc_buffer_init(&self->buffer, index, arena);
    self->filler = oc_filler_new(&self->buffer, oc_survey_broker(survey), arena);
    self->deliverer =
        index->order->deliver == OC_DELIVER_HOOK
            ? oc_hook_deliverer_new(&self->buffer, &self->checks, arena)
            : oc_republisher_new(&self->buffer, &self->checks, baseline->targets, arena);
    self->held = oc_commits_copy(arena, baseline->progress);
    OC_EACH (partition, index->partitions) {
        OC_PUSH(arena, self->progress.positions,
                (oc_offset){partition->span.partition, partition->span.from, NULL});
        OC_PUSH(arena, self->progress.done, (oc_letter_count){0});
    }
    self->progress.reached = oc_commits_copy(arena, self->progress.positions);
    return self;
}

void oc_catch_up_free(oc_catch_up *self) {
    if (self == NULL)
        return;
    self->deliverer->close(self->deliverer);
    oc_filler_close(self->filler);
    oc_buffer_free(&self->buffer);
    oc_checks_destroy(&self->checks);
    pthread_mutex_destroy(&self->lock);
    oc_arena_free(self->lists);
    oc_arena_free(self->arena);
}

/* What to commit for a partition. It never passes a parked letter. With `select` it does not move,
 * so that a later recovery still sees each key that is to be unblocked. */
static int64_t position_of(const oc_catch_up *self, size_t number) {
    const oc_letter_index *index = self->buffer.index;
    const oc_buffer_tally *tally = &self->buffer.tallies[number];
    if (oc_selects(&index->order->filter.select))
        return index->partitions.items[number].span.from;
    return tally->parked_keys > 0 ? tally->first_parked[0] : self->buffer.positions[number];
}

static void publish_parked(oc_catch_up *self) {
    oc_delivery_progress *progress = &self->progress;
    oc_arena_free(self->lists);
    self->lists = oc_arena_new();
    progress->parked = 0;
    progress->first_parked = (oc_offsets){0};
    for (size_t i = 0; i < self->buffer.queues.len; i++) {
        const oc_buffer_tally *tally = &self->buffer.tallies[i];
        progress->parked += tally->parked;
        for (size_t nth = 0; nth < tally->parked_keys; nth++)
            OC_PUSH(self->lists, progress->first_parked,
                    (oc_offset){progress->positions.items[i].partition, tally->first_parked[nth],
                                NULL});
    }
    size_t failures = self->buffer.failures;
    progress->parked_at =
        (oc_offsets){.items = self->buffer.failed, .len = OC_MIN(failures, (size_t)OC_MOST_PARKED)};
    OC_UNSHARE(self->lists, progress->parked_at);
    OC_SORT(progress->parked_at, oc_by_place);
}

static void publish_progress(oc_catch_up *self) {
    pthread_mutex_lock(&self->lock);
    oc_delivery_progress *progress = &self->progress;
    for (size_t i = 0; i < self->buffer.queues.len; i++) {
        progress->positions.items[i].offset = position_of(self, i);
        progress->reached.items[i].offset = self->buffer.positions[i];
        progress->done.items[i] = self->buffer.tallies[i].done;
    }
    publish_parked(self);
    progress->kept_blocked = self->checks.kept_blocked;
    progress->failed_unblocks = self->checks.failed_unblocks;
    progress->complete = oc_buffer_is_complete(&self->buffer);
    pthread_mutex_unlock(&self->lock);
}

static oc_offsets uncommitted(const oc_catch_up *self, oc_arena *arena) {
    oc_offsets offsets = {0};
    for (size_t i = 0; i < self->progress.positions.len; i++) {
        const oc_offset *committed = &self->progress.positions.items[i];
        if (!self->pinned || committed->offset != position_of(self, i))
            OC_PUSH(arena, offsets, (oc_offset){committed->partition, position_of(self, i), NULL});
    }
    return offsets;
}

static commit_result note_failed_commit(oc_catch_up *self, const oc_write *write) {
    self->in_doubt |= write->outcome == OC_WRITE_UNKNOWN || write->outcome == OC_WRITE_PARTIAL;
    if (!oc_checks_have_permit(&self->checks) || ++self->failed_commits < COMMIT_TRIES)
        return TRY_AGAIN;
    bool refused = write->outcome == OC_WRITE_REFUSED || write->outcome == OC_WRITE_PARTIAL;
    oc_error err;
    oc_error_set(&err, refused ? OC_REASON_BROKER_REFUSED : OC_REASON_CLUSTER_UNREACHABLE,
                 "the progress could not be committed to the group %s: %s", write->group,
                 write->fault.message != NULL ? write->fault.message : "no answer");
    oc_checks_fail(&self->checks, &err);
    return GIVEN_UP;
}

/* Whether the recovery group has a commit that is neither in the backup nor one of ours. */
static bool has_foreign_commit(const oc_catch_up *self, oc_offsets commits) {
    for (size_t i = 0; i < self->buffer.queues.len; i++) {
        const oc_span *span = &self->checks.index->partitions.items[i].span;
        oc_offset now = oc_commit_of(commits, span->partition);
        oc_offset held = oc_commit_of(self->held, span->partition);
        bool unchanged = now.offset == held.offset && oc_commit_data_equal(now.data, held.data);
        bool may_be_ours = self->in_doubt && now.data == NULL && now.offset >= span->from &&
                           now.offset <= position_of(self, i);
        if (now.offset != OC_NO_OFFSET && !unchanged && !may_be_ours)
            return true;
    }
    return false;
}

static oc_group read_recovery_group(const oc_catch_up *self, oc_arena *arena) {
    const oc_recovery_order *order = self->checks.index->order;
    oc_broker *broker = self->checks.broker;
    oc_group group = {.name = order->recovery_group};
    OC_PUSH(arena, group.topics, order->topic);
    oc_error err;
    if (broker->ops->read_groups(broker, (oc_groups){&group, 1, 1}, OC_READ_COMMITS_ONLY, arena,
                                 &err) < 0)
        group.fault = oc_fault_of(arena, &err);
    return group;
}

/* Unlike a reset, this may be sent again: one that lands late only repeats some deliveries. */
static commit_result write_progress(oc_catch_up *self, oc_offsets offsets, oc_arena *arena) {
    oc_group group = read_recovery_group(self, arena);
    oc_write write = {.group = group.name,
                      .offsets = offsets,
                      .create_group = true,
                      .progress_only = true,
                      .outcome = OC_WRITE_NOT_SENT,
                      .fault = group.fault};
    if (group.fault.reason != OC_REASON_NONE)
        return note_failed_commit(self, &write);
    if (has_foreign_commit(self, group.commits)) {
        oc_error err;
        oc_error_set(&err, OC_REASON_COMMITS_MOVING, "something else has committed to the group %s",
                     group.name);
        oc_checks_fail(&self->checks, &err);
        return GIVEN_UP;
    }
    oc_broker *broker = self->checks.broker;
    broker->ops->write_offsets(broker, (oc_writes){&write, 1, 1}, self->checks.permit, arena);
    return write.outcome == OC_WRITE_ACCEPTED ? COMMITTED : note_failed_commit(self, &write);
}

static commit_result commit(oc_catch_up *self) {
    oc_arena *scratch = oc_arena_new();
    oc_offsets offsets = uncommitted(self, scratch);
    commit_result result = offsets.len > 0 ? write_progress(self, offsets, scratch) : COMMITTED;
    oc_arena_free(scratch);
    if (result == COMMITTED) {
        self->pinned = true;
        self->failed_commits = 0;
        publish_progress(self);
        self->held = self->progress.positions;
    }
    return result;
}

static bool wants_more(const oc_catch_up *self) {
    return oc_buffer_is_settled(&self->buffer) && !oc_buffer_is_complete(&self->buffer) &&
           !self->checks.closed && oc_checks_have_permit(&self->checks);
}

static void deliver_a_slice(oc_catch_up *self) {
    oc_duration until = 0; /* Counted from the first fill, so that a slow one leaves time. */
    do {
        oc_error err;
        if (oc_filler_fill(self->filler, &err) < 0) {
            oc_checks_fail(&self->checks, &err);
            return;
        }
        until = until > 0 ? until : oc_clock_uptime() + SLICE_MS;
        self->deliverer->deliver(self->deliverer, until);
    } while (wants_more(self) && oc_clock_uptime() < until);
}

static oc_duration end(oc_catch_up *self) {
    oc_filler_stop(self->filler);
    pthread_mutex_lock(&self->lock);
    self->progress.in_doubt = self->in_doubt;
    if (!self->progress.complete) {
        self->fault = self->checks.fault;
        self->progress.stopped_at = self->checks.stopped_at;
    }
    pthread_mutex_unlock(&self->lock);
    return OC_WORK_DONE;
}

oc_duration oc_catch_up_step(oc_catch_up *self) {
    /* With nothing to send it would never look, and so miss a group that woke before the lease. */
    if (!self->pinned && self->failed_commits == 0 && !oc_checks_look(&self->checks))
        return end(self);
    if (self->pinned && self->failed_commits == 0 && !self->checks.closed &&
        oc_checks_have_permit(&self->checks))
        deliver_a_slice(self);
    if (!oc_checks_have_permit(&self->checks))
        return self->checks.halted ? end(self) : REST_MS;
    commit_result result = commit(self);
    if (result == TRY_AGAIN)
        return REST_MS;
    return result == GIVEN_UP || self->progress.complete || self->checks.closed ? end(self) : 0;
}

void oc_catch_up_permit(oc_catch_up *self, oc_duration until) {
    self->checks.permit = until;
}

void oc_catch_up_halt(oc_catch_up *self) {
    self->checks.halted = true;
    self->checks.closed = true;
}

oc_delivery_progress oc_catch_up_progress(oc_catch_up *self, oc_arena *arena) {
    pthread_mutex_lock(&self->lock);
    oc_delivery_progress progress = self->progress;
    progress.positions = oc_commits_copy(arena, progress.positions);
    progress.reached = oc_commits_copy(arena, progress.reached);
    progress.parked_at = oc_commits_copy(arena, progress.parked_at);
    progress.first_parked = oc_commits_copy(arena, progress.first_parked);
    OC_UNSHARE(arena, progress.done);
    progress.stopped_at.partition = oc_partition_copy(arena, progress.stopped_at.partition);
    if (self->fault.reason != OC_REASON_NONE)
        progress.fault = oc_fault_of(arena, &self->fault);
    pthread_mutex_unlock(&self->lock);
    return progress;
}
