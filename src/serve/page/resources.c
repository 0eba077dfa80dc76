/* Keeps what the page shows of a pass, with details only for the head of the list. */
#include "page.h"

enum { MOST_IN_DETAIL = 300, MOST_MOVES = 100, MOST_ERRORS = 20 };

typedef const oc_report_row *row_ref;

static oc_time changed_at(row_ref row) {
    const oc_record *record = row->record;
    if (record == NULL)
        return 0;
    return record->history.len > 0 ? OC_LAST(record->history)->at : record->first_seen;
}

static int rank(const oc_status *status) {
    if (oc_status_needs_person(status))
        return 0;
    if (status->phase == OC_PHASE_IN_SYNC)
        return 3;
    return oc_phase_is_over(status->phase) ? 2 : 1;
}

/* A row with what orders it, so that sorting thousands does not go back to their records. */
typedef struct {
    int rank;
    oc_time changed_at;
    const char *name;
    row_ref row;
} ranked_row;

static int by_interest(const void *left, const void *right) {
    const ranked_row *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank - b->rank;
    if (a->changed_at != b->changed_at)
        return a->changed_at > b->changed_at ? -1 : 1;
    return oc_text_compare(a->name, b->name);
}

/* Leaves in `status` the rows that the page shows. Where there is a backup, those are its own. */
static const oc_page_details *details_of(oc_status *status, row_ref row, oc_arena *arena) {
    const oc_record *record = row->record;
    oc_page_details *details = OC_NEW(arena, oc_page_details);
    details->has_backup =
        record != NULL && record->intent.attempt != NULL && !status->kind->delivers;
    if (record != NULL && details->has_backup) {
        status->moves = record->status.moves;
        status->changes = record->status.changes;
    }
    size_t all = status->moves.len + status->changes.len;
    status->moves.len = OC_MIN(status->moves.len, (size_t)MOST_MOVES);
    status->changes.len = OC_MIN(status->changes.len, (size_t)MOST_MOVES);
    details->moves_left_out = all - status->moves.len - status->changes.len;

    details->facts = oc_row_facts(arena, row, OC_REPORT_DETAIL);
    OC_EACH (fact, details->facts)
        fact->text = oc_text_copy(arena, fact->text);
    if (record == NULL)
        return details;
    OC_EACH (entry, record->history)
        OC_PUSH(arena, details->history,
                (oc_history_entry){.at = entry->at,
                                   .phase = entry->phase,
                                   .reason = entry->reason,
                                   .message = oc_text_copy(arena, entry->message),
                                   .by = oc_text_copy(arena, entry->by)});
    return details;
}

/* Enough to list it and to find it. */
static oc_status outline_of(const oc_status *status, oc_arena *arena) {
    return (oc_status){.kind = status->kind,
                       .name = oc_text_copy(arena, status->name),
                       .cluster = oc_text_copy(arena, status->cluster),
                       .group = oc_text_copy(arena, status->group),
                       .subject = oc_text_copy(arena, status->subject),
                       .why = oc_text_copy(arena, status->why),
                       .phase = status->phase,
                       .reason = status->reason};
}

static oc_page_resource resource_of(const ranked_row *ranked, bool in_detail, oc_arena *arena) {
    row_ref row = ranked->row;
    oc_page_resource resource = {.changed_at = ranked->changed_at};
    if (row->record != NULL)
        resource.moved_at = oc_record_moved_at(row->record);
    if (!in_detail) {
        resource.status = outline_of(&row->status, arena);
        return resource;
    }
    oc_status status = row->status;
    resource.details = details_of(&status, row, arena);
    resource.status = oc_status_copy(arena, &status);
    return resource;
}

oc_page_pass oc_page_pass_of(const oc_report *report, oc_time now, oc_arena *arena) {
    oc_page_pass pass = {.revision = oc_text_copy(arena, report->revision), .passed_at = now};
    for (size_t i = 0; i < report->errors.len && i < MOST_ERRORS; i++) {
        oc_problem error = report->errors.items[i];
        error.at.file = oc_text_copy(arena, error.at.file);
        error.message = oc_text_copy(arena, error.message);
        OC_PUSH(arena, pass.errors, error);
    }
    OC_VEC(ranked_row) rows = {0};
    OC_RESERVE(arena, rows, report->rows.len);
    OC_EACH (row, report->rows)
        OC_PUSH(arena, rows,
                (ranked_row){rank(&row->status), changed_at(row), row->status.name, row});
    OC_SORT(rows, by_interest);
    OC_RESERVE(arena, pass.resources, rows.len);
    OC_EACH (row, rows)
        OC_PUSH(arena, pass.resources, resource_of(row, row - rows.items < MOST_IN_DETAIL, arena));
    return pass;
}
