/* offsetctl complete: what may come next on a command line. The shells' scripts ask this. */
#include <string.h>

#include "cli.h"

typedef struct {
    const char *name; /* The command's words so far, each with a space after it. */
    const oc_command *command;
    const oc_flag *awaited; /* The flag whose value comes next. */
} place;

/* bash makes a word of each "=" and ":", so a word that means nothing is passed over. */
static void pass_word(place *at, const char *word, const oc_cli *cli) {
    if (at->awaited != NULL) {
        at->awaited = strcmp(word, "=") == 0 ? at->awaited : NULL;
    } else if (word[0] == '-' && word[1] != '\0') {
        const oc_flag *flag = oc_cli_find_flag(at->command, word);
        bool bare = word[1] == '-' ? strchr(word, '=') == NULL : word[2] == '\0';
        at->awaited = flag != NULL && flag->value != NULL && bare ? flag : NULL;
    } else if (at->command == NULL) {
        oc_arena *arena = cli->arena;
        const char *name = oc_format(arena, "%s%s ", at->name, word);
        for (const oc_command *const *command = cli->commands; *command != NULL; command++) {
            const char *whole = oc_format(arena, "%s ", (*command)->name);
            if (oc_starts_with(whole, name))
                at->name = name;
            if (strcmp(whole, name) == 0)
                at->command = *command;
        }
    }
}

static oc_properties values(const oc_flag *flag, oc_arena *arena) {
    oc_properties offers = {0};
    for (const char *const *choice = flag->choices; choice != NULL && *choice != NULL; choice++)
        OC_PUSH(arena, offers, (oc_property){*choice, flag->name});
    return offers;
}

static oc_properties flags(const oc_command *command, oc_arena *arena) {
    oc_properties offers = {0};
    const oc_flag *tables[] = {command != NULL ? command->flags : NULL, oc_global_flags};
    for (size_t i = 0; i < OC_COUNT(tables); i++)
        for (const oc_flag *flag = tables[i]; flag != NULL && flag->name != NULL; flag++)
            OC_PUSH(arena, offers, (oc_property){oc_format(arena, "--%s", flag->name), flag->help});
    return offers;
}

static oc_properties command_words(const char *name, const oc_cli *cli) {
    oc_arena *arena = cli->arena;
    oc_properties offers = {0};
    for (const oc_command *const *command = cli->commands; *command != NULL; command++) {
        if ((*command)->hidden || !oc_starts_with((*command)->name, name))
            continue;
        const char *rest = (*command)->name + strlen(name);
        const char *word = oc_text_slice(arena, rest, strcspn(rest, " "));
        const char *summary = strcmp(word, rest) == 0 ? (*command)->summary : "has subcommands";
        if (offers.len == 0 || strcmp(offers.items[offers.len - 1].key, word) != 0)
            OC_PUSH(arena, offers, (oc_property){word, summary});
    }
    return offers;
}

static oc_exit run(oc_cli *cli) {
    place at = {.name = ""};
    size_t last = cli->arguments.len - 1;
    for (size_t i = 0; i < last; i++)
        pass_word(&at, cli->arguments.items[i], cli);
    const char *begun = cli->arguments.items[last];
    oc_properties offers = at.awaited != NULL ? values(at.awaited, cli->arena)
                           : *begun == '-'    ? flags(at.command, cli->arena)
                                              : command_words(at.name, cli);
    OC_EACH (offer, offers)
        if (oc_starts_with(offer->key, begun))
            printf("%s\t%s\n", offer->key, offer->value);
    return OC_EXIT_OK;
}

const oc_command oc_command_complete = {
    .name = "complete",
    .arguments = "-- WORD...",
    .least = 1,
    .most = SIZE_MAX,
    .summary = "print each way to finish the last word, with a tab and what it means",
    .hidden = true,
    .run = run};
