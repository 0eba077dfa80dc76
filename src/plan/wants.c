/* What to ask the clusters: only what unfinished resources name, and each thing once. */
#include "parts.h"

/* What is wanted of one cluster. */
typedef struct {
    const oc_observation *known;
    oc_observation question;
    oc_texts groups, topics;
    oc_map topics_of_group;
    oc_map times; /* The pairs of a time and a topic that have been dealt with. */
} cluster_wants;

struct oc_wants {
    const oc_plan *plan;
    const oc_plan_item *item;
    cluster_wants *clusters; /* In the config's order. */
    oc_arena *scratch, *arena;
};

static cluster_wants *wants_of(const oc_wants *wants, const oc_cluster_config *cluster) {
    return &wants->clusters[cluster - wants->plan->in.config->clusters.items];
}

void oc_want_group(oc_wants *wants, const oc_cluster_config *cluster, const char *group,
                   const char *topic) {
    cluster_wants *of = wants_of(wants, cluster);
    const oc_group *known = oc_observed_group(of->known, group);
    if (known != NULL && (topic == NULL || oc_texts_have(known->topics, topic)))
        return;
    oc_texts *topics = oc_map_get(&of->topics_of_group, group);
    if (topics == NULL) {
        topics = OC_NEW(wants->scratch, oc_texts);
        for (size_t i = 0; known != NULL && i < known->topics.len; i++)
            OC_PUSH(wants->scratch, *topics, known->topics.items[i]);
        oc_map_put(&of->topics_of_group, group, topics, wants->scratch);
        OC_PUSH(wants->scratch, of->groups, group);
    }
    if (topic != NULL)
        OC_PUSH(wants->scratch, *topics, topic);
}

/* A rule is checked in every pass for years, so it does without the call for a topic's settings. */
void oc_want_topic(oc_wants *wants, const oc_cluster_config *cluster, const char *topic) {
    cluster_wants *of = wants_of(wants, cluster);
    of->question.topic_flags |=
        OC_READ_HIGH_WATERMARK | (wants->item->status.kind->once ? OC_READ_SETTINGS : 0);
    if (oc_observed_topic(of->known, topic) == NULL)
        OC_PUSH(wants->scratch, of->topics, topic);
}

void oc_want_time_in(oc_wants *wants, const oc_cluster_config *cluster, const oc_log_range *log,
                     oc_time time) {
    cluster_wants *of = wants_of(wants, cluster);
    if (log->fault.reason == OC_REASON_NONE &&
        oc_observed_time(of->known, log->partition, time) == NULL)
        OC_PUSH(wants->arena, of->question.times,
                (oc_time_lookup){.partition = log->partition, .time = time});
}

void oc_want_time(oc_wants *wants, const oc_cluster_config *cluster, const oc_topic *topic,
                  oc_time time) {
    cluster_wants *of = wants_of(wants, cluster);
    int64_t pair[] = {time, (intptr_t)topic};
    oc_bytes key = {(const char *)pair, sizeof pair};
    if (oc_map_get_bytes(&of->times, key) != NULL)
        return;
    oc_map_put_bytes(&of->times, oc_bytes_copy(wants->scratch, key), topic, wants->scratch);
    OC_EACH (log, topic->partitions)
        oc_want_time_in(wants, cluster, log, time);
}

void oc_want_peek(oc_wants *wants, const oc_cluster_config *cluster, oc_peek peek) {
    cluster_wants *of = wants_of(wants, cluster);
    if (OC_SEARCH(of->known->peeks, &peek, oc_by_peek) == NULL)
        OC_PUSH(wants->arena, of->question.peeks, peek);
}

void oc_want_snapshot(oc_wants *wants, oc_snapshot_lookup question) {
    cluster_wants *of = wants_of(wants, wants->item->cluster);
    if (oc_observed_snapshot(of->known, question) == NULL)
        OC_PUSH(wants->arena, of->question.snapshots, question);
}

static void want_recorded_topic(oc_wants *wants, const oc_plan_item *item, const char *topic) {
    oc_want_group(wants, item->cluster, item->status.group, topic);
    oc_want_topic(wants, item->cluster, topic);
}

static void want_item(oc_wants *wants, const oc_plan_item *item) {
    wants->item = item;
    if (item->question == OC_QUESTION_MOVES && oc_item_is_pattern(item)) {
        cluster_wants *of = wants_of(wants, item->cluster);
        of->question.lists_groups = !of->known->lists_groups;
        return;
    }
    oc_want_group(wants, item->cluster, item->status.group, NULL);
    if (item->question != OC_QUESTION_RESULT)
        item->status.kind->planner->want(wants, wants->plan, item, wants->scratch);
    if (item->question == OC_QUESTION_MOVES)
        return;
    OC_EACH (topic, item->record->intent.topics)
        want_recorded_topic(wants, item, topic->topic);
    const char *previous = NULL;
    OC_EACH (move, item->record->status.moves) {
        if (!oc_text_equal(previous, move->partition.topic))
            want_recorded_topic(wants, item, move->partition.topic);
        previous = move->partition.topic;
    }
}

static oc_texts distinct_copy(oc_texts names, oc_arena *arena) {
    oc_texts_sort_unique(&names);
    OC_UNSHARE(arena, names);
    OC_EACH (name, names)
        *name = oc_text_copy(arena, *name);
    return names;
}

/* Snapshots and groups lead to topics, topics to times, and times to peeks. So only the first of
 * these that is wanted is asked for, and each then takes one call. */
