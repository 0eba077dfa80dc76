#include "cli.h"
#include "offsetctl/reconcile.h"

static int show(oc_report *out, const oc_cli *cli, oc_ledger *ledger, const oc_config *config,
                oc_error *err) {
    const char *name = cli->arguments.len > 0 ? cli->arguments.items[0] : NULL;
    return oc_admin_status(out, ledger, config, name, cli->arena, err);
}

static oc_exit run(oc_cli *cli) {
    return oc_cli_on_ledger(cli, show);
}

const oc_command oc_command_status = {
    .name = "status",
    .arguments = "[NAME]",
    .most = 1,
    .summary = "show what the ledger says",
    .details = "With NAME, or KIND/NAME, it shows that resource's backup and history.",
    .run = run};
