/* The planner's decisions, a row each. Group "g" reads the two partitions of topic "t". */
#include "kinds.h"
#include "planning.h"

#define NONE OC_NO_OFFSET
#define REQUEST(name, spec) MANIFEST("OffsetReset", name) "{group: g, " spec "}\n---\n"
#define RESET(spec) REQUEST("r", spec)
#define RULES(rules, more)                                                                         \
    MANIFEST("ConsumerGroup", "g") "{topics: [{name: t, " rules "}]" more "}\n"

typedef struct {
    int64_t start;      /* Both logs end at 100. */
    int64_t commits[2]; /* 90 and 80 if left out. */
    model_cluster cluster;
    oc_phase recorded; /* The ledger has request "r" in this phase, moving 90 and none to 40. */
    bool edited, intent_lapsed, retry;
    oc_duration age; /* Of that record. */
} given;

typedef struct {
    const char *name, *manifests;
    given given;
    const char *expected;
    const char *says; /* In the first item's message or warnings; or NULL. */
} row;

static oc_record record_of(const given *g, const oc_manifests *manifests) {
    oc_record record = {.status = {.kind = KIND_RESET,
                                   .name = "r",
                                   .file = "a.yaml",
                                   .cluster = "prod",
                                   .group = "g",
                                   .phase = g->recorded},
                        .digest = "another",
                        .first_seen = PLAN_NOW - g->age};
    OC_EACH (manifest, manifests->valid)
        if (!g->edited && oc_text_equal(manifest->name, "r"))
            record.digest = manifest->digest;
    if (g->recorded == OC_PHASE_WAITING && !g->retry)
        return record;
    record.intent = (oc_intent){"attempt", record.first_seen, PLAN_NOW + (g->intent_lapsed ? 0 : 1),
                                .retry = g->retry};
    OC_PUSH(test_arena, record.intent.topics, (oc_topic_id){"t", "first"});
    OC_PUSH(test_arena, record.status.moves, (oc_move){{"t", NULL, 0}, 90, 40, .latest = 100});
    OC_PUSH(test_arena, record.status.moves, (oc_move){{"t", NULL, 1}, NONE, 40, .latest = 100});
    return record;
}

static oc_plan plan_of(const row *r) {
    const given *g = &r->given;
    model_cluster cluster = g->cluster;
    bool usual = g->commits[0] == 0 && g->commits[1] == 0;
    OC_PUSH(test_arena, cluster.logs,
            (model_log){"t", 0, g->start, 100, usual ? 90 : g->commits[0]});
    OC_PUSH(test_arena, cluster.logs,
            (model_log){"t", 1, g->start, 100, usual ? 80 : g->commits[1]});
    oc_plan_input input = planning_input(r->manifests);
    if (g->recorded != OC_PHASE_VALID)
        planning_add_record(&input, record_of(g, input.manifests));
    return plan_against(&cluster, &input);
}

static void check_rows(const row *rows, size_t count) {
    for (const row *r = rows; r < rows + count; r++) {
        oc_plan plan = plan_of(r);
        if (!oc_text_equal(plan_text(&plan), r->expected))
            fail_msg("%s: \"%s\", not \"%s\"", r->name, plan_text(&plan), r->expected);
        const oc_status *first = &plan.items.items[0].status;
        if (r->says != NULL)
            assert_contains(oc_format(test_arena, "%s %s", first->message,
                                      oc_texts_join(test_arena, first->warnings, SIZE_MAX)),
                            r->says);
    }
}

#define TABLE(name, ...)                                                                           \
    static void name(void **state) {                                                               \
        static const row rows[] = {__VA_ARGS__};                                                   \
        (void)state;                                                                               \
        check_rows(rows, OC_COUNT(rows));                                                          \
    }

