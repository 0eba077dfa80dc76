/* Sends each step of a drain to Kubernetes, to Kafka Connect, or to the hook's own commands or
 * URLs. */
#include "connect_api.h"
#include "kube_api.h"

/* A command or URL tells nothing about the state before, so there is only one to go back to. */
#define RESTORE_BY_STARTING "started"

static int run_action(const oc_action_config *config, const char *verb, const oc_hook_call *call,
                      oc_arena *arena, oc_error *err) {
    const struct {
        const char *key, *variable, *value;
    } facts[] = {{"action", "OFFSETCTL_ACTION", verb},
                 {"hook", "OFFSETCTL_HOOK", call->hook->name},
                 {"name", "OFFSETCTL_NAME", call->name},
                 {"cluster", "OFFSETCTL_CLUSTER", call->cluster},
                 {"group", "OFFSETCTL_GROUP", call->group}};
    oc_property type = {"Content-Type", "application/json"};
    oc_action action = {.config = config, .headers = {&type, 1, 1}, .timeout = call->timeout};
    oc_capture capture;
    oc_json_writer json = {.out = oc_capture_begin(&capture)};
    oc_json_open_object(&json, NULL);
    for (size_t i = 0; i < OC_COUNT(facts); i++) {
        oc_json_put_text(&json, facts[i].key, facts[i].value);
        OC_PUSH(arena, action.variables,
                (oc_property){facts[i].variable, facts[i].value != NULL ? facts[i].value : ""});
    }
    oc_json_close_object(&json);
    action.body = oc_capture_end(&capture, arena);
    oc_http *http = config->url != NULL ? oc_http_new() : NULL;
    int rc = oc_action_run(NULL, &action, http, arena, err);
    oc_http_free(http);
    return rc;
}

/* One call of a hook. Only the API that its way needs is open. */
typedef struct {
    enum { UNUSABLE, BY_ACTIONS, BY_SCALING, BY_STRIMZI, BY_CONNECT } way;
    oc_kube kube;
    oc_connect connect;
} conversation;

/* Each step begins here and ends with finish(). If the hook is unusable, `err` says why. */
static conversation begin(const oc_hook_call *call, oc_arena *arena, oc_error *err) {
    const oc_hook_config *hook = call->hook;
    conversation c = {.way = UNUSABLE};
    OC_ASSERT((OC_DRAIN_HOOKS & 1U << hook->kind) != 0);
    if (oc_config_require(hook->unresolved, err) < 0)
        return c;
    if (hook->kind == OC_HOOK_STOP_START) {
        c.way = BY_ACTIONS;
    } else if (hook->kind == OC_HOOK_CONNECT) {
        c.way = BY_CONNECT;
        c.connect = oc_connect_open(&hook->connect, call->timeout, arena);
    } else if (oc_kube_open(&c.kube, &hook->kubernetes, call->timeout, arena, err) == 0) {
        c.way = hook->kubernetes.kafka_connector != NULL ? BY_STRIMZI : BY_SCALING;
    }
    return c;
}

static int finish(int rc, conversation *c, oc_error *err) {
    oc_kube_close(&c->kube);
    oc_connect_close(&c->connect);
    if (rc < 0)
        err->reason = OC_REASON_HOOK_FAILED;
    return rc;
}

int oc_hook_inspect(const char **restore, const oc_hook_call *call, oc_arena *arena,
                    oc_error *err) {
    conversation c = begin(call, arena, err);
    *restore = c.way == BY_ACTIONS ? RESTORE_BY_STARTING : NULL;
    int rc = -1;
    if (c.way == BY_ACTIONS && oc_action_check(&call->hook->stop, arena, err) == 0)
        rc = oc_action_check(&call->hook->start, arena, err);
    else if (c.way == BY_SCALING)
        rc = oc_kubernetes_inspect(restore, &c.kube, err);
    else if (c.way == BY_STRIMZI)
        rc = oc_strimzi_inspect(restore, &c.kube, err);
    else if (c.way == BY_CONNECT)
        rc = oc_connect_inspect(restore, &c.connect, err);
    return finish(rc, &c, err);
}

int oc_hook_stop(const oc_hook_call *call, oc_arena *arena, oc_error *err) {
    conversation c = begin(call, arena, err);
    int rc = -1;
    if (c.way == BY_ACTIONS)
        rc = run_action(&call->hook->stop, "stop", call, arena, err);
    else if (c.way == BY_SCALING)
        rc = oc_kubernetes_stop(&c.kube, call->restore, err);
    else if (c.way == BY_STRIMZI)
        rc = oc_strimzi_stop(&c.kube, call->restore, err);
    else if (c.way == BY_CONNECT)
        rc = oc_connect_stop(&c.connect, call->restore, err);
    return finish(rc, &c, err);
}

int oc_hook_check(oc_hook_state *out, const char **detail, const oc_hook_call *call,
                  oc_arena *arena, oc_error *err) {
    conversation c = begin(call, arena, err);
    *out = c.way == BY_ACTIONS ? OC_HOOK_STOPPED : OC_HOOK_STOPPING;
    *detail = "";
    int rc = c.way == BY_ACTIONS ? 0 : -1;
    if (c.way == BY_SCALING)
        rc = oc_kubernetes_check(out, detail, &c.kube, call->restore, err);
    else if (c.way == BY_STRIMZI)
        rc = oc_strimzi_check(out, detail, &c.kube, call->restore, err);
    else if (c.way == BY_CONNECT)
        rc = oc_connect_check(out, detail, &c.connect, call->restore, err);
    return finish(rc, &c, err);
}

int oc_hook_start(const oc_hook_call *call, oc_arena *arena, oc_error *err) {
    conversation c = begin(call, arena, err);
    int rc = -1;
    if (c.way == BY_ACTIONS)
        rc = run_action(&call->hook->start, "start", call, arena, err);
    else if (c.way == BY_SCALING)
        rc = oc_kubernetes_start(&c.kube, call->restore, err);
    else if (c.way == BY_STRIMZI)
        rc = oc_strimzi_start(&c.kube, call->restore, err);
    else if (c.way == BY_CONNECT)
        rc = oc_connect_start(&c.connect, call->restore, err);
    return finish(rc, &c, err);
}
