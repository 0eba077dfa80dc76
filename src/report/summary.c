/* What a report comes to: one sentence for people, and an exit status for programs. */
#include <ctype.h>

#include "parts.h"

static const char *phase_in_words(oc_arena *arena, oc_phase phase) {
    if (phase == OC_PHASE_IN_SYNC)
        return "in sync";
    char *words = oc_format(arena, "%s", oc_phase_name(phase));
    *words = (char)tolower((unsigned char)*words);
    return words;
}

/* A plan totals what is still to happen, and a result what did. */
static bool counts_in_totals(const oc_status *status, oc_report_style style) {
    oc_phase phase = status->phase;
    if (oc_counts_deliveries(status))
        return style == OC_REPORT_RESULT;
    if (style == OC_REPORT_RESULT)
        return phase == OC_PHASE_APPLIED;
    return style == OC_REPORT_PLAN && (phase == OC_PHASE_READY || phase == OC_PHASE_WAITING ||
                                       phase == OC_PHASE_APPLYING || phase == OC_PHASE_DRIFTED);
}

static void add_capped(int64_t *total, int64_t more) {
    if (more > 0 && __builtin_add_overflow(*total, more, total))
        *total = INT64_MAX;
}

/* "; replays 60 records, skips 0", or "" if no row has figures. */
static const char *totals_text(oc_arena *arena, oc_shown_rows rows, oc_report_style style) {
    oc_status total = {0};
    bool any = false;
    OC_EACH (row, rows) {
        const oc_status *status = &(*row)->status;
        if ((*row)->old || !counts_in_totals(status, style))
            continue;
        any |= status->moves.len > 0 || status->replayed > 0 || status->skipped > 0;
        add_capped(&total.replayed, status->replayed);
        add_capped(&total.skipped, status->skipped);
        total.at_most |= status->at_most;
    }
    if (!any)
        return "";
    return style == OC_REPORT_PLAN ? oc_figures_text(arena, &total, "; replays", "skips")
                                   : oc_figures_text(arena, &total, "; replayed", "skipped");
}

static const char *counts_text(oc_arena *arena, const oc_report *report, oc_shown_rows rows) {
    int64_t counts[OC_PHASE_COUNT] = {0}, refused = 0;
    OC_EACH (row, rows) {
        if (oc_status_will_not_run(&(*row)->status))
            refused++;
        else
            counts[(*row)->status.phase]++;
    }
    const char *text = "";
    if (refused > 0)
        text = oc_format(arena, "%s will not run", oc_thousands(arena, refused));
    if (report->errors.len > 0)
        text = oc_format(arena, "%s%s%s", text, refused > 0 ? ", " : "",
                         oc_plural(arena, (int64_t)report->errors.len, "error"));
    for (oc_phase phase = 0; phase < OC_PHASE_COUNT; phase++)
        if (counts[phase] > 0)
            text = oc_format(arena, "%s%s%s %s", text, *text != '\0' ? ", " : "",
                             oc_thousands(arena, counts[phase]), phase_in_words(arena, phase));
    if (*text != '\0')
        return text;
    bool acts = report->style == OC_REPORT_PLAN || report->style == OC_REPORT_RESULT;
    return acts ? "nothing to do" : "no resources";
}

const char *oc_report_summary(oc_arena *arena, const oc_report *report) {
    oc_shown_rows rows = oc_report_shown(arena, report);
    const char *text = oc_format(arena, "%s%s", counts_text(arena, report, rows),
                                 totals_text(arena, rows, report->style));
    int64_t old = (int64_t)(report->rows.len - rows.len);
    return old > 0 ? oc_format(arena, "%s; %s finished earlier", text, oc_thousands(arena, old))
                   : text;
}

static bool passes_by_itself(oc_reason reason) {
    static const bool passing[OC_REASON_COUNT] = {[OC_REASON_NONE] = true,
                                                  [OC_REASON_GROUP_ACTIVE] = true,
                                                  [OC_REASON_COMMITS_MOVING] = true,
                                                  [OC_REASON_DRAINING] = true,
                                                  [OC_REASON_HOOK_BUSY] = true,
                                                  [OC_REASON_BROKER_STARTING] = true,
                                                  [OC_REASON_PARTITION_UNAVAILABLE] = true,
                                                  [OC_REASON_COOLDOWN] = true,
                                                  [OC_REASON_REQUEST_PENDING] = true};
    return passing[reason];
}

bool oc_status_is_work(const oc_status *status, oc_report_style style) {
    if (status->phase == OC_PHASE_DRIFTED)
        return style == OC_REPORT_PLAN || passes_by_itself(status->reason);
    return status->phase == OC_PHASE_READY || status->phase == OC_PHASE_WAITING ||
           status->phase == OC_PHASE_APPLYING;
}

oc_exit oc_report_exit(const oc_report *report, bool count_work) {
    OC_EACH (problem, report->errors)
        if (problem->reason == OC_REASON_INVALID_CONFIG || problem->reason == OC_REASON_USAGE)
            return OC_EXIT_USAGE;
    bool needs_person = report->errors.len > 0, work_remains = false;
    OC_EACH (row, report->rows) {
        needs_person |= oc_status_needs_person(&row->status);
        work_remains |= oc_status_is_work(&row->status, report->style);
    }
    if (needs_person)
        return OC_EXIT_NEEDS_PERSON;
    return count_work && work_remains ? OC_EXIT_WORK_REMAINS : OC_EXIT_OK;
}