// clang-format off
TABLE(targets,
    {"the start", RESET("to: earliest"), {.start = 5}, "apply 90>5 80>5", NULL},
    {"the end", RESET("to: latest"), {0}, "apply 90>100 80>100", NULL},
    {"an offset", RESET("to: {offset: 40}"), {0}, "apply 90>40 80>40", NULL},
    {"offsets select partitions", RESET("topics: [{name: t, to: {offsets: {1: 7}}}]"), {0}, "apply 80>7", NULL},
    {"a shift", RESET("to: {shift: -10}"), {0}, "apply 90>80 80>70", NULL},
    {"from the end", RESET("to: {fromEnd: 30}"), {0}, "apply 90>70 80>70", NULL},
    {"from the end of a short log", RESET("to: {fromEnd: 30}"), {.start = 75}, "apply 90>75 80>75", NULL},
    {"a time between records", RESET("to: {time: 2026-12-24T00:40:30Z}"), {0}, "apply 90>41 80>41", NULL},
    {"a time in a zone", RESET("to: {time: '2026-12-24T06:10:00+05:30'}"), {0}, "apply 90>40 80>40", "2026-12-24T00:40:00Z"},
    {"a time past the last record", RESET("to: {ago: 1h}"), {0}, "apply 90>100 80>100", "no record at or after"},
    {"tomorrow", RESET("to: {time: 2026-12-25T00:00:00Z}"), {0}, "apply 90>100 80>100", "in the future"},
    {"a time past retention", RESET("to: {ago: 12h}"), {.start = 50}, "apply 90>50 80>50", "may be gone"},
    {"ago counts from first sight", RESET("to: {ago: 1h}"), {.recorded = OC_PHASE_WAITING, .age = 10 * OC_HOUR}, "apply 90>60 80>60", NULL},
    {"a compacted log", RESET("to: earliest"), {.cluster.compacted = true}, "apply 90>0 80>0", "upper bounds"},
    {"back, from below the log", RESET("to: {offset: 88}, direction: back"), {.start = 85}, "apply 90>88 80>85", "deleted 5 records"},
    {"a huge commit", RESET("to: {shift: 1, outOfRange: clamp}"), {.commits = {INT64_MAX, 80}}, "apply 9223372036854775807>100 80>81", NULL},
    {"clamping", RESET("to: {shift: 15, outOfRange: clamp}"), {0}, "apply 90>100 80>95", "clamped"})

TABLE(refusals,
    {"below the log", RESET("to: {offset: 20}"), {.start = 50}, "Blocked/OutOfRange", "from 50 to 100"},
    {"above the log", RESET("to: {offset: 101}"), {0}, "Blocked/OutOfRange", "a.yaml:4:"},
    {"a shift to -1 removes nothing", RESET("to: {shift: -81}"), {0}, "Blocked/OutOfRange", NULL},
    {"a shift from nothing", RESET("to: {shift: -1}"), {.commits = {90, NONE}}, "Blocked/NoCommit", "t/1"},
    {"no topics to take", RESET("to: earliest"), {.commits = {NONE, NONE}}, "Blocked/NoCommit", "spec.topics"},
    {"a topic typo", RESET("to: earliest, topics: [u]"), {0}, "Blocked/UnknownTopic", NULL},
    {"a partition typo", RESET("to: earliest, topics: [{name: t, partitions: [2]}]"), {0}, "Blocked/UnknownPartition", "0 to 1"},
    {"a group typo", RESET("to: {group: h}"), {0}, "Blocked/UnknownGroup", NULL},
    {"a cluster typo", RESET("to: earliest, cluster: prd"), {0}, "Blocked/UnknownCluster", "prod"},
    {"a hook typo", RESET("to: earliest, drain: {hook: ap}"), {0}, "Blocked/UnknownHook", "app"},
    {"an unmet expectation", RESET("topics: [{name: t, to: earliest, expect: {1: 79}}]"), {0}, "Blocked/OffsetMoved", "is at 80"},
    {"one skip too many", RESET("to: latest, limits: {maxSkipped: 29}"), {0}, "Blocked/LimitExceeded 90>100 80>100", "30 records"},
    {"just within the limit", RESET("to: latest, limits: {maxSkipped: 30}"), {0}, "apply 90>100 80>100", NULL},
    {"a limit holds with no commit", RESET("to: earliest, limits: {maxReplayed: 189}"), {.commits = {90, NONE}}, "Blocked/LimitExceeded 90>0 none>0", NULL},
    {"blocked comes before waiting", RESET("to: {offset: 101}"), {.cluster.members = 1}, "Blocked/OutOfRange", NULL})

