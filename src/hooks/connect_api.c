#include "connect_api.h"

#include <string.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"

enum { ATTEMPTS = 5, FIRST_PAUSE = 200, LARGEST_ANSWER = 32 << 20 };
enum { UNAUTHORIZED = 401, FORBIDDEN = 403, REBALANCING = 409 };

oc_connect oc_connect_open(const oc_connect_config *config, oc_duration timeout, oc_arena *arena) {
    return (oc_connect){.config = config,
                        .connector = config->connector,
                        .deadline = oc_clock_uptime() + timeout,
                        .http = oc_http_new(),
                        .arena = arena};
}

void oc_connect_close(oc_connect *connect) {
    OC_EACH (answer, connect->answers)
        oc_json_free(*answer);
    oc_http_free(connect->http);
}

static bool is_halted(void *context) {
    const oc_connect *connect = context;
    return connect->halted != NULL && *connect->halted;
}

static oc_http_request request_to(oc_connect *connect, const char *method, const char *path) {
    const char *base = connect->config->url;
    int len = (int)strlen(base) - oc_ends_with(base, "/");
    return (oc_http_request){.method = method,
                             .url = oc_format(connect->arena, "%.*s%s", len, base, path),
                             .headers = connect->config->headers,
                             .ca_file = connect->config->ca_file,
                             .timeout = OC_MAX(connect->deadline - oc_clock_uptime(), 1),
                             .max_response = LARGEST_ANSWER,
                             .cancelled = is_halted,
                             .context = connect};
}

static const char *path_of(const oc_connect *connect, const char *action) {
    return oc_format(connect->arena, "/connectors/%s/%s",
                     oc_url_escape(connect->arena, oc_bytes_of(connect->connector)), action);
}

static bool may_pass(const oc_http_response *response) {
    return response->worth_retrying || response->status == REBALANCING;
}

static int fail_to_reach(const oc_http_response *response, oc_error *err) {
    err->reason = may_pass(response) ? OC_REASON_CLUSTER_UNREACHABLE : OC_REASON_HOOK_FAILED;
    return -1;
}

static int read_answer(const oc_json **out, oc_connect *connect, const char *method,
                       const char *path, const oc_http_response *response, oc_error *err) {
    const char *meaning = "the log has its answer";
    oc_reason reason = may_pass(response) ? OC_REASON_CLUSTER_UNREACHABLE : OC_REASON_HOOK_FAILED;
    if (response->status / 100 == 2) {
        oc_json *answer = NULL;
        if (response->body.len == 0 || oc_json_parse(&answer, response->body, err) == 0) {
            OC_PUSH(connect->arena, connect->answers, answer);
            *out = answer;
            return 0;
        }
        meaning = "it is no answer of Kafka Connect, so check the hook's url";
    } else if (response->status == OC_CONNECT_NOT_FOUND) {
        meaning = "the hook's url has no such connector";
        reason = OC_REASON_UNKNOWN_CONNECTOR;
    } else if (response->status == UNAUTHORIZED || response->status == FORBIDDEN) {
        meaning = "it does not accept the hook's headers";
        reason = OC_REASON_NOT_AUTHORIZED;
    } else {
        oc_log(OC_LOG_WARNING, "Kafka Connect answered %s %s with %s", method, path,
               oc_http_describe_for(connect->arena, response, connect->config->url));
    }
    return oc_fail(err, reason, "Kafka Connect answered %s %s with HTTP %d; %s", method, path,
                   response->status, meaning);
}

static int exchange(const oc_json **out, oc_connect *connect, const char *method, const char *path,
                    oc_error *err) {
    for (int attempt = 1;; attempt++) {
        oc_http_request request = request_to(connect, method, path);
        oc_http_response response;
        int rc = oc_http_send(&response, connect->http, &request, connect->arena, err);
        connect->status = response.status;
        bool again = may_pass(&response) && !is_halted(connect);
        oc_duration pause = OC_MAX(response.retry_after, (oc_duration)FIRST_PAUSE * attempt);
        if (!again || attempt == ATTEMPTS || oc_clock_uptime() + pause >= connect->deadline)
            return rc < 0 ? fail_to_reach(&response, err)
                          : read_answer(out, connect, method, path, &response, err);
        oc_clock_sleep(pause);
    }
}

int oc_connect_call(const oc_json **out, oc_connect *connect, const char *method,
                    const char *action, oc_error *err) {
    return exchange(out, connect, method, path_of(connect, action), err);
}

int oc_connect_patch(const oc_json **out, oc_connect *connect, const char *action, oc_bytes body,
                     oc_error *err) {
    const char *path = path_of(connect, action);
    oc_http_request request = request_to(connect, "PATCH", path);
    request.body = body;
    OC_UNSHARE(connect->arena, request.headers);
    if (oc_http_header(request.headers, "Content-Type") == NULL)
        OC_PUSH(connect->arena, request.headers, (oc_property){"Content-Type", "application/json"});
    oc_http_response response;
    int rc = oc_http_send(&response, connect->http, &request, connect->arena, err);
    connect->status = response.status;
    return rc < 0 ? fail_to_reach(&response, err)
                  : read_answer(out, connect, "PATCH", path, &response, err);
}

bool oc_connect_is_deleted(oc_connect *connect) {
    const oc_json *names = NULL;
    oc_error ignored;
    if (exchange(&names, connect, "GET", "/connectors", &ignored) < 0)
        return false;
    for (size_t i = 0; i < oc_json_len(names); i++)
        if (oc_text_equal(oc_json_text(oc_json_at(names, i)), connect->connector))
            return false;
    return oc_json_type_of(names) == OC_JSON_ARRAY;
}

const char *oc_connector_state_name(oc_connector_state state) {
    static const char *const names[] = {"RUNNING", "PAUSED", "STOPPED", "FAILED",
                                        "UNASSIGNED or RESTARTING"};
    return names[state];
}

oc_connector_state oc_connector_state_named(const char *name) {
    oc_connector_state state = OC_CONNECTOR_RUNNING;
    while (state < OC_CONNECTOR_IN_TRANSIT && !oc_text_equal(name, oc_connector_state_name(state)))
        state++;
    return state;
}

oc_connector_status oc_connector_status_of(const oc_json *answer) {
    const char *state = oc_json_text(oc_json_get(oc_json_get(answer, "connector"), "state"));
    return (oc_connector_status){
        .state = oc_connector_state_named(state),
        .tasks = oc_json_len(oc_json_get(answer, "tasks")),
        .is_source = oc_text_equal(oc_json_text(oc_json_get(answer, "type")), "source")};
}

int oc_connect_status(oc_connector_status *out, oc_connect *connect, oc_error *err) {
    const oc_json *answer = NULL;
    if (oc_connect_call(&answer, connect, "GET", "status", err) < 0)
        return -1;
    if (oc_json_type_of(oc_json_get(answer, "tasks")) != OC_JSON_ARRAY)
        return oc_fail(err, OC_REASON_HOOK_FAILED,
                       "the hook's url does not answer as Kafka Connect does");
    *out = oc_connector_status_of(answer);
    return 0;
}
