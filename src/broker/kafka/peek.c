/* Finds the first record from each of many offsets. Partitions are read side by side, and each is
 * walked once, upwards. */
#include "fetcher.h"

/* A jump costs a round trip, and this many records have probably been fetched already. */
enum { WORTH_A_JUMP = 500 };

static const oc_property peek_defaults[] = {
    {"fetch.wait.max.ms", "10"},    {"max.partition.fetch.bytes", "32768"},
    {"fetch.max.bytes", "1048576"}, {"message.max.bytes", "1048576"},
    {"queued.min.messages", "1"},   {NULL, NULL}};
const oc_kafka_role oc_kafka_peek_role = {RD_KAFKA_CONSUMER, peek_defaults,
                                          oc_kafka_fetch_settings};

/* The peeks that have no answer yet, by partition and offset. */
typedef OC_VEC(oc_peek *) waiting;

static int by_place(const void *left, const void *right) {
    const oc_peek *a = *(const oc_peek *const *)left, *b = *(const oc_peek *const *)right;
    int order = oc_by_partition(a, b);
    return order != 0 ? order : (a->from > b->from) - (a->from < b->from);
}

static oc_peek *take_first(waiting *line) {
    line->len--;
    return *line->items++;
}

static waiting readable(oc_peeks peeks, oc_kafka_catalog *catalog, oc_arena *arena) {
    waiting all = {0};
    OC_EACH (peek, peeks) {
        const oc_kafka_topic *topic = oc_kafka_catalog_add(catalog, peek->partition.topic);
        peek->fault = oc_kafka_partition_fault(topic, peek->partition.id, arena);
        peek->offset = OC_NO_OFFSET;
        peek->time = 0;
        peek->unstamped = false;
        if (peek->fault.reason == OC_REASON_NONE && peek->from >= 0 && peek->from < peek->end)
            OC_PUSH(catalog->arena, all, peek);
    }
    OC_SORT(all, by_place);
    return all;
}

static void add_cursors(oc_kafka_fetcher *fetcher, waiting all, oc_arena *scratch) {
    waiting *line = NULL;
    OC_EACH (peek, all) {
        if (line == NULL || oc_by_partition(line->items[0], *peek) != 0) {
            line = OC_NEW(scratch, waiting);
            line->items = peek;
            OC_PUSH(scratch, fetcher->cursors,
                    (oc_kafka_cursor){.partition = (*peek)->partition, .owner = line});
        }
        line->len++;
    }
}

/* An offset outside the log is one peek's fault; any other error is the whole partition's. */
static void take_error(waiting *line, rd_kafka_resp_err_t error, oc_arena *arena) {
    const oc_peek *first = line->items[0];
    oc_error err;
    oc_kafka_fetch_fail(first->partition, first->from, error, &err);
    oc_fault fault = oc_fault_of(arena, &err);
    while (line->len > 0 &&
           (fault.reason != OC_REASON_OUT_OF_RANGE || line->items[0]->from == first->from))
        take_first(line)->fault = fault;
}

static bool is_answered(const oc_peek *peek, const oc_kafka_fetched *fetched) {
    return peek->from <= fetched->offset &&
           (!peek->reads_all || fetched->message == NULL || fetched->offset >= peek->end - 1);
}

static void take_position(waiting *line, const oc_kafka_fetched *fetched) {
    for (size_t i = 0; i < line->len && line->items[i]->from <= fetched->offset; i++) {
        oc_peek *peek = line->items[i];
        if (fetched->message == NULL || fetched->offset >= peek->end)
            continue;
        if (peek->offset == OC_NO_OFFSET) {
            peek->offset = fetched->offset;
            peek->time = oc_kafka_record_time(fetched->message);
        }
        peek->unstamped |=
            peek->reads_all && rd_kafka_message_timestamp(fetched->message, NULL) < 0;
    }
    while (line->len > 0 && is_answered(line->items[0], fetched))
        take_first(line);
}

static int walk(oc_kafka_fetcher *fetcher, oc_arena *arena, oc_error *err) {
    oc_kafka_client *client = fetcher->client;
    OC_EACH (cursor, fetcher->cursors) {
        const waiting *line = cursor->owner;
        if (oc_kafka_fetch_start(fetcher, cursor, line->items[0]->from, err) < 0)
            return -1;
    }
    oc_kafka_fetched fetched;
    size_t open = fetcher->cursors.len;
    while (open > 0 && oc_kafka_fetch_next(&fetched, fetcher, client->deadline)) {
        waiting *line = fetched.cursor->owner;
        oc_kafka_note_progress(client);
        if (fetched.error != RD_KAFKA_RESP_ERR_NO_ERROR)
            take_error(line, fetched.error, arena);
        else
            take_position(line, &fetched);
        if (line->len == 0) {
            oc_kafka_fetch_stop(fetched.cursor);
            open--;
            continue;
        }
        int64_t next = line->items[0]->from;
        bool jump = fetched.message == NULL || next - fetched.offset > WORTH_A_JUMP;
        if (jump && oc_kafka_fetch_start(fetcher, fetched.cursor, next, err) < 0)
            return -1;
    }
    if (open > 0 && oc_kafka_is_cut_off(client))
        return oc_kafka_fail(client, err);
    OC_EACH (cursor, fetcher->cursors)
        if (cursor->topic != NULL)
            take_error(cursor->owner, RD_KAFKA_RESP_ERR__TIMED_OUT, arena);
    return 0;
}

/* The handle lasts for one call, so that an idle controller holds no fetch buffers. */
int oc_kafka_peek(oc_broker *broker, oc_peeks peeks, oc_arena *arena, oc_error *err) {
    oc_kafka_catalog catalog = {.arena = oc_arena_new()};
    oc_kafka_fetcher fetcher = {.client = &((oc_kafka *)broker)->peeker};
    OC_EACH (peek, peeks)
        oc_kafka_catalog_add(&catalog, peek->partition.topic);
    int rc = oc_kafka_describe(oc_kafka_admin(broker), &catalog, err);
    if (rc == 0) {
        add_cursors(&fetcher, readable(peeks, &catalog, arena), catalog.arena);
        oc_kafka_begin(fetcher.client);
        rc = walk(&fetcher, arena, err);
    }
    oc_kafka_fetch_close(&fetcher);
    oc_arena_free(catalog.arena);
    return rc;
}
