/* What the planner asks of a cluster, round by round. */
#include "planning.h"

#define REQUEST(name, spec) MANIFEST("OffsetReset", name) "{group: g, " spec "}\n---\n"

static model_cluster two_topics(void) {
    model_cluster cluster = {0};
    OC_PUSH(test_arena, cluster.logs, (model_log){"t", 0, 0, 100, 90});
    OC_PUSH(test_arena, cluster.logs, (model_log){"t", 1, 0, 100, 80});
    OC_PUSH(test_arena, cluster.logs, (model_log){"u", 0, 0, 100, 70});
    return cluster;
}

static oc_plan begin(const char *manifests) {
    oc_plan_input input = planning_input(manifests);
    return oc_plan_begin(&input, test_arena);
}

static const char *rounds_of(const char *manifests, model_cluster cluster) {
    oc_plan plan = begin(manifests);
    return planning_observe(&plan, &cluster);
}

static void each_sort_of_question_takes_one_round(void **state) {
    assert_string_equal(rounds_of(REQUEST("a", "to: earliest"), two_topics()), "1/0/0/0 0/2/0/0");
    assert_string_equal(rounds_of(REQUEST("a", "to: {ago: 1h}"), two_topics()),
                        "1/0/0/0 0/2/0/0 0/0/3/0 0/0/0/3");
}

static void two_requests_share_their_questions(void **state) {
    assert_string_equal(rounds_of(REQUEST("a", "to: {ago: 11h}")
                                      REQUEST("b", "to: {ago: 11h}, topics: [{name: t}]"),
                                  two_topics()),
                        "1/0/0/0 0/2/0/0 0/0/3/0");
}

static void a_cluster_that_has_failed_is_asked_no_more(void **state) {
    model_cluster cluster = two_topics();
    cluster.cluster_fault = OC_REASON_CLUSTER_UNREACHABLE;
    assert_string_equal(rounds_of(REQUEST("a", "to: earliest, topics: [{name: t}]"), cluster),
                        "1/0/0/0");
}

static void a_later_plan_asks_only_for_what_an_observation_lacks(void **state) {
    model_cluster cluster = two_topics();
    oc_plan first = begin(REQUEST("a", "to: earliest, topics: [{name: t}]"));
    planning_observe(&first, &cluster);
    oc_plan_input input =
        planning_input(REQUEST("a", "to: earliest, topics: [{name: t}, {name: u}]"));
    input.config = first.in.config;
    oc_plan second = oc_plan_begin(&input, test_arena);
    second.observations.items[0] = first.observations.items[0];
    assert_string_equal(planning_observe(&second, &cluster), "1/0/0/0 0/1/0/0");
    assert_int_equal(second.observations.items[0].groups.len, 1);
    assert_int_equal(second.observations.items[0].topics.len, 2);
}

static void nothing_is_decided_on_a_cluster_that_has_yet_to_answer(void **state) {
    oc_plan plan = begin(REQUEST("a", "to: earliest"));
    plan.observations.items[0].late = true;
    assert_int_equal(oc_plan_wants(&plan, test_arena).len, 0);
    oc_plan_decide(&plan);
    assert_string_equal(plan_text(&plan), "Waiting");
    assert_false(oc_plan_has_news(&plan.items.items[0]));
    assert_true(oc_action_is_under_way(plan.items.items[0].action));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_sort_of_question_takes_one_round), TEST(two_requests_share_their_questions),
        TEST(a_cluster_that_has_failed_is_asked_no_more),
        TEST(a_later_plan_asks_only_for_what_an_observation_lacks),
        TEST(nothing_is_decided_on_a_cluster_that_has_yet_to_answer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
