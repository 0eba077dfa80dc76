/* Sends each step of a drain to Kubernetes, or to the hook's own commands or URLs. */
#include "offsetctl/hooks.h"
#include "kube_api.h"

/* A command or URL tells nothing about the state before, so there is only one to go back to. */
#define RESTORE_BY_STARTING "started"

typedef enum { INSPECT, STOP, CHECK, START } step;

typedef struct {
    const char *restore, *detail;
    oc_hook_state state;
} findings;

static const char *or_empty(const char *text) {
    return text != NULL ? text : "";
}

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
                (oc_property){facts[i].variable, or_empty(facts[i].value)});
    }
    oc_json_close_object(&json);
    action.body = oc_capture_end(&capture, arena);
    oc_http *http = config->url != NULL ? oc_http_new() : NULL;
    int rc = oc_action_run(NULL, &action, http, arena, err);
    oc_http_free(http);
    return rc;
}

static int step_by_action(findings *out, step which, const oc_hook_call *call, oc_arena *arena,
                          oc_error *err) {
    const oc_hook_config *hook = call->hook;
    *out = (findings){.restore = RESTORE_BY_STARTING, .detail = "", .state = OC_HOOK_STOPPED};
    switch (which) {
    case INSPECT:
        return oc_action_check(&hook->stop, arena, err) < 0
                   ? -1
                   : oc_action_check(&hook->start, arena, err);
    case STOP:
        return run_action(&hook->stop, "stop", call, arena, err);
    case START:
        return run_action(&hook->start, "start", call, arena, err);
    case CHECK:
        break;
    }
    return 0;
}

static int step_in_kubernetes(findings *out, step which, oc_kube *kube, const char *restore,
                              oc_error *err) {
    switch (which) {
    case INSPECT:
        return oc_kubernetes_inspect(&out->restore, kube, err);
    case STOP:
        return oc_kubernetes_stop(kube, restore, err);
    case START:
        return oc_kubernetes_start(kube, restore, err);
    case CHECK:
        break;
    }
    return oc_kubernetes_check(&out->state, &out->detail, kube, restore, err);
}

static int dispatch(findings *out, step which, const oc_hook_call *call, oc_arena *arena,
                    oc_error *err) {
    if (oc_config_require(call->hook->unresolved, err) < 0)
        return -1;
    if (call->hook->kind == OC_HOOK_STOP_START)
        return step_by_action(out, which, call, arena, err);
    if (call->hook->kind != OC_HOOK_KUBERNETES)
        return oc_fail(err, OC_REASON_HOOK_FAILED, "it needs `kubernetes`, or `stop` and `start`");
    oc_kube kube;
    int rc = oc_kube_open(&kube, &call->hook->kubernetes, call->timeout, arena, err);
    if (rc == 0)
        rc = step_in_kubernetes(out, which, &kube, call->restore, err);
    oc_kube_close(&kube);
    return rc;
}

static int take_step(findings *out, step which, const oc_hook_call *call, oc_arena *arena,
                     oc_error *err) {
    *out = (findings){.state = OC_HOOK_STOPPING};
    if (dispatch(out, which, call, arena, err) == 0)
        return 0;
    err->reason = OC_REASON_HOOK_FAILED;
    return -1;
}

int oc_hook_inspect(const char **restore, const oc_hook_call *call, oc_arena *arena,
                    oc_error *err) {
    findings found;
    int rc = take_step(&found, INSPECT, call, arena, err);
    *restore = found.restore;
    return rc;
}

int oc_hook_stop(const oc_hook_call *call, oc_arena *arena, oc_error *err) {
    return take_step(&(findings){0}, STOP, call, arena, err);
}

int oc_hook_check(oc_hook_state *out, const char **detail, const oc_hook_call *call,
                  oc_arena *arena, oc_error *err) {
    findings found;
    int rc = take_step(&found, CHECK, call, arena, err);
    *out = found.state;
    *detail = found.detail;
    return rc;
}

int oc_hook_start(const oc_hook_call *call, oc_arena *arena, oc_error *err) {
    return take_step(&(findings){0}, START, call, arena, err);
}
