/* The planner's decisions about recovery "r" of group "g", whose dead letters are in topic "d". */
#include "kinds.h"
#include "kinds/recovery/planning.h"
#include "offsetctl/kinds.h"
#include "planning.h"

#define RECOVERY(name)                                                                             \
    MANIFEST("DeadLetterRecovery", name)                                                           \
    "{group: g, topic: d, deliver: {republish: {topic: t}}}\n---\n"
#define RESET MANIFEST("OffsetReset", "move") "{group: g, to: latest}\n"

typedef struct {
    const char *manifests; /* Only "r" if NULL. */
    size_t members;
    int64_t surveyed_to; /* The topic ends at 10. */
    bool noted_drained;

    const char *lease; /* The attempt in the ledger; this process ran "ours". */
    oc_duration lease_age;
    bool edited, ended, complete;
    oc_reason fault;
    int setbacks;
} given;

static oc_recovery_state state_of(const given *g, const char *digest) {
    oc_recovery_state state = {.stage = g->lease == NULL ? OC_RECOVERY_IDLE
                                        : g->ended       ? OC_RECOVERY_ENDED
                                                         : OC_RECOVERY_DELIVERING,
                               .digest = g->edited ? "another" : digest,
                               .topic_id = "first",
                               .noted_drained = g->noted_drained,
                               .attempt = "ours",
                               .progress = {.complete = g->complete, .fault = {g->fault, "why"}},
                               .setbacks = g->setbacks};
    if (g->surveyed_to > 0) {
        oc_letter_summary *summary = OC_NEW(test_arena, oc_letter_summary);
        OC_PUSH(test_arena, summary->spans, (oc_span){{"d", NULL, 0}, 0, g->surveyed_to});
        OC_PUSH(test_arena, summary->left, (oc_letter_count){0});
        OC_PUSH(test_arena, summary->uncounted, (oc_letter_count){0});
        state.summary = summary;
    }
    return state;
}

static oc_record leased(const given *g, const char *digest) {
    oc_time at = PLAN_NOW - g->lease_age;
    return (oc_record){.status = {.kind = KIND_RECOVERY,
                                  .name = "r",
                                  .file = "a.yaml",
                                  .cluster = "prod",
                                  .group = "g",
                                  .phase = OC_PHASE_APPLYING},
                       .digest = digest,
                       .intent = {.attempt = g->lease, .at = at, .deadline = at + OC_MINUTE}};
}

/* What the plan has for each resource, and then the step for "r". */
static const char *decide(given g) {
    static const char *const steps[] = {"rest", "survey", "start", "go on", "renew"};
    oc_plan_input input = planning_input(g.manifests != NULL ? g.manifests : RECOVERY("r"));
    const oc_manifest *manifest = oc_manifests_find(input.manifests, KIND_RECOVERY, "r");
    const char *digest = manifest != NULL ? manifest->digest : "deleted";
    oc_recovery_state state = state_of(&g, digest);
    OC_PUSH(test_arena, input.tasks,
            (oc_task_state){oc_kind_find(oc_all_kinds, "DeadLetterRecovery"), "r", &state});
    if (g.lease != NULL)
        planning_add_record(&input, leased(&g, digest));
    model_cluster cluster = {.members = g.members};
    OC_PUSH(test_arena, cluster.logs, (model_log){"d", 0, 0, 10, OC_NO_OFFSET});
    OC_PUSH(test_arena, cluster.logs, (model_log){"t", 0, 0, 100, 90});
    oc_plan plan = plan_against(&cluster, &input);
    return oc_format(test_arena, "%s: %s", plan_text(&plan),
                     steps[oc_recovery_of(oc_plan_find(&plan, KIND_RECOVERY, "r"))->step]);
}

#define EXPECT(expected, ...) assert_string_equal(decide((given){__VA_ARGS__}), expected)

static void it_starts_only_from_an_end_noted_while_drained(void **state) {
    (void)state;
    EXPECT("Waiting/Surveying: survey", 0);
    EXPECT("Waiting/Surveying: survey", .surveyed_to = 10, .edited = true);
    EXPECT("Waiting/GroupActive 0>10: rest", .surveyed_to = 10, .members = 1);
    EXPECT("Applying 0>0: start", .surveyed_to = 10);
    EXPECT("Waiting/Surveying 0>8: survey", .surveyed_to = 8);
    EXPECT("Applying 0>0: start", .surveyed_to = 8, .noted_drained = true);
}

static void a_lease_is_its_holders_until_the_deadline(void **state) {
    (void)state;
    EXPECT("Applying: go on", .lease = "ours");
    EXPECT("Applying: renew", .lease = "ours", .lease_age = 8 * OC_SECOND);
    EXPECT("Applying: rest", .lease = "ours", .edited = true);
    EXPECT("Applying: rest", .lease = "theirs", .lease_age = OC_MINUTE - 1, .surveyed_to = 10);
    EXPECT("Waiting/Interrupted: rest", .lease = "theirs", .lease_age = OC_MINUTE);
}

#define ENDED .lease = "ours", .ended = true

static void an_early_end_is_a_pause_or_a_failure(void **state) {
    (void)state;
    const oc_reason away = OC_REASON_CLUSTER_UNREACHABLE;
    EXPECT("Applied: rest", ENDED, .complete = true);
    EXPECT("Applied: rest", ENDED, .complete = true, .manifests = "");
    EXPECT("Cancelled: rest", ENDED, .manifests = "");
    EXPECT("Waiting/Interrupted: rest", ENDED, .manifests = RECOVERY("r") "[", .edited = true);
    EXPECT("Failed/DeliveryFailed: rest", ENDED, .fault = OC_REASON_DELIVERY_FAILED);
    EXPECT("Waiting/ClusterUnreachable: rest", ENDED, .fault = away, .setbacks = 4);
    EXPECT("Failed/ClusterUnreachable: rest", ENDED, .fault = away, .setbacks = 5);
    EXPECT("Waiting/GroupActive: rest", ENDED, .fault = OC_REASON_GROUP_ACTIVE, .setbacks = 5);
}

static void it_takes_turns(void **state) {
    (void)state;
    const char *two = RECOVERY("r") RECOVERY("s"), *with_reset = RECOVERY("r") RESET;
    EXPECT("Blocked/Conflict | Blocked/Conflict: rest", .manifests = two);
    EXPECT("Applying | Blocked/Conflict: go on", .manifests = two, .lease = "ours");
    EXPECT("apply 90>100 | Waiting/RequestPending 0>10: rest", .manifests = with_reset,
           .surveyed_to = 10);
    EXPECT("Blocked/Conflict 90>100 | Applying: go on", .manifests = with_reset, .lease = "ours");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(it_starts_only_from_an_end_noted_while_drained),
                                       TEST(a_lease_is_its_holders_until_the_deadline),
                                       TEST(an_early_end_is_a_pause_or_a_failure),
                                       TEST(it_takes_turns)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
