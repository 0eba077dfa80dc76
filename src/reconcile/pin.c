#include "pin.h"

#define REMEDY                                                                                     \
    "Nothing was changed. If the manifests have moved there for good, run: offsetctl init "        \
    "--repin-source"

static int history_has(bool *out, const oc_pin_input *in, const char *commit, oc_error *err) {
    return oc_source_history_has(out, in->source, in->revision, commit, err);
}

static bool would_replace(const oc_manifests *manifests, const oc_record *record) {
    const oc_manifest *manifest =
        oc_manifests_find(manifests, record->status.kind, record->status.name);
    return !oc_phase_is_over(record->status.phase) &&
           (manifest == NULL || !oc_text_equal(manifest->digest, record->digest));
}

/* A repository that never had a request cannot have deleted or edited it. */
static int check_not_behind(const oc_pin_input *in, oc_error *err) {
    OC_EACH (each, in->ledger->records) {
        const oc_record *record = *each;
        bool has_it = true;
        if (record->commit != NULL && would_replace(in->manifests, record) &&
            history_has(&has_it, in, record->commit, err) < 0)
            return -1;
        if (!has_it)
            return oc_fail(err, OC_REASON_SOURCE_CHANGED,
                           "%s lacks commit %.12s, from which the ledger has \"%s\": it is another "
                           "repository, or a clone that is behind. " REMEDY,
                           oc_source_identity(in->source), record->commit, record->status.name);
    }
    return 0;
}

/* Without a pin, the newest record's commit stands for the repository. */
static const char *known_commit(const oc_ledger_view *ledger) {
    if (ledger->source.url != NULL)
        return ledger->source.commit;
    const oc_record *newest = NULL;
    OC_EACH (record, ledger->records)
        if ((*record)->commit != NULL &&
            (newest == NULL || (*record)->first_seen > newest->first_seen))
            newest = *record;
    return newest != NULL ? newest->commit : NULL;
}

int oc_pin_check(const oc_pin_input *in, oc_error *err) {
    const char *pinned = in->ledger->source.url;
    if (pinned != NULL ? oc_text_equal(pinned, oc_source_identity(in->source))
                       : !in->config->source_is_replaced)
        return 0;
    const char *commit = known_commit(in->ledger);
    bool is_same = true;
    if (commit != NULL && history_has(&is_same, in, commit, err) < 0)
        return -1;
    if (!is_same)
        return oc_fail(err, OC_REASON_SOURCE_CHANGED,
                       "the ledger belongs to %s, and %s lacks its commit %.12s. " REMEDY,
                       pinned != NULL ? pinned : "another repository",
                       oc_source_identity(in->source), commit);
    bool holds_ledger = oc_text_equal(in->config->source.url, in->config->state.url);
    return holds_ledger ? 0 : check_not_behind(in, err);
}

oc_source_pin oc_pin_if_missing(const oc_pin_input *in) {
    if (in->ledger->source.url != NULL || in->config->source_is_replaced)
        return (oc_source_pin){0};
    return (oc_source_pin){oc_source_identity(in->source), in->revision};
}
