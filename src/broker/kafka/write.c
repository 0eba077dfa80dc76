/* Sends commits and removals, and knows which of them left the process. */
#include <string.h>

#include "kafka.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/thread.h"
#include "progress.h"

/* Dropping a handle takes a moment, and has to be over by the caller's deadline. */
enum { TIME_TO_ABANDON = 50 };
/* A broker takes the requests of one connection in turn, so many groups go quicker on several. */
enum { GROUPS_PER_CLIENT = 100, MOST_CLIENTS = 4 };

typedef struct {
    oc_kafka_progress progress;
    bool unanswered; /* Its piece was given to the library, and the broker has not answered. */
} job;

typedef struct {
    oc_kafka_client *client; /* No other writer uses it. */
    oc_writes writes;
    OC_VEC(job) jobs;
    oc_duration stop_at;

    /* Of the current round. */
    bool names_coordinators; /* It spares the library a request for each of many groups. */
    size_t named;            /* The library never looks for another broker for these. */
    size_t submitted, in_flight;
    size_t replies; /* Results that surely came from a request that was sent. */
} writer;

/* A new entry has empty metadata and no leader epoch, which every client can read. */
static void add_commit(rd_kafka_topic_partition_list_t *list, const oc_offset *commit) {
    rd_kafka_topic_partition_t *entry =
        rd_kafka_topic_partition_list_add(list, commit->partition.topic, commit->partition.id);
    entry->offset = commit->offset;
    if (commit->data == NULL)
        return;
    rd_kafka_topic_partition_set_leader_epoch(entry, (int32_t)commit->data->leader_epoch);
    oc_bytes metadata = commit->data->metadata;
    if (metadata.len > 0) { /* The list frees it. */
        entry->metadata =
            memcpy(rd_kafka_mem_malloc(NULL, metadata.len), metadata.data, metadata.len);
        entry->metadata_size = metadata.len;
    }
}

static void submit(writer *self, job *work) {
    oc_kafka_client *client = self->client;
    oc_offsets piece = oc_kafka_progress_piece(&work->progress);
    const char *group = work->progress.write->group;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)piece.len);
    OC_EACH (offset, piece)
        add_commit(list, offset);
    rd_kafka_AdminOptions_t *options = oc_kafka_options(client, work);
    if (work->progress.write->delete_group) {
        rd_kafka_DeleteGroup_t *deletion = rd_kafka_DeleteGroup_new(group);
        rd_kafka_DeleteGroups(client->handle, &deletion, 1, options, client->events);
        rd_kafka_DeleteGroup_destroy(deletion);
    } else if (piece.items[0].offset < 0) {
        rd_kafka_DeleteConsumerGroupOffsets_t *removal =
            rd_kafka_DeleteConsumerGroupOffsets_new(group, list);
        rd_kafka_DeleteConsumerGroupOffsets(client->handle, &removal, 1, options, client->events);
        rd_kafka_DeleteConsumerGroupOffsets_destroy(removal);
    } else {
        oc_coordinator coordinator = work->progress.write->coordinator;
        if (self->names_coordinators && coordinator.known) {
            rd_kafka_AdminOptions_set_broker(options, coordinator.id, NULL, 0);
            self->named++;
        }
        rd_kafka_AlterConsumerGroupOffsets_t *commit =
            rd_kafka_AlterConsumerGroupOffsets_new(group, list);
        rd_kafka_AlterConsumerGroupOffsets(client->handle, &commit, 1, options, client->events);
        rd_kafka_AlterConsumerGroupOffsets_destroy(commit);
    }
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_topic_partition_list_destroy(list);
    work->unanswered = true;
    self->submitted++;
    self->in_flight++;
}

static const rd_kafka_topic_partition_list_t *answers_of(rd_kafka_event_t *event) {
    size_t count = 0;
    const rd_kafka_group_result_t **results =
        rd_kafka_event_type(event) == RD_KAFKA_EVENT_ALTERCONSUMERGROUPOFFSETS_RESULT
            ? rd_kafka_AlterConsumerGroupOffsets_result_groups(
                  rd_kafka_event_AlterConsumerGroupOffsets_result(event), &count)
            : rd_kafka_DeleteConsumerGroupOffsets_result_groups(
                  rd_kafka_event_DeleteConsumerGroupOffsets_result(event), &count);
    return count == 1 ? rd_kafka_group_result_partitions(results[0]) : NULL;
}

