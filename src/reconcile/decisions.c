#include "decisions.h"

#include "recoveries.h"

static bool has_new_spec(const oc_plan_item *item) {
    return item->current &&
           (item->record == NULL || !oc_text_equal(item->record->digest, item->manifest->digest));
}

static bool is_news(const oc_plan_item *item) {
    if (item->elsewhere)
        return false;
    if (oc_recovery_needs_lease(item))
        return true;
    if (item->action == OC_ACTION_WRITE || item->transient || item->record == NULL)
        return item->action == OC_ACTION_WRITE || !item->transient;
    const oc_status *was = &item->record->status, *is = &item->status;
    return was->phase != is->phase || was->reason != is->reason || has_new_spec(item) ||
           item->seen_matters ||
           (!oc_phase_is_over(is->phase) && !oc_text_equal(was->file, is->file));
}

/* Where the broker takes writes for a live group, the result is known a quiet period later. */
oc_time oc_intent_deadline(const oc_journal *journal, const oc_plan_item *item) {
    const oc_config *config = journal->config;
    return journal->now + config->apply_timeout +
           (item->observed->info.accepts_live_writes ? config->quiet_period : 0);
}

/* A rule's record keeps the backup of its last correction until it drifts again. */
static void carry_backup(oc_record *record, oc_status *status) {
    if (record->status.phase == OC_PHASE_IN_SYNC && status->phase == OC_PHASE_IN_SYNC &&
        record->intent.attempt != NULL) {
        status->moves = record->status.moves;
        oc_status_total(status);
    } else {
        record->intent = (oc_intent){0};
    }
}

/* To receivers it is the manifest that is blocked, and nothing was applied. */
static void put_refusal(oc_journal *journal, const oc_plan_item *item, const oc_origin *origin) {
    oc_record *record = oc_journal_edit(journal, item->status.kind, item->status.name);
    oc_journal_set_status(journal, record, &item->status, NULL);
    oc_event event = {.type = OC_EVENT_PHASE,
                      .status = oc_status_of_refused(&item->status, item->manifest),
                      .commit = origin->commit,
                      .author = origin->author};
    event.status.phase = OC_PHASE_BLOCKED;
    oc_journal_notify(journal, record, event);
}

/* Until a retry has its intent, a rollback needs the backup of the attempt before it. */
static void keep_backups(oc_record *record, oc_status *status, bool applies, oc_arena *arena) {
    if (applies) {
        OC_UNSHARE(arena, record->earlier_backups);
        OC_PUSH(arena, record->earlier_backups, (oc_backup){record->status.moves});
    } else {
        status->moves = record->status.moves;
        oc_status_total(status);
    }
}

static void put_item(oc_journal *journal, oc_plan_item *item, const char *attempt,
                     const oc_origin *origin) {
    oc_record *record = oc_journal_edit(journal, item->status.kind, item->status.name);
    oc_status status = item->status;
    record->first_seen = item->first_seen;
    if (origin != NULL) {
        if (record->digest != NULL)
            record->edited_at = journal->now;
        record->digest = item->manifest->digest;
        record->commit = origin->commit;
        record->author = origin->author;
    }
    if (status.kind == OC_KIND_GROUP && (item->current || status.phase == OC_PHASE_CANCELLED))
        carry_backup(record, &status);
    if (item->question == OC_QUESTION_MOVES || origin != NULL)
        record->own_starts = item->own_starts;
    if (item->question == OC_QUESTION_RETRY)
        keep_backups(record, &status, item->action == OC_ACTION_WRITE, journal->arena);
    if (item->shifts_from.len > 0 || origin != NULL)
        record->shifts_from = item->shifts_from;
    if (item->seen.len > 0 || !oc_text_equal(record->status.group, status.group))
        record->seen = item->seen;
    if (item->action == OC_ACTION_WRITE)
        record->intent = (oc_intent){attempt, journal->now, oc_intent_deadline(journal, item),
                                     item->topics, item->question == OC_QUESTION_RETRY};
    oc_recovery_record(record, journal, item, attempt);
    oc_journal_set_status(journal, record, &status, NULL);
}

static int find_origins(oc_origins *out, const oc_plan *plan, oc_source *source,
                        const char *revision, oc_error *err) {
    oc_texts files = {0};
    OC_EACH (item, plan->items)
        if (is_news(item) && (has_new_spec(item) || oc_status_will_not_run(&item->status)))
            OC_PUSH(plan->arena, files, item->manifest->at.file);
    oc_texts_sort_unique(&files);
    OC_EACH (file, files)
        OC_PUSH(plan->arena, *out, (oc_origin){.file = *file});
    return out->len > 0 ? oc_source_origins(source, revision, *out, plan->arena, err) : 0;
}

int oc_journal_plan(oc_journal *journal, oc_plan *plan, const char *attempt, oc_source *source,
                    const char *revision, oc_error *err) {
    oc_origins origins = {0};
    if (find_origins(&origins, plan, source, revision, err) < 0)
        return -1;
    OC_EACH (item, plan->items) {
        if (!is_news(item))
            continue;
        if (oc_status_will_not_run(&item->status))
            put_refusal(journal, item, OC_SEARCH(origins, &item->manifest->at.file, oc_by_name));
        else
            put_item(journal, item, attempt,
                     has_new_spec(item) ? OC_SEARCH(origins, &item->manifest->at.file, oc_by_name)
                                        : NULL);
    }
    OC_EACH (next, plan->holds) {
        if (next->step == OC_HOLD_DELETE)
            OC_PUSH(journal->arena, journal->change.released, next->hold.hook);
        else if (next->changed)
            OC_PUSH(journal->arena, journal->change.holds, next->hold);
    }
    OC_EACH (cluster, plan->clusters)
        OC_PUSH(journal->arena, journal->change.clusters, *cluster);
    return 0;
}
