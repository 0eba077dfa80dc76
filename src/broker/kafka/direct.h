/* Chooses between our own connections and librdkafka, and finds the brokers to ask directly. */
#pragma once

#include "kafka.h"
#include "offsetctl/base/thread.h"

/* Gives an open connection, or NULL in *out where librdkafka must do the work instead. The admin
 * client has an operation begun. It fails if the cluster as a whole does. */
int oc_kafka_reach(oc_wire_connection **out, oc_kafka *kafka, int attempt, oc_error *err);
/* Whether the broker can answer for many groups at once. */
bool oc_kafka_can_batch(const oc_wire_connection *connection);
/* Leaves the work to librdkafka for a while, since some broker cannot. */
void oc_kafka_note_old_broker(oc_kafka *kafka);
/* librdkafka's code for the failure of a connection. */
rd_kafka_resp_err_t oc_kafka_code_of(const oc_error *err);

/* How long to wait for an answer. A first attempt leaves time for another, on a new connection. */
oc_duration oc_kafka_patience(const oc_kafka *kafka, int attempt);

/* Where a group is coordinated: a connection, which may be closed, or else an error. */
typedef struct {
    oc_wire_connection *connection;
    rd_kafka_resp_err_t error;
    oc_coordinator coordinator;
} oc_kafka_place;
/* Fills in one of `places` for each of `groups`, which has no name twice. */
void oc_kafka_find_coordinators(oc_kafka_place *places, oc_kafka *kafka, oc_wire_connection *any,
                                oc_texts groups, oc_duration until);

/* As oc_parallel(), with a bound on the threads, since a broker's answer decides the count. */
void oc_kafka_each_broker(oc_work *work, void *items, size_t count, size_t size, oc_arena *arena);