/* The answer to a deletion has no partitions, so its group's error is that of the whole. */
static rd_kafka_resp_err_t whole_error(rd_kafka_event_t *event) {
    const rd_kafka_DeleteGroups_result_t *deletion = rd_kafka_event_DeleteGroups_result(event);
    if (deletion == NULL || rd_kafka_event_error(event) != RD_KAFKA_RESP_ERR_NO_ERROR)
        return rd_kafka_event_error(event);
    size_t count = 0;
    const rd_kafka_group_result_t **results = rd_kafka_DeleteGroups_result_groups(deletion, &count);
    return count == 1 ? rd_kafka_error_code(rd_kafka_group_result_error(results[0]))
                      : RD_KAFKA_RESP_ERR__BAD_MSG;
}

/* One error for each partition of `piece`; one that the answer leaves out is unclear. */
static const rd_kafka_resp_err_t *errors_of(rd_kafka_event_t *event, oc_offsets piece,
                                            oc_arena *arena) {
    rd_kafka_resp_err_t *errors = oc_alloc(arena, piece.len, sizeof *errors);
    rd_kafka_resp_err_t whole = whole_error(event);
    bool is_all = whole || rd_kafka_event_type(event) == RD_KAFKA_EVENT_DELETEGROUPS_RESULT;
    const rd_kafka_topic_partition_list_t *answers = is_all ? NULL : answers_of(event);
    for (size_t i = 0; i < piece.len; i++)
        errors[i] = is_all ? whole : RD_KAFKA_RESP_ERR__BAD_MSG;
    for (int i = 0; answers != NULL && i < answers->cnt; i++) {
        oc_partition key = {.topic = answers->elems[i].topic, .id = answers->elems[i].partition};
        const oc_offset *asked = OC_SEARCH(piece, &key, oc_by_partition);
        if (asked != NULL)
            errors[asked - piece.items] = answers->elems[i].err;
    }
    return errors;
}

static bool may_send(const writer *self) {
    return oc_clock_uptime() < self->stop_at && !oc_kafka_is_cut_off(self->client);
}

static void receive(writer *self, rd_kafka_event_t *event) {
    job *work = rd_kafka_event_opaque(event);
    rd_kafka_resp_err_t whole = whole_error(event);
    self->in_flight--;
    self->names_coordinators &= whole == RD_KAFKA_RESP_ERR_NO_ERROR;
    /* This may be from before the request was sent, or from after: the round's end tells. */
    if (oc_kafka_is_passing(whole) && whole != RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS &&
        whole != RD_KAFKA_RESP_ERR_NOT_COORDINATOR)
        return;
    work->unanswered = false;
    self->replies += whole == RD_KAFKA_RESP_ERR_NO_ERROR;
    oc_arena *scratch = oc_arena_new();
    bool again = oc_kafka_progress_answer(
        &work->progress, errors_of(event, oc_kafka_progress_piece(&work->progress), scratch));
    oc_arena_free(scratch);
    if (again)
        return;
    oc_kafka_note_progress(self->client);
    if (work->progress.left.len > 0 && may_send(self))
        submit(self, work);
}

/* While the library holds a request that it has not sent, it must not outlive `stop_at`. Nor is
 * there reason to wait long when nothing at all is on the wire: a new handle may do better. A
 * request for a named broker that is gone waits for good, so time must be left for another round.
 */
static oc_duration wait_limit(const writer *self, oc_duration heard) {
    const oc_kafka_client *client = self->client;
    size_t sent = client->writes;
    if (sent == self->submitted)
        return client->deadline;
    oc_duration limit = OC_MIN(client->deadline, self->stop_at);
    oc_duration patience = client->cluster->timeout / 3;
    if (self->named > 0)
        return heard + OC_MIN(patience, (limit - heard) / 2);
    return sent == self->replies ? OC_MIN(limit, heard + patience) : limit;
}

