#include "cli.h"
#include "offsetctl/reconcile.h"

static const oc_flag flags[] = {
    {"run-existing", 0, NULL, .help = "let the requests that are in the repository already run"},
    {"repin", 0, "CLUSTER", .help = "accept that this name now stands for another cluster"},
    {"repin-source", 0, NULL, .help = "accept that the manifests are in another repository now"},
    {0}};

static int initialise(oc_report *out, const oc_cli *cli, oc_ledger *ledger, const oc_config *config,
                      oc_error *err) {
    const char *cluster = oc_cli_flag(cli, "repin");
    bool run_existing = oc_cli_flag(cli, "run-existing") != NULL;
    bool moves_source = oc_cli_flag(cli, "repin-source") != NULL;
    if (moves_source && (cluster != NULL || run_existing))
        return oc_fail(err, OC_REASON_USAGE,
                       "--repin-source goes with neither --repin nor --run-existing");
    if (moves_source)
        return oc_admin_repin_source(out, ledger, config, cli->arena, err);
    if (cluster == NULL)
        return oc_admin_init(out, ledger, config, run_existing, cli->arena, err);
    if (run_existing)
        return oc_fail(err, OC_REASON_USAGE, "--repin and --run-existing do not go together");
    return oc_admin_repin(out, ledger, config, cluster, cli->arena, err);
}

static oc_exit run(oc_cli *cli) {
    return oc_cli_on_ledger(cli, initialise);
}

const oc_command oc_command_init = {
    .name = "init",
    .summary = "create the ledger",
    .details =
        "Requests that are in the repository already are marked Skipped, since nothing shows\n"
        "whether they have run. A ledger that exists is left as it is, except that\n"
        "--run-existing lets its Stale requests run.",
    .flags = flags,
    .run = run};
