#include "rewinds.h"

#include "offsetctl/kinds.h"

enum { MOST_FRESH = 20000 }; /* They pile up only while every pass fails. */

void oc_rewinds_add(oc_untold_rewinds *untold, const oc_rewind *rewind) {
    if (untold->arena == NULL)
        untold->arena = oc_arena_new();
    if (untold->fresh.len < MOST_FRESH)
        OC_PUSH(untold->arena, untold->fresh, oc_rewind_copy(untold->arena, *rewind));
}

void oc_rewinds_clear(oc_untold_rewinds *untold) {
    oc_arena_free(untold->arena);
    *untold = (oc_untold_rewinds){0};
}

static const oc_kind *keeper(void) {
    return OC_FIND(kind, oc_all_kinds, kind->keeps_rewinds);
}

/* A group may have no resource, or several, so its rewinds have a record of their own. No manifest
 * can have this name, and configs that share a ledger each have their own. */
static const char *record_name(const oc_update *update, const oc_rewind *rewind) {
    return oc_text_clean(update->arena,
                         oc_format(update->arena, "(rewinds of %s on %s in /%s)", rewind->group,
                                   rewind->cluster, update->config->source_path),
                         1000);
}

static oc_told_rewind last_told(const oc_update *update, const oc_rewind *rewind) {
    const oc_record *record = oc_view_record(update->base, keeper(), record_name(update, rewind));
    return record != NULL ? record->rewind : (oc_told_rewind){0};
}

static void hold_if_news(oc_rewinds *held, oc_map *places, const oc_update *update,
                         const oc_plan *plan, oc_rewind rewind) {
    oc_told_rewind told = last_told(update, &rewind);
    if (rewind.moves.len == 0 || oc_config_cluster(update->config, rewind.cluster) == NULL ||
        oc_rewind_was_told(plan, &rewind, &told))
        return;
    const char *name = record_name(update, &rewind);
    const size_t *place = oc_map_get(places, name);
    if (place != NULL) {
        OC_ASSERT(*place < held->len);
        held->items[*place] = oc_rewind_merge(held->items[*place], rewind, update->arena);
        return;
    }
    oc_map_put(places, name, oc_copy(update->arena, &held->len, 1, sizeof held->len),
               update->arena);
    OC_PUSH(update->arena, *held, rewind);
}

/* False if no receiver wants it. */
static bool tell(oc_update *update, const oc_plan *plan, const oc_rewind *rewind,
                 const oc_told_rewind *before) {
    oc_event event = oc_rewind_event(plan, rewind, keeper(), update->arena);
    if (oc_notify_receivers(update->config, &event, update->arena).len == 0)
        return false;
    oc_record *record = oc_update_edit(update, keeper(), record_name(update, rewind));
    record->status.phase = OC_PHASE_SKIPPED; /* It is over, so no plan acts on it. */
    record->status.message = "the last rewind that receivers have been told of";
    record->rewind = oc_rewind_tell(plan, rewind, before);
    oc_update_notify(update, record, event);
    return true;
}

/* What is told stays held, since the push may fail. The next pass then finds it in the ledger. */
oc_time oc_rewinds_record(oc_untold_rewinds *untold, oc_update *update, const oc_plan *plan) {
    if (untold->fresh.len + untold->held.len == 0)
        return 0;
    oc_rewinds news = {0};
    oc_map places = {0};
    OC_EACH (rewind, untold->held)
        hold_if_news(&news, &places, update, plan, *rewind);
    OC_EACH (rewind, untold->fresh)
        hold_if_news(&news, &places, update, plan,
                     oc_rewind_by_others(plan, *rewind, update->arena));
    oc_untold_rewinds next = {.arena = oc_arena_new()};
    oc_time due = 0;
    OC_EACH (rewind, news) {
        oc_told_rewind told = last_told(update, rewind);
        oc_time from = oc_rewind_pause_ends(&told, plan->in.now);
        if (plan->in.now < from)
            due = due == 0 ? from : OC_MIN(due, from);
        if (plan->in.now < from || tell(update, plan, rewind, &told))
            OC_PUSH(next.arena, next.held, oc_rewind_copy(next.arena, *rewind));
    }
    oc_arena_keep(update->arena, untold->arena);
    oc_rewinds_clear(untold);
    *untold = next;
    return due;
}
