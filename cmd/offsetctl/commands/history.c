/* offsetctl history: every write in the ledger. */
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"
#include "offsetctl/kinds.h"
#include "offsetctl/report/history.h"

typedef struct {
    oc_texts groups;
    const char *cluster;
    oc_time since, until; /* The second is not included. */
    oc_write_history found;
    oc_arena *arena;
} search;

/* A date stands for the moment that lies `into_day` after its midnight in UTC. */
static int read_moment(oc_time *out, const oc_cli *cli, const char *flag, oc_duration into_day,
                       oc_error *err) {
    const char *given = oc_cli_flag(cli, flag);
    oc_duration ago;
    oc_error other;
    if (given == NULL || oc_time_parse(out, given, err) == 0)
        return 0;
    if (oc_time_parse(out, oc_format(cli->arena, "%sT00:00:00Z", given), &other) == 0)
        *out += into_day;
    else if (oc_duration_parse(&ago, given, &other) == 0)
        *out = oc_clock_now() - ago;
    else
        return oc_fail(err, OC_REASON_USAGE,
                       "--%s takes 2026-12-24, 2026-12-24T09:00:00Z or 7d, and not \"%s\"", flag,
                       given);
    return 0;
}

static int read_flags(search *s, const oc_cli *cli, oc_error *err) {
    if (read_moment(&s->since, cli, "since", 0, err) < 0 ||
        read_moment(&s->until, cli, "until", OC_DAY, err) < 0)
        return -1;
    return s->since < s->until ? 0
                               : oc_fail(err, OC_REASON_USAGE, "--since must be before --until");
}

static const char *moved_by(const oc_status *status) {
    return status->group != NULL ? status->group : status->subject;
}

static bool is_wanted(const search *s, const oc_write_row *row) {
    const char *name = moved_by(&row->status);
    return row->at >= s->since && row->at < s->until &&
           (s->cluster == NULL || oc_text_equal(s->cluster, row->status.cluster)) &&
           (s->groups.len == 0 || (name != NULL && oc_glob_any(s->groups, name)));
}

static void warn(search *s, const char *message) {
    oc_log(OC_LOG_WARNING, "%s", message);
    OC_PUSH(s->arena, s->found.warnings, message);
}

/* An empty history must not pass for proof, where it comes of a typo. */
static void check_names(search *s, const oc_ledger_view *view) {
    if (s->cluster != NULL && oc_view_cluster(view, s->cluster) == NULL)
        warn(s, oc_format(s->arena, "the ledger has no cluster \"%s\"", s->cluster));
    oc_texts known = {0};
    for (size_t i = 0; s->groups.len > 0 && i < view->records.len; i++)
        if (moved_by(&view->records.items[i]->status) != NULL)
            OC_PUSH(s->arena, known, moved_by(&view->records.items[i]->status));
    oc_texts_sort_unique(&known);
    OC_EACH (pattern, s->groups) {
        bool matches = OC_ANY(name, known, oc_glob_name(*pattern, *name));
        if (!matches)
            warn(s, oc_format(s->arena, "no resource in the ledger names the group \"%s\"%s",
                              *pattern, oc_suggest(s->arena, *pattern, known)));
    }
}

static void take_version(void *context, const oc_record *version, const oc_error *damage) {
    search *s = context;
    if (version != NULL)
        oc_write_history_add_version(&s->found, version, s->arena);
    else
        warn(s, oc_format(s->arena, "an earlier version of a record is left out: %s",
                          damage->message));
}

static int find_writes(search *s, oc_ledger *ledger, oc_error *err) {
    const oc_ledger_view *view = oc_ledger_current(ledger);
    const oc_kind *walked = NULL;
    check_names(s, view);
    OC_RESERVE(s->arena, s->found.rows, view->records.len);
    OC_EACH (record, view->records)
        oc_write_history_add(&s->found, *record, s->arena);
    OC_EACH (record, view->records) {
        if ((*record)->status.kind == walked || !oc_write_history_needs_versions(*record))
            continue;
        walked = (*record)->status.kind;
        if (oc_ledger_versions(ledger, walked, take_version, s, err) < 0)
            return -1;
    }
    size_t kept = 0;
    OC_EACH (row, s->found.rows)
        if (is_wanted(s, row))
            s->found.rows.items[kept++] = *row;
    s->found.rows.len = kept;
    oc_write_history_sort(&s->found);
    return 0;
}

static oc_exit run(oc_cli *cli) {
    search s = {.groups = cli->arguments,
                .cluster = oc_cli_flag(cli, "cluster"),
                .until = INT64_MAX,
                .arena = cli->arena};
    oc_config config;
    oc_ledger *ledger = NULL;
    oc_error err;
    bool done = read_flags(&s, cli, &err) == 0 &&
                oc_cli_config(&config, cli, cli->arena, &err) == 0 &&
                oc_ledger_open(&ledger, oc_all_kinds, &config, &err) == 0 &&
                oc_ledger_refresh(ledger, &err) == 0 && find_writes(&s, ledger, &err) == 0;
    oc_progress_end();
    if (done && oc_cli_output_is(cli, "csv"))
        oc_write_history_print_csv(stdout, &s.found, isatty(STDOUT_FILENO));
    else if (done)
        oc_write_history_print(stdout, &s.found, cli->output, oc_wants_colour(stdout));
    oc_ledger_free(ledger);
    return done ? OC_EXIT_OK : oc_cli_fail(cli, &err);
}

static const oc_flag flags[] = {
    {"since", 0, "WHEN", .help = "from this date, time or duration ago"},
    {"until", 0, "WHEN", .help = "up to then; a date is included"},
    {"cluster", 0, "NAME", .help = "only this cluster"},
    {"output", 'o', "FORM", .help = "table, json, markdown or csv",
     .choices = (const char *const[]){"table", "json", "markdown", "csv", NULL}},
    {0}};

const oc_command oc_command_history = {
    .name = "history",
    .arguments = "[GROUP...]",
    .most = SIZE_MAX,
    .summary = "list every write in the ledger: when, what, why and by whom",
    .details = "A GROUP may be a glob, or a connector's name. A date is in UTC.\n\n"
               "  offsetctl history billing --since 7d\n"
               "  offsetctl history --since 2026-10-01 --until 2026-12-31 -o csv > audit.csv",
    .flags = flags,
    .starts_git_early = true,
    .run = run,
};
