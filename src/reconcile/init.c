/* Creating the ledger, and pinning clusters in it. */
#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"
#include "offsetctl/base/thread.h"
#include "offsetctl/kinds.h"
#include "offsetctl/reconcile.h"
#include "rows.h"
#include "source.h"
#include "update.h"

typedef struct {
    const oc_cluster_config *cluster;
    oc_duration timeout;
    oc_cluster_info info;
    int rc;
    oc_error err;
} identity;

static void identify(void *item, oc_arena *arena) {
    identity *in = item;
    oc_broker *broker = NULL;
    in->rc = -1;
    if (oc_config_require(in->cluster->unresolved, &in->err) == 0 &&
        oc_broker_open(&broker, in->cluster, in->timeout, &in->err) == 0)
        in->rc = broker->ops->identify(&in->info, broker, arena, &in->err);
    oc_broker_close(broker);
}

static void pin_clusters(oc_update *update, oc_report *report) {
    OC_VEC(identity) all = {0};
    OC_EACH (cluster, update->config->clusters)
        OC_PUSH(update->arena, all,
                (identity){.cluster = cluster, .timeout = update->config->timeout});
    OC_PARALLEL(identify, all, update->arena);
    OC_EACH (each, all) {
        if (each->rc == 0)
            OC_PUSH(update->arena, update->change.clusters,
                    (oc_cluster_record){.name = each->cluster->name,
                                        .id = each->info.id,
                                        .brokers = each->info.brokers});
        else
            OC_PUSH(update->arena, report->warnings,
                    oc_format(update->arena, "cluster \"%s\" is pinned when it first answers: %s",
                              each->cluster->name, each->err.message));
    }
}

static oc_status status_of(const oc_manifest *manifest, const oc_config *config) {
    const oc_cluster_config *only = oc_config_cluster(config, NULL);
    oc_status status = oc_status_of_manifest(manifest);
    if (status.cluster == NULL && only != NULL && status.group != NULL)
        status.cluster = only->name;
    return status;
}

static oc_record *skip(oc_update *update, oc_status status) {
    status.phase = OC_PHASE_SKIPPED;
    status.reason = OC_REASON_PRE_EXISTING;
    status.message = "it was in the repository before the ledger, so it may have run already";
    oc_record *record = oc_update_edit(update, status.kind, status.name);
    oc_update_set_status(update, record, &status, NULL);
    return record;
}

static int read_pin(oc_source_pin *out, const oc_config *config, oc_arena *arena, oc_error *err) {
    oc_source *source = NULL;
    int rc = -1;
    if (oc_source_open(&source, oc_config_git(config), err) == 0)
        rc = oc_source_fetch(&out->commit, source, arena, err);
    if (rc == 0)
        out->url = oc_text_copy(arena, oc_source_identity(source));
    oc_source_free(source);
    return rc;
}

/* What is on the manifest branch. */
typedef struct {
    const char *revision;
    oc_manifests manifests;
    oc_map merged_at;
} branch;

static int read_branch(branch *out, const oc_update *update, oc_error *err) {
    oc_arena *arena = update->arena;
    oc_source *source = NULL;
    const char *path = update->config->source_path;
    int rc = -1;
    if (oc_source_open(&source, oc_config_git(update->config), err) == 0 &&
        oc_source_fetch(&out->revision, source, arena, err) == 0 &&
        oc_read_manifests(&out->manifests, source, out->revision, path, arena, err) == 0)
        rc = oc_find_merge_times(&out->merged_at, source, out->revision, path, &out->manifests,
                                 oc_ledger_current(update->ledger), arena, err);
    oc_source_free(source);
    return rc;
}

static bool is_stale(const oc_manifest *manifest, const branch *found, const oc_update *update) {
    const oc_record *record =
        oc_view_record(oc_ledger_current(update->ledger), manifest->kind, manifest->name);
    if (record != NULL)
        return record->status.reason == OC_REASON_STALE;
    const oc_time *merged_at = oc_map_get(
        &found->merged_at, oc_resource_key(update->arena, manifest->kind, manifest->name));
    return merged_at != NULL && oc_is_stale(manifest, *merged_at, update->now);
}

/* A request that the ledger knows is not stale, and its time to wait begins now. */
static int admit_existing(oc_update *update, bool only_stale, oc_error *err) {
    branch found;
    if (read_branch(&found, update, err) < 0)
        return -1;
    OC_EACH (manifest, found.manifests.valid) {
        if (!manifest->kind->once || (only_stale && !is_stale(manifest, &found, update)))
            continue;
        oc_status status = status_of(manifest, update->config);
        status.phase = OC_PHASE_WAITING;
        status.reason = OC_REASON_PRE_EXISTING;
        status.message = "init --run-existing has let it run";
        oc_record *record = oc_update_edit(update, status.kind, status.name);
        record->first_seen = update->now;
        oc_update_set_status(update, record, &status, NULL);
    }
    return 0;
}

