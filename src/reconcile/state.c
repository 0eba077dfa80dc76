#include "state.h"

#include "offsetctl/base/clock.h"

const oc_ledger_times *oc_controller_times(oc_controller *c) {
    oc_ledger_times_update(&c->times, oc_ledger_current(c->ledger), c->config->apply_timeout,
                           oc_clock_now(), oc_clock_uptime());
    return &c->times;
}

oc_update oc_controller_update(oc_controller *c) {
    return (oc_update){.ledger = c->ledger,
                       .config = c->config,
                       .owner = c->owner,
                       .now = oc_controller_times(c)->now,
                       .times = &c->times,
                       .arena = c->pass_arena,
                       .base = oc_ledger_current(c->ledger)};
}

void oc_controller_wake(oc_controller *c, oc_duration at) {
    if (c->wake_at == 0 || at < c->wake_at)
        c->wake_at = at;
}
