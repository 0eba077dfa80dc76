#include "cli.h"
#include "offsetctl/serve.h"

static const oc_flag flags[] = {
    {"wait", 0, "DURATION", .help = "go on until nothing waits, for at most this long"}, {0}};

static oc_exit run(oc_cli *cli) {
    oc_config config;
    oc_controller *controller;
    oc_duration wait = 0;
    oc_error err;
    if (oc_cli_duration(&wait, cli, "wait", &err) < 0 ||
        oc_cli_config_with_cluster(&config, cli, &err) < 0 ||
        oc_controller_new(&controller, &config, &err) < 0)
        return oc_cli_fail(cli, &err);
    oc_serve_until_settled(controller, config.interval, wait);
    oc_controller_finish(controller);
    oc_exit status = oc_cli_report(cli, &oc_controller_take_snapshots(controller)->report, true);
    fflush(stdout);
    oc_controller_free(controller);
    return status;
}

const oc_command oc_command_reconcile = {
    .name = "reconcile",
    .summary = "apply what is due, once: for cron and CI",
    .details =
        "It waits out the quiet period, and sees through any drain or recovery that it begins.\n"
        "It then takes a snapshot, if one is due. It exits with 3 if something still waits.",
    .flags = flags,
    .starts_git_early = true,
    .run = run};
