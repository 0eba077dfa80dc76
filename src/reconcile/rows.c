#include "rows.h"

static bool ended_before(const oc_record *record, oc_time since) {
    return record != NULL && oc_phase_is_over(record->status.phase) &&
           (record->history.len == 0 || OC_LAST(record->history)->at < since);
}

/* A manifest that runs nothing, though its author may think it does, is worth showing again. */
static bool is_old(const oc_plan_item *item, const oc_record *record, oc_time since) {
    const oc_status *status = &item->status;
    bool in_vain = status->reason == OC_REASON_EDITED_AFTER_APPLY ||
                   (status->phase == OC_PHASE_CANCELLED && item->manifest != NULL);
    return ended_before(record, since) && oc_phase_is_over(status->phase) && !in_vain &&
           status->reason != OC_REASON_RESTART_FAILED;
}

static bool was_corrected(const oc_plan_item *item, const oc_record *record, oc_time since) {
    return item->status.phase == OC_PHASE_IN_SYNC && item->status.reason == OC_REASON_NONE &&
           record != NULL && record->status.phase == OC_PHASE_IN_SYNC &&
           record->intent.attempt != NULL && record->intent.at >= since;
}

void oc_rows_from_plan(oc_report *report, const oc_plan *plan, const oc_ledger_view *view,
                       oc_time since) {
    oc_arena *arena = plan->arena;
    OC_EACH (problem, plan->in.manifests->errors)
        OC_PUSH(arena, report->errors, *problem);
    OC_EACH (snapshot, plan->snapshots)
        if (snapshot->fault.reason == OC_REASON_INVALID_CONFIG)
            OC_PUSH(
                arena, report->errors,
                (oc_problem){.reason = snapshot->fault.reason, .message = snapshot->fault.message});
    OC_RESERVE(arena, report->rows, plan->items.len);
    OC_EACH (item, plan->items) {
        const oc_record *record = oc_view_record(view, item->status.kind, item->status.name);
        oc_report_row row = {was_corrected(item, record, since) ? record->status : item->status,
                             record, is_old(item, record, since)};
        if (!row.old || item->manifest != NULL)
            OC_PUSH(arena, report->rows, row);
    }
}

void oc_rows_from_ledger(oc_report *report, const oc_ledger_view *view, oc_time since,
                         oc_arena *arena) {
    OC_RESERVE(arena, report->rows, view->records.len);
    OC_EACH (record, view->records)
        OC_PUSH(arena, report->rows,
                (oc_report_row){(*record)->status, *record, ended_before(*record, since)});
}
