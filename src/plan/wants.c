/* What to ask a cluster: only what unfinished manifests name, and each thing once. */
#include "recovery.h"

typedef struct {
    const char *topic;
    const oc_target *target; /* May be NULL. */
    const oc_rule *rule;     /* That has the target; NULL in a request. */
} use;
typedef OC_VEC(use) uses;

static void add_rule_uses(uses *found, const oc_group_spec *spec, oc_arena *arena) {
    OC_EACH (rule, spec->topics) {
        const oc_target *targets[] = {&rule->initial, &rule->out_of_range, &rule->at_least,
                                      &rule->exactly};
        for (size_t i = 0; i < OC_COUNT(targets); i++)
            if (i == 0 || targets[i]->kind != OC_TARGET_NONE)
                OC_PUSH(arena, *found, (use){rule->topic.name, targets[i], rule});
    }
}

/* The topics of an item, with the targets that it has on them. */
static uses uses_of(const oc_plan *plan, const oc_plan_item *item, oc_arena *arena) {
    uses found = {0};
    if (item->question != OC_QUESTION_MOVES) {
        OC_EACH (topic, item->record->intent.topics)
            OC_PUSH(arena, found, (use){topic->topic, NULL, NULL});
        OC_EACH (move, item->record->status.moves)
            if (found.len == 0 || !oc_text_equal(OC_LAST(found)->topic, move->partition.topic))
                OC_PUSH(arena, found, (use){move->partition.topic, NULL, NULL});
    } else if (item->status.kind == OC_KIND_GROUP) {
        add_rule_uses(&found, &item->manifest->rules, arena);
    } else if (item->status.kind == OC_KIND_RESET) {
        oc_scope scope = oc_request_scope(plan, item, arena);
        OC_EACH (topic, scope)
            OC_PUSH(arena, found, (use){topic->topic.name, topic->to, NULL});
    } else {
        oc_texts topics = oc_recovery_topics(plan, item, arena);
        OC_EACH (topic, topics)
            OC_PUSH(arena, found, (use){*topic, NULL, NULL});
    }
    return found;
}

static void want_group(oc_map *wanted, oc_texts *names, const char *group, const char *topic,
                       oc_arena *arena) {
    oc_texts *topics = oc_map_get(wanted, group);
    if (topics == NULL) {
        topics = OC_NEW(arena, oc_texts);
        oc_map_put(wanted, group, topics, arena);
        OC_PUSH(arena, *names, group);
    }
    if (topic != NULL)
        OC_PUSH(arena, *topics, topic);
}

void oc_plan_want_groups(oc_observation *observed, const oc_plan *plan, oc_arena *arena) {
    oc_map wanted = {0};
    oc_texts names = {0};
    OC_EACH (item, plan->items) {
        if (item->observed != observed)
            continue;
        want_group(&wanted, &names, item->status.group, NULL, arena);
        if (item->status.kind == OC_KIND_RECOVERY) {
            want_group(&wanted, &names, item->manifest->recovery.recovery_group,
                       oc_dead_letter_topic(item->manifest, arena), arena);
            continue;
        }
        if (item->question == OC_QUESTION_MOVES && item->status.kind == OC_KIND_RESET &&
            item->manifest->reset.to.kind == OC_TARGET_GROUP)
            want_group(&wanted, &names, item->manifest->reset.to.name, NULL, arena);
        uses found = uses_of(plan, item, arena);
        OC_EACH (each, found) {
            want_group(&wanted, &names, item->status.group, each->topic, arena);
            if (each->target != NULL && each->target->kind == OC_TARGET_GROUP)
                want_group(&wanted, &names, each->target->name, NULL, arena);
        }
    }
    oc_texts_sort_unique(&names);
    OC_RESERVE(arena, observed->groups, names.len);
    OC_EACH (name, names) {
        oc_texts *topics = oc_map_get(&wanted, *name);
        oc_texts_sort_unique(topics);
        OC_PUSH(arena, observed->groups, (oc_group){.name = *name, .topics = *topics});
    }
}

/* A POP consumer's retry topic may hold a backlog before the group has any commit on it. */
static void want_retry_topics(oc_texts *names, const oc_plan_item *item, uses found,
                              oc_arena *arena) {
    const char *group = item->status.group;
    OC_PUSH(arena, *names, oc_retry_topic_of(group, arena));
    OC_EACH (each, found)
        oc_add_pop_retry_topics(names, group, each->topic, arena);
    const oc_group *read = oc_observed_group(item->observed, group);
    OC_EACH (commit, read->commits)
        if (oc_role_of_topic(commit->partition.topic) == OC_TOPIC_RETRIES)
            OC_PUSH(arena, *names, commit->partition.topic);
}

