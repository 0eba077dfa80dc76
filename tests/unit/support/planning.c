#include "planning.h"

#include <inttypes.h>

#define QUIET_PERIOD (10 * OC_SECOND)

oc_config *planning_config(void) {
    oc_config *config = OC_NEW(test_arena, oc_config);
    *config = (oc_config){.quiet_period = QUIET_PERIOD, .apply_timeout = 30 * OC_SECOND};
    OC_PUSH(test_arena, config->clusters, (oc_cluster_config){.name = "prod"});
    OC_PUSH(test_arena, config->hooks, (oc_hook_config){.name = "app", .kind = OC_HOOK_STOP_START});
    return config;
}

oc_plan_input planning_input(const char *manifests) {
    oc_manifests read = manifests_in(manifests);
    return (oc_plan_input){.config = planning_config(),
                           .manifests = oc_copy(test_arena, &read, 1, sizeof read),
                           .ledger = OC_NEW(test_arena, oc_ledger_view),
                           .now = PLAN_NOW,
                           .owner = "us"};
}

void planning_add_record(oc_plan_input *input, oc_record record) {
    oc_ledger_view *view = oc_copy(test_arena, input->ledger, 1, sizeof *view);
    OC_PUSH(test_arena, view->records, oc_copy(test_arena, &record, 1, sizeof record));
    input->ledger = view;
}

static const char *id_of(const model_cluster *cluster) {
    return cluster->id != NULL ? cluster->id : "first";
}

static void answer_group(oc_group *group, const model_cluster *cluster) {
    group->exists = oc_text_equal(group->name, "g");
    if (!group->exists)
        return;
    group->active = cluster->members > 0;
    for (size_t i = 0; i < cluster->members; i++)
        OC_PUSH(test_arena, group->members, (oc_member){.client_id = "worker", .host = "app-1"});
    OC_EACH (log, cluster->logs)
        if (log->commit != OC_NO_OFFSET)
            OC_PUSH(test_arena, group->commits,
                    (oc_offset){{log->topic, NULL, log->id}, log->commit});
}

static void answer_topic(oc_topic *topic, const model_cluster *cluster) {
    topic->id = cluster->no_topic_ids ? NULL : id_of(cluster);
    topic->compacted = cluster->compacted;
    OC_EACH (log, cluster->logs)
        if (oc_text_equal(log->topic, topic->name))
            OC_PUSH(test_arena, topic->partitions,
                    (oc_log_range){.partition = {log->topic, NULL, log->id},
                                   .earliest = log->earliest,
                                   .latest = log->latest,
                                   .high_watermark = log->latest});
    if (topic->partitions.len == 0)
        topic->fault = (oc_fault){OC_REASON_UNKNOWN_TOPIC, "no such topic"};
}

static void answer_time(oc_time_lookup *lookup, const oc_observation *observed, oc_reason fault) {
    const oc_log_range *log = oc_observed_log(observed, lookup->partition);
    lookup->fault = (oc_fault){fault, "the lookup failed"};
    lookup->offset = OC_NO_OFFSET;
    for (int64_t n = log->latest - 1; fault == OC_REASON_NONE && n >= log->earliest; n--)
        if (TIME_OF_OFFSET(n) >= lookup->time) {
            lookup->offset = n;
            lookup->record_time = TIME_OF_OFFSET(n);
        }
}

static void answer(oc_observation *wanted, const oc_plan *plan, const model_cluster *cluster) {
    wanted->fault = (oc_fault){cluster->cluster_fault, "the cluster failed"};
    if (cluster->cluster_fault != OC_REASON_NONE)
        return;
    wanted->info.id = id_of(cluster);
    OC_EACH (group, wanted->groups)
        answer_group(group, cluster);
    OC_EACH (topic, wanted->topics)
        answer_topic(topic, cluster);
    OC_EACH (known, plan->observations)
        for (size_t i = 0; known->config == wanted->config && i < wanted->times.len; i++)
            answer_time(&wanted->times.items[i], known, cluster->lookup_fault);
    OC_EACH (peek, wanted->peeks)
        peek->offset = OC_NO_OFFSET;
}

const char *planning_observe(oc_plan *plan, const model_cluster *cluster) {
    oc_texts asked = {0};
    for (oc_observations round; (round = oc_plan_wants(plan, test_arena)).len > 0;)
        OC_EACH (wanted, round) {
            OC_PUSH(test_arena, asked,
                    oc_format(test_arena, "%zu/%zu/%zu/%zu", wanted->groups.len, wanted->topics.len,
                              wanted->times.len, wanted->peeks.len));
            answer(wanted, plan, cluster);
            oc_plan_observe(plan, wanted);
        }
    const char *text = "";
    OC_EACH (each, asked)
        text = oc_format(test_arena, "%s%s%s", text, *text != '\0' ? " " : "", *each);
    return text;
}

oc_plan plan_against(const model_cluster *cluster, const oc_plan_input *input) {
    oc_plan plan = oc_plan_begin(input, test_arena);
    planning_observe(&plan, cluster);
    OC_EACH (observed, plan.observations) {
        oc_quiet quiet =
            oc_quiet_update(observed, &(oc_quiet){0}, QUIET_PERIOD, test_arena, test_arena);
        observed->began = observed->ended = cluster->settling ? QUIET_PERIOD - 1 : QUIET_PERIOD;
        oc_quiet_update(observed, &quiet, QUIET_PERIOD, test_arena, test_arena);
    }
    oc_plan_decide(&plan);
    return plan;
}

static const char *offset_text(int64_t offset) {
    return offset == OC_NO_OFFSET ? "none" : oc_format(test_arena, "%" PRId64, offset);
}

static const char *item_text(const oc_plan_item *item) {
    const char *text =
        item->action == OC_ACTION_WRITE ? "apply" : oc_phase_name(item->status.phase);
    if (item->status.reason != OC_REASON_NONE)
        text = oc_format(test_arena, "%s/%s", text, oc_reason_name(item->status.reason));
    OC_EACH (move, item->status.moves)
        text = oc_format(test_arena, "%s %s>%s", text, offset_text(move->before),
                         offset_text(move->target));
    return text;
}

const char *plan_text(const oc_plan *plan) {
    const char *text = "";
    OC_EACH (item, plan->items)
        text = oc_format(test_arena, "%s%s%s", text, *text != '\0' ? " | " : "", item_text(item));
    return text;
}
