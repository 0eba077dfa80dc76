#include "loop.h"

#include "offsetctl/base/clock.h"
#include "offsetctl/base/thread.h"

void oc_loop_run(oc_loop *loop) {
    while (loop->goes_on(loop->context)) {
        oc_pass_kind kind;
        oc_duration now = oc_clock_uptime(), due = oc_schedule_next(&kind, &loop->schedule, now);
        if (now < due) {
            oc_signals_wait(OC_MIN(due, now + loop->longest_sleep));
            continue;
        }
        const oc_pass_result *result = loop->pass(loop->context, kind);
        oc_schedule_passed(&loop->schedule, kind, result, loop->interval, oc_clock_uptime());
    }
}
