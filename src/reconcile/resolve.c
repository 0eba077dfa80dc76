/* Recording what a person decides. */
#include <string.h>

#include "offsetctl/plan.h"
#include "offsetctl/reconcile.h"
#include "status.h"
#include "update.h"

static int find_request(const oc_record **out, const oc_ledger_view *view, const char *name,
                        oc_arena *arena, oc_error *err) {
    oc_records_found found = {0};
    *out = NULL;
    if (oc_find_records(&found, view, name, arena, err) < 0)
        return -1;
    OC_EACH (record, found) {
        if (!(*record)->status.kind->once)
            continue;
        if (*out != NULL)
            return oc_fail(err, OC_REASON_USAGE,
                           "two kinds have that name: say OffsetReset/%s or DeadLetterRecovery/%s",
                           name, name);
        *out = *record;
    }
    return *out != NULL ? 0
                        : oc_fail(err, OC_REASON_UNKNOWN_REQUEST,
                                  "\"%s\" is a ConsumerGroup, which goes on by itself; only a "
                                  "request can be resolved",
                                  name);
}

/* One that still waits can be called off, but only a failure or a doubt can be ruled on. */
static int check_ruling(const oc_record *record, oc_resolution as, oc_error *err) {
    oc_phase phase = record->status.phase;
    bool waits = phase == OC_PHASE_WAITING || phase == OC_PHASE_BLOCKED;
    if (phase == OC_PHASE_FAILED || phase == OC_PHASE_INDETERMINATE ||
        (waits && (as == OC_RESOLVE_SKIPPED || (as == OC_RESOLVE_APPLIED && record->intent.retry))))
        return 0;
    return oc_fail(err, OC_REASON_CONFLICT, "\"%s\" is %s, so there is nothing to resolve: %s",
                   record->status.name, oc_phase_name(phase),
                   oc_phase_is_over(phase) ? "to run it again, use a new name"
                   : waits                 ? "it goes on by itself, unless you give --as skipped"
                                           : "a controller settles it by its deadline");
}

static void put_ruling(oc_update *update, oc_record *record, const oc_ruling *ruling) {
    static const struct {
        oc_phase phase;
        const char *words;
    } effects[] = {[OC_RESOLVE_APPLIED] = {OC_PHASE_APPLIED, "counts it as applied"},
                   [OC_RESOLVE_SKIPPED] = {OC_PHASE_SKIPPED, "has called it off"},
                   [OC_RESOLVE_RETRY] = {OC_PHASE_WAITING, "has asked for a retry"}};
    oc_status status = record->status;
    status.phase = effects[ruling->as].phase;
    status.reason = OC_REASON_RESOLVED;
    status.message =
        oc_format(update->arena, "%s %s%s%s", ruling->by, effects[ruling->as].words,
                  ruling->note != NULL ? ": " : "", ruling->note != NULL ? ruling->note : "");
    if (status.kind->planner->rule_on != NULL)
        status.kind->planner->rule_on(&status, record, update->arena);
    record->intent.retry = ruling->as == OC_RESOLVE_RETRY && record->intent.attempt != NULL;
    if (record->intent.retry)
        record->intent.at = update->now; /* A retry expires too. */
    oc_update_set_status(update, record, &status, ruling->by);
}

typedef struct {
    const oc_ruling *ruling;
    const oc_record *first_read;
    oc_record *ruled;
} resolving;

static int resolve(oc_update *update, void *context, oc_error *err) {
    resolving *r = context;
    const oc_record *record;
    if (find_request(&record, update->base, r->ruling->name, update->arena, err) < 0 ||
        check_ruling(record, r->ruling->as, err) < 0)
        return -1;
    if (r->first_read == NULL)
        r->first_read = record;
    /* A ruling is about the attempt that the person has seen. */
    if (!oc_text_equal(r->first_read->intent.attempt, record->intent.attempt))
        return oc_fail(err, OC_REASON_LEDGER_FAILED,
                       "the ledger has changed meanwhile; look at `status` and try again");
    r->ruled = oc_update_edit(update, record->status.kind, record->status.name);
    put_ruling(update, r->ruled, r->ruling);
    return 0;
}

int oc_admin_resolve(oc_report *out, oc_ledger *ledger, const oc_config *config,
                     const oc_ruling *ruling, oc_arena *arena, oc_error *err) {
    oc_update update = {.ledger = ledger, .config = config, .arena = arena};
    resolving r = {.ruling = ruling};
    if (oc_ledger_refresh(ledger, err) < 0 ||
        oc_update_commit(&update, resolve, &r, err) != OC_SWAP_WON)
        return -1;
    *out = (oc_report){.style = OC_REPORT_RESULT};
    OC_PUSH(arena, out->rows, (oc_report_row){.status = r.ruled->status, .record = r.ruled});
    return 0;
}
