#include "offsetctl/kinds.h"
#include "update.h"

/* Further errors are told once these are mended. */
enum { MOST_TOLD = 50 };

static const oc_kind *keeper(void) {
    return OC_FIND(kind, oc_all_kinds, kind->keeps_errors);
}

/* No manifest can have this name. Configs that share a ledger each have their own. */
static const char *record_name(const oc_update *update) {
    const char *path = update->config->source_path;
    return oc_format(update->arena, "(errors in /%s)", oc_text_clean(update->arena, path, 200));
}

/* Without its line, which an edit elsewhere in the file would change. */
static const char *key_of(const oc_problem *error, const oc_broken_request *subject,
                          oc_arena *arena) {
    const char *key = oc_format(arena, "%s: %s%s%s", error->at.file, subject ? subject->name : "",
                                subject != NULL ? ": " : "", error->message);
    return oc_text_clean(arena, key, 1000);
}

static oc_event event_of(const oc_problem *error, const oc_broken_request *subject,
                         oc_arena *arena) {
    const char *file = oc_text_clean(arena, error->at.file, 300);
    oc_status status = {.kind = subject != NULL ? subject->kind : keeper(),
                        .name = subject != NULL ? subject->name : file,
                        .group = subject != NULL ? subject->group : NULL,
                        .file = file,
                        .phase = OC_PHASE_BLOCKED,
                        .reason = OC_REASON_INVALID_MANIFEST,
                        .message = oc_format(arena, "%s:%d:%d: %s", file, error->at.line,
                                             error->at.column, error->message)};
    return (oc_event){.type = OC_EVENT_PHASE, .status = status};
}

static bool is_still_invalid(const oc_incident *incident, const oc_manifests *manifests,
                             oc_arena *arena) {
    OC_EACH (error, manifests->errors) {
        oc_status status = event_of(error, oc_manifests_subject(manifests, error), arena).status;
        if (status.kind == incident->kind && oc_text_equal(status.name, incident->name))
            return true;
    }
    return false;
}

static void end_incidents(oc_update *update, oc_record *record, const oc_manifests *manifests) {
    const oc_incidents open = record->incidents;
    OC_EACH (incident, open) {
        oc_status mended = {.kind = incident->kind,
                            .name = incident->name,
                            .phase = OC_PHASE_VALID,
                            .message = "the invalid manifest has been mended or removed"};
        if (!is_still_invalid(incident, manifests, update->arena))
            oc_update_end_incidents(update, record,
                                    (oc_event){.type = OC_EVENT_PHASE, .status = mended});
    }
}

void oc_update_put_errors(oc_update *update, const oc_manifests *manifests) {
    if (update->config->receivers.len == 0)
        return;
    oc_arena *arena = update->arena;
    const char *name = record_name(update);
    const oc_record *old = oc_view_record(oc_ledger_current(update->ledger), keeper(), name);
    oc_texts told = old != NULL ? old->status.warnings : (oc_texts){0}, standing = {0};
    oc_events news = {0};
    for (size_t i = 0; i < OC_MIN(manifests->errors.len, (size_t)MOST_TOLD); i++) {
        const oc_problem *error = &manifests->errors.items[i];
        const oc_broken_request *subject = oc_manifests_subject(manifests, error);
        const char *key = key_of(error, subject, arena);
        if (!oc_texts_have(told, key) && !oc_texts_have(standing, key))
            OC_PUSH(arena, news, event_of(error, subject, arena));
        oc_texts_add(&standing, key, arena);
    }
    if (news.len == 0 && standing.len == told.len)
        return;
    oc_record *record = oc_update_edit(update, keeper(), name);
    record->status = (oc_status){.kind = keeper(),
                                 .name = name,
                                 .phase = OC_PHASE_SKIPPED,
                                 .message = "the errors that receivers have been told of",
                                 .warnings = standing};
    end_incidents(update, record, manifests);
    OC_EACH (event, news)
        oc_update_notify(update, record, *event);
}
