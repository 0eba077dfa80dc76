#include "offsetctl/serve.h"

#include "bell.h"
#include "error_log.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"
#include "routes.h"
#include "schedule.h"

typedef struct {
    const oc_serve_options *options;
    oc_arena *config_arena;
    oc_arena *old_configs; /* Calls that began before a reload still use them. */
    const oc_config *config;
    oc_controller *controller;
    oc_server *server, *webhook_server;
    oc_board board;
    oc_schedule schedule;
    oc_error_log errors;
} service;

static int load_config(const oc_config **out, const oc_serve_options *options, oc_arena *arena,
                       oc_error *err) {
    oc_config *config = OC_NEW(arena, oc_config);
    *out = config;
    if (options->load_config(config, options->context, arena, err) < 0)
        return -1;
    return oc_config_require(config->forge.webhook_secret_unresolved, err);
}

/* A secret that is half-way through its rotation must not take a working part away. */
static int check_nothing_lost(const oc_config *next, const oc_config *old, oc_error *err) {
    OC_EACH (cluster, next->clusters) {
        const oc_cluster_config *was = oc_config_cluster(old, cluster->name);
        if ((was == NULL || was->unresolved.reason == OC_REASON_NONE) &&
            oc_config_require(cluster->unresolved, err) < 0)
            return -1;
    }
    OC_EACH (hook, next->hooks) {
        const oc_hook_config *was = oc_config_hook(old, hook->name);
        if ((was == NULL || was->unresolved.reason == OC_REASON_NONE) &&
            oc_config_require(hook->unresolved, err) < 0)
            return -1;
    }
    return 0;
}

static void post_config(oc_board *board, const oc_config *config, bool reload_failed) {
    bool one_repository = oc_text_equal(config->source.url, config->state.url);
    pthread_mutex_lock(&board->lock);
    board->webhook = (oc_webhook_rules){config->forge.webhook_secret, config->source.branch,
                                        one_repository ? config->state.branch : NULL};
    board->allow_hosts = config->allow_hosts;
    board->tally.reload_failed = reload_failed;
    pthread_mutex_unlock(&board->lock);
}

static void reload(service *s) {
    oc_arena *arena = oc_arena_new();
    const oc_config *next = NULL;
    oc_error err;
    if (load_config(&next, s->options, arena, &err) < 0 ||
        check_nothing_lost(next, s->config, &err) < 0 ||
        oc_controller_reconfigure(s->controller, next, &err) < 0) {
        post_config(&s->board, s->config, true);
        oc_log(OC_LOG_ERROR, "keeping the old config: %s", err.message);
        oc_arena_free(arena);
        return;
    }
    if (s->options->listen == NULL && !oc_text_equal(next->listen, s->config->listen))
        oc_log(OC_LOG_WARNING, "the change to `listen` needs a restart");
    if (s->options->webhook_listen == NULL &&
        !oc_text_equal(next->webhook_listen, s->config->webhook_listen))
        oc_log(OC_LOG_WARNING, "the change to `webhookListen` needs a restart");
    post_config(&s->board, next, false);
    oc_monitor_reconfigure(s->board.monitor, next);
    oc_arena_adopt(s->old_configs, s->config_arena);
    if (!oc_controller_may_use_old_configs(s->controller)) {
        oc_arena_free(s->old_configs);
        s->old_configs = oc_arena_new();
    }
    s->config_arena = arena;
    s->config = next;
    s->schedule = (oc_schedule){0};
    oc_log(OC_LOG_INFO, "reloaded the config");
}

/* Every step of a pass has a time limit of its own; this is well past their sum. */
static oc_duration longest_pass(const oc_config *config) {
    oc_duration step = OC_MAX(config->timeout, config->apply_timeout);
    OC_EACH (hook, config->hooks)
        step = OC_MAX(step, hook->timeout);
    return 5 * OC_MINUTE + 10 * step + config->quiet_period;
}

static void pass_on_announcements(service *s) {
    oc_arena *arena = oc_arena_new();
    oc_announcements news = oc_monitor_announcements(s->board.monitor, arena);
    OC_EACH (announcement, news)
        oc_controller_announce(s->controller, announcement);
    oc_arena_free(arena);
}

