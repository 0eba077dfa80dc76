/* What is hard to stage on a real broker: a race, a failed read, and how often records are read. */
#include "check.h"
#include "lag/cluster_sample.h"
#include "offsetctl/broker.h"

/* Two groups with the same commits on the two partitions of one topic. */
#define STAMP INT64_C(1700000000000)

static struct {
    int64_t commits[2], next_commit;
    oc_log_range logs[2];
    oc_fault peek_fault;
    size_t peeks;
} fake;

static int read_groups(oc_broker *broker, oc_groups groups, unsigned flags, oc_arena *arena,
                       oc_error *err) {
    (void)broker, (void)flags, (void)err;
    OC_EACH (group, groups) {
        *group = (oc_group){.name = group->name, .exists = true, .active = true};
        for (size_t i = 0; i < 2; i++)
            OC_PUSH(arena, group->commits, (oc_offset){fake.logs[i].partition, fake.commits[i]});
    }
    fake.commits[0] = OC_MAX(fake.commits[0], fake.next_commit);
    return 0;
}

static int read_topics(oc_broker *broker, oc_topics topics, unsigned flags, oc_arena *arena,
                       oc_error *err) {
    (void)broker, (void)flags, (void)err;
    for (size_t i = 0; i < 2; i++)
        OC_PUSH(arena, topics.items->partitions, fake.logs[i]);
    return 0;
}

static int peek(oc_broker *broker, oc_peeks peeks, oc_arena *arena, oc_error *err) {
    (void)broker, (void)arena, (void)err;
    fake.peeks += peeks.len;
    OC_EACH (asked, peeks) {
        asked->fault = fake.peek_fault;
        asked->offset = asked->from;
        asked->time = STAMP + asked->from;
    }
    return 0;
}

static oc_lag_query start(void) {
    fake = (__typeof__(fake)){.commits = {10, 20}};
    for (int32_t id = 0; id < 2; id++)
        fake.logs[id] = (oc_log_range){{.topic = "t", .id = id}, {0}, 0, 100, 100};
    oc_lag_query query = {.time_lag = true, .most_reads = 100};
    OC_PUSH(test_arena, query.groups, "a");
    OC_PUSH(test_arena, query.groups, "b");
    return query;
}

static const oc_group_sample *sample(const oc_lag_query *query, oc_date_cache *cache) {
    static const oc_broker_ops ops = {.read_groups = read_groups, .read_topics = read_topics};
    static const oc_record_ops records = {.peek = peek};
    oc_broker broker = {&ops, &records};
    oc_cluster_sample taken;
    oc_error err;
    assert_int_equal(oc_sample_cluster(&taken, &broker, query, (oc_texts){0}, test_arena, &err), 0);
    if (cache != NULL)
        oc_sample_dates(&taken, cache, &broker, query, test_arena);
    return OC_LAST(taken.groups);
}

static void a_record_is_read_once_for_all_groups_and_samples(void **state) {
    (void)state;
    oc_lag_query query = start();
    oc_date_cache cache = {0};
    sample(&query, &cache);
    const oc_partition_sample *row = sample(&query, &cache)->partitions.items;
    assert_int_equal(fake.peeks, 4);
    assert_int_equal(row->unread_time, STAMP + 10);
    assert_int_equal(row->read_time, STAMP + 9);
    fake.commits[0] = 50;
    assert_int_equal(sample(&query, &cache)->partitions.items->unread_time, STAMP + 50);
    assert_int_equal(fake.peeks, 5);
    oc_date_cache_clear(&cache);
}

static void what_is_over_the_budget_is_read_next_time(void **state) {
    (void)state;
    oc_lag_query query = start();
    query.most_reads = 1;
    oc_date_cache cache = {0};
    assert_contains(sample(&query, &cache)->unread_failure, "too many");
    assert_null(sample(&query, &cache)->unread_failure);
    assert_int_equal(fake.peeks, 2);
    oc_date_cache_clear(&cache);
}

static void a_refusal_is_remembered_and_a_time_out_is_not(void **state) {
    (void)state;
    for (int refused = 0; refused < 2; refused++) {
        oc_lag_query query = start();
        fake.peek_fault =
            (oc_fault){refused ? OC_REASON_NOT_AUTHORIZED : OC_REASON_TIMED_OUT, "no"};
        oc_date_cache cache = {0};
        for (int i = 0; i < 3; i++) {
            const oc_group_sample *group = sample(&query, &cache);
            assert_string_equal(group->unread_failure, "no");
            assert_int_equal(group->partitions.items->unread, OC_UNREAD_NOT_SEEN);
        }
        assert_int_equal(fake.peeks, refused ? 4 : 12);
        oc_date_cache_clear(&cache);
    }
}

static void records_purged_between_the_two_reads_are_not_lost(void **state) {
    (void)state;
    oc_lag_query query = start();
    fake.logs[0].earliest = fake.next_commit = 60;
    fake.logs[1].earliest = 60;
    const oc_partition_sample *rows = sample(&query, NULL)->partitions.items;
    assert_int_equal(rows[0].committed, 60);
    assert_int_equal(rows[1].committed, 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(a_record_is_read_once_for_all_groups_and_samples),
                                       TEST(what_is_over_the_budget_is_read_next_time),
                                       TEST(a_refusal_is_remembered_and_a_time_out_is_not),
                                       TEST(records_purged_between_the_two_reads_are_not_lost)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
