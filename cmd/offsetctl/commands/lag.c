#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli.h"
#include "lag_from.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"
#include "offsetctl/base/thread.h"
#include "offsetctl/kinds.h"
#include "offsetctl/lag.h"

#define WATCH_WINDOW OC_MINUTE
#define SHORTEST_STEP INT64_C(100)
#define LONGEST_WATCH_STEP (5 * OC_SECOND)
enum { READS_FOR_TIME_LAG = 10000, READS_FOR_VERDICTS = 500 };

typedef struct {
    oc_sampler *sampler;
    oc_lag_query query;
    const oc_cluster_lag *lag;
} target;

typedef struct {
    const oc_cli *cli;
    bool watch;
    oc_duration window; /* 0 for one sample. */
    oc_lag_query query;
    OC_VEC(target) targets;
    oc_arena *sample_arena; /* Holds the report. */
    oc_lag_report report;
} sampling;

static oc_duration patience_for(oc_duration window) {
    return OC_MIN(window * 4 / 5, OC_STALLED_AFTER);
}

static int choose_patience(oc_expectations *expected, const sampling *s, oc_error *err) {
    if (oc_cli_flag(s->cli, "stalled-after") == NULL) {
        if (s->window > 0)
            expected->stalled_after = patience_for(s->window);
        if (s->window > 0 && s->window < OC_SAFE_WINDOW)
            expected->surely_stalled_after = patience_for(OC_SAFE_WINDOW);
        return 0;
    }
    if (oc_cli_duration(&expected->stalled_after, s->cli, "stalled-after", err) < 0)
        return -1;
    if (expected->stalled_after <= 0)
        return oc_fail(err, OC_REASON_USAGE, "--stalled-after must be above 0");
    if (!s->watch && expected->stalled_after >= s->window)
        return oc_fail(err, OC_REASON_USAGE, "--stalled-after needs --watch, or a longer --window");
    return 0;
}

static int read_flags(sampling *s, oc_error *err) {
    s->watch = oc_cli_flag(s->cli, "watch") != NULL;
    s->window = s->watch ? WATCH_WINDOW : 0;
    if (oc_cli_duration(&s->window, s->cli, "window", err) < 0)
        return -1;
    if (oc_cli_flag(s->cli, "window") != NULL && s->window < OC_SECOND)
        return oc_fail(err, OC_REASON_USAGE, "--window must be at least 1s");
    bool named = s->cli->arguments.len > 0;
    s->query = (oc_lag_query){.groups = s->cli->arguments,
                              .time_lag = named,
                              .most_reads = named ? READS_FOR_TIME_LAG : READS_FOR_VERDICTS,
                              .once = s->window == 0,
                              .expected = oc_usual_expectations(s->window)};
    s->query.expected.drain_hook = oc_cli_flag(s->cli, "drain");
    s->query.expected.skipped_topic = oc_cli_flag(s->cli, "keep-skipped");
    return choose_patience(&s->query.expected, s, err);
}

/* The ledger knows each group's drain hook. The verdict must not wait for a forge that is down, so
 * only a copy in the cache is used. */
static oc_ledger *cached_ledger(const sampling *s, const oc_config *config) {
    oc_ledger *ledger = NULL;
    oc_error ignored;
    if (s->window > 0 && s->query.expected.drain_hook == NULL && config->state.url != NULL &&
        oc_ledger_open(&ledger, oc_all_kinds, config, &ignored) == 0)
        (void)oc_ledger_load_cached(ledger, &ignored);
    return ledger;
}

static void recall_hooks(oc_lag_query *query, const oc_ledger_view *view,
                         const oc_cluster_config *cluster, oc_arena *arena) {
    oc_map latest = {0};
    oc_texts groups = {0};
    OC_EACH (each, view->records) {
        const oc_status *status = &(*each)->status;
        if ((*each)->drain.hook == NULL || status->group == NULL ||
            !oc_text_equal(status->cluster, cluster->name))
            continue;
        const oc_record *known = oc_map_get(&latest, status->group);
        if (known == NULL)
            OC_PUSH(arena, groups, status->group);
        if (known == NULL || known->first_seen <= (*each)->first_seen)
            oc_map_put(&latest, status->group, *each, arena);
    }
    OC_SORT(groups, oc_by_name);
    OC_EACH (group, groups) {
        const oc_record *record = oc_map_get(&latest, *group);
        OC_PUSH(arena, query->exceptions,
                (oc_group_expectations){oc_text_copy(arena, *group), query->expected});
        OC_LAST(query->exceptions)->expected.drain_hook = oc_text_copy(arena, record->drain.hook);
    }
}

