/* Showing a person what the ledger says, and what has not reached it. */
#include "status.h"

#include <string.h>

#include "offsetctl/git.h"
#include "offsetctl/kinds.h"
#include "offsetctl/manifest.h"
#include "offsetctl/reconcile.h"
#include "rows.h"

static const char *without_kind(const char *name) {
    const char *slash = strchr(name, '/');
    return slash != NULL ? slash + 1 : name;
}

static bool goes_by(const char *name, const oc_kind *kind, const char *own_name, oc_arena *arena) {
    return strcmp(without_kind(name), own_name) == 0 &&
           (without_kind(name) == name ||
            oc_starts_with(name, oc_format(arena, "%s/", kind->name)));
}

int oc_find_records(oc_records_found *out, const oc_ledger_view *view, const char *name,
                    oc_arena *arena, oc_error *err) {
    const char *bare = without_kind(name);
    if (bare != name &&
        oc_kind_find(oc_all_kinds, oc_text_slice(arena, name, (size_t)(bare - name - 1))) == NULL)
        return oc_fail(err, OC_REASON_USAGE, "\"%s\" is not NAME or KIND/NAME", name);
    oc_texts names = {0};
    OC_EACH (record, view->records) {
        const oc_status *status = &(*record)->status;
        OC_PUSH(arena, names, status->name);
        if (goes_by(name, status->kind, status->name, arena))
            OC_PUSH(arena, *out, *record);
    }
    return out->len > 0 ? 0
                        : oc_fail(err, OC_REASON_UNKNOWN_REQUEST, "the ledger has no \"%s\"%s",
                                  name, oc_suggest(arena, bare, names));
}

/* Empty if the source is away: what the ledger says is still worth showing. */
static const oc_manifests *read_manifests(oc_report *report, const oc_config *config,
                                          const oc_ledger_view *view, oc_arena *arena) {
    oc_manifests *manifests = OC_NEW(arena, oc_manifests);
    if (config->source.url == NULL)
        return manifests;
    oc_source *source = NULL;
    const oc_tree *tree;
    const char *revision, *path = config->source_path;
    oc_error err;
    if (oc_source_open(&source, oc_config_git(config), &err) < 0 ||
        oc_source_fetch(&revision, source, arena, &err) < 0 ||
        oc_source_tree(&tree, source, revision, arena, &err) < 0 ||
        oc_manifests_load(manifests, oc_all_kinds, tree, (oc_texts){&path, 1, 1}, arena, &err) <
            0) {
        *manifests = (oc_manifests){0};
        OC_PUSH(arena, report->warnings,
                oc_format(arena, "the manifests were not checked: %s", err.message));
    }
    oc_source_free(source);
    return oc_manifests_settle_names(manifests, view, arena);
}

static void add_unseen(oc_report *report, const oc_manifests *manifests, const oc_ledger_view *view,
                       const char *name, oc_arena *arena) {
    OC_EACH (manifest, manifests->valid) {
        if (!goes_by(name, manifest->kind, manifest->name, arena) ||
            oc_view_record(view, manifest->kind, manifest->name) != NULL)
            continue;
        oc_status status = oc_status_of_manifest(manifest);
        status.phase = OC_PHASE_VALID;
        status.message =
            "it is merged, but not yet seen by a controller: check that one is running";
        OC_PUSH(arena, report->rows, (oc_report_row){.status = status});
    }
}

int oc_admin_status(oc_report *out, oc_ledger *ledger, const oc_config *config, const char *name,
                    oc_arena *arena, oc_error *err) {
    if (oc_ledger_refresh(ledger, err) < 0)
        return -1;
    const oc_ledger_view *view = oc_ledger_current(ledger);
    *out = (oc_report){.style = name != NULL ? OC_REPORT_DETAIL : OC_REPORT_STATUS,
                       .revision = view->tip};
    OC_EACH (hold, view->holds)
        OC_PUSH(arena, out->warnings,
                oc_format(arena, "hook \"%s\" has its consumers stopped", (*hold)->hook));
    const oc_manifests *manifests = read_manifests(out, config, view, arena);
    if (name == NULL) {
        out->errors = manifests->errors;
        oc_rows_from_ledger(out, view, 0, arena);
        return 0;
    }
    oc_records_found found = {0};
    if (oc_find_records(&found, view, name, arena, err) < 0 && err->reason == OC_REASON_USAGE)
        return -1;
    OC_EACH (record, found)
        OC_PUSH(arena, out->rows, (oc_report_row){.status = (*record)->status, .record = *record});
    add_unseen(out, manifests, view, name, arena);
    out->errors = oc_manifests_errors_of(manifests, without_kind(name), arena);
    return out->rows.len + out->errors.len > 0 ? 0 : -1;
}