static oc_observation question_of(cluster_wants *of, const oc_wants *wants) {
    oc_observation question = {.config = of->question.config,
                               .topic_flags = of->question.topic_flags | of->known->topic_flags};
    if (question.topic_flags != of->known->topic_flags)
        OC_EACH (topic, of->known->topics)
            OC_PUSH(wants->scratch, of->topics, topic->name);
    oc_arena *arena = wants->arena;
    if (of->question.lists_groups) {
        question.lists_groups = true;
    } else if (of->question.snapshots.len > 0) {
        question.snapshots = of->question.snapshots;
        OC_SORT(question.snapshots, oc_by_snapshot_lookup);
    } else if (of->groups.len > 0) {
        oc_texts names = distinct_copy(of->groups, arena);
        OC_RESERVE(arena, question.groups, names.len);
        OC_EACH (name, names) {
            const oc_texts *topics = oc_map_get(&of->topics_of_group, *name);
            OC_PUSH(arena, question.groups,
                    (oc_group){.name = *name, .topics = distinct_copy(*topics, arena)});
        }
    } else if (of->topics.len > 0) {
        oc_texts names = distinct_copy(of->topics, arena);
        OC_EACH (name, names)
            OC_PUSH(arena, question.topics, (oc_topic){.name = *name});
    } else if (of->question.times.len > 0) {
        question.times = of->question.times;
        OC_SORT(question.times, oc_by_lookup);
    } else {
        question.peeks = of->question.peeks;
        OC_SORT(question.peeks, oc_by_peek);
    }
    return question;
}

static bool can_be_asked(const oc_observation *known) {
    return !known->late && known->fault.reason == OC_REASON_NONE;
}

oc_observations oc_plan_wants(const oc_plan *plan, oc_arena *arena) {
    static const oc_observation nothing;
    oc_arena *scratch = oc_arena_new();
    size_t count = plan->in.config->clusters.len;
    oc_wants wants = {plan, NULL, oc_alloc(scratch, count, sizeof(cluster_wants)), scratch, arena};
    OC_EACH (cluster, plan->in.config->clusters)
        *wants_of(&wants, cluster) = (cluster_wants){.known = &nothing, .question.config = cluster};
    OC_EACH (observed, plan->observations)
        wants_of(&wants, observed->config)->known = observed;
    OC_EACH (item, plan->items)
        if (item->observed != NULL && can_be_asked(item->observed))
            want_item(&wants, item);
    oc_observations questions = {0};
    for (size_t i = 0; i < count; i++) {
        oc_observation next = question_of(&wants.clusters[i], &wants);
        size_t asked = next.lists_groups + next.snapshots.len + next.groups.len + next.topics.len +
                       next.times.len + next.peeks.len;
        if (can_be_asked(wants.clusters[i].known) && asked > 0)
            OC_PUSH(arena, questions, next);
    }
    oc_arena_free(scratch);
    return questions;
}

oc_observation *oc_plan_observation(oc_plan *plan, const oc_cluster_config *cluster) {
    OC_EACH (observed, plan->observations)
        if (observed->config == cluster)
            return observed;
    if (plan->observations.len == 0) /* Items point at them, so they must never move. */
        OC_RESERVE(plan->arena, plan->observations, plan->in.config->clusters.len);
    OC_PUSH(plan->arena, plan->observations,
            (oc_observation){.config = cluster, .asked_at = plan->in.now});
    return OC_LAST(plan->observations);
}

/* Adds sorted answers to sorted `known` ones. The newer of two answers to one question stays. */
#define MERGE(arena, known, answers, order)                                                        \
    do {                                                                                           \
        __typeof__(known) older = (known);                                                         \
        if ((answers).len == 0)                                                                    \
            break;                                                                                 \
        (known) = (answers);                                                                       \
        (known).cap = (known).len;                                                                 \
        OC_EACH (old, older)                                                                       \
            if (OC_SEARCH(answers, old, order) == NULL)                                            \
                OC_PUSH(arena, known, *old);                                                       \
        if (older.len > 0)                                                                         \
            OC_SORT(known, order);                                                                 \
    } while (false)

void oc_plan_observe(oc_plan *plan, const oc_observation *answer) {
    oc_observation *known = oc_plan_observation(plan, answer->config);
    known->fault = answer->fault;
    known->late = answer->late;
    if (answer->lists_groups) {
        known->lists_groups = true;
        known->list_fault = answer->list_fault;
        known->info = answer->info;
    }
    if (answer->all_groups.len > 0)
        known->all_groups = answer->all_groups;
    if (answer->all_topics.len > 0)
        known->all_topics = answer->all_topics;
    if (answer->groups.len > 0) {
        known->info = answer->info;
        known->began = known->groups.len > 0 ? known->began : answer->began;
        known->ended = answer->ended;
    }
    if (answer->topics.len > 0)
        known->topic_flags = answer->topic_flags;
    OC_EACH (group, answer->in_transaction)
        OC_PUSH(plan->arena, known->in_transaction, *group);
    MERGE(plan->arena, known->groups, answer->groups, oc_by_name);
    MERGE(plan->arena, known->topics, answer->topics, oc_by_name);
    MERGE(plan->arena, known->times, answer->times, oc_by_lookup);
    MERGE(plan->arena, known->peeks, answer->peeks, oc_by_peek);
    MERGE(plan->arena, known->snapshots, answer->snapshots, oc_by_snapshot_lookup);
}
