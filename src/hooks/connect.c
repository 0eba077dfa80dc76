/* A connector is stopped, and never paused, since a paused sink stays in its group. Its status
 * trails what was asked of it, so each step waits until the status shows its effect. Otherwise a
 * check would take the old state for an override, and the next drain would restore our own stop. */
#include "connect_api.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"

#define BETWEEN_POLLS INT64_C(100)
#define LAST_POLL (OC_SECOND / 2)

/* `states` has a bit for each state that ends the wait. */
static int await_state(oc_connector_state *out, unsigned states, oc_connect *connect,
                       oc_error *err) {
    for (;;) {
        oc_connector_status status;
        if (oc_connect_status(&status, connect, err) < 0)
            return -1;
        *out = status.state;
        if ((states & 1U << status.state) != 0)
            return 0;
        if (oc_clock_uptime() + LAST_POLL >= connect->deadline)
            return oc_fail(err, OC_REASON_HOOK_FAILED, "connector \"%s\" is still %s",
                           connect->connector, oc_connector_state_name(status.state));
        oc_clock_sleep(BETWEEN_POLLS);
    }
}

/* The text names the connector, so that the right one is started even if the config has changed. */
int oc_connect_inspect(const char **restore, oc_connect *connect, oc_error *err) {
    oc_connector_state state;
    if (await_state(&state, ~(1U << OC_CONNECTOR_IN_TRANSIT), connect, err) < 0)
        return -1;
    oc_capture capture;
    oc_json_writer json = {.out = oc_capture_begin(&capture)};
    oc_json_open_object(&json, NULL);
    oc_json_put_text(&json, "connector", connect->connector);
    oc_json_put_text(&json, "state", oc_connector_state_name(state));
    oc_json_close_object(&json);
    *restore = oc_capture_end(&capture, connect->arena).data;
    return 0;
}

/* Turns the conversation to the connector that was inspected, and gives the state that it had. */
static int recall(oc_connector_state *before, oc_connect *connect, const char *restore,
                  oc_error *err) {
    oc_json *json = NULL;
    if (restore != NULL && oc_json_parse(&json, oc_bytes_of(restore), err) == 0)
        OC_PUSH(connect->arena, connect->answers, json);
    connect->connector = oc_json_text(oc_json_get(json, "connector"));
    *before = oc_connector_state_named(oc_json_text(oc_json_get(json, "state")));
    if (connect->connector != NULL)
        return 0;
    return oc_fail(err, OC_REASON_HOOK_FAILED,
                   "it was not a `connect` hook when it stopped the consumers; put its config back "
                   "until they have been started");
}

int oc_connect_stop(oc_connect *connect, const char *restore, oc_error *err) {
    oc_connector_state before, now;
    const oc_json *answer = NULL;
    if (recall(&before, connect, restore, err) < 0)
        return -1;
    /* Nothing would start it again, so if it runs by now, the check reports an override. */
    if (before == OC_CONNECTOR_STOPPED)
        return 0;
    if (oc_connect_call(&answer, connect, "PUT", "stop", err) < 0)
        return -1;
    return await_state(&now, 1U << OC_CONNECTOR_STOPPED, connect, err);
}

int oc_connect_check(oc_hook_state *out, const char **detail, oc_connect *connect,
                     const char *restore, oc_error *err) {
    oc_connector_state before;
    oc_connector_status now;
    if (recall(&before, connect, restore, err) < 0 || oc_connect_status(&now, connect, err) < 0)
        return -1;
    *detail = oc_format(connect->arena, "connector \"%s\" is %s, with %s", connect->connector,
                        oc_connector_state_name(now.state),
                        oc_plural(connect->arena, (int64_t)now.tasks, "task"));
    *out = now.state == OC_CONNECTOR_STOPPED && now.tasks == 0 ? OC_HOOK_STOPPED : OC_HOOK_STOPPING;
    if (now.state == OC_CONNECTOR_RUNNING || now.state == OC_CONNECTOR_PAUSED) {
        *out = OC_HOOK_OVERRIDDEN;
        *detail = oc_format(connect->arena,
                            "connector \"%s\" is %s again; Strimzi does that to a KafkaConnector, "
                            "unless the hook names it as its `kafkaConnector`",
                            connect->connector, oc_connector_state_name(now.state));
    }
    return 0;
}

static int restore_state(oc_connect *connect, oc_connector_state before, oc_error *err) {
    bool pauses = before == OC_CONNECTOR_PAUSED;
    oc_connector_status now;
    const oc_json *answer = NULL;
    if (oc_connect_status(&now, connect, err) < 0)
        return -1;
    /* Someone else has chosen the other state. The old state, in contrast, may hide our stop. */
    if (now.state == (pauses ? OC_CONNECTOR_RUNNING : OC_CONNECTOR_PAUSED))
        return 0;
    if (oc_connect_call(&answer, connect, "PUT", pauses ? "pause" : "resume", err) < 0)
        return -1;
    return await_state(&now.state, ~(1U << OC_CONNECTOR_STOPPED), connect, err);
}

int oc_connect_start(oc_connect *connect, const char *restore, oc_error *err) {
    oc_connector_state before;
    if (recall(&before, connect, restore, err) < 0)
        return -1;
    if (before == OC_CONNECTOR_STOPPED || restore_state(connect, before, err) == 0)
        return 0;
    /* A wrong url gives a 404 too. */
    if (connect->status != OC_CONNECT_NOT_FOUND || !oc_connect_is_deleted(connect))
        return -1;
    oc_log(OC_LOG_WARNING, "connector \"%s\" was deleted while it was stopped", connect->connector);
    return 0;
}
