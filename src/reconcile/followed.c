#include "followed.h"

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

void oc_followed_clear(oc_followed *followed) {
    oc_arena_free(followed->arena);
    *followed = (oc_followed){0};
}

oc_duration oc_followed_due_in(const oc_followed *followed) {
    return followed->look_at != 0 ? OC_MAX(followed->look_at - oc_clock_uptime(), 0) : OC_UNSET;
}

/* Carries what is known over into `next`, and gives the resets that still need looks. */
static resets take_over(oc_followed *next, const oc_followed *old, const oc_plan *plan,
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
    OC_EACH (each, open)
        if (each->known->state < OC_FOLLOW_CONSUMED &&
            oc_clock_now() - each->record->intent.at < CLOSELY_FOR)
            return true;
    return false;
}

static oc_observation question_for(const oc_cluster_config *cluster, resets open, oc_arena *arena) {
    oc_observation observed = {.config = cluster, .topic_flags = OC_READ_HIGH_WATERMARK};
    oc_texts groups = {0}, topics = {0};
    OC_EACH (each, open)
        if (each->cluster == cluster)
            OC_PUSH(arena, groups, each->record->status.group);
    oc_texts_sort_unique(&groups);
    OC_EACH (name, groups)
        OC_PUSH(arena, observed.groups, (oc_group){.name = *name});
    OC_EACH (each, open) {
        if (each->cluster != cluster)
            continue;
        oc_group *group = OC_SEARCH(observed.groups, &each->record->status.group, oc_by_name);
        OC_EACH (topic, each->record->intent.topics) {
            OC_PUSH(arena, group->topics, topic->topic);
            OC_PUSH(arena, topics, topic->topic);
        }
        oc_texts_sort_unique(&group->topics);
    }
    oc_texts_sort_unique(&topics);
    OC_EACH (name, topics)
        OC_PUSH(arena, observed.topics, (oc_topic){.name = *name});
    return observed;
}

static bool look_at(resets open, oc_fleet *fleet, const oc_plan *plan, oc_arena *keep,
                    oc_arena *scratch) {
    bool undone = false;
    OC_EACH (cluster, plan->in.config->clusters) {
        oc_observation observed = question_for(cluster, open, scratch);
        if (observed.groups.len == 0 || !oc_fleet_is_back(fleet, cluster))
            continue;
        oc_fleet_reread(fleet, &observed, scratch);
        OC_EACH (each, open) {
            if (each->cluster != cluster)
                continue;
            oc_follow_up_update(each->known, plan, each->record, &observed, oc_clock_now(), keep);
            undone |= each->known->state == OC_FOLLOW_UNDONE;
        }
    }
    return undone;
}

bool oc_followed_look(oc_followed *followed, oc_fleet *fleet, const oc_plan *plan,
                      const oc_ledger_view *view) {
    if (!followed->enabled)
        return false;
    oc_duration began = oc_clock_uptime();
    oc_arena *scratch = oc_arena_new();
    oc_followed next = {.enabled = true, .arena = oc_arena_new()};
    resets open = take_over(&next, followed, plan, view, scratch);
    bool undone = look_at(open, fleet, plan, next.arena, scratch);
    oc_duration ended = oc_clock_uptime();
    if (needs_close_looks(open))
        next.look_at = ended + OC_MAX(BETWEEN_CLOSE_LOOKS, REST_PER_LOOK * (ended - began));
    oc_arena_free(scratch);
    oc_followed_clear(followed);
    *followed = next;
    return undone;
}

void oc_followed_record(const oc_followed *followed, oc_journal *journal, oc_plan *plan) {
    OC_EACH (item, plan->items) {
        if (!oc_is_followed(plan, item->record))
            continue;
        const oc_follow_up *known = oc_map_get(&followed->by_attempt, item->record->intent.attempt);
        if (known == NULL || known->state != OC_FOLLOW_UNDONE ||
            oc_cluster_to_follow(plan, item->record) == NULL)
            continue;
        item->status.reason = known->fault.reason;
        item->status.message = oc_text_copy(plan->arena, known->fault.message);
        oc_journal_set_undone(journal, oc_journal_edit(journal, OC_KIND_RESET, item->status.name),
                              (oc_fault){item->status.reason, item->status.message});
    }
}
