#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli.h"
#include "offsetctl/base/log.h"
#include "offsetctl/base/thread.h"
#include "offsetctl/broker/setup.h"
#include "offsetctl/git.h"

#define OC_COMMAND(name) extern const oc_command oc_command_##name;
#include "commands.inc"
#undef OC_COMMAND

static const oc_command *const commands[] = {
#define OC_COMMAND(name) &oc_command_##name,
#include "commands.inc"
#undef OC_COMMAND
    NULL};

static oc_exit dispatch(oc_cli *cli, oc_texts words) {
    oc_error err;
    if (oc_cli_parse(cli, words, &err) < 0)
        return oc_cli_fail(cli, &err);
    if (oc_cli_flag(cli, "help") != NULL) {
        oc_cli_print_help(stdout, cli);
        return OC_EXIT_OK;
    }
    if (cli->command == NULL) {
        oc_cli_print_help(stderr, cli);
        return OC_EXIT_USAGE;
    }
    if (cli->command->starts_git_early)
        oc_git_start_early();
    return cli->command->run(cli);
}

int main(int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN); /* A server that hangs up is an error, not the end. */
    signal(SIGCHLD, SIG_DFL); /* A launcher that ignores it would hide how commands exit. */
    /* librdkafka makes and frees several small blocks for each record. Left in glibc's fast bins,
     * they scatter over the heap, and a copy of many records takes half as long again. */
    mallopt(M_MXFAST, 0);
    static char buffer[512 * 1024]; /* A report may be megabytes long. */
    setvbuf(stdout, buffer, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF, sizeof buffer);
    oc_broker_setup();
    oc_cli cli = {.commands = commands, .arena = oc_arena_new()};
    oc_exit status = dispatch(&cli, (oc_texts){(const char **)argv + 1, (size_t)argc - 1, 0});
    oc_signals_end();
    oc_progress_end();
    if (fflush(stdout) != 0 || ferror(stdout)) {
        oc_log(OC_LOG_ERROR, "could not write all of the output");
        status = OC_EXIT_NEEDS_PERSON;
    }
    oc_arena_free(cli.arena);
    return (int)status;
}
