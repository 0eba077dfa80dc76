/* Sends each step of a drain to Kubernetes, or to the hook's own commands or URLs. */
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

static bool is_kubernetes(const oc_hook_call *call) {
    return call->hook->kind == OC_HOOK_KUBERNETES;
}

/* Each step begins here and ends with finish(). Only a Kubernetes hook uses `kube`. */
static int begin(oc_kube *kube, const oc_hook_call *call, oc_arena *arena, oc_error *err) {
    *kube = (oc_kube){0};
    if (oc_config_require(call->hook->unresolved, err) < 0)
        return -1;
    if (is_kubernetes(call))
        return oc_kube_open(kube, &call->hook->kubernetes, call->timeout, arena, err);
    if (call->hook->kind != OC_HOOK_STOP_START)
        return oc_fail(err, OC_REASON_HOOK_FAILED, "it needs `kubernetes`, or `stop` and `start`");
    return 0;
}

static int finish(int rc, oc_kube *kube, oc_error *err) {
    oc_kube_close(kube);
    if (rc < 0)
        err->reason = OC_REASON_HOOK_FAILED;
    return rc;
}

int oc_hook_inspect(const char **restore, const oc_hook_call *call, oc_arena *arena,
                    oc_error *err) {
    oc_kube kube;
    *restore = is_kubernetes(call) ? NULL : RESTORE_BY_STARTING;
    int rc = begin(&kube, call, arena, err);
    if (rc == 0 && is_kubernetes(call))
        rc = oc_kubernetes_inspect(restore, &kube, err);
    else if (rc == 0 && (oc_action_check(&call->hook->stop, arena, err) < 0 ||
                         oc_action_check(&call->hook->start, arena, err) < 0))
        rc = -1;
    return finish(rc, &kube, err);
}

int oc_hook_stop(const oc_hook_call *call, oc_arena *arena, oc_error *err) {
    oc_kube kube;
    int rc = begin(&kube, call, arena, err);
    if (rc == 0)
        rc = is_kubernetes(call) ? oc_kubernetes_stop(&kube, call->restore, err)
                                 : run_action(&call->hook->stop, "stop", call, arena, err);
    return finish(rc, &kube, err);
}

int oc_hook_check(oc_hook_state *out, const char **detail, const oc_hook_call *call,
                  oc_arena *arena, oc_error *err) {
    oc_kube kube;
    int rc = begin(&kube, call, arena, err);
    *out = rc == 0 && !is_kubernetes(call) ? OC_HOOK_STOPPED : OC_HOOK_STOPPING;
    *detail = "";
    if (rc == 0 && is_kubernetes(call))
        rc = oc_kubernetes_check(out, detail, &kube, call->restore, err);
    return finish(rc, &kube, err);
}

int oc_hook_start(const oc_hook_call *call, oc_arena *arena, oc_error *err) {
    oc_kube kube;
    int rc = begin(&kube, call, arena, err);
    if (rc == 0)
        rc = is_kubernetes(call) ? oc_kubernetes_start(&kube, call->restore, err)
                                 : run_action(&call->hook->start, "start", call, arena, err);
    return finish(rc, &kube, err);
}
