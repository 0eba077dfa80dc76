/* Tells lag that keeps growing from lag that only jumps about. Commits make it a saw, and bursts
 * and restarts add humps, but under a consumer that keeps up its floor stays where it is. */
#include <math.h>

#include "judgement.h"

enum { PARTS = 4, LEAST_POINTS = 2 * PARTS, LEAST_GROWTH = 10, RECENT_POINTS = 8 };

/* The share of the growth that each part must bring, so that one step up is not a trend. */
static const double LEAST_SHARE = 0.12;
static const double LEAST_COVERAGE = 0.6;

static double lag_at(const oc_series *series, size_t i) {
    return fmax((double)series->points[i].end - (double)series->points[i].committed, 0);
}

/* The second lowest lag of a part of the series, so that one dip does not count. */
static double floor_of(const oc_series *series, size_t part) {
    double lowest = INFINITY, second = INFINITY;
    for (size_t i = series->len * part / PARTS; i < series->len * (part + 1) / PARTS; i++) {
        double lag = lag_at(series, i);
        second = fmin(second, fmax(lowest, lag));
        lowest = fmin(lowest, lag);
    }
    return second;
}

/* How far the floor may wander by itself. Samples can fall just after commits for a while and then
 * just before them, which is worth one commit's step. */
static double noise_of(const oc_series *series) {
    double consumed = 0, steps = 0;
    for (size_t i = 1; i < series->len; i++) {
        double step = (double)series->points[i].committed - (double)series->points[i - 1].committed;
        consumed += step;
        steps += step > 0;
    }
    return consumed / fmax(steps, 1) + (double)LEAST_GROWTH;
}

static bool rises_throughout(const double floors[PARTS]) {
    double growth = floors[PARTS - 1] - floors[0];
    for (size_t part = 1; part < PARTS; part++)
        if (floors[part] - floors[part - 1] < growth * LEAST_SHARE)
            return false;
    return true;
}

static oc_trend early_trend(const oc_series *series) {
    if (series->len < 2)
        return OC_TREND_UNCLEAR;
    double change = lag_at(series, series->len - 1) - lag_at(series, 0);
    return change < 0                   ? OC_TREND_SHRINKING
           : change <= noise_of(series) ? OC_TREND_STEADY
                                        : OC_TREND_UNCLEAR;
}

oc_trend oc_trend_of(const oc_series *series, double coverage) {
    if (series->len < LEAST_POINTS)
        return early_trend(series);
    double floors[PARTS], noise = noise_of(series);
    for (size_t part = 0; part < PARTS; part++)
        floors[part] = floor_of(series, part);
    double growth = floors[PARTS - 1] - floors[0];
    if (growth > noise && rises_throughout(floors))
        return coverage >= LEAST_COVERAGE ? OC_TREND_GROWING : OC_TREND_UNCLEAR;
    bool falls = growth < -noise || floors[PARTS - 1] < floors[PARTS - 2] - noise;
    return falls ? OC_TREND_SHRINKING : OC_TREND_STEADY;
}

bool oc_works_off_backlog(const oc_series *series) {
    if (series->len < RECENT_POINTS / 2)
        return false;
    const oc_point *last = &series->points[series->len - 1];
    const oc_point *first = last + 1 - OC_MIN(series->len, (size_t)RECENT_POINTS);
    return last->committed < first->end &&
           (last->committed - first->committed) / 2 > last->end - first->end;
}