TABLE(waiting,
    {"a member", RESET("to: earliest"), {.cluster.members = 1}, "Waiting/GroupActive 90>0 80>0", "worker on app-1"},
    {"the quiet period", RESET("to: earliest"), {.cluster.settling = true}, "Waiting/CommitsMoving 90>0 80>0", NULL},
    {"not yet", RESET("to: earliest, notBefore: 2026-12-24T12:00:01Z"), {0}, "Waiting/NotBefore 90>0 80>0", NULL},
    {"from this moment", RESET("to: earliest, notBefore: 2026-12-24T12:00:00Z"), {0}, "apply 90>0 80>0", NULL},
    {"a dead cluster", RESET("to: earliest"), {.cluster.cluster_fault = OC_REASON_CLUSTER_UNREACHABLE}, "Waiting/ClusterUnreachable", NULL},
    {"a failed lookup is not the end", RESET("to: {ago: 11h}"), {.cluster.lookup_fault = OC_REASON_PARTITION_UNAVAILABLE}, "Waiting/PartitionUnavailable", NULL},
    {"a hook stops even a quiet group", RESET("to: earliest, drain: {hook: app}"), {0}, "Waiting/Draining 90>0 80>0", NULL})

TABLE(life,
    {"applied stays applied", RESET("to: earliest"), {.recorded = OC_PHASE_APPLIED}, "Applied 90>40 none>40", NULL},
    {"an edit afterwards", RESET("to: earliest"), {.recorded = OC_PHASE_APPLIED, .edited = true}, "Applied/EditedAfterApply 90>40 none>40", "new name"},
    {"an edit before", RESET("to: earliest"), {.recorded = OC_PHASE_WAITING, .edited = true}, "apply 90>0 80>0", NULL},
    {"a revert afterwards", "", {.recorded = OC_PHASE_APPLIED}, "Applied 90>40 none>40", NULL},
    {"a deletion before", "", {.recorded = OC_PHASE_WAITING}, "Cancelled", NULL},
    {"a broken file cancels nothing", RESET("to: {"), {.recorded = OC_PHASE_WAITING}, "Waiting", "on hold"},
    {"its own expiry", RESET("to: earliest, expires: 2026-12-24T12:00:00Z"), {0}, "Expired", NULL},
    {"a week unapplied", RESET("to: earliest"), {.recorded = OC_PHASE_WAITING, .age = 7 * OC_DAY}, "Expired", NULL},
    {"another's live intent", RESET("to: earliest"), {.recorded = OC_PHASE_APPLYING}, "Applying 90>40 none>40", NULL},
    {"a lapsed intent that shows", RESET("to: earliest"), {.commits = {40, 40}, .recorded = OC_PHASE_APPLYING, .intent_lapsed = true}, "Applied 90>40 none>40", NULL},
    {"one that doesn't", RESET("to: earliest"), {.commits = {90, NONE}, .recorded = OC_PHASE_APPLYING, .intent_lapsed = true}, "Indeterminate/IntentExpired 90>40 none>40", "resolve r"},
    {"doubt outlasts its manifest", "", {.recorded = OC_PHASE_INDETERMINATE}, "Indeterminate 90>40 none>40", NULL},
    {"a retry keeps its targets, and takes a new backup", RESET("to: {shift: -1}"), {.commits = {70, 70}, .recorded = OC_PHASE_WAITING, .retry = true}, "apply 70>40 70>40", "replays 60"},
    {"a rollback", REQUEST("back", "to: {before: r}"), {.recorded = OC_PHASE_APPLIED}, "apply 90>90 80>none | Applied 90>40 none>40", "commit is removed"},
    {"onto a recreated topic", REQUEST("back", "to: {before: r}"), {.cluster.id = "second", .recorded = OC_PHASE_APPLIED}, "Blocked/TopicRecreated | Applied 90>40 none>40", NULL},
    {"where topics have no ids", REQUEST("back", "to: {before: r}"), {.cluster.no_topic_ids = true, .recorded = OC_PHASE_APPLIED}, "apply 90>90 80>none | Applied 90>40 none>40", "no topic ids"},
    {"a retry keeps its direction", RESET("to: {offset: 40}, direction: back"), {.commits = {70, 30}, .recorded = OC_PHASE_WAITING, .retry = true}, "apply 70>40 30>30", "left in place"},
    {"of nothing", RESET("to: {before: q}"), {0}, "Blocked/UnknownRequest", NULL})

