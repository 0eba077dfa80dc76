/* Decides when a verdict is worth telling: slow to raise, and slower to clear. */
#include "judgement.h"

enum { SAMPLES_TO_RAISE = 3, SAMPLES_TO_CLEAR = 6 };

/* Lag that hovers at its limit has not recovered. */
static const double CLEAR_OF_LIMIT = 0.8;
/* How long a group may stay stopped after we have reset it. */
#define RESTART_GRACE OC_HOUR

void oc_alarm_note_reset(oc_history *history, const oc_expectations *expected) {
    oc_alarm *alarm = &history->alarm;
    if (expected->reset_at == 0)
        alarm->catching_up = false;
    if (expected->reset_at <= alarm->reset_at)
        return;
    oc_history_restart(history);
    /* A rule may correct a group again and again, so it excuses nothing and delays no alarm. */
    if (!expected->by_rule)
        *alarm = (oc_alarm){.settled = alarm->settled};
    alarm->reset_at = expected->reset_at;
    alarm->catching_up = !expected->by_rule;
}

static bool is_our_doing(const oc_alarm *alarm, const oc_judgement *j) {
    const oc_attendance *attendance = &j->history->attendance;
    bool just_reset = alarm->catching_up && j->sample->now - alarm->reset_at < RESTART_GRACE;
    bool just_stopped =
        attendance->stopped_by_rule && j->sample->at - attendance->present_at < RESTART_GRACE;
    return j->health.verdict == OC_VERDICT_STOPPED &&
           (j->expected->draining || just_reset || just_stopped);
}

void oc_alarm_update(oc_alarm *alarm, const oc_judgement *j) {
    oc_verdict verdict = j->health.verdict;
    bool healthy = verdict == OC_VERDICT_HEALTHY;
    if (healthy && !j->replaying && j->of_limit <= 1)
        alarm->catching_up = false;
    bool bad = oc_verdict_is_bad(verdict) && !j->provisional && !is_our_doing(alarm, j);
    bool good = healthy && j->of_limit <= CLEAR_OF_LIMIT && !j->may_be_held_back;
    alarm->bad_streak = bad ? OC_MIN(alarm->bad_streak + 1, SAMPLES_TO_RAISE) : 0;
    alarm->good_streak = good ? OC_MIN(alarm->good_streak + 1, SAMPLES_TO_CLEAR) : 0;
    alarm->confirmed =
        alarm->bad_streak == SAMPLES_TO_RAISE || alarm->good_streak == SAMPLES_TO_CLEAR;
    if (alarm->confirmed)
        alarm->settled = verdict;
}
