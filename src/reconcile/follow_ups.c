#include "follow_ups.h"

#include "offsetctl/base/clock.h"

/* Only the first new commit tells a consumer that was never stopped from one that has replayed, and
 * that commit mostly comes soon. Later looks come with each pass. */
#define CLOSELY_FOR (10 * OC_MINUTE)
#define BETWEEN_CLOSE_LOOKS (INT64_C(400))
enum { REST_PER_LOOK = 4 }; /* Many resets must not keep a cluster busy. */

typedef struct {
    const oc_record *record;
    const oc_cluster_config *cluster;
    oc_follow_up *known;
} reset;
typedef OC_VEC(reset) resets;

typedef struct {
    oc_cluster *cluster;
    oc_observation want;
    uint64_t basis;
} question;

void oc_follow_ups_clear(oc_follow_ups *all) {
    oc_arena_free(all->arena);
    *all = (oc_follow_ups){0};
}

oc_duration oc_follow_ups_due_in(const oc_follow_ups *all) {
    return all->look_at != 0 ? OC_MAX(all->look_at - oc_clock_uptime(), 0) : OC_UNSET;
}

/* Carries what is known over into `next`, and gives the resets that still need looks. */
static resets take_over(oc_follow_ups *next, const oc_follow_ups *old, const oc_plan *plan,
                        const oc_ledger_view *view, oc_arena *scratch) {
    resets open = {0};
    OC_EACH (each, view->records) {
        const oc_record *record = *each;
        if (!oc_is_followed(plan, record))
            continue;
        const oc_follow_up *was = oc_map_get(&old->by_attempt, record->intent.attempt);
        oc_follow_up *known = OC_NEW(next->arena, oc_follow_up);
        *known = was != NULL ? *was : oc_follow_up_begin(plan, record);
        known->fault.message = oc_text_copy(next->arena, known->fault.message);
        oc_map_put(&next->by_attempt, oc_text_copy(next->arena, record->intent.attempt), known,
                   next->arena);
        const oc_cluster_config *cluster =
            known->state < OC_FOLLOW_CONSUMED ? oc_cluster_to_follow(plan, record) : NULL;
        if (cluster != NULL)
            OC_PUSH(scratch, open, (reset){record, cluster, known});
    }
    return open;
}

static bool needs_close_looks(resets open) {
    return OC_ANY(each, open,
                  each->known->state < OC_FOLLOW_CONSUMED &&
                      oc_clock_now() - each->record->intent.at < CLOSELY_FOR);
}

static oc_observation question_for(const oc_cluster_config *cluster, resets open, oc_arena *arena) {
    oc_observation observed = {.config = cluster, .topic_flags = OC_READ_HIGH_WATERMARK};
    oc_texts groups = {0}, topics = {0};
    OC_EACH (each, open)
        if (each->cluster == cluster)
            OC_PUSH(arena, groups, each->record->status.group);
    oc_texts_sort_unique(&groups);
    OC_EACH (name, groups)
        OC_PUSH(arena, observed.groups, (oc_group){.name = oc_text_copy(arena, *name)});
    OC_EACH (each, open) {
        if (each->cluster != cluster)
            continue;
        oc_group *group = OC_SEARCH(observed.groups, &each->record->status.group, oc_by_name);
        OC_EACH (topic, each->record->intent.topics) {
            OC_PUSH(arena, group->topics, oc_text_copy(arena, topic->topic));
            OC_PUSH(arena, topics, topic->topic);
        }
        oc_texts_sort_unique(&group->topics);
    }
    oc_texts_sort_unique(&topics);
    OC_EACH (name, topics)
        OC_PUSH(arena, observed.topics, (oc_topic){.name = oc_text_copy(arena, *name)});
    return observed;
}

bool oc_follow_ups_look(oc_follow_ups *all, oc_clusters *clusters, const oc_plan *plan,
                        const oc_ledger_view *view) {
    if (!all->enabled)
        return false;
    oc_duration began = oc_clock_uptime(), took = 0;
    oc_arena *scratch = oc_arena_new();
    oc_follow_ups next = {.enabled = true, .arena = oc_arena_new()};
    resets open = take_over(&next, all, plan, view, scratch);
    OC_VEC(question) questions = {0};
    OC_EACH (c, clusters->all) {
        oc_observation want = question_for(c->config, open, scratch);
        if (want.groups.len == 0)
            continue;
        uint64_t basis = oc_observe_basis(view, c->config);
        OC_PUSH(scratch, questions, (question){c, want, basis});
        oc_cluster_forget_before(c, OC_FOR_CHECK, began - plan->in.config->apply_timeout);
        oc_cluster_ask(c, OC_FOR_CHECK, basis, &want, scratch);
    }
    oc_clusters_wait(clusters);

    bool undone = false, late = false;
    OC_EACH (asked, questions) {
        oc_cluster *c = asked->cluster;
        const oc_observation *seen =
            oc_cluster_ask(c, OC_FOR_CHECK, asked->basis, &asked->want, scratch);
        late |= seen == NULL;
        if (seen == NULL)
            continue;
        oc_time at = oc_clock_now() - (oc_clock_uptime() - seen->ended);
        OC_EACH (each, open)
            if (each->cluster == c->config && seen->fault.reason == OC_REASON_NONE) {
                oc_follow_up_update(each->known, plan, each->record, seen, at, next.arena);
                undone |= each->known->state == OC_FOLLOW_UNDONE;
                took = OC_MAX(took, seen->ended - seen->began);
            }
        oc_cluster_forget(c, OC_FOR_CHECK);
    }
    oc_duration ended = oc_clock_uptime();
    if (late || needs_close_looks(open))
        next.look_at =
            ended + OC_MAX(BETWEEN_CLOSE_LOOKS, REST_PER_LOOK * OC_MAX(took, ended - began));
    oc_arena_free(scratch);
    oc_follow_ups_clear(all);
    *all = next;
    return undone;
}

void oc_follow_ups_record(const oc_follow_ups *all, oc_update *update, const oc_plan *plan,
                          oc_outcome *outcomes) {
    OC_EACH (item, plan->items) {
        if (!oc_is_followed(plan, item->record))
            continue;
        const oc_follow_up *known = oc_map_get(&all->by_attempt, item->record->intent.attempt);
        if (known == NULL || known->state != OC_FOLLOW_UNDONE ||
            oc_cluster_to_follow(plan, item->record) == NULL)
            continue;
        oc_status *status = &outcomes[item - plan->items.items].status;
        status->reason = known->fault.reason;
        status->message = oc_text_copy(update->arena, known->fault.message);
        oc_update_set_undone(update, oc_update_edit(update, status->kind, status->name),
                             (oc_fault){status->reason, status->message});
    }
}
