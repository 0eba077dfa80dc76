#include <signal.h>

#include "cli.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"
#include "offsetctl/reconcile.h"
#include "offsetctl/report.h"

#define LONGEST_NAP (INT64_C(200))

static const oc_flag flags[] = {
    {"wait", 0, "DURATION", "go on until nothing waits, for at most this long", false}, {0}};

static void on_signal(int number) {
    (void)number;
    oc_stop_request();
}

static void catch_signals(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
}

static const oc_status *first_waiting(const oc_report *report, size_t *count) {
    const oc_status *first = NULL;
    *count = 0;
    OC_EACH (row, report->rows)
        if (oc_status_is_work(&row->status, report->style) && (*count)++ == 0)
            first = &row->status;
    return first;
}

static void show_progress(const oc_status *first, size_t count, oc_duration elapsed) {
    oc_arena *arena = oc_arena_new();
    oc_progress("[%s] %s%s: %s: %s", oc_duration_rough(arena, elapsed / OC_SECOND * OC_SECOND),
                first->name, count > 1 ? oc_format(arena, " and %zu more", count - 1) : "",
                oc_phase_text(arena, first), first->message != NULL ? first->message : "");
    oc_arena_free(arena);
}

/* What this process has begun, such as a quiet period or a drain, it sees through, whatever
 * --wait says. */
static void converge(oc_controller *controller, oc_duration wait, oc_duration fetch_every) {
    oc_duration began = oc_clock_uptime();
    const oc_pass_result *result = oc_controller_pass(controller, OC_PASS_FETCH);
    oc_duration passed = oc_clock_uptime(), fetched = passed;
    while (!oc_stop_requested()) {
        size_t count;
        const oc_status *first = first_waiting(&result->report, &count);
        oc_duration now = oc_clock_uptime(), due = fetched + fetch_every;
        if (!result->busy && (first == NULL || now - began >= wait))
            return;
        if (first != NULL)
            show_progress(first, count, now - began);
        oc_pass_kind kind = now >= due ? OC_PASS_FETCH : OC_PASS_WATCH;
        if (result->watch_in != OC_UNSET)
            due = OC_MIN(due, passed + result->watch_in);
        if (now < due) {
            oc_clock_sleep(OC_MIN(due - now, LONGEST_NAP));
            continue;
        }
        result = oc_controller_pass(controller, kind);
        passed = oc_clock_uptime();
        fetched = result->fetched ? passed : fetched;
    }
}

static oc_exit run(oc_cli *cli) {
    oc_config config;
    oc_controller *controller;
    oc_duration wait = 0;
    oc_error err;
    if (oc_cli_duration(&wait, cli, "wait", &err) < 0 ||
        oc_cli_config_with_cluster(&config, cli, &err) < 0 ||
        oc_controller_new(&controller, &config, &err) < 0)
        return oc_cli_fail(cli, &err);
    catch_signals();
    converge(controller, wait, OC_MAX(config.interval, OC_SECOND));
    oc_exit status = oc_cli_report(cli, &oc_controller_finish(controller)->report, true);
    fflush(stdout);
    oc_controller_free(controller);
    return status;
}

const oc_command oc_command_reconcile = {
    .name = "reconcile",
    .summary = "apply what is due, once: for cron and CI",
    .details =
        "It waits out the quiet period, and sees through any drain or recovery that it begins.\n"
        "It exits with 3 if something still waits.",
    .flags = flags,
    .run = run};