static int choose_clusters(sampling *s, oc_error *err) {
    oc_config *config = OC_NEW(s->cli->arena, oc_config);
    const oc_cluster_config *only = NULL;
    if (oc_cli_config(config, s->cli, s->cli->arena, err) < 0)
        return -1;
    bool all = config->clusters.len > 1 && oc_cli_flag(s->cli, "cluster") == NULL;
    if (!all && oc_cli_cluster(&only, s->cli, config, err) < 0)
        return -1;
    s->query.unnamed = config->cluster_from_flags;
    oc_ledger *ledger = cached_ledger(s, config);
    OC_EACH (cluster, config->clusters) {
        if (!all && cluster != only)
            continue;
        OC_PUSH(s->cli->arena, s->targets,
                (target){.sampler = oc_sampler_new(), .query = s->query});
        if (ledger != NULL)
            recall_hooks(&OC_LAST(s->targets)->query, oc_ledger_current(ledger), cluster,
                         s->cli->arena);
        oc_sampler_configure(OC_LAST(s->targets)->sampler, cluster, config->timeout);
    }
    oc_ledger_free(ledger);
    return 0;
}

static void forget_sample(const target *cluster) {
    if (cluster->lag != NULL)
        oc_arena_free(cluster->lag->arena);
}

static void sample_cluster(void *item, oc_arena *unused) {
    (void)unused;
    target *cluster = item;
    forget_sample(cluster);
    cluster->lag = oc_sampler_take(cluster->sampler, &cluster->query);
}

static void require_match(sampling *s, const char *pattern) {
    oc_arena *arena = s->sample_arena;
    oc_texts known = {0};
    OC_EACH (cluster, s->targets) {
        if (cluster->lag->fault.reason || cluster->lag->unlisted.reason)
            return; /* It may be there. */
        OC_EACH (group, cluster->lag->groups)
            if (oc_glob_name(pattern, group->name))
                return;
        OC_EACH (name, cluster->lag->listed)
            OC_PUSH(arena, known, *name);
    }
    const char *message =
        oc_format(arena, "no group matches \"%s\"%s", pattern, oc_suggest(arena, pattern, known));
    OC_PUSH(arena, s->report.errors,
            (oc_problem){.reason = OC_REASON_UNKNOWN_GROUP, .message = message});
}

static void take_sample(sampling *s) {
    oc_arena_free(s->sample_arena);
    s->sample_arena = oc_arena_new();
    s->report = (oc_lag_report){.several_clusters = s->targets.len > 1};
    OC_PARALLEL(sample_cluster, s->targets, s->sample_arena);
    OC_EACH (cluster, s->targets)
        oc_lag_report_add(&s->report, cluster->lag, s->sample_arena);
    OC_EACH (pattern, s->query.groups)
        require_match(s, *pattern);
}

static void print_report(const sampling *s, FILE *out) {
    oc_lag_print(out, &s->report,
                 (oc_lag_style){.output = s->cli->output,
                                .colour = oc_wants_colour(stdout),
                                .summary = oc_cli_flag(s->cli, "summary") != NULL ||
                                           (s->watch && s->query.groups.len == 0 &&
                                            s->cli->output != OC_OUTPUT_JSON),
                                .one_line = s->watch});
}

static void show(const sampling *s) {
    oc_progress_end();
    print_report(s, stdout);
    if (s->watch && s->cli->output != OC_OUTPUT_JSON)
        putchar('\n');
    fflush(stdout);
    OC_EACH (error, s->report.errors)
        oc_log(OC_LOG_ERROR, "%s", error->message);
}

/* Draws over the last frame, and leaves out what would wrap or scroll. */
static void redraw(const sampling *s, unsigned rows) {
    oc_arena *arena = s->sample_arena;
    oc_capture capture;
    FILE *frame = oc_capture_begin(&capture);
    oc_time now = oc_clock_now();
    fprintf(frame, "%s, over the last %s. Ctrl-C stops.\n\n",
            oc_time_text(arena, now - now % OC_SECOND), oc_duration_text(arena, s->window));
    OC_EACH (error, s->report.errors)
        fprintf(frame, "error: %s\n", oc_text_clean(arena, error->message, SIZE_MAX));
    print_report(s, frame);
    const char *line = oc_capture_end(&capture, arena).data;
    FILE *screen = oc_capture_begin(&capture); /* A line at a time would flicker. */
    fputs("\033[H\033[?7l", screen);
    for (unsigned row = 1; row < rows && *line != '\0'; row++) {
        size_t len = strcspn(line, "\n");
        fprintf(screen, "\033[K%.*s\n", (int)len, line);
        line += len + (line[len] == '\n');
    }
    fputs("\033[J\033[?7h", screen);
    fputs(oc_capture_end(&capture, arena).data, stdout);
    fflush(stdout);
}

