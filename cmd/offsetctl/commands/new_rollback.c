/* offsetctl new rollback: requests that put back what earlier ones backed up. */
#include "draft.h"

/* `name` is NAME or KIND/NAME. */
static int find_backup(const oc_record **out, const oc_ledger_view *view, const char *name,
                       oc_arena *arena, oc_error *err) {
    oc_texts known = {0};
    *out = NULL;
    OC_EACH (record, view->records) {
        const oc_status *status = &(*record)->status;
        if (status->kind->words->draft_rollback == NULL)
            continue;
        OC_PUSH(arena, known, status->name);
        if (!oc_text_equal(name, status->name) &&
            !oc_text_equal(name, oc_resource_key(arena, status->kind, status->name)))
            continue;
        if (*out != NULL)
            return oc_fail(err, OC_REASON_USAGE, "two kinds have that name: say %s/%s or %s/%s",
                           (*out)->status.kind->name, name, status->kind->name, name);
        *out = *record;
    }
    if (*out == NULL)
        return oc_fail(err, OC_REASON_UNKNOWN_REQUEST, "the ledger has no request \"%s\"%s", name,
                       oc_suggest(arena, name, known));
    if ((*out)->intent.attempt == NULL)
        return oc_fail(err, OC_REASON_UNKNOWN_REQUEST,
                       "%s is %s and has moved nothing, so there is nothing to roll back", name,
                       oc_phase_name((*out)->status.phase));
    return 0;
}

static int draft(oc_drafts *out, const oc_cli *cli, const oc_config *config,
                 const oc_ledger_view *view, oc_error *err) {
    oc_arena *arena = cli->arena;
    const char *given = oc_cli_flag(cli, "name");
    oc_texts names = cli->arguments;
    oc_texts_sort_unique(&names);
    oc_map taken = {0}; /* A name that the ledger knows would never run. */
    OC_EACH (record, view->records)
        if ((*record)->status.kind->words->draft_rollback != NULL)
            oc_map_put(&taken, (*record)->status.name, *record, arena);
    if (given != NULL && oc_map_get(&taken, given) != NULL)
        return oc_fail(err, OC_REASON_USAGE,
                       "the ledger already has a request \"%s\": choose a new name", given);
    OC_EACH (name, names) {
        const oc_record *record = NULL;
        oc_manifest request;
        if (find_backup(&record, view, *name, arena, err) < 0 ||
            oc_draft_begin(&request, record->status.kind->name, cli, err) < 0)
            return -1;
        oc_status status = oc_status_copy(arena, &record->status);
        const char *wanted =
            oc_format(arena, "%s-%s", given != NULL ? given : "rollback", status.name);
        request.name =
            given != NULL && names.len == 1 ? given : oc_draft_name(wanted, &taken, arena);
        if (config->clusters.len > 1 || !oc_text_equal(status.cluster, "default"))
            request.cluster.name = status.cluster;
        if (request.reason == NULL)
            request.reason = oc_format(arena, "Roll back %s", status.name);
        status.kind->words->draft_rollback(&request, &status, oc_cli_flag(cli, "clamp") != NULL);
        OC_PUSH(arena, *out, request);
    }
    return 0;
}

static oc_exit run(oc_cli *cli) {
    oc_config config;
    oc_ledger *ledger = NULL;
    oc_drafts drafts = {0};
    oc_error err;
    bool drafted = oc_cli_config(&config, cli, cli->arena, &err) == 0 &&
                   oc_ledger_open(&ledger, oc_all_kinds, &config, &err) == 0 &&
                   oc_ledger_refresh(ledger, &err) == 0 &&
                   draft(&drafts, cli, &config, oc_ledger_current(ledger), &err) == 0;
    oc_ledger_free(ledger);
    return drafted ? oc_drafts_print(cli, drafts) : oc_cli_fail(cli, &err);
}

static const oc_flag flags[] = {
    {"name", 0, "NAME", .help = "the rollback's name; with several, a prefix"},
    {"clamp", 0, NULL, .help = "where the backup has expired, go to the start of the log"},
    OC_DRAFT_FLAGS,
    {0}};

const oc_command oc_command_new_rollback = {
    .name = "new rollback",
    .arguments = "NAME...",
    .least = 1,
    .most = SIZE_MAX,
    .summary = "print a request that undoes an earlier one",
    .details =
        "It reads the ledger, and changes nothing. Once merged, the group returns to the offsets\n"
        "that NAME backed up.\n\n"
        "  offsetctl new rollback replay-billing > undo.yaml",
    .flags = flags,
    .run = run,
};