static int read_existing(oc_update *update, oc_report *report, oc_error *err) {
    oc_arena *arena = update->arena;
    branch found;
    if (read_branch(&found, update, err) < 0)
        return -1;
    report->revision = found.revision;
    oc_manifests manifests = found.manifests;
    const oc_problem *obscure = oc_manifests_obscuring_error(&manifests);
    if (obscure != NULL)
        return oc_fail(err, OC_REASON_INVALID_MANIFEST,
                       "no ledger was created, because a request that has run already may hide in "
                       "a broken file. Mend or delete it: %s: %s",
                       oc_position_text(arena, obscure->at), obscure->message);
    /* Broken requests are skipped too, because mending an old request's typo must not run it. */
    OC_EACH (manifest, manifests.valid)
        if (manifest->kind->once)
            skip(update, status_of(manifest, update->config))->digest = manifest->digest;
    OC_EACH (kind, oc_all_kinds) {
        if (!kind->once)
            continue;
        oc_broken_requests broken = oc_manifests_invalid(&manifests, kind, update->arena);
        OC_EACH (each, broken)
            skip(update, (oc_status){.kind = kind, .name = each->name, .file = each->at.file});
    }
    OC_EACH (problem, manifests.errors)
        OC_PUSH(arena, report->warnings, oc_problem_text(arena, problem));
    return 0;
}

static int leave_alone(oc_report *out, oc_arena *arena) {
    *out = (oc_report){.style = OC_REPORT_RESULT};
    OC_PUSH(arena, out->warnings, "the ledger exists already, and was left as it is");
    return 0;
}

static int admit_stale(oc_update *update, void *unused, oc_error *err) {
    (void)unused;
    return admit_existing(update, true, err);
}

int oc_admin_init(oc_report *out, oc_ledger *ledger, const oc_config *config, bool run_existing,
                  oc_arena *arena, oc_error *err) {
    *out = (oc_report){.style = OC_REPORT_RESULT};
    oc_update update = {.ledger = ledger, .config = config, .now = oc_clock_now(), .arena = arena};
    if (oc_ledger_refresh(ledger, err) == 0) {
        if (run_existing && oc_update_commit(&update, admit_stale, NULL, err) != OC_SWAP_WON)
            return -1;
        return update.records.len > 0 ? 0 : leave_alone(out, arena);
    }
    if (err->reason != OC_REASON_LEDGER_MISSING)
        return -1;
    update.change.subject = "Create the ledger";
    if (!run_existing && read_existing(&update, out, err) < 0)
        return -1;
    if (run_existing && admit_existing(&update, false, err) < 0) /* There may be no branch yet. */
        OC_PUSH(arena, out->warnings, oc_format(arena, "no request was read: %s", err->message));
    oc_error no_manifests_yet; /* Then the controller's first commit pins them. */
    (void)read_pin(&update.change.source, config, arena, &no_manifests_yet);
    pin_clusters(&update, out);
    oc_swap push = oc_ledger_create(ledger, oc_update_change(&update), err);
    if (push != OC_SWAP_WON)
        return push == OC_SWAP_LOST ? leave_alone(out, arena) : -1;
    oc_log(OC_LOG_INFO, "created the ledger on branch %s; protect it from force-push and deletion",
           config->state.branch);
    if (!run_existing)
        oc_rows_from_ledger(out, oc_ledger_current(ledger), 0, arena);
    return 0;
}

static int repin_cluster(oc_update *update, void *context, oc_error *err) {
    (void)err;
    oc_cluster_record record = *(const oc_cluster_record *)context;
    const oc_cluster_record *old = oc_view_cluster(update->base, record.name);
    if (old != NULL && oc_text_equal(old->id, record.id))
        record.broadcasting = old->broadcasting;
    update->change.subject = oc_format(update->arena, "Repin cluster %s", record.name);
    OC_PUSH(update->arena, update->change.clusters, record);
    return 0;
}

int oc_admin_repin(oc_report *out, oc_ledger *ledger, const oc_config *config, const char *cluster,
                   oc_arena *arena, oc_error *err) {
    *out = (oc_report){.style = OC_REPORT_RESULT};
    identity in = {.timeout = config->timeout};
    in.cluster = oc_config_cluster(config, config->cluster_from_flags ? NULL : cluster);
    if (in.cluster == NULL)
        return oc_fail(err, OC_REASON_USAGE, "--repin: no cluster \"%s\"; the config has %s",
                       cluster, oc_texts_join(arena, oc_config_cluster_names(config, arena), 10));
    identify(&in, arena);
    if (in.rc < 0)
        return oc_fail(err, in.err.reason, "%s", in.err.message);
    oc_update update = {.ledger = ledger, .config = config, .arena = arena};
    oc_cluster_record record = {.name = cluster, .id = in.info.id, .brokers = in.info.brokers};
    if (oc_ledger_refresh(ledger, err) < 0 ||
        oc_update_commit(&update, repin_cluster, &record, err) != OC_SWAP_WON)
        return -1;
    oc_log(OC_LOG_INFO, "pinned cluster \"%s\" to %s", cluster,
           in.info.id != NULL ? in.info.id : oc_texts_join(arena, in.info.brokers, SIZE_MAX));
    return 0;
}

static int repin_source(oc_update *update, void *pin, oc_error *err) {
    (void)err;
    update->change.subject = "Repin the source";
    update->change.source = *(const oc_source_pin *)pin;
    return 0;
}

int oc_admin_repin_source(oc_report *out, oc_ledger *ledger, const oc_config *config,
                          oc_arena *arena, oc_error *err) {
    *out = (oc_report){.style = OC_REPORT_RESULT};
    oc_update update = {.ledger = ledger, .config = config, .arena = arena};
    oc_source_pin pin;
    if (read_pin(&pin, config, arena, err) < 0 || oc_ledger_refresh(ledger, err) < 0 ||
        oc_update_commit(&update, repin_source, &pin, err) != OC_SWAP_WON)
        return -1;
    oc_log(OC_LOG_INFO,
           "pinned the source to %s; unfinished requests that it lacks will be cancelled", pin.url);
    return 0;
}
