/* The controller's life: its start, a new config, and leaving with nothing half done. */
#include "apply.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/key.h"
#include "offsetctl/base/log.h"
#include "state.h"

#define PATIENCE_WITH_RECEIVERS (5 * OC_SECOND)

static void disconnect(oc_controller *c) {
    oc_reviews_clear(&c->reviews);
    oc_notifier_free(c->notifier);
    oc_clusters_free(c->clusters);
    oc_ledger_free(c->ledger);
    oc_source_free(c->source);
}

/* Or a bad key would show only when the first request is due. */
static int check_signing_key(const char *file, oc_error *err) {
    oc_private_key *key = NULL;
    int rc = file != NULL ? oc_key_read(&key, file, err) : 0;
    oc_key_free(key);
    return rc < 0 ? oc_wrap(err, "state.signingKeyFile") : 0;
}

/* Replaces all that borrows the config, or nothing. */
static int connect_to(oc_controller *c, const oc_config *config, oc_error *err) {
    oc_controller next = {0};
    if (check_signing_key(config->commits.signing_key_file, err) < 0 ||
        oc_source_open(&next.source, oc_config_git(config), err) < 0 ||
        oc_ledger_open(&next.ledger, oc_all_kinds, config, err) < 0 ||
        oc_notifier_new(&next.notifier, config, err) < 0) {
        disconnect(&next);
        return -1;
    }
    oc_tasks_interrupt(&c->tasks);
    c->results = oc_results_copy(c->pass_arena, c->results); /* They borrow from the ledger. */
    disconnect(c);
    c->config = c->drains.config = config;
    c->source = next.source;
    c->ledger = next.ledger;
    c->notifier = next.notifier;
    c->clusters = oc_clusters_new(config, config->quiet_period);
    c->snapshots.due_at = 0;
    c->revision = NULL;
    c->plan = (oc_plan){0};
    c->result = (oc_pass_result){.report.style = OC_REPORT_RESULT};
    c->wake_at = oc_clock_uptime();
    return 0;
}

int oc_controller_new(oc_controller **out, const oc_config *config, oc_error *err) {
    oc_arena *own = oc_arena_new();
    oc_controller *c = OC_NEW(own, oc_controller);
    *c = (oc_controller){.own = own, .owner = oc_random_id(own), .started = oc_clock_now()};
    c->drains.owner = c->owner;
    c->pass_arena = oc_arena_new();
    int rc = connect_to(c, config, err);
    *out = rc == 0 ? c : NULL;
    if (rc < 0)
        oc_controller_free(c);
    return rc;
}

void oc_controller_free(oc_controller *c) {
    if (c == NULL)
        return;
    oc_snapshot_work_clear(&c->snapshots);
    oc_tasks_clear(&c->tasks);
    oc_drains_clear(&c->drains);
    disconnect(c);
    oc_follow_ups_clear(&c->follow_ups);
    oc_rewinds_clear(&c->rewinds);
    oc_ledger_times_clear(&c->times);
    oc_arena_free(c->manifests_arena);
    oc_arena_free(c->pass_arena);
    oc_arena_free(c->own);
}

void oc_controller_announce(oc_controller *c, const oc_announcement *announcement) {
    bool is_announced =
        OC_ANY(each, c->announcements,
               each->kind == announcement->kind && oc_text_equal(each->name, announcement->name));
    if (is_announced)
        return;
    oc_announcement copy = *announcement;
    copy.name = oc_text_copy(c->pass_arena, copy.name);
    copy.verdict = oc_text_copy(c->pass_arena, copy.verdict);
    copy.advice = oc_text_copy(c->pass_arena, copy.advice);
    OC_PUSH(c->pass_arena, c->announcements, copy);
}

void oc_controller_show_rewind(oc_controller *c, const oc_rewind *rewind) {
    oc_rewinds_add(&c->rewinds, rewind);
}

void oc_controller_show_trails(oc_controller *c, oc_group_trails trails) {
    c->trails = trails;
}

void oc_controller_follow_resets(oc_controller *c) {
    c->follow_ups.enabled = true;
}

void oc_controller_keep_snapshots(oc_controller *c) {
    c->snapshots.in_background = true;
}

static bool is_busy(const oc_controller *c) {
    if (c->awaits_lease || oc_apply_is_under_way(c->clusters))
        return true;
    if (!c->result.fresh)
        return oc_results_pending(&c->results, oc_clock_uptime()) ||
               oc_tasks_leased(&c->tasks, c->config);
    bool busy = oc_drains_busy(&c->drains) || oc_reviews_are_due(&c->reviews) ||
                (c->wake_at != 0 && c->wake_at <= c->plan.in.uptime);
    for (size_t i = 0; i < c->plan.items.len; i++)
        busy |= oc_action_is_under_way(c->outcomes[i].action);
    return busy;
}

const oc_pass_result *oc_controller_pass(oc_controller *c, oc_pass_kind kind) {
    c->result.fetched = false;
    oc_snapshot_work_collect(&c->snapshots, 0);
    if (kind == OC_PASS_FETCH || oc_snapshot_work_due_in(&c->snapshots, c->result.fresh) == 0 ||
        oc_watch_finds_work(c)) {
        oc_pass_run(c);
        if (c->snapshots.in_background && c->result.fresh)
            oc_snapshot_work_start(&c->snapshots, &c->plan);
    }
    oc_snapshot_work_show(&c->snapshots, &c->result, c->pass_arena);
    c->trails = c->plan.in.trails = (oc_group_trails){0};
    oc_tasks_show(&c->tasks, &c->result.report);
    c->result.watch_in = oc_watch_due_in(c);
    c->result.busy = is_busy(c);
    c->result.notify_failures = oc_notifier_count(c->notifier).failed_tries;
    return &c->result;
}

