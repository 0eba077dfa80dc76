/* offsetctl man: the man page, which the build saves. */
#include "cli.h"

/* Text that roff shows as it is, so that a flag or an example can be copied. */
static void print_text(const char *text) {
    for (const char *c = text; *c != '\0'; c++) {
        if (c == text || c[-1] == '\n')
            fputs("\\&", stdout);
        const char *escape = *c == '\\' ? "\\e" : *c == '-' ? "\\-" : *c == '\'' ? "\\(aq" : NULL;
        if (escape != NULL)
            fputs(escape, stdout);
        else
            putchar(*c);
    }
    if (!oc_ends_with(text, "\n"))
        putchar('\n');
}

static void print_flags(const oc_flag *flag, oc_arena *arena) {
    for (; flag != NULL && flag->name != NULL; flag++) {
        const char *letter = flag->letter ? oc_format(arena, "-%c, ", flag->letter) : "";
        puts(".TP\n.B");
        print_text(oc_format(arena, "%s--%s%s%s", letter, flag->name,
                             flag->value != NULL ? " " : "",
                             flag->value != NULL ? flag->value : ""));
        print_text(flag->help);
    }
}

static void print_command(const oc_command *command, oc_arena *arena) {
    printf(".SS offsetctl %s %s\n", command->name,
           command->arguments != NULL ? command->arguments : "");
    print_text(command->summary);
    if (command->details != NULL) {
        puts(".PP\n.nf");
        print_text(command->details);
        puts(".fi");
    }
    print_flags(command->flags, arena);
}

static const char opening[] =
    ".TH OFFSETCTL 1 \"\" \"offsetctl " OC_VERSION "\"\n.nh\n.ad l\n"
    ".SH NAME\noffsetctl \\- move consumer-group offsets by pull request\n"
    ".SH SYNOPSIS\n.B offsetctl\n.I COMMAND\n.RI [ FLAGS ]\n"
    ".SH DESCRIPTION\n"
    "Manifests in git say where the consumer groups of Kafka or RocketMQ should stand.\n"
    "offsetctl shows what a change would replay or skip.\n"
    "After the merge it waits until the group is drained, backs it up, and moves it once.\n"
    ".SH COMMANDS";

static const char closing[] =
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nfine\n.TP\n.B 1\nsomething needs a person\n"
    ".TP\n.B 2\nwrong usage or config\n.TP\n.B 3\nwork remains\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B OFFSETCTL_CONFIG\nthe config file\n"
    ".TP\n.B SSL_CERT_FILE\nthe CA bundle to trust, instead of the system's\n"
    ".TP\n.B XDG_CACHE_HOME\nwhere repositories are cached; safe to delete\n"
    ".TP\n.B NO_COLOR\nturns colour off\n"
    ".SH SEE ALSO\n"
    "The manual and the examples, in\n.I share/doc/offsetctl\nof this installation.";

static oc_exit run(oc_cli *cli) {
    puts(opening);
    for (const oc_command *const *command = cli->commands; *command != NULL; command++)
        if (!(*command)->hidden)
            print_command(*command, cli->arena);
    puts(".SH FLAGS OF EVERY COMMAND");
    print_flags(oc_global_flags, cli->arena);
    puts(closing);
    return OC_EXIT_OK;
}

const oc_command oc_command_man = {
    .name = "man", .summary = "print the man page, as roff", .hidden = true, .run = run};
