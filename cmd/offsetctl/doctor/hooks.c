/* Each hook, as far as it can be tried without stopping, starting or delivering anything. */
#include "offsetctl/hooks.h"

#include "checks.h"
#include "offsetctl/base/thread.h"

typedef struct {
    const oc_hook_config *hook;
    oc_duration timeout;
    oc_findings found;
} visit;

static void check_action(visit *v, const char *check, const oc_action_config *action) {
    oc_error err;
    if (action->url != NULL)
        oc_check_url(&v->found, check, action->url, action->ca_file, v->timeout);
    else if (oc_action_check(action, v->found.arena, &err) == 0)
        oc_find_ok(&v->found, check, "%s is there to be run", action->exec.items[0]);
    else
        oc_find(&v->found, OC_FOUND_FAILED, check, err.message,
                "Install it, or correct the hook's `exec`.");
}

static void leave_uncalled(visit *v) {
    if (oc_findings_count(&v->found, OC_FOUND_FAILED) == 0)
        oc_find(&v->found, OC_FOUND_UNCHECKED, "call", "only a real call shows whether it works",
                "Try it with a request for a group that does not matter.");
}

static void inspect(visit *v, const char *check, const char *shown, const char *remedy) {
    const char *restore = NULL;
    oc_hook_call call = {.hook = v->hook, .timeout = v->timeout};
    oc_error err;
    if (oc_hook_inspect(&restore, &call, v->found.arena, &err) == 0)
        oc_find_ok(&v->found, check, "%s", shown);
    else
        oc_find(&v->found, OC_FOUND_FAILED, check, err.message, remedy);
}

static void check_redis(visit *v) {
    oc_error err;
    bool is_queued = false;
    if (oc_redis_rehearse(&is_queued, &v->hook->redis, v->timeout, v->found.arena, &err) < 0)
        oc_find(&v->found, OC_FOUND_FAILED, "login", err.message,
                "Check the hook's URL and password, and the user's rights on the keys.");
    else if (is_queued)
        oc_find_ok(&v->found, "login",
                   "Redis took the command into a transaction, which was dropped");
    else
        oc_find(&v->found, OC_FOUND_UNCHECKED, "login",
                "Redis answers, but refuses the transaction in which the command is tried",
                "Allow the user MULTI to have it checked.");
}

static void check_hook(void *item, oc_arena *arena) {
    visit *v = item;
    const oc_hook_config *hook = v->hook;
    v->found = (oc_findings){"hook", hook->name, arena, {0}};
    if (hook->unresolved.reason != OC_REASON_NONE) {
        oc_find(&v->found, OC_FOUND_FAILED, "config", hook->unresolved.message,
                "Provide it as for the controller.");
        return;
    }
    switch (hook->kind) {
    case OC_HOOK_KUBERNETES:
        inspect(v, "stop", "Kubernetes accepts a dry run of the change that stops it",
                "Check the hook, and its role; see docs/draining.md.");
        return;
    case OC_HOOK_REDIS:
        check_redis(v);
        return;
    case OC_HOOK_CONNECT:
        inspect(v, "read", "read the connector's state",
                "Check the hook's url, connector and headers; see docs/connect.md.");
        break;
    case OC_HOOK_STOP_START:
        check_action(v, "stop", &hook->stop);
        check_action(v, "start", &hook->start);
        break;
    case OC_HOOK_ACTION:
        check_action(v, "reach", &hook->action);
        break;
    }
    leave_uncalled(v);
}

void oc_check_hooks(oc_findings *out, const oc_config *config) {
    OC_VEC(visit) visits = {0};
    OC_EACH (hook, config->hooks)
        OC_PUSH(out->arena, visits,
                (visit){.hook = hook, .timeout = OC_MIN(hook->timeout, config->timeout)});
    OC_PARALLEL(check_hook, visits, out->arena);
    OC_EACH (v, visits)
        oc_findings_add_all(out, &v->found);
}