static void run_pass(service *s, oc_pass_kind kind) {
    oc_board *board = &s->board;
    oc_duration started = oc_clock_uptime();
    pthread_mutex_lock(&board->lock);
    board->stuck_at = started + longest_pass(s->config);
    pthread_mutex_unlock(&board->lock);

    pass_on_announcements(s);
    oc_arena *arena = oc_arena_new();
    oc_controller_show_trails(s->controller, oc_monitor_trails(board->monitor, arena));
    const oc_pass_result *result = oc_controller_pass(s->controller, kind);
    oc_arena_free(arena);
    oc_duration now = oc_clock_uptime();
    oc_monitor_update(board->monitor, result);
    oc_error_log_update(&s->errors, result, now);
    oc_schedule_passed(&s->schedule, kind, result, s->config->interval, now);

    pthread_mutex_lock(&board->lock);
    board->stuck_at = 0;
    oc_tally_pass(&board->tally, kind, result, now - started, oc_clock_now());
    pthread_mutex_unlock(&board->lock);
}

static void loop(service *s) {
    while (!oc_stop_requested()) {
        oc_pass_kind kind;
        oc_duration now = oc_clock_uptime();
        unsigned rung = oc_bell_wait(oc_schedule_next(&kind, &s->schedule, now) - now);
        if (oc_stop_requested())
            return;
        if ((rung & OC_BELL_RELOAD) != 0)
            reload(s);
        if ((rung & OC_BELL_PUSH) != 0)
            oc_schedule_push(&s->schedule);
        now = oc_clock_uptime();
        if (oc_schedule_next(&kind, &s->schedule, now) <= now)
            run_pass(s, kind);
    }
}

static int start_servers(service *s, oc_error *err) {
    const oc_serve_options *options = s->options;
    const char *address = options->listen != NULL ? options->listen : s->config->listen;
    if (oc_server_start(&s->server, address, "listening", oc_routes_answer, &s->board, err) < 0)
        return -1;
    address = options->webhook_listen != NULL ? options->webhook_listen : s->config->webhook_listen;
    if (address == NULL)
        return 0;
    return oc_server_start(&s->webhook_server, address, "taking only webhooks",
                           oc_routes_answer_webhook, &s->board, err);
}

static int start(service *s, oc_error *err) {
    if (load_config(&s->config, s->options, s->config_arena, err) < 0 ||
        oc_controller_new(&s->controller, s->config, err) < 0)
        return -1;
    oc_controller_follow_resets(s->controller);
    oc_log(OC_LOG_INFO, "offsetctl %s: a pass every %s", OC_VERSION,
           oc_duration_text(s->config_arena, s->config->interval));
    OC_EACH (hook, s->config->hooks)
        if (hook->unresolved.reason != OC_REASON_NONE)
            oc_log(OC_LOG_WARNING, "hook \"%s\" cannot run: %s", hook->name,
                   hook->unresolved.message);
    post_config(&s->board, s->config, false);
    s->board.monitor = oc_monitor_start(s->config);
    return start_servers(s, err);
}

static int finish(service *s, oc_error *err) {
    const oc_pass_result *result = oc_controller_finish(s->controller);
    oc_error_log_update(&s->errors, result, oc_clock_uptime());
    OC_EACH (row, result->report.rows)
        if (row->status.reason == OC_REASON_RESTART_FAILED)
            return oc_fail(err, OC_REASON_RESTART_FAILED,
                           "the consumers of %s are still stopped; the next controller tries again",
                           row->status.name);
    return 0;
}

static void release(service *s) {
    oc_server_stop(s->webhook_server);
    oc_server_stop(s->server);
    if (s->board.monitor != NULL)
        oc_monitor_stop(s->board.monitor);
    oc_controller_free(s->controller);
    oc_error_log_clear(&s->errors);
    oc_tally_clear(&s->board.tally);
    oc_arena_free(s->old_configs);
    oc_arena_free(s->config_arena);
}

int oc_serve(const oc_serve_options *options, oc_error *err) {
    service s = {.options = options,
                 .config_arena = oc_arena_new(),
                 .old_configs = oc_arena_new(),
                 .board.lock = PTHREAD_MUTEX_INITIALIZER};
    oc_bell_install();
    int rc = start(&s, err);
    if (rc == 0) {
        loop(&s);
        rc = finish(&s, err);
    }
    release(&s);
    oc_bell_remove();
    return rc;
}
