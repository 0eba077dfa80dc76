/* Reads the logs of many partitions in few requests, with a thread for each leader. It takes only
 * the answers that are plainly good. librdkafka asks for the others again, and judges their errors.
 */
#include "direct.h"
#include "logs.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"

/* What is in flight must fit in the sockets' buffers, or both sides would wait to send. */
enum { PARTITIONS_A_REQUEST = 1000, PARTITIONS_IN_FLIGHT = 3000 };
#define LONGEST_PATIENCE (2 * OC_SECOND)

typedef struct {
    oc_wire_connection *connection;
    oc_duration patience; /* For each answer. */
    OC_VEC(oc_log_query_refs) requests;
} leader;

static int send_request(const leader *to, oc_log_query_refs queries, oc_arena *scratch,
                        oc_error *err) {
    oc_wire_log_places request = {.replica = -1, .committed_only = !queries.items[0]->uncommitted};
    oc_wire_log_place *places = oc_alloc(scratch, queries.len, sizeof *places);
    for (size_t i = 0; i < queries.len; i++) {
        const oc_log_query *asked = queries.items[i];
        places[i] =
            (oc_wire_log_place){.id = asked->partition.id, .leader_epoch = -1, .time = asked->spec};
        if (i == 0 || !oc_text_equal(OC_LAST(request.topics)->name, asked->partition.topic))
            OC_PUSH(scratch, request.topics,
                    (oc_wire_topic_places){asked->partition.topic, {.items = &places[i]}});
        OC_LAST(request.topics)->partitions.len++;
    }
    return oc_wire_send(to->connection, OC_API_LIST_OFFSETS, &request,
                        oc_clock_uptime() + to->patience, err);
}

static int take_answer(const leader *from, oc_log_query_refs queries, oc_arena *scratch,
                       oc_error *err) {
    oc_wire_log_places answer;
    if (oc_wire_receive(&answer, from->connection, OC_API_LIST_OFFSETS,
                        oc_clock_uptime() + from->patience, scratch, err) < 0)
        return -1;
    OC_EACH (topic, answer.topics) {
        OC_EACH (said, topic->partitions) {
            oc_log_query *asked = oc_log_query_find(queries, topic->name, said->id);
            if (asked != NULL && said->error == 0)
                oc_log_query_take(asked, said->offset, said->time);
        }
    }
    return 0;
}

static void ask_leader(void *item, oc_arena *unused) {
    (void)unused;
    const leader *l = item;
    oc_error err;
    int rc = oc_wire_open(l->connection, oc_clock_uptime() + l->patience, &err);
    if (rc == 0 && l->connection->versions[OC_API_LIST_OFFSETS] < 0)
        return;
    size_t sent = 0, in_flight = 0;
    for (size_t done = 0; rc == 0 && done < l->requests.len; done++) {
        oc_arena *scratch = oc_arena_new();
        for (; rc == 0 && sent < l->requests.len && in_flight < PARTITIONS_IN_FLIGHT; sent++) {
            rc = send_request(l, l->requests.items[sent], scratch, &err);
            in_flight += l->requests.items[sent].len;
        }
        if (rc == 0)
            rc = take_answer(l, l->requests.items[done], scratch, &err);
        in_flight -= l->requests.items[done].len;
        oc_arena_free(scratch);
    }
    if (rc < 0)
        oc_log(OC_LOG_DEBUG, "a direct request failed: %s", err.message);
}

int oc_kafka_ask_leaders(oc_kafka *kafka, const oc_kafka_catalog *catalog, oc_log_query_refs sorted,
                         oc_error *err) {
    oc_wire_connection *any = NULL;
    if (oc_kafka_reach(&any, kafka, 0, err) < 0)
        return -1;
    if (any == NULL)
        return 0;
    oc_arena *scratch = oc_arena_new();
    oc_duration patience = OC_MIN(oc_kafka_patience(kafka, 0), LONGEST_PATIENCE);
    OC_VEC(leader) leaders = {0};
    for (oc_log_query_refs call; sorted.len > 0; sorted.items += call.len, sorted.len -= call.len) {
        call = oc_log_queries_of_a_call(sorted, PARTITIONS_A_REQUEST);
        const oc_kafka_leader *known =
            OC_FIND(each, catalog->leaders, each->id == call.items[0]->leader);
        if (known == NULL || known->address.host == NULL) /* The metadata has no such broker. */
            continue;
        /* Two threads must never share a connection, and two leaders may share an address. */
        oc_wire_connection *connection = oc_wire_to(&kafka->wire, &known->address);
        leader *own = OC_FIND(each, leaders, each->connection == connection);
        if (own == NULL) {
            OC_PUSH(scratch, leaders, (leader){.connection = connection, .patience = patience});
            own = OC_LAST(leaders);
        }
        OC_PUSH(scratch, own->requests, call);
    }
    oc_kafka_each_broker(ask_leader, leaders.items, leaders.len, sizeof *leaders.items, scratch);
    oc_arena_free(scratch);
    oc_kafka_note_progress(&kafka->admin); /* librdkafka has the whole timeout for what is left. */
    return 0;
}
