#include "results.h"

#include "offsetctl/base/clock.h"

oc_results oc_results_copy(oc_arena *arena, oc_results results) {
    OC_UNSHARE(arena, results);
    OC_EACH (result, results) {
        oc_status status = result->outcome.status;
        result->attempt = oc_text_copy(arena, result->attempt);
        result->outcome.status = (oc_status){.kind = status.kind,
                                             .name = oc_text_copy(arena, status.name),
                                             .phase = status.phase,
                                             .reason = status.reason,
                                             .message = oc_text_copy(arena, status.message),
                                             .moves = oc_moves_copy(arena, status.moves)};
    }
    return results;
}

static const oc_record *record_of(const oc_result *result, const oc_ledger_view *view) {
    const oc_record *record =
        oc_view_record(view, result->outcome.status.kind, result->outcome.status.name);
    return record != NULL && oc_text_equal(record->intent.attempt, result->attempt) ? record : NULL;
}

/* Another replica may have given up on our intent meanwhile, and a person may even have asked for
 * a retry. What the writer saw is better than either. */
static bool is_wanted(const oc_result *result, const oc_record *record) {
    oc_phase phase = record->status.phase;
    if (phase == OC_PHASE_APPLYING || phase == OC_PHASE_INDETERMINATE)
        return phase != result->outcome.status.phase;
    return result->outcome.status.phase == OC_PHASE_APPLIED && !oc_phase_is_over(phase);
}

static void put_result(oc_update *update, const oc_result *result) {
    oc_record *record =
        oc_update_edit(update, result->outcome.status.kind, result->outcome.status.name);
    oc_status status = record->status;
    status.phase = result->outcome.status.phase;
    status.reason = result->outcome.status.reason;
    status.message = result->outcome.status.message;
    if (!result->outcome.withdrawn) /* A target may have followed the log's start. */
        status.moves = result->outcome.status.moves;
    else
        oc_record_withdraw(record, &status);
    oc_status_total(&status);
    oc_update_set_status(update, record, &status, NULL);
}

static int put_results(oc_update *update, void *context, oc_error *err) {
    (void)err;
    const oc_results *results = context;
    OC_EACH (result, *results) {
        const oc_record *record = record_of(result, oc_ledger_current(update->ledger));
        if (record != NULL && is_wanted(result, record))
            put_result(update, result);
    }
    return 0;
}

int oc_results_save(oc_results *results, oc_update update, oc_error *err) {
    if (oc_update_commit(&update, put_results, results, err) != OC_SWAP_WON)
        return oc_wrap(err, "results are not recorded yet");
    size_t awaited = 0;
    OC_EACH (result, *results)
        if (result->outcome.withdrawn && oc_clock_uptime() < result->keep_until &&
            record_of(result, update.base) == NULL)
            results->items[awaited++] = *result;
    results->len = awaited;
    return 0;
}

bool oc_results_pending(const oc_results *results, oc_duration uptime) {
    return OC_ANY(result, *results, !result->outcome.withdrawn && uptime < result->keep_until);
}
