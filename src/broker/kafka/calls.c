/* Admin calls in flight together, with retries. */
#include "client.h"
#include "offsetctl/base/clock.h"

enum { LONGEST_LIBRARY_TIMEOUT = 3600 * 1000, WIDEN_AFTER = 250, MANY_CALLS = 100, NAP = 3 };

static bool is_about_coordinator(rd_kafka_resp_err_t error) {
    return error == RD_KAFKA_RESP_ERR_NOT_COORDINATOR ||
           error == RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE;
}

bool oc_kafka_is_passing(rd_kafka_resp_err_t error) {
    switch (error) {
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__SSL:
    case RD_KAFKA_RESP_ERR__RESOLVE:
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__DESTROY_BROKER:
    case RD_KAFKA_RESP_ERR__NOENT: /* No leaders were found. */
    case RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH:
    case RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH:
    case RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR:
        return true;
    default:
        return is_about_coordinator(error);
    }
}

bool oc_kafka_is_denial(rd_kafka_resp_err_t error) {
    return error == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
           error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
           error == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED;
}

const rd_kafka_topic_partition_list_t *oc_kafka_commits_in(rd_kafka_event_t *event) {
    size_t count = 0;
    const rd_kafka_group_result_t **results = rd_kafka_ListConsumerGroupOffsets_result_groups(
        rd_kafka_event_ListConsumerGroupOffsets_result(event), &count);
    return count == 1 ? rd_kafka_group_result_partitions(results[0]) : NULL;
}

rd_kafka_AdminOptions_t *oc_kafka_options(const oc_kafka_client *client, void *opaque) {
    rd_kafka_AdminOptions_t *options =
        rd_kafka_AdminOptions_new(client->handle, RD_KAFKA_ADMIN_OP_ANY);
    rd_kafka_AdminOptions_set_request_timeout(options, LONGEST_LIBRARY_TIMEOUT, NULL, 0);
    rd_kafka_AdminOptions_set_opaque(options, opaque);
    return options;
}

void oc_kafka_back_off(int attempts, oc_duration until) {
    oc_duration pause = INT64_C(25) << OC_MIN(attempts, 5), left = until - oc_clock_uptime();
    if (left > 0)
        oc_clock_sleep(OC_MIN(pause, left));
}

static void send_call(oc_kafka_client *client, oc_kafka_call *call) {
    rd_kafka_AdminOptions_t *options = oc_kafka_options(client, call);
    call->request->send(call, client, options);
    rd_kafka_AdminOptions_destroy(options);
    call->attempts++;
    call->done = call->attempts == call->request->most_attempts;
}

/* Returns whether the handle may remember a coordinator that is one no longer. */
static bool receive_call(oc_kafka_client *client, rd_kafka_event_t *event) {
    oc_kafka_call *call = rd_kafka_event_opaque(event);
    call->error = rd_kafka_event_error(event);
    if (call->error == RD_KAFKA_RESP_ERR_NO_ERROR)
        call->error = call->request->receive(call, event);
    rd_kafka_event_destroy(event);
    if (!oc_kafka_is_passing(call->error)) {
        call->done = true;
        oc_kafka_note_progress(client);
    }
    return is_about_coordinator(call->error);
}

/* Sends each call that is not done, once, and gives up on those that are left after `patience`
 * without any answer. */
static void run_round(oc_kafka_client *client, oc_kafka_calls calls, oc_duration patience) {
    size_t next = 0, in_flight = 0, window = OC_KAFKA_WINDOW;
    bool stale = false;
    for (oc_duration heard = oc_clock_uptime();;) {
        for (; next < calls.len && in_flight < window; next++) {
            if (!calls.items[next].done) {
                send_call(client, &calls.items[next]);
                in_flight++;
            }
        }
        oc_duration now = oc_clock_uptime(), until = OC_MIN(heard + patience, client->deadline);
        if (in_flight == 0 || oc_kafka_is_cut_off(client))
            break;
        /* Waking for each answer, and sending one call for it, costs more than the call does. */
        if (in_flight > MANY_CALLS && rd_kafka_queue_length(client->events) == 0)
            oc_clock_sleep(NAP);
        rd_kafka_event_t *event = oc_kafka_await(client, OC_MIN(until, now + WIDEN_AFTER));
        if (event != NULL) {
            stale |= receive_call(client, event);
            in_flight--;
            heard = oc_clock_uptime();
        } else if (now >= until) {
            break;
        } else if (next < calls.len) {
            window *= 2; /* Calls that wait for a dead broker must not hold up the others. */
        }
    }
    if (in_flight > 0 || stale)
        oc_kafka_disconnect(client);
}

static bool all_done(oc_kafka_calls calls) {
    OC_EACH (call, calls)
        if (!call->done)
            return false;
    return true;
}

int oc_kafka_run(oc_kafka_client *client, oc_kafka_calls calls, oc_error *err) {
    oc_duration timeout = client->cluster->timeout;
    OC_EACH (call, calls)
        call->error = RD_KAFKA_RESP_ERR__TIMED_OUT;
    for (int round = 0; !all_done(calls); round++) {
        if (round > 0)
            oc_kafka_back_off(round, client->deadline);
        if (oc_clock_uptime() >= client->deadline)
            return client->answered ? 0 : oc_kafka_fail(client, err);
        if (oc_kafka_connect(client, err) < 0)
            return -1;
        /* A new handle gets round a dead connection; after that, the broker may just be slow. */
        run_round(client, calls, round == 0 ? timeout / 3 : timeout);
        if (oc_kafka_is_cut_off(client)) {
            oc_kafka_disconnect(client);
            return oc_kafka_fail(client, err);
        }
    }
    return 0;
}

oc_fault oc_kafka_group_fault(const char *name, rd_kafka_resp_err_t error, oc_arena *arena) {
    if (oc_kafka_is_denial(error))
        return (oc_fault){
            OC_REASON_NOT_AUTHORIZED,
            oc_format(arena, "not authorized for group \"%s\"; grant Describe on it", name)};
    if (error == RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT)
        return (oc_fault){
            OC_REASON_COMMITS_MOVING,
            oc_format(arena, "an open transaction holds commits of group \"%s\"", name)};
    return (oc_fault){OC_REASON_CLUSTER_UNREACHABLE,
                      oc_format(arena, "cannot read group \"%s\" from its coordinator: %s", name,
                                oc_kafka_error_text(error))};
}

void oc_kafka_take_faults(oc_kafka_calls calls, oc_arena *arena) {
    OC_EACH (call, calls) {
        oc_group *group = call->subject;
        if (call->error != RD_KAFKA_RESP_ERR_NO_ERROR && group->fault.reason == OC_REASON_NONE)
            group->fault = oc_kafka_group_fault(group->name, call->error, arena);
    }
}

int oc_kafka_fail_to(const oc_kafka_client *client, const char *what, rd_kafka_resp_err_t error,
                     oc_error *err) {
    oc_reason reason =
        oc_kafka_is_denial(error) ? OC_REASON_NOT_AUTHORIZED : OC_REASON_CLUSTER_UNREACHABLE;
    return oc_fail(err, reason, "cannot %s at %s: %s", what, client->cluster->servers,
                   oc_kafka_error_text(error));
}

int oc_kafka_run_one(oc_kafka_client *client, oc_kafka_call call, const char *what, oc_error *err) {
    int rc = oc_kafka_run(client, (oc_kafka_calls){.items = &call, .len = 1}, err);
    if (call.error == RD_KAFKA_RESP_ERR_NO_ERROR || (rc < 0 && call.error < 0))
        return rc;
    return oc_kafka_fail_to(client, what, call.error, err);
}