static void record_starts(oc_controller *c, oc_update *update) {
    const oc_ledger_view *view = oc_ledger_current(c->ledger);
    oc_hooks_progress all = oc_drains_progress(&c->drains, view, update->arena);
    OC_EACH (progress, all) {
        const oc_hold *hold = oc_view_hold(view, progress->hook);
        if (hold != NULL && progress->state == OC_HOLD_STARTED)
            OC_PUSH(update->arena, update->change.released, hold->hook);
        if (hold == NULL || progress->state != OC_HOLD_START_FAILED)
            continue;
        oc_hold failed = *hold;
        failed.failure = progress->detail;
        OC_EACH (row, c->result.report.rows)
            OC_EACH (holder, failed.holders)
                if (holder->kind == row->status.kind &&
                    oc_text_equal(holder->name, row->status.name)) {
                    row->status = oc_hold_failure_status(&failed, row->status, c->pass_arena);
                    row->old = false;
                }
        if (hold->failure == NULL)
            OC_PUSH(update->arena, update->change.holds, failed);
    }
}

static int put_deliveries(oc_update *update, void *controller, oc_error *err) {
    (void)err;
    oc_controller *c = controller;
    oc_outbox_record(c->notifier, update, c->leaving);
    if (c->leaving)
        record_starts(c, update);
    return 0;
}

/* If this fails, the leases run out and another process sees to it. */
static void record_deliveries_and_starts(oc_controller *c) {
    oc_error err;
    if (!c->result.fresh && oc_ledger_refresh(c->ledger, &err) < 0)
        return;
    oc_update update = oc_controller_update(c);
    if (oc_update_commit(&update, put_deliveries, c, &err) != OC_SWAP_WON && c->result.fresh)
        oc_log(OC_LOG_WARNING, "deliveries and restarts could not be recorded in the ledger");
}

int oc_controller_reconfigure(oc_controller *c, const oc_config *config, oc_error *err) {
    oc_clusters_finish(c->clusters);
    if (oc_pass_collect_outcomes(c))
        oc_controller_wake(c, oc_clock_uptime());
    oc_notifier_flush(c->notifier, OC_SECOND);
    record_deliveries_and_starts(c); /* Or the new notifier would send them again. */
    return connect_to(c, config, err);
}

bool oc_controller_may_use_old_configs(const oc_controller *c) {
    return c->snapshots.job != NULL || c->drains.runs != NULL || c->tasks.first != NULL;
}

/* A write that only awaits its confirmation is seen through, or it would end in doubt. A
 * recovery gives up its lease, so that the next process need not wait for it. */
static void confirm_writes(oc_controller *c) {
    oc_clusters_finish(c->clusters);
    c->clusters->patient = true;
    bool collected = oc_pass_collect_outcomes(c);
    oc_duration last = 0, limit = oc_clock_uptime() + c->config->quiet_period;
    OC_EACH (memory, c->memories)
        if (c->result.fresh && memory->attempt != NULL && memory->settle_at <= limit)
            last = OC_MAX(last, memory->settle_at);
    if (last == 0 && !collected && !oc_results_pending(&c->results, 0) &&
        !oc_tasks_leased(&c->tasks, c->config)) {
        /* Intents that were given up may have landed after all. A pass would replace the report's
         * error. */
        oc_error ignored;
        if (c->results.len > 0 && oc_ledger_refresh(c->ledger, &ignored) == 0)
            (void)oc_results_save(&c->results, oc_controller_update(c), &ignored);
        return;
    }
    oc_clock_sleep(OC_MAX(last - oc_clock_uptime(), 0) + 1);
    c->leaving = true;
    oc_pass_run(c);
}

const oc_pass_result *oc_controller_finish(oc_controller *c) {
    oc_tasks_stop(&c->tasks);
    confirm_writes(c);
    oc_drains_release_own(&c->drains, oc_ledger_current(c->ledger));
    oc_notifier_flush(c->notifier, OC_MIN(c->config->timeout, PATIENCE_WITH_RECEIVERS));
    oc_deliveries counts = oc_notifier_count(c->notifier);
    if (counts.pending + counts.failing > 0)
        OC_PUSH(
            c->pass_arena, c->result.report.warnings,
            oc_format(c->pass_arena, "%s undelivered; the next run tries again",
                      oc_plural(c->pass_arena, counts.pending + counts.failing, "notification")));
    c->leaving = true;
    record_deliveries_and_starts(c);
    oc_drains_wait(&c->drains, INT64_MAX);
    return &c->result;
}

const oc_pass_result *oc_controller_take_snapshots(oc_controller *c) {
    if (c->result.fresh && !oc_stop_requested())
        oc_snapshot_work_start(&c->snapshots, &c->plan);
    oc_snapshot_work_collect(&c->snapshots, -1);
    oc_snapshot_work_show(&c->snapshots, &c->result, c->pass_arena);
    return &c->result;
}
