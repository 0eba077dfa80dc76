/* Resources that would undo one another, or must take turns, on one group. */
#include "planner.h"

typedef OC_VEC(oc_plan_item *) party;

static bool is_rule(const oc_plan_item *item) {
    return item->status.kind == OC_KIND_GROUP;
}

static bool is_recorded_open(const oc_plan_item *item) {
    oc_phase phase = item->status.phase;
    return phase == OC_PHASE_APPLYING || phase == OC_PHASE_FAILED ||
           phase == OC_PHASE_INDETERMINATE;
}

/* A manifest that the config turns away, or that is broken, has no say: else anyone could hold up
 * another team's group. */
static bool has_say(const oc_plan_item *item) {
    return !oc_phase_is_over(item->status.phase) &&
           (item->task != OC_TASK_NONE || is_recorded_open(item));
}

bool oc_share_cluster(const oc_plan *plan, const oc_plan_item *a, const oc_plan_item *b) {
    if (a->snapshot == NULL || b->snapshot == NULL)
        return oc_plan_cluster(plan, a->status.cluster) == oc_plan_cluster(plan, b->status.cluster);
    const char *id = a->snapshot->info.id; /* Two names may lead to one Kafka cluster. */
    return a->cluster == b->cluster || (a->cluster->kind == OC_BROKER_KAFKA && id != NULL &&
                                        oc_text_equal(id, b->snapshot->info.id));
}

static void block(oc_plan *plan, oc_plan_item *item, const char *message) {
    if (item->task == OC_TASK_RESOLVE || item->task == OC_TASK_RETRY)
        oc_item_refuse(plan, item, item->manifest->at, OC_REASON_CONFLICT, "%s", message);
}

static void check_overlap(oc_plan *plan, oc_plan_item *item, const oc_plan_item *other) {
    OC_EACH (partition, item->touched) {
        if (OC_SEARCH(other->touched, partition, oc_by_partition) == NULL)
            continue;
        oc_phase phase = other->status.phase;
        const char *advice = phase == OC_PHASE_APPLYING ? "it is being applied"
                             : is_recorded_open(other)  ? "resolve that one first"
                                                        : "delete or narrow one of the two";
        block(plan, item,
              oc_format(plan->arena, "request \"%s\" (%s) is unfinished and also moves %s; %s",
                        other->status.name, other->status.file,
                        oc_partition_text(plan->arena, *partition), advice));
        return;
    }
}

static void check_undone(oc_plan *plan, oc_plan_item *request, const oc_plan_item *rules) {
    if (rules->manifest == NULL || !rules->manifest->rules.enforce)
        return;
    OC_EACH (move, request->status.moves) {
        const oc_bound *bound = OC_SEARCH(rules->bounds, &move->partition, oc_by_partition);
        if (bound == NULL)
            continue;
        bool pins = bound->rule->exactly.kind != OC_TARGET_NONE;
        if (pins ? move->target == bound->offset
                 : move->target == OC_NO_OFFSET || move->target >= bound->offset)
            continue;
        oc_position at = pins ? bound->rule->exactly.at : bound->rule->at_least.at;
        block(plan, request,
              oc_format(plan->arena,
                        "the rule `%s` of ConsumerGroup \"%s\" (%s) would undo this on %s; relax "
                        "it first",
                        pins ? "exactly" : "atLeast", rules->status.name,
                        oc_position_text(plan->arena, at),
                        oc_partition_text(plan->arena, move->partition)));
        return;
    }
}

static const char *shared_topic(const oc_group_spec *a, const oc_group_spec *b) {
    OC_EACH (mine, a->topics)
        OC_EACH (theirs, b->topics)
            if (oc_text_equal(mine->topic.name, theirs->topic.name))
                return mine->topic.name;
    return NULL;
}

static void check_rival_rules(oc_plan *plan, oc_plan_item *item, const oc_plan_item *other) {
    if (item->task != OC_TASK_RESOLVE || other->manifest == NULL)
        return;
    const char *topic = shared_topic(&item->manifest->rules, &other->manifest->rules);
    if (topic == NULL)
        return;
    item->status.phase = OC_PHASE_READY; /* Even one that is in sync. */
    block(plan, item,
          oc_format(plan->arena, "ConsumerGroup \"%s\" (%s) also has rules for topic \"%s\"",
                    other->status.name, other->status.file, topic));
}

static void check_pair(oc_plan *plan, oc_plan_item *item, const oc_plan_item *other) {
    if (is_rule(item) && is_rule(other)) {
        check_rival_rules(plan, item, other);
    } else if (is_rule(item)) {
        if (oc_item_is_ready(item))
            oc_item_set(plan, item, OC_PHASE_DRIFTED, OC_REASON_REQUEST_PENDING,
                        "%s, but %s \"%s\" comes first", item->status.message,
                        oc_kind_name(other->status.kind), other->status.name);
    } else if (is_rule(other)) {
        check_undone(plan, item, other);
        if (other->status.phase == OC_PHASE_APPLYING)
            check_overlap(plan, item, other);
    } else {
        check_overlap(plan, item, other);
    }
}

static int by_group(const void *a, const void *b) {
    const oc_plan_item *left = *(oc_plan_item *const *)a, *right = *(oc_plan_item *const *)b;
    int order = oc_text_compare(left->status.group, right->status.group);
    return order != 0 ? order : (left > right) - (left < right);
}

static party gather(oc_plan *plan) {
    party items = {0};
    OC_EACH (item, plan->items) {
        if (!has_say(item))
            continue;
        if (item->task != OC_TASK_RESOLVE && item->status.kind != OC_KIND_RECOVERY)
            OC_EACH (move, item->status.moves)
                OC_PUSH(plan->arena, item->touched, move->partition);
        OC_PUSH(plan->arena, items, item);
    }
    OC_SORT(items, by_group);
    return items;
}

void oc_plan_conflicts(oc_plan *plan) {
    party items = gather(plan);
    for (size_t i = 0; i < items.len; i++) {
        oc_plan_item *item = items.items[i];
        for (size_t j = i + 1; j < items.len; j++) {
            oc_plan_item *other = items.items[j];
            if (!oc_text_equal(item->status.group, other->status.group))
                break;
            if (oc_share_cluster(plan, item, other)) {
                check_pair(plan, item, other);
                check_pair(plan, other, item);
            }
        }
    }
}
