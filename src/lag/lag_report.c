/* The groups of several clusters in one order, and that report as JSON. */
#include <math.h>

#include "offsetctl/lag.h"

static int by_health(const void *left, const void *right) {
    const oc_group_lag *a = *(const oc_group_lag *const *)left;
    const oc_group_lag *b = *(const oc_group_lag *const *)right;
    if (a->health.verdict != b->health.verdict)
        return a->health.verdict < b->health.verdict ? -1 : 1;
    if (a->health.figures.lag != b->health.figures.lag)
        return a->health.figures.lag > b->health.figures.lag ? -1 : 1;
    int order = oc_text_compare(a->name, b->name);
    return order != 0 ? order : oc_text_compare(a->cluster, b->cluster);
}

void oc_lag_report_add(oc_lag_report *report, const oc_cluster_lag *cluster, oc_arena *arena) {
    oc_fault fault = cluster->fault.reason != OC_REASON_NONE ? cluster->fault : cluster->unlisted;
    if (fault.reason != OC_REASON_NONE)
        OC_PUSH(arena, report->errors,
                (oc_problem){.reason = fault.reason, .message = fault.message});
    OC_RESERVE(arena, report->groups, cluster->groups.len);
    OC_EACH (group, cluster->groups)
        OC_PUSH(arena, report->groups, group);
    OC_SORT(report->groups, by_health);
}

bool oc_lag_is_incomplete(const oc_group_lag *group) {
    return OC_ANY(partition, group->health.sample->partitions,
                  partition->log->fault.reason != OC_REASON_NONE) ||
           group->health.sample->group->fault.reason != OC_REASON_NONE;
}

static void put_seconds(oc_json_writer *json, const char *key, oc_duration duration) {
    oc_json_put_real(json, key, duration == OC_UNSET ? NAN : (double)duration / OC_SECOND);
}

static void put_figures(oc_json_writer *json, const oc_figures *figures) {
    oc_json_put_count(json, OC_QUOTED(json, "lag"), figures->lag);
    put_seconds(json, OC_QUOTED(json, "timeLagSeconds"), figures->time_lag);
    oc_json_put_time(json, OC_QUOTED(json, "lastConsumedAt"), figures->last_consumed_at);
    oc_json_put_real(json, OC_QUOTED(json, "produceRate"), figures->produce_rate);
    oc_json_put_real(json, OC_QUOTED(json, "consumeRate"), figures->consume_rate);
    put_seconds(json, OC_QUOTED(json, "catchUpSeconds"), figures->catch_up);
}

static void put_fault(oc_json_writer *json, const char *key, oc_fault fault) {
    if (fault.reason == OC_REASON_NONE) {
        oc_json_put_null(json, key);
        return;
    }
    oc_json_open_object(json, key);
    oc_json_put_text(json, "reason", oc_reason_name(fault.reason));
    oc_json_put_text(json, "message", fault.message);
    oc_json_close_object(json);
}

static void put_member(oc_json_writer *json, const oc_member *member) {
    if (member == NULL) {
        oc_json_put_null(json, OC_QUOTED(json, "member"));
        return;
    }
    oc_json_open_object(json, OC_QUOTED(json, "member"));
    oc_json_put_text(json, OC_QUOTED(json, "id"), member->id);
    oc_json_put_text(json, OC_QUOTED(json, "clientId"), member->client_id);
    oc_json_put_text(json, OC_QUOTED(json, "host"), member->host);
    oc_json_close_object(json);
}

void oc_lag_write_partition_json(oc_json_writer *json, const oc_partition_health *partition) {
    const oc_log_range *log = partition->sample->log;
    oc_json_open_object(json, NULL);
    oc_partition_write_json(json, log->partition);
    oc_json_put_text(json, OC_QUOTED(json, "verdict"), oc_verdict_name(partition->verdict));
    oc_json_put_count(json, OC_QUOTED(json, "committed"), partition->sample->committed);
    oc_json_put_count(json, OC_QUOTED(json, "earliest"), log->earliest);
    oc_json_put_count(json, OC_QUOTED(json, "latest"), oc_sample_end(partition->sample));
    oc_json_put_count(json, OC_QUOTED(json, "highWatermark"), log->high_watermark);
    put_figures(json, &partition->figures);
    put_member(json, partition->sample->owner);
    put_fault(json, OC_QUOTED(json, "error"), log->fault);
    oc_json_close_object(json);
}

void oc_lag_write_group_json(oc_json_writer *json, const oc_group_lag *group) {
    const oc_health *health = &group->health;
    const oc_group *read = health->sample->group;
    bool readable = read->fault.reason == OC_REASON_NONE;
    oc_json_put_text(json, "cluster", group->cluster);
    oc_json_put_text(json, "group", group->name);
    oc_json_put_text(json, "groupType", readable ? oc_group_type_name(read->type) : NULL);
    oc_json_put_text(json, "state", readable ? read->state : NULL);
    oc_json_put_count(json, "members", readable ? (int64_t)read->members.len : OC_UNSET);
    oc_json_put_text(json, "verdict", oc_verdict_name(health->verdict));
    oc_json_put_text(json, "advice", health->advice);
    oc_json_put_text(json, "manifest", health->manifest);
    oc_json_put_texts(json, "commands", health->commands);
    oc_json_put_texts(json, "abandonedTopics", health->abandoned);
    put_figures(json, &health->figures);
    oc_json_put_count(json, "retryLag", health->sample->retry_lag);
    oc_json_put_time(json, "sampledAt", health->sample->now);
    put_fault(json, "error", read->fault);
}

static void write_summary(oc_json_writer *json, size_t index, const void *report) {
    oc_json_open_object(json, NULL);
    oc_lag_write_group_json(json, ((const oc_lag_report *)report)->groups.items[index]);
    oc_json_close_object(json);
}

static void write_group(oc_json_writer *json, size_t index, const void *report) {
    const oc_group_lag *group = ((const oc_lag_report *)report)->groups.items[index];
    oc_json_open_object(json, NULL);
    oc_lag_write_group_json(json, group);
    oc_json_open_array(json, "partitions");
    OC_EACH (partition, group->health.partitions)
        oc_lag_write_partition_json(json, partition);
    oc_json_close_array(json);
    oc_json_close_object(json);
}

void oc_lag_write_json(oc_json_writer *json, const oc_lag_report *report, bool summary) {
    oc_json_open_object(json, NULL);
    oc_json_put_each(json, "groups", report->groups.len, summary ? write_summary : write_group,
                     report);
    oc_json_open_array(json, "errors");
    OC_EACH (error, report->errors)
        put_fault(json, NULL, (oc_fault){error->reason, error->message});
    oc_json_close_array(json);
    oc_json_close_object(json);
}
