#include <pwd.h>
#include <strings.h>
#include <unistd.h>

#include "cli.h"
#include "offsetctl/reconcile.h"

static const char *const words[] = {[OC_RESOLVE_APPLIED] = "applied",
                                    [OC_RESOLVE_SKIPPED] = "skipped",
                                    [OC_RESOLVE_RETRY] = "retry",
                                    NULL};

static const oc_flag flags[] = {
    {"as", 0, "DECISION", .help = "applied, skipped or retry", .choices = words},
    {"reason", 0, "TEXT", .help = "why, for the ledger"},
    {"by", 0, "WHO", .help = "who decides; default: your login name"},
    {0}};

static int read_ruling(oc_ruling *out, const oc_cli *cli, oc_error *err) {
    const struct passwd *user = getpwuid(getuid());
    const char *as = oc_cli_flag(cli, "as"), *by = oc_cli_flag(cli, "by");
    *out = (oc_ruling){.name = cli->arguments.items[0], .note = oc_cli_flag(cli, "reason")};
    out->by = by != NULL ? by : oc_text_copy(cli->arena, user != NULL ? user->pw_name : "someone");
    for (out->as = 0; as != NULL && words[out->as] != NULL; out->as++)
        if (strcasecmp(as, words[out->as]) == 0)
            return 0;
    return oc_fail(err, OC_REASON_USAGE, "give --as applied, --as skipped or --as retry");
}

static int decide(oc_report *out, const oc_cli *cli, oc_ledger *ledger, const oc_config *config,
                  oc_error *err) {
    oc_ruling ruling;
    if (read_ruling(&ruling, cli, err) < 0)
        return -1;
    return oc_admin_resolve(out, ledger, config, &ruling, cli->arena, err);
}

static oc_exit run(oc_cli *cli) {
    return oc_cli_on_ledger(cli, decide);
}

const oc_command oc_command_resolve = {
    .name = "resolve",
    .arguments = "NAME",
    .least = 1,
    .most = 1,
    .summary = "decide a Failed or Indeterminate request",
    .details = "applied  it took effect; change nothing\n"
               "skipped  call it off; this also works on one that still waits\n"
               "retry    write the recorded targets once the group is drained, or let a\n"
               "         recovery go on from the record that failed",
    .flags = flags,
    .run = run};