void oc_plan_want_topics(oc_observation *observed, const oc_plan *plan, oc_arena *arena) {
    oc_texts names = {0};
    OC_EACH (item, plan->items) {
        if (item->observed != observed)
            continue;
        uses found = uses_of(plan, item, arena);
        OC_EACH (each, found)
            OC_PUSH(arena, names, each->topic);
        observed->topic_flags |= OC_READ_HIGH_WATERMARK;
        observed->topic_flags |= item->status.kind != OC_KIND_GROUP ? OC_READ_SETTINGS : 0;
        if (item->status.kind == OC_KIND_RESET && item->question == OC_QUESTION_MOVES &&
            observed->config->kind == OC_BROKER_ROCKETMQ)
            want_retry_topics(&names, item, found, arena);
    }
    oc_texts_sort_unique(&names);
    OC_EACH (name, names)
        OC_PUSH(arena, observed->topics, (oc_topic){.name = *name});
}

static void want_time(oc_observation *observed, const char *name, oc_time time, oc_arena *arena) {
    const oc_topic *topic = oc_observed_topic(observed, name);
    OC_EACH (log, topic->partitions)
        if (log->fault.reason == OC_REASON_NONE)
            OC_PUSH(arena, observed->times,
                    (oc_time_lookup){.partition = log->partition, .time = time});
}

void oc_plan_want_times(oc_observation *observed, const oc_plan *plan, oc_arena *arena) {
    oc_map asked = {0};
    OC_EACH (item, plan->items) {
        if (item->observed != observed || item->question != OC_QUESTION_MOVES)
            continue;
        uses found = uses_of(plan, item, arena);
        OC_EACH (each, found) {
            oc_time time =
                each->target != NULL ? oc_target_time(plan, item, each->target) : OC_UNSET;
            if (time == OC_UNSET || time > plan->in.now)
                continue;
            const char *key = oc_format(arena, "%lld %s", (long long)time, each->topic);
            if (oc_map_get(&asked, key) == NULL)
                want_time(observed, each->topic, time, arena);
            oc_map_put(&asked, key, key, arena);
        }
    }
    OC_SORT(observed->times, oc_by_lookup);
}

/* Whether the target could take this commit forward. */
static bool may_skip(const use *each, const oc_move *move) {
    const oc_rule *rule = each->rule;
    bool has_commit = move->before != OC_NO_OFFSET;
    if (rule == NULL)
        return each->target->direction != OC_DIRECTION_BACK || !has_commit;
    if (each->target == &rule->initial)
        return !has_commit;
    if (each->target == &rule->out_of_range)
        return has_commit && move->before < move->earliest;
    return each->target == &rule->exactly || has_commit || rule->initial.kind != OC_TARGET_NONE;
}

static void want_skipped(oc_observation *observed, const oc_plan_item *item, const use *each,
                         oc_time time, oc_arena *arena) {
    const oc_group *group = oc_observed_group(observed, item->status.group);
    const oc_topic *topic = oc_observed_topic(observed, each->topic);
    OC_EACH (log, topic->partitions) {
        const oc_time_lookup *lookup = oc_observed_time(observed, log->partition, time);
        if (lookup == NULL || lookup->fault.reason != OC_REASON_NONE ||
            lookup->offset != OC_NO_OFFSET)
            continue;
        oc_move move = oc_move_from(log, group);
        int64_t places[OC_MOST_SAMPLES];
        size_t count = may_skip(each, &move) ? oc_sample_skipped(places, &move) : 0;
        for (size_t i = 0; i < count; i++)
            OC_PUSH(arena, observed->peeks,
                    (oc_peek){.partition = log->partition, .from = places[i], .end = log->latest});
    }
}

void oc_plan_want_peeks(oc_observation *observed, const oc_plan *plan, oc_arena *arena) {
    if (observed->config->kind != OC_BROKER_KAFKA) /* RocketMQ stamps every message itself. */
        return;
    OC_EACH (item, plan->items) {
        if (item->observed != observed || item->question != OC_QUESTION_MOVES)
            continue;
        uses found = uses_of(plan, item, arena);
        OC_EACH (each, found) {
            oc_time time =
                each->target != NULL ? oc_target_time(plan, item, each->target) : OC_UNSET;
            if (time != OC_UNSET && time <= plan->in.now)
                want_skipped(observed, item, each, time, arena);
        }
    }
    OC_SORT(observed->peeks, oc_by_peek);
}
