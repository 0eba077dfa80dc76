#include "filter.h"
#include "offsetctl/reconcile.h"

static int show(oc_report *out, const oc_cli *cli, oc_ledger *ledger, const oc_config *config,
                oc_error *err) {
    const char *name = cli->arguments.len > 0 ? cli->arguments.items[0] : NULL;
    bool is_glob = name != NULL && oc_is_glob(name);
    oc_filter filter;
    if (oc_filter_from_flags(&filter, cli, is_glob ? cli->arguments : (oc_texts){0}, err) < 0 ||
        oc_admin_status(out, ledger, config, is_glob ? NULL : name, cli->arena, err) < 0)
        return -1;
    *out = oc_filter_apply(&filter, out, cli->arena);
    return 0;
}

static oc_exit run(oc_cli *cli) {
    return oc_cli_on_ledger(cli, show);
}

static const oc_flag flags[] = {OC_FILTER_FLAGS, {0}};

const oc_command oc_command_status = {
    .name = "status",
    .arguments = "[NAME]",
    .most = 1,
    .summary = "show what the ledger says",
    .details = "With NAME, or KIND/NAME, it shows that resource's backup and history. A glob\n"
               "lists the resources whose names match it.",
    .flags = flags,
    .starts_git_early = true,
    .run = run};
