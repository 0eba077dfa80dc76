#include <malloc.h>

#include "filter.h"
#include "offsetctl/base/log.h"
#include "offsetctl/forge.h"
#include "offsetctl/reconcile.h"

static const oc_flag flags[] = {
    {"base", 0, "REV", .help = "keep only what the work tree has changed since REV"},
    {"comment", 0, NULL, .help = "post the plan on the pull request, and set a commit status"},
    {"compare-only", 0, NULL,
     .help = "ask no broker, and only exit with 3 if the manifests differ from --base"},
    {"exit-code", 0, NULL, .help = "exit with 3 if there is anything to change"},
    {"name", 0, "GLOB", .help = "only the resources with these names", .repeats = true},
    OC_FILTER_FLAGS,
    {0}};

typedef struct {
    const oc_cli *cli;
    oc_config config;
    oc_filter filter;
    bool shown;
    oc_exit status;
} showing;

static int show(const oc_report *report, void *context, oc_error *err) {
    showing *s = context;
    s->shown = true;
    oc_report kept = oc_filter_apply(&s->filter, report, s->cli->arena);
    s->status = oc_cli_report(s->cli, &kept, oc_cli_flag(s->cli, "exit-code") != NULL);
    if (oc_cli_flag(s->cli, "comment") == NULL)
        return 0;
    fflush(stdout);
    return oc_forge_publish_plan(&s->config, report, oc_cli_flag(s->cli, "base"), s->cli->arena,
                                 err);
}

/* A plan that could not be made must not leave an earlier one standing on the pull request. */
static void post_failure(const showing *s, const oc_error *failure) {
    oc_report report = {.style = OC_REPORT_PLAN};
    oc_error err;
    oc_problems_add(&report.errors, failure, s->cli->arena);
    if (oc_forge_publish_plan(&s->config, &report, oc_cli_flag(s->cli, "base"), s->cli->arena,
                              &err) < 0)
        oc_log(OC_LOG_ERROR, "%s", err.message);
}

static int read_filter(oc_filter *out, const oc_cli *cli, oc_error *err) {
    if (oc_filter_from_flags(out, cli, oc_cli_flags(cli, "name"), err) < 0)
        return -1;
    if (oc_filter_is_given(out) && oc_cli_flag(cli, "comment") != NULL)
        return oc_fail(err, OC_REASON_USAGE,
                       "--comment posts the whole plan, so it takes no filter");
    if (oc_filter_is_given(out) && oc_cli_flag(cli, "compare-only") != NULL)
        return oc_fail(err, OC_REASON_USAGE, "--compare-only takes no filter");
    return 0;
}

/* Lets CI spare the job that holds secrets and waits for a runner near the brokers. */
static int compare(bool *differ, const oc_cli *cli, oc_preview_options options, oc_error *err) {
    oc_config config;
    if (options.base == NULL)
        return oc_fail(err, OC_REASON_USAGE, "--compare-only needs --base");
    if (oc_cli_config(&config, cli, cli->arena, err) < 0 ||
        oc_preview_is_needed(differ, &config, options, err) < 0)
        return -1;
    oc_log(OC_LOG_INFO,
           *differ ? "the manifests need a plan against %s" : "no manifest has changed since %s",
           options.base);
    if (oc_cli_flag(cli, "comment") == NULL)
        return 0;
    if (*differ)
        return oc_forge_announce_plan(&config, cli->arena, err);
    oc_report empty = {.style = OC_REPORT_PLAN};
    return oc_forge_publish_plan(&config, &empty, options.base, cli->arena, err);
}

static oc_exit run(oc_cli *cli) {
    /* A plan only grows, and glibc would ask the kernel for a thread's heap a page at a time. */
    mallopt(M_TOP_PAD, 4 << 20);
    showing s = {.cli = cli};
    oc_error err;
    oc_preview_options options = {cli->arguments.len > 0 ? cli->arguments.items[0] : NULL,
                                  oc_cli_flag(cli, "base")};
    if (read_filter(&s.filter, cli, &err) < 0)
        return oc_cli_fail(cli, &err);
    if (oc_cli_flag(cli, "compare-only") != NULL) {
        bool differ;
        if (compare(&differ, cli, options, &err) < 0)
            return oc_cli_fail(cli, &err);
        return differ ? OC_EXIT_WORK_REMAINS : OC_EXIT_OK;
    }
    if (oc_cli_config_with_cluster(&s.config, cli, &err) < 0)
        return oc_cli_fail(cli, &err);
    if (oc_preview(&s.config, options, show, &s, &err) == 0)
        return s.status;
    if (s.shown)
        cli->output = OC_OUTPUT_TABLE; /* One JSON document is on stdout already. */
    else if (oc_cli_flag(cli, "comment") != NULL)
        post_failure(&s, &err);
    return oc_cli_fail(cli, &err);
}

const oc_command oc_command_plan = {
    .name = "plan",
    .arguments = "[PATH]",
    .most = 1,
    .summary = "show what would change on the brokers",
    .details = "It plans the manifests at PATH, or else the source branch. It writes nothing, and\n"
               "does not wait out the quiet period.",
    .flags = flags,
    .starts_git_early = true,
    .run = run};
