/* What every command is given. A command is commands/NAME.c, which defines oc_command_NAME. */
#pragma once

#include "offsetctl/config.h"
#include "offsetctl/ledger.h"
#include "offsetctl/report.h"

typedef struct {
    const char *name;  /* Without the dashes. NULL ends a table. */
    char letter;       /* Or 0. A command's own letter wins over a global one. */
    const char *value; /* What the help calls its value; NULL for a switch. */
    const char *help;
    bool repeats;
    const char *const *choices; /* All of its values, ended by NULL, for the shell to offer. */
} oc_flag;

typedef struct oc_cli oc_cli;

typedef struct {
    const char *name;      /* One word, or two for a subcommand: "new reset". */
    const char *arguments; /* "[GROUP...]"; NULL if it takes none. */
    size_t least, most;    /* How many arguments. */
    const char *summary;
    const char *details; /* More for its --help, such as examples; or NULL. */
    const oc_flag *flags;
    bool hidden; /* It serves the installation, so no list shows it. */
    bool starts_git_early;
    /* Respells the words that follow the command's name, before they are read; or NULL. */
    oc_texts (*respell)(const oc_cli *cli, oc_texts words);
    oc_exit (*run)(oc_cli *cli);
} oc_command;

struct oc_cli {
    const oc_command *const *commands; /* All of them, ended by NULL. */
    const oc_command *command;
    oc_texts arguments;
    oc_properties given; /* Flags in order, by long name. A switch's value is "". */
    oc_output output;
    oc_arena *arena;
};

extern const oc_flag oc_global_flags[];

/* Fills in `cli`, all but its commands and its arena. `command` stays NULL if none was named. */
int oc_cli_parse(oc_cli *cli, oc_texts words, oc_error *err);
/* The flag that a word such as "-o" or "--output=json" names, or NULL. `command` may be NULL. */
const oc_flag *oc_cli_find_flag(const oc_command *command, const char *word);
void oc_cli_print_help(FILE *out, const oc_cli *cli);

const char *oc_cli_flag(const oc_cli *cli, const char *name); /* NULL if it was not given. */
oc_texts oc_cli_flags(const oc_cli *cli, const char *name);
/* For a form that only this command has, with which `cli->output` is the table. */
bool oc_cli_output_is(const oc_cli *cli, const char *form);
/* Leaves *out alone if the flag was not given. */
int oc_cli_duration(oc_duration *out, const oc_cli *cli, const char *name, oc_error *err);

/* From --config or $OFFSETCTL_CONFIG, and the connection flags. */
int oc_cli_config(oc_config *out, const oc_cli *cli, oc_arena *arena, oc_error *err);
/* The same, for a command that cannot do without a cluster. */
int oc_cli_config_with_cluster(oc_config *out, const oc_cli *cli, oc_error *err);
/* The cluster that --cluster names, or the only one. */
int oc_cli_cluster(const oc_cluster_config **out, const oc_cli *cli, const oc_config *config,
                   oc_error *err);

/* Writes any bytes as one line that cannot steer a terminal. What is not plain text becomes \n, \t
 * or \x1b, and a backslash is doubled. */
void oc_print_escaped(FILE *out, oc_bytes bytes);

/* Writes "errors" as the last member of the object that a command prints, and ends that. */
void oc_cli_end_json(oc_json_writer *json, oc_problems errors);

/* Logs the error and gives its exit status. With -o json it is also printed as a report. */
oc_exit oc_cli_fail(const oc_cli *cli, const oc_error *err);
/* Prints the report and gives its exit status; see oc_report_exit(). */
oc_exit oc_cli_report(const oc_cli *cli, const oc_report *report, bool count_work);

/* Opens the ledger for `work`, and prints the report that it makes. */
typedef int oc_ledger_work(oc_report *out, const oc_cli *cli, oc_ledger *ledger,
                           const oc_config *config, oc_error *err);
oc_exit oc_cli_on_ledger(const oc_cli *cli, oc_ledger_work *work);
