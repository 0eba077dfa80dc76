/* A question for the leader of a partition: where its log starts or ends, or where a time falls. */
#pragma once

#include "kafka.h"

typedef struct {
    oc_partition partition;
    int64_t spec; /* A time, or an rd_kafka_OffsetSpec_t, which has the values of the wire. */
    bool uncommitted;
    int32_t leader;
    size_t lane; /* Queries that share one may share a call: it holds no partition twice. */

    bool answered;
    rd_kafka_resp_err_t error;
    int64_t offset;
    oc_time time;
} oc_log_query;
typedef OC_VEC(oc_log_query *) oc_log_query_refs;

/* The queries that come first in `sorted` and may share a call, but no more than `most`. They are
 * sorted by lane, leader and partition. */
static inline oc_log_query_refs oc_log_queries_of_a_call(oc_log_query_refs sorted, size_t most) {
    size_t len = 0;
    while (len < OC_MIN(sorted.len, most) && sorted.items[len]->lane == sorted.items[0]->lane &&
           sorted.items[len]->leader == sorted.items[0]->leader)
        len++;
    return (oc_log_query_refs){sorted.items, len, len};
}

static inline int oc_by_partition_of_query(const void *partition, const void *ref) {
    return oc_by_partition(partition, *(const oc_log_query *const *)ref);
}

/* The query of one call that is about that partition, or NULL. */
static inline oc_log_query *oc_log_query_find(oc_log_query_refs call, const char *topic,
                                              int32_t id) {
    oc_partition partition = {.topic = topic, .id = id};
    oc_log_query **found = OC_SEARCH(call, &partition, oc_by_partition_of_query);
    return found != NULL ? *found : NULL;
}

/* Takes an answer that came without an error, unless it makes no sense. An offset of -1 says that
 * no record is as late as the time. */
static inline void oc_log_query_take(oc_log_query *asked, int64_t offset, oc_time time) {
    if (offset < 0 && (offset != OC_NO_OFFSET || asked->spec < 0))
        return;
    asked->answered = true;
    asked->error = RD_KAFKA_RESP_ERR_NO_ERROR;
    asked->offset = offset;
    asked->time = offset >= 0 ? OC_MAX(time, 0) : 0;
}

/* Asks each leader once over our own connections. A query that gets an error, or no answer soon, is
 * left as it was. It fails only if the cluster as a whole does. */
int oc_kafka_ask_leaders(oc_kafka *kafka, const oc_kafka_catalog *catalog, oc_log_query_refs sorted,
                         oc_error *err);
