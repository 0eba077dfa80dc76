/* Where logs start and end, and where a time falls in them. */
#include "logs.h"

/* The library's cost grows with the square of a call's size. */
enum { PARTITIONS_A_CALL = 100, MOST_ATTEMPTS = 6 };

typedef OC_VEC(oc_log_query) queries;

static void send_queries(oc_kafka_call *call, oc_kafka_client *client,
                         rd_kafka_AdminOptions_t *options) {
    const oc_log_query_refs *chunk = call->subject;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)chunk->len);
    OC_EACH (ref, *chunk) {
        const oc_log_query *asked = *ref;
        if (!asked->answered)
            rd_kafka_topic_partition_list_add(list, asked->partition.topic, asked->partition.id)
                ->offset = asked->spec;
    }
    rd_kafka_AdminOptions_set_isolation_level(
        options, chunk->items[0]->uncommitted ? RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED
                                              : RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED);
    rd_kafka_ListOffsets(client->handle, list, options, client->events);
    rd_kafka_topic_partition_list_destroy(list);
}

static void take_answer(oc_log_query *asked, const rd_kafka_ListOffsetsResultInfo_t *info) {
    const rd_kafka_topic_partition_t *answer = rd_kafka_ListOffsetsResultInfo_topic_partition(info);
    /* When a whole request fails, the library leaves a negative offset, and no error. */
    asked->error = answer->err != RD_KAFKA_RESP_ERR_NO_ERROR
                       ? answer->err
                       : RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE;
    /* The metadata has the partition, so a leader that does not know it is about to. */
    if (asked->error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        asked->error = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    asked->answered = !oc_kafka_is_passing(asked->error);
    if (answer->err == RD_KAFKA_RESP_ERR_NO_ERROR)
        oc_log_query_take(asked, answer->offset, rd_kafka_ListOffsetsResultInfo_timestamp(info));
}

static rd_kafka_resp_err_t receive_answers(oc_kafka_call *call, rd_kafka_event_t *event) {
    const oc_log_query_refs *chunk = call->subject;
    size_t count = 0;
    const rd_kafka_ListOffsetsResultInfo_t **infos =
        rd_kafka_ListOffsets_result_infos(rd_kafka_event_ListOffsets_result(event), &count);
    for (size_t i = 0; i < count; i++) {
        const rd_kafka_topic_partition_t *answer =
            rd_kafka_ListOffsetsResultInfo_topic_partition(infos[i]);
        oc_log_query *asked = oc_log_query_find(*chunk, answer->topic, answer->partition);
        if (asked != NULL)
            take_answer(asked, infos[i]);
    }
    OC_EACH (asked, *chunk)
        if (!(*asked)->answered)
            return (*asked)->error;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static int by_call(const void *left, const void *right) {
    const oc_log_query *a = *(const oc_log_query *const *)left,
                       *b = *(const oc_log_query *const *)right;
    if (a->lane != b->lane)
        return a->lane < b->lane ? -1 : 1;
    if (a->leader != b->leader)
        return a->leader < b->leader ? -1 : 1;
    return oc_by_partition(a, b);
}

/* A call has one leader, so that a dead broker takes only its own partitions with it. */
static int ask(oc_kafka *kafka, queries all, const oc_kafka_catalog *catalog, oc_error *err) {
    static const oc_kafka_request request = {send_queries, receive_answers, MOST_ATTEMPTS};
    oc_arena *scratch = catalog->arena;
    oc_log_query_refs sorted = {0}, left = {0};
    OC_RESERVE(scratch, sorted, all.len);
    OC_EACH (asked, all) {
        asked->error = RD_KAFKA_RESP_ERR__TIMED_OUT;
        asked->offset = OC_NO_OFFSET;
        OC_PUSH(scratch, sorted, asked);
    }
    OC_SORT(sorted, by_call);
    if (sorted.len > PARTITIONS_A_CALL && oc_kafka_ask_leaders(kafka, catalog, sorted, err) < 0)
        return -1;
    OC_EACH (ref, sorted)
        if (!(*ref)->answered)
            OC_PUSH(scratch, left, *ref);
    oc_kafka_calls calls = {0};
    for (oc_log_query_refs *chunk; left.len > 0; left.items += chunk->len, left.len -= chunk->len) {
        chunk = OC_NEW(scratch, oc_log_query_refs);
        *chunk = oc_log_queries_of_a_call(left, PARTITIONS_A_CALL);
        OC_PUSH(scratch, calls, (oc_kafka_call){.request = &request, .subject = chunk});
    }
    return oc_kafka_run(&kafka->admin, calls, err);
}

static oc_fault fault_of(const oc_log_query *asked, oc_arena *arena) {
    if (asked->error == RD_KAFKA_RESP_ERR_NO_ERROR)
        return (oc_fault){0};
    if (asked->error == RD_KAFKA_RESP_ERR__TIMED_OUT && asked->spec >= 0)
        return (oc_fault){OC_REASON_PARTITION_UNAVAILABLE,
                          oc_format(arena,
                                    "the search by time in %s timed out; in tiered storage it can "
                                    "take 30s, so raise timeout in the config to 1m",
                                    oc_partition_text(arena, asked->partition))};
    return (oc_fault){oc_kafka_is_denial(asked->error) ? OC_REASON_NOT_AUTHORIZED
                                                       : OC_REASON_PARTITION_UNAVAILABLE,
                      oc_format(arena, "cannot read the offsets of %s: %s",
                                oc_partition_text(arena, asked->partition),
                                oc_kafka_error_text(asked->error))};
}

enum { EARLIEST, LATEST, HIGH_WATERMARK };

static void lay_out(oc_topic *topic, const oc_kafka_topic *known, oc_arena *arena) {
    *topic = (oc_topic){.name = topic->name,
                        .fault = {known->fault.reason, oc_text_copy(arena, known->fault.message)},
                        .id = oc_text_copy(arena, known->id),
                        .internal = known->internal,
                        .compacted = known->compacted,
                        .broker_stamps = known->broker_stamps,
                        .compaction_unknown = !known->settings_read,
                        .retention = known->retention};
    OC_RESERVE(arena, topic->partitions, known->leaders.len);
    for (int32_t id = 0; (size_t)id < known->leaders.len; id++)
        OC_PUSH(arena, topic->partitions,
                (oc_log_range){.partition = {.topic = topic->name, .id = id},
                               .fault = oc_kafka_partition_fault(known, id, arena),
                               .earliest = OC_NO_OFFSET,
                               .latest = OC_NO_OFFSET,
                               .high_watermark = OC_NO_OFFSET});
}

/* `answers` are this range's, one a lane. */
static void take_range(oc_log_range *range, const oc_log_query *answers, size_t lanes,
                       oc_arena *arena) {
    for (size_t lane = 0; lane < lanes && range->fault.reason == OC_REASON_NONE; lane++)
        range->fault = fault_of(&answers[lane], arena);
    if (range->fault.reason != OC_REASON_NONE)
        return;
    /* They were read at different moments. The high watermark was asked for first, so that new
     * records do not look like an open transaction. */
    range->latest = answers[LATEST].offset;
    range->earliest = OC_MIN(answers[EARLIEST].offset, range->latest);
    range->high_watermark = OC_MAX(answers[lanes - 1].offset, range->latest);
}

static int read_ranges(oc_kafka *kafka, oc_topics topics, oc_kafka_catalog *catalog, size_t lanes,
                       oc_arena *arena, oc_error *err) {
    queries all = {0};
    OC_VEC(oc_log_range *) ranges = {0};
    for (size_t i = 0; i < topics.len; i++) {
        const oc_kafka_topic *known = oc_kafka_catalog_add(catalog, topics.items[i].name);
        lay_out(&topics.items[i], known, arena);
        OC_EACH (range, topics.items[i].partitions)
            if (range->fault.reason == OC_REASON_NONE)
                OC_PUSH(catalog->arena, ranges, range);
    }
    OC_RESERVE(catalog->arena, all, ranges.len * lanes);
    OC_EACH (range, ranges) {
        oc_partition partition = (*range)->partition;
        int32_t leader =
            oc_kafka_catalog_add(catalog, partition.topic)->leaders.items[partition.id];
        for (size_t lane = 0; lane < lanes; lane++)
            OC_PUSH(catalog->arena, all,
                    (oc_log_query){.partition = partition,
                                   .spec = lane == EARLIEST ? RD_KAFKA_OFFSET_SPEC_EARLIEST
                                                            : RD_KAFKA_OFFSET_SPEC_LATEST,
                                   .uncommitted = lane == HIGH_WATERMARK,
                                   .leader = leader,
                                   .lane = lanes - 1 - lane});
    }
    if (ask(kafka, all, catalog, err) < 0)
        return -1;
    for (size_t i = 0; i < ranges.len; i++)
        take_range(ranges.items[i], &all.items[i * lanes], lanes, arena);
    return 0;
}

int oc_kafka_read_topics(oc_broker *broker, oc_topics topics, unsigned flags, oc_arena *arena,
                         oc_error *err) {
    oc_kafka_client *client = oc_kafka_admin(broker);
    oc_kafka_catalog catalog = {.arena = oc_arena_new()};
    oc_topics distinct = {0};
    oc_map first = {0};
    OC_RESERVE(catalog.arena, distinct, topics.len);
    OC_EACH (topic, topics) {
        if (oc_map_get(&first, topic->name) != NULL)
            continue;
        oc_kafka_catalog_add(&catalog, topic->name);
        OC_PUSH(catalog.arena, distinct, *topic);
        oc_map_put(&first, topic->name, OC_LAST(distinct), catalog.arena);
    }
    size_t lanes = (flags & OC_READ_HIGH_WATERMARK ? HIGH_WATERMARK : LATEST) + 1;
    if (flags & OC_READ_AFTER_GROUPS)
        oc_kafka_recall_topics((oc_kafka *)broker, &catalog);
    int rc = oc_kafka_describe(client, &catalog, err);
    if (rc == 0 && flags & OC_READ_SETTINGS)
        rc = oc_kafka_read_settings(client, &catalog, err);
    if (rc == 0)
        rc = read_ranges((oc_kafka *)broker, distinct, &catalog, lanes, arena, err);
    OC_EACH (topic, topics)
        *topic = *(const oc_topic *)oc_map_get(&first, topic->name);
    oc_arena_free(catalog.arena);
    return rc;
}

static int by_partition_and_time(const void *left, const void *right) {
    const oc_time_lookup *a = *(const oc_time_lookup *const *)left;
    const oc_time_lookup *b = *(const oc_time_lookup *const *)right;
    int order = oc_by_partition(a, b);
    return order != 0 ? order : (a->time > b->time) - (a->time < b->time);
}

typedef OC_VEC(oc_time_lookup *) lookup_refs;

/* One query for each run of equal lookups in `sorted`. */
static queries time_queries(lookup_refs sorted, oc_kafka_catalog *catalog) {
    queries all = {0};
    OC_EACH (ref, sorted) {
        if (all.len > 0 && by_partition_and_time(ref - 1, ref) == 0)
            continue;
        oc_partition partition = (*ref)->partition;
        const oc_kafka_topic *known = oc_kafka_catalog_add(catalog, partition.topic);
        bool again = all.len > 0 && oc_by_partition(OC_LAST(all), &partition) == 0;
        oc_log_query asked = {.partition = partition,
                              .spec = OC_MAX((*ref)->time, 0),
                              .uncommitted = true,
                              .leader = known->leaders.items[partition.id],
                              .lane = again ? OC_LAST(all)->lane + 1 : 0};
        OC_PUSH(catalog->arena, all, asked);
    }
    return all;
}

static int look_up(oc_kafka *kafka, oc_time_lookups lookups, oc_kafka_catalog *catalog,
                   oc_arena *arena, oc_error *err) {
    lookup_refs sorted = {0};
    OC_RESERVE(catalog->arena, sorted, lookups.len);
    OC_EACH (lookup, lookups) {
        const oc_kafka_topic *known = oc_kafka_catalog_add(catalog, lookup->partition.topic);
        lookup->fault = oc_kafka_partition_fault(known, lookup->partition.id, arena);
        lookup->offset = OC_NO_OFFSET;
        lookup->record_time = 0;
        if (lookup->fault.reason == OC_REASON_NONE)
            OC_PUSH(catalog->arena, sorted, lookup);
    }
    OC_SORT(sorted, by_partition_and_time);
    queries all = time_queries(sorted, catalog);
    if (ask(kafka, all, catalog, err) < 0)
        return -1;
    for (size_t i = 0, answer = 0; i < sorted.len && answer < all.len; i++) {
        oc_time_lookup **ref = &sorted.items[i];
        (*ref)->fault = fault_of(&all.items[answer], arena);
        (*ref)->offset = all.items[answer].offset;
        (*ref)->record_time = all.items[answer].time;
        answer += i + 1 < sorted.len && by_partition_and_time(ref, ref + 1) != 0;
    }
    return 0;
}

int oc_kafka_find_times(oc_broker *broker, oc_time_lookups lookups, oc_arena *arena,
                        oc_error *err) {
    oc_kafka_client *client = oc_kafka_admin(broker);
    oc_kafka_catalog catalog = {.arena = oc_arena_new()};
    OC_EACH (lookup, lookups)
        oc_kafka_catalog_add(&catalog, lookup->partition.topic);
    /* The caller knows that the partitions exist, and a leader that has moved says so. */
    oc_kafka_recall_topics((oc_kafka *)broker, &catalog);
    int rc = oc_kafka_describe(client, &catalog, err);
    if (rc == 0)
        rc = look_up((oc_kafka *)broker, lookups, &catalog, arena, err);
    oc_arena_free(catalog.arena);
    return rc;
}