static void exchange(writer *self) {
    size_t next = 0;
    for (oc_duration heard = oc_clock_uptime();;) {
        for (; next < self->jobs.len && self->in_flight < OC_KAFKA_WINDOW && may_send(self); next++)
            if (self->jobs.items[next].progress.left.len > 0)
                submit(self, &self->jobs.items[next]);
        if (self->in_flight == 0 || oc_kafka_is_cut_off(self->client) ||
            oc_clock_uptime() >= wait_limit(self, heard))
            return;
        rd_kafka_event_t *event = oc_kafka_await(self->client, wait_limit(self, heard));
        if (event != NULL) {
            receive(self, event);
            rd_kafka_event_destroy(event);
            heard = oc_clock_uptime();
        }
    }
}

/* Returns whether anything is left to send, on a new handle. */
static bool run_round(writer *self) {
    oc_kafka_client *client = self->client;
    client->writes = self->submitted = self->named = self->in_flight = self->replies = 0;
    exchange(self);
    bool left = false;
    OC_EACH (work, self->jobs)
        left |= work->progress.left.len > 0;
    if (!left)
        return false;
    oc_kafka_abandon(client);
    /* The count is final now. It does not say whose request went unanswered, only whether any. */
    bool any_lost = client->writes > self->replies;
    left = false;
    OC_EACH (work, self->jobs) {
        if (work->unanswered && any_lost)
            oc_kafka_progress_lose(&work->progress, "the connection broke or timed out");
        work->unanswered = false;
        left |= work->progress.left.len > 0;
    }
    return left;
}

/* Fails if something was never sent. */
static int run_rounds(writer *self, oc_error *err) {
    oc_kafka_client *client = self->client;
    for (int round = 1; may_send(self) && oc_clock_uptime() < client->deadline; round++) {
        if (oc_kafka_connect(client, err) < 0)
            return -1;
        /* Whatever is left after a round may have been sent to the wrong broker. */
        self->names_coordinators = round == 1 && self->jobs.len >= GROUPS_PER_CLIENT;
        if (!run_round(self))
            return 0;
        oc_kafka_back_off(round, OC_MIN(self->stop_at, client->deadline));
    }
    if (oc_clock_uptime() < self->stop_at || client->trouble.reason != OC_REASON_NONE)
        return oc_kafka_fail(client, err);
    return oc_fail(err, OC_REASON_TIMED_OUT, "the time to send the commit ran out");
}

static bool needs_share_call(const oc_write *write) {
    return write->type == OC_GROUP_SHARE && !write->delete_group;
}

static void run_writer(void *item, oc_arena *arena) {
    writer *self = item;
    oc_arena *scratch = oc_arena_new();
    OC_EACH (write, self->writes)
        if (!needs_share_call(write))
            OC_PUSH(scratch, self->jobs,
                    (job){.progress = oc_kafka_progress_start(write, arena, scratch)});
    oc_error err;
    oc_fault cause =
        self->jobs.len > 0 && run_rounds(self, &err) < 0 ? oc_fault_of(arena, &err) : (oc_fault){0};
    OC_EACH (work, self->jobs)
        oc_kafka_progress_finish(&work->progress, cause);
    oc_arena_free(scratch);
}

void oc_kafka_write_offsets(oc_broker *broker, oc_writes writes, oc_duration send_by,
                            oc_arena *arena) {
    oc_duration stop_at = send_by - TIME_TO_ABANDON;
    size_t count = OC_MAX(1, OC_MIN(writes.len / GROUPS_PER_CLIENT, (size_t)MOST_CLIENTS));
    oc_kafka_client *admin = oc_kafka_admin(broker), extra[MOST_CLIENTS - 1];
    writer writers[MOST_CLIENTS] = {{.client = admin}};
    for (size_t i = 1; i < count; i++) {
        extra[i - 1] = (oc_kafka_client){.cluster = admin->cluster, .role = admin->role};
        writers[i].client = &extra[i - 1];
        oc_kafka_begin(writers[i].client);
    }
    for (size_t i = 0; i < count; i++) {
        size_t from = writes.len * i / count, len = writes.len * (i + 1) / count - from;
        writers[i].writes = (oc_writes){writes.items + from, len, len};
        writers[i].stop_at = stop_at;
    }
    oc_parallel(run_writer, writers, count, sizeof *writers, arena);
    for (size_t i = 1; i < count; i++)
        oc_kafka_release(writers[i].client);
    OC_EACH (write, writes)
        if (needs_share_call(write))
            oc_kafka_write_share_group(broker, write, stop_at, arena);
}
