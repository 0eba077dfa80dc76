/* offsetctl doctor: tries the config for real, and changes nothing. */
#include "cli.h"
#include "doctor/checks.h"
#include "offsetctl/base/log.h"

/* Each part's lines stand together, in the order in which the parts first came. */
static oc_findings by_part(const oc_findings *found) {
    oc_findings sorted = {.arena = found->arena};
    oc_texts parts = {0};
    OC_EACH (finding, found->list)
        oc_texts_add(&parts, finding->part, found->arena);
    OC_EACH (part, parts)
        OC_EACH (finding, found->list)
            if (oc_text_equal(finding->part, *part))
                OC_PUSH(sorted.arena, sorted.list, *finding);
    return sorted;
}

static oc_exit run(oc_cli *cli) {
    oc_config config;
    oc_error err;
    if (oc_cli_config(&config, cli, cli->arena, &err) < 0)
        return oc_cli_fail(cli, &err);
    oc_findings found = {.arena = cli->arena};
    oc_installation it = {.config = &config};
    oc_ledger *ledger = NULL;
    oc_check_remotes(&found, &ledger, &it);
    oc_check_forge(&found, &it);
    oc_check_clusters(&found, &it, cli->arguments);
    oc_check_hooks(&found, &config);
    oc_check_receivers(&found, &config);
    oc_ledger_free(ledger);
    found = by_part(&found);
    oc_progress_end();
    if (cli->output == OC_OUTPUT_JSON)
        oc_findings_print_json(stdout, &found);
    else if (cli->output == OC_OUTPUT_MARKDOWN)
        oc_findings_print_markdown(stdout, &found);
    else
        oc_findings_print_table(stdout, &found, oc_wants_colour(stdout));
    return oc_findings_count(&found, OC_FOUND_FAILED) > 0 ? OC_EXIT_NEEDS_PERSON : OC_EXIT_OK;
}

const oc_command oc_command_doctor = {
    .name = "doctor",
    .arguments = "[GROUP...]",
    .most = SIZE_MAX,
    .summary = "try the config for real, and change nothing",
    .details =
        "It tries the remotes, the forge, each cluster's login and rights, the hooks and the\n"
        "receivers. The rights are tried on each GROUP, which may be a glob, or else on the\n"
        "groups that the manifests name. It exits with 1 if a check has failed.",
    .starts_git_early = true,
    .run = run,
};
