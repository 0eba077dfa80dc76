/* offsetctl schema: the JSON Schema of manifests. */
#include "cli.h"
#include "offsetctl/kinds.h"

static oc_exit run(oc_cli *cli) {
    (void)cli;
    oc_manifest_print_schema(stdout, oc_all_kinds);
    return OC_EXIT_OK;
}

const oc_command oc_command_schema = {
    .name = "schema",
    .summary = "print the JSON Schema of manifests, for editors",
    .details = "  offsetctl schema > offsetctl.schema.json",
    .run = run,
};
