/* offsetctl run: the controller. */
#include <malloc.h>

#include "cli.h"
#include "offsetctl/serve.h"

static int load_config(oc_config *out, const void *cli, oc_arena *arena, oc_error *err) {
    return oc_cli_config(out, cli, arena, err);
}

static oc_exit run(oc_cli *cli) {
    /* glibc would give the threads up to eight heaps for each core, and each keeps free memory. */
    mallopt(M_ARENA_MAX, 2);
    oc_serve_options options = {.load_config = load_config,
                                .context = cli,
                                .listen = oc_cli_flag(cli, "listen"),
                                .webhook_listen = oc_cli_flag(cli, "webhook-listen")};
    oc_error err;
    return oc_serve(&options, &err) < 0 ? oc_cli_fail(cli, &err) : OC_EXIT_OK;
}

static const oc_flag flags[] = {
    {.name = "listen",
     .value = "HOST:PORT",
     .help = "where to serve; wins over the config's `listen` (default 127.0.0.1:9464)"},
    {.name = "webhook-listen",
     .value = "HOST:PORT",
     .help = "also serve /webhook, and nothing else, here; wins over `webhookListen`"},
    {0},
};

const oc_command oc_command_run = {
    .name = "run",
    .summary = "run the controller, with its metrics, webhook and dashboard",
    .details = "  offsetctl run --config /etc/offsetctl/config.yaml --log-format json\n\n"
               "It serves / (the dashboard), /metrics, /healthz, /readyz and POST /webhook.\n"
               "SIGHUP reloads the config and its secrets. SIGTERM starts the consumers that it\n"
               "has stopped, and then ends it.",
    .flags = flags,
    .starts_git_early = true,
    .run = run,
};