static void show_frame(const sampling *s) {
    struct winsize size = {0};
    if (s->cli->output == OC_OUTPUT_TABLE && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 &&
        size.ws_row > 0)
        redraw(s, size.ws_row);
    else
        show(s);
}

/* A first Ctrl-C ends the window with what has been seen; a second does not wait for the broker. */
static void on_signal(int number) {
    if (number == SIGHUP || oc_stop_requested())
        oc_signals_pass_on(number);
    else
        oc_stop_request();
}

/* False if it was interrupted. */
static bool sleep_until(oc_duration moment) {
    while (!oc_stop_requested() && oc_clock_uptime() < moment)
        oc_signals_wait(moment);
    return !oc_stop_requested();
}

static void keep_sampling(sampling *s) {
    oc_signals_catch(on_signal);
    oc_duration step = OC_MAX(s->window / OC_WINDOW_STEPS, SHORTEST_STEP);
    step = s->watch ? OC_MIN(step, LONGEST_WATCH_STEP) : step;
    oc_duration now = oc_clock_uptime(), next = now, end = s->watch ? INT64_MAX : now + s->window;
    while (next < end) {
        if (s->watch)
            show_frame(s);
        else
            oc_progress("watching for %s more",
                        oc_duration_rough(s->sample_arena, (end - next) / OC_SECOND * OC_SECOND));
        now = oc_clock_uptime();
        next = OC_MAX(next + step, now);
        if (ferror(stdout) || !sleep_until(OC_MIN(next, end)))
            return;
        take_sample(s);
    }
}

static bool is_misconfigured(const sampling *s) {
    return OC_ANY(error, s->report.errors, error->reason == OC_REASON_INVALID_CONFIG);
}

static oc_exit exit_status(const sampling *s) {
    if (s->report.errors.len > 0)
        return is_misconfigured(s) ? OC_EXIT_USAGE : OC_EXIT_NEEDS_PERSON;
    if (oc_cli_flag(s->cli, "exit-code") == NULL)
        return OC_EXIT_OK;
    bool any_bad = false;
    OC_EACH (group, s->report.groups) {
        if (oc_lag_is_incomplete(*group))
            return OC_EXIT_NEEDS_PERSON;
        any_bad |= oc_verdict_is_bad((*group)->health.verdict);
    }
    return any_bad ? OC_EXIT_WORK_REMAINS : OC_EXIT_OK;
}

static oc_exit run(oc_cli *cli) {
    if (oc_cli_flag(cli, "from") != NULL)
        return oc_lag_from(cli);
    sampling s = {.cli = cli};
    oc_error err;
    if (read_flags(&s, &err) < 0 || choose_clusters(&s, &err) < 0)
        return oc_cli_fail(cli, &err);
    take_sample(&s);
    bool hopeless =
        s.report.groups.len == 0 && s.report.errors.len > 0 && (!s.watch || is_misconfigured(&s));
    if (s.window > 0 && !hopeless)
        keep_sampling(&s);
    if (!s.watch || hopeless)
        show(&s);
    oc_exit status = exit_status(&s);
    OC_EACH (cluster, s.targets) {
        oc_sampler_free(cluster->sampler);
        forget_sample(cluster);
    }
    oc_arena_free(s.sample_arena);
    return status;
}

static const oc_flag flags[] = {
    {"window", 0, "DURATION", .help = "watch for this long before judging; default: one sample"},
    {"watch", 'w', NULL, .help = "keep judging the last window, 1m by default, until Ctrl-C"},
    {"stalled-after", 0, "DURATION", .help = "how long a commit or a transaction may stand still"},
    {"from", 0, "URL", .help = "ask the controller there, which has watched for longer"},
    {"drain", 0, "HOOK", .help = "the hook to name in the request that skips a record"},
    {"keep-skipped", 0, "TOPIC", .help = "where that request keeps the record"},
    {"summary", 0, NULL, .help = "leave out the partitions"},
    {"cluster", 0, "NAME", .help = "only this cluster; default: all"},
    {"exit-code", 0, NULL,
     .help = "exit with 3 if a verdict is bad, or 1 if a group is unreadable"},
    {0}};

const oc_command oc_command_lag = {
    .name = "lag",
    .arguments = "[GROUP...]",
    .most = SIZE_MAX,
    .summary = "show each group's lag, with a verdict and advice",
    .details = "A GROUP may be a glob. Groups that you name also get their time lag.\n\n"
               "  offsetctl lag -b localhost:9092\n"
               "  offsetctl lag 'billing*' --window 2m\n",
    .flags = flags,
    .run = run};
