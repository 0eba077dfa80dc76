#include "offsetctl/hooks.h"
#include "work.h"

static int check_hook(const oc_hook_config *hook, oc_arena *arena, oc_error *err) {
    oc_redis_target target;
    if (hook == NULL ||
        (oc_config_require(hook->unresolved, err) == 0 &&
         (hook->kind == OC_HOOK_REDIS ? oc_redis_parse(&target, &hook->redis, arena, err)
                                      : oc_action_check(&hook->action, arena, err)) == 0))
        return 0;
    err->reason = OC_REASON_HOOK_FAILED;
    return oc_wrap(err, "hook \"%s\"", hook->name);
}

int oc_recovery_check_hooks(const oc_recovery_order *order, oc_arena *arena, oc_error *err) {
    return check_hook(order->deliver_hook, arena, err) < 0
               ? -1
               : check_hook(order->unblock_hook, arena, err);
}
