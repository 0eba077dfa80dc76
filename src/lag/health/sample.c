/* Verdicts' names, and the arithmetic of one sample. */
#include <math.h>

#include "judgement.h"

static const char *const verdict_names[OC_VERDICT_COUNT] = {
#define VERDICT_NAME(id, name) [OC_VERDICT_##id] = (name),
    OC_VERDICTS(VERDICT_NAME)
#undef VERDICT_NAME
};

const char *oc_verdict_name(oc_verdict verdict) {
    return verdict_names[verdict];
}

oc_verdict oc_verdict_named(const char *name) {
    for (unsigned i = 0; i < OC_VERDICT_COUNT; i++)
        if (oc_text_equal(verdict_names[i], name))
            return (oc_verdict)i;
    return OC_VERDICT_UNKNOWN;
}

bool oc_verdict_is_bad(oc_verdict verdict) {
    return verdict < OC_VERDICT_UNKNOWN;
}

oc_expectations oc_usual_expectations(oc_duration window) {
    return (oc_expectations){.window = window,
                             .stalled_after = OC_STALLED_AFTER,
                             .max_lag = OC_UNSET,
                             .max_time_lag = OC_UNSET};
}

const char *oc_member_name(oc_arena *arena, const oc_member *member) {
    const char *name = member->instance_id != NULL ? member->instance_id : member->client_id;
    if (name == NULL || *name == '\0')
        name = member->id;
    if (member->host == NULL || *member->host == '\0')
        return name;
    return oc_format(arena, "%s on %s", name, member->host + (*member->host == '/'));
}

/* A share group's start offset trails, so it goes by the records that it has left. */
int64_t oc_sample_start(const oc_partition_sample *sample) {
    int64_t start = OC_MAX(sample->committed, sample->log->earliest);
    return sample->share_lag != NULL
               ? OC_MAX(start, oc_sample_end(sample) - sample->share_lag->offset)
               : start;
}

/* Only a consumer that reads open transactions gets past the stable end. */
int64_t oc_sample_end(const oc_partition_sample *sample) {
    const oc_log_range *log = sample->log;
    return sample->committed > log->latest ? log->high_watermark : log->latest;
}

int64_t oc_sample_retained(const oc_partition_sample *sample) {
    return sample->log->high_watermark - sample->log->earliest;
}

/* A share group's start offset may trail below the log, behind records that it has read. */
bool oc_sample_is_below_log(const oc_partition_sample *sample) {
    return sample->committed < sample->log->earliest &&
           (sample->share_lag == NULL || sample->share_lag->offset > oc_sample_retained(sample));
}

int64_t oc_sample_lag(const oc_partition_sample *sample) {
    if (sample->committed == OC_NO_OFFSET || sample->log->fault.reason != OC_REASON_NONE)
        return OC_UNSET;
    if (sample->share_lag != NULL)
        return sample->share_lag->offset;
    int64_t distance = oc_sample_end(sample) - oc_sample_start(sample);
    return sample->unread == OC_UNREAD_NONE ? 0 : OC_MAX(distance, 0);
}

const char *oc_rate_text(oc_arena *arena, double rate) {
    if (rate >= 99.5)
        return oc_thousands(arena, llround(rate));
    return oc_format(arena, "%.*g", rate < 1 ? 2 : 3, rate < 0.001 ? 0 : rate);
}

int oc_by_partition_health(const void *left, const void *right) {
    const oc_partition_health *a = left, *b = right;
    if (a->verdict != b->verdict)
        return a->verdict < b->verdict ? -1 : 1;
    if (a->figures.lag != b->figures.lag)
        return a->figures.lag > b->figures.lag ? -1 : 1;
    return oc_by_partition(a->sample->log, b->sample->log);
}

bool oc_partition_is_unused(const oc_partition_health *partition) {
    return partition->verdict == OC_VERDICT_UNKNOWN &&
           partition->sample->committed == OC_NO_OFFSET &&
           partition->sample->log->fault.reason == OC_REASON_NONE;
}
