/* A kind that the planner has never heard of, with neither a group nor a cluster. */
#include "planning.h"

static void propose(oc_plan *plan, oc_plan_item *item) {
    item->status.skipped = 5;
    if (oc_item_check_limits(plan, item, &item->status))
        item->status.message = "moves a connector";
}

static void finish(oc_plan *plan, oc_plan_item *item) {
    if (item->action != OC_ACTION_WRITE)
        return;
    oc_item_set(plan, item, OC_PHASE_APPLYING, OC_REASON_NONE, "its worker has begun");
    item->action = OC_ACTION_AWAIT;
}

static const oc_planner planner = {.propose = propose, .finish = finish};
static const oc_kind connector = {
    .name = "Connector", .once = true, .subject = "connector", .planner = &planner};

/* Plans two such requests, under a config with two clusters and that entry. */
static const char *plan_under(oc_policy_entry entry, bool dry_run) {
    oc_manifests manifests = {0};
    oc_manifest manifest = {
        .kind = &connector, .at.file = "a.yaml", .digest = "d", .limits = {OC_UNSET, OC_UNSET}};
    manifest.name = "a";
    OC_PUSH(test_arena, manifests.valid, manifest);
    manifest.name = "b";
    manifest.reason = "It lost its place.";
    OC_PUSH(test_arena, manifests.valid, manifest);
    oc_config *config = planning_config();
    OC_PUSH(test_arena, config->clusters, (oc_cluster_config){.name = "other"});
    OC_PUSH(test_arena, config->policy, entry);
    oc_plan_input input = {.config = config,
                           .manifests = &manifests,
                           .ledger = OC_NEW(test_arena, oc_ledger_view),
                           .now = PLAN_NOW,
                           .dry_run = dry_run};
    oc_plan plan = plan_against(&(model_cluster){0}, &input);
    assert_int_equal(plan.observations.len, 0);
    return plan_text(&plan);
}

static void it_runs_without_asking_any_cluster(void **state) {
    oc_policy_entry entry = {.limits = {OC_UNSET, OC_UNSET}, .allow_clusters.given = true};
    assert_string_equal(plan_under(entry, true), "Ready | Ready");
    assert_string_equal(plan_under(entry, false), "Applying | Applying");
}

static void the_policy_binds_it_except_in_entries_for_groups(void **state) {
    oc_policy_entry entry = {.limits = {4, OC_UNSET}, .require_reason = true};
    assert_string_equal(plan_under(entry, true), "Blocked/PolicyDenied | Blocked/LimitExceeded");
    OC_PUSH(test_arena, entry.groups, "*");
    assert_string_equal(plan_under(entry, true), "Ready | Ready");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(it_runs_without_asking_any_cluster),
                                       TEST(the_policy_binds_it_except_in_entries_for_groups)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