#define ONLY(partition) "to: earliest, topics: [{name: t, partitions: [" #partition "]}]"
TABLE(conflicts,
    {"one partition twice", REQUEST("a", ONLY(0)) RESET("to: latest"), {0}, "Blocked/Conflict 90>0 | Blocked/Conflict 90>100 80>100", "\"r\""},
    {"a partition each", REQUEST("a", ONLY(0)) RESET(ONLY(1)), {0}, "apply 90>0 | apply 80>0", NULL},
    {"Applying goes on", REQUEST("a", ONLY(0)) RESET("to: latest"), {.recorded = OC_PHASE_APPLYING}, "Blocked/Conflict 90>0 | Applying 90>40 none>40", NULL},
    {"doubt holds others up", REQUEST("a", ONLY(0)), {.recorded = OC_PHASE_INDETERMINATE}, "Blocked/Conflict 90>0 | Indeterminate 90>40 none>40", "resolve"},
    {"a rule would undo it", RESET("to: earliest") RULES("atLeast: {fromEnd: 50}", ""), {0}, "Blocked/Conflict 90>0 80>0 | InSync", "atLeast"},
    {"a rule waits its turn", RESET("to: latest") RULES("atLeast: {fromEnd: 15}", ""), {0}, "apply 90>100 80>100 | Drifted/RequestPending 80>85", NULL})

TABLE(rules,
    {"consuming is not drift", RULES("initial: earliest, outOfRange: earliest", ""), {.cluster.members = 1}, "InSync", NULL},
    {"initial", RULES("initial: latest", ""), {.commits = {90, NONE}}, "apply none>100", NULL},
    {"outOfRange", RULES("outOfRange: earliest", ""), {.start = 85}, "apply 80>85", NULL},
    {"atLeast never moves back", RULES("atLeast: {fromEnd: 15}", ""), {0}, "apply 80>85", NULL},
    {"exactly", RULES("exactly: {offset: 80}", ""), {0}, "apply 90>80", NULL},
    {"exactly lets a group run", RULES("exactly: {offset: 80}", ""), {.cluster.members = 1}, "InSync", NULL},
    {"a live group drifts", RULES("atLeast: {fromEnd: 15}", ""), {.cluster.members = 1}, "Drifted/GroupActive 80>85", NULL},
    {"only atLeast drains", RULES("initial: latest", ", drain: {hook: app}"), {.commits = {90, NONE}, .cluster.members = 1}, "Drifted/GroupActive none>100", NULL},
    {"not enforced", RULES("atLeast: {fromEnd: 15}", ", enforce: false"), {0}, "Drifted/NotEnforced 80>85", NULL},
    {"limits", RULES("atLeast: {fromEnd: 15}", ", limits: {maxSkipped: 4}"), {0}, "Blocked/LimitExceeded 80>85", NULL})
// clang-format on

static const char *after_an_old_hold_of(const char *owner) {
    oc_plan_input input = planning_input(RESET("to: earliest, drain: {hook: app, timeout: 1m}"));
    oc_hold hold = {.hook = "app", .owner = owner, .deadline = PLAN_NOW};
    OC_PUSH(test_arena, hold.holders, (oc_holder){KIND_RESET, "r", PLAN_NOW - OC_HOUR});
    oc_ledger_view view = {0};
    OC_PUSH(test_arena, view.holds, &hold);
    input.ledger = &view;
    model_cluster cluster = {0};
    OC_PUSH(test_arena, cluster.logs, (model_log){"t", 0, 0, 100, 90});
    oc_plan plan = plan_against(&cluster, &input);
    return oc_reason_name(plan.items.items[0].status.reason);
}

static void a_hold_that_is_taken_over_gets_one_chance_to_stop(void **state) {
    assert_string_equal(after_an_old_hold_of("another"), "Draining");
    assert_string_equal(after_an_old_hold_of("us"), "DrainTimeout");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(targets),
                                       TEST(refusals),
                                       TEST(waiting),
                                       TEST(life),
                                       TEST(conflicts),
                                       TEST(rules),
                                       TEST(a_hold_that_is_taken_over_gets_one_chance_to_stop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
