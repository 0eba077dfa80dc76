/* offsetctl validate: all that can be known about manifests without a network. */
#include <string.h>

#include "cli.h"
#include "offsetctl/base/system.h"
#include "offsetctl/forge.h"
#include "offsetctl/kinds.h"
#include "offsetctl/plan.h"

/* Paths of one repository are read together, so that a name used in two of them is noticed. */
typedef struct {
    const char *root;
    const oc_tree *tree;
    oc_texts paths;
} repository;
typedef OC_VEC(repository) repositories;

static int open_standard_input(repository *out, oc_arena *arena, oc_error *err) {
    oc_memory_file *file = OC_NEW(arena, oc_memory_file);
    file->path = "stdin.yaml";
    *out = (repository){.root = "-", .tree = oc_tree_in_memory(file, 1, arena)};
    return oc_file_read(&file->content, "/dev/stdin", OC_MOST_FILE_BYTES, arena, err);
}

static int add_path(repositories *all, const char *path, oc_arena *arena, oc_error *err) {
    repository opened = {0};
    const char *inside = "";
    if (strcmp(path, "-") == 0
            ? open_standard_input(&opened, arena, err) < 0
            : oc_tree_on_disk(&opened.tree, &opened.root, &inside, path, arena, err) < 0)
        return -1;
    repository *known = OC_FIND(each, *all, strcmp(each->root, opened.root) == 0);
    if (known == NULL) {
        OC_PUSH(arena, *all, opened);
        known = OC_LAST(*all);
    }
    OC_PUSH(arena, known->paths, inside);
    return 0;
}

static oc_status status_of(const oc_manifest *manifest, const oc_config *config, oc_arena *arena) {
    oc_status status = oc_status_of_manifest(manifest);
    status.phase = OC_PHASE_VALID;
    if (!config->from_file)
        return status; /* Any cluster or hook may exist. */
    oc_problem problem = oc_plan_check(config, manifest, arena);
    if (problem.reason != OC_REASON_NONE) {
        status.phase = OC_PHASE_BLOCKED;
        status.reason = problem.reason;
        status.message =
            oc_format(arena, "%s: %s", oc_position_text(arena, problem.at), problem.message);
    }
    return status;
}

static int check(oc_report *report, const repository *repo, const oc_config *config,
                 oc_arena *arena, oc_error *err) {
    oc_manifests manifests;
    if (oc_manifests_load(&manifests, oc_all_kinds, repo->tree, repo->paths, arena, err) < 0)
        return -1;
    OC_EACH (error, manifests.errors)
        OC_PUSH(arena, report->errors, *error);
    OC_RESERVE(arena, report->rows, manifests.valid.len);
    OC_EACH (manifest, manifests.valid)
        OC_PUSH(arena, report->rows, (oc_report_row){.status = status_of(manifest, config, arena)});
    return 0;
}

static oc_exit run(oc_cli *cli) {
    oc_config config;
    oc_error err;
    if (oc_cli_config(&config, cli, cli->arena, &err) < 0 ||
        oc_forge_check_address(&config.forge, cli->arena, &err) < 0)
        return oc_cli_fail(cli, &err);
    if (config.clusters.len == 0)
        config.cluster_from_flags = true; /* Any name may be right. */
    if (cli->arguments.len == 0)
        OC_PUSH(cli->arena, cli->arguments, ".");
    oc_report report = {.style = OC_REPORT_VALIDATE};
    repositories all = {0};
    OC_EACH (path, cli->arguments)
        if (add_path(&all, *path, cli->arena, &err) < 0)
            oc_problems_add(&report.errors, &err, cli->arena);
    OC_EACH (repo, all)
        if (check(&report, repo, &config, cli->arena, &err) < 0)
            oc_problems_add(&report.errors, &err, cli->arena);
    if (report.rows.len == 0 && report.errors.len == 0)
        OC_PUSH(cli->arena, report.warnings,
                "no .yaml or .yml file here has \"apiVersion: offsetctl/v1\"");
    return oc_cli_report(cli, &report, false);
}

const oc_command oc_command_validate = {
    .name = "validate",
    .arguments = "[PATH...]",
    .most = SIZE_MAX,
    .summary = "check manifests, with no network",
    .details =
        "A PATH is a file, a folder, or - for standard input; the default is this folder. With\n"
        "a config, clusters, hooks and policy are checked too, and no secret is needed.",
    .run = run,
};
