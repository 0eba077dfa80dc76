#include "loop.h"

#include "offsetctl/base/clock.h"
#include "offsetctl/base/thread.h"

#define BETWEEN_PUSHES (OC_SECOND / 2)
#define FIRST_RETRY (2 * OC_SECOND)
#define LONGEST_RETRY OC_MINUTE

/* A fetch pass does all that a watch pass does, so it wins whenever both are due. */
oc_duration oc_schedule_next(oc_pass_kind *kind, const oc_schedule *schedule, oc_duration now) {
    bool watch = schedule->watch_at < schedule->fetch_at && now < schedule->fetch_at;
    *kind = watch ? OC_PASS_WATCH : OC_PASS_FETCH;
    return watch ? schedule->watch_at : schedule->fetch_at;
}

void oc_schedule_push(oc_schedule *schedule) {
    schedule->fetch_at = OC_MIN(schedule->fetch_at, schedule->calm_until);
}

void oc_schedule_passed(oc_schedule *schedule, oc_pass_kind kind, const oc_pass_result *result,
                        oc_duration interval, oc_duration now) {
    schedule->watch_at = result->watch_in == OC_UNSET ? INT64_MAX : now + result->watch_in;
    if (kind == OC_PASS_FETCH) {
        schedule->fetch_at = now + interval;
        schedule->calm_until = now + BETWEEN_PUSHES;
    }
    if (result->fresh) {
        schedule->retry_pause = 0;
    } else if (kind == OC_PASS_FETCH || result->fetched) {
        /* A long interval counts on pushes, and one may have been lost with this fetch. */
        schedule->retry_pause =
            OC_MIN(OC_MAX(2 * schedule->retry_pause, FIRST_RETRY), LONGEST_RETRY);
        schedule->fetch_at = OC_MIN(schedule->fetch_at, now + schedule->retry_pause);
    }
}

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
