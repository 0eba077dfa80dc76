#include <string.h>

#include "check.h"
#include "kinds/recovery/work/hook_call.h"
#include "kinds/recovery/work/index.h"
#include "kinds/recovery/work/letter.h"
#include "offsetctl/hooks.h"

#define BYTES(literal) {literal, sizeof(literal) - 1}
#define HEADER(name, literal) {name, BYTES(literal)}
enum { MOST_HEADERS = 6 };

static const oc_origin_headers custom = {"from", "part", "who", "why"};

static oc_message letter_with(const oc_header *headers) {
    oc_message letter = {.partition = {.topic = "dlq", .id = 1}, .offset = 17};
    for (size_t i = 0; i < MOST_HEADERS && headers[i].name != NULL; i++)
        OC_PUSH(test_arena, letter.headers, headers[i]);
    return letter;
}

static void origins_follow_each_framework(void **state) {
    static const struct {
        oc_header headers[MOST_HEADERS];
        const char *origin;
    } cases[] = {
        {{HEADER("kafka_dlt-original-topic", "t"),
          HEADER("kafka_dlt-original-partition", "\0\0\1\2")},
         "t/258"},
        {{HEADER("x-original-topic", "t"), HEADER("x-original-partition", "\0\0\0\2")}, "t/2"},
        {{HEADER("__connect.errors.topic", "t"), HEADER("__connect.errors.partition", "1234")},
         "t/1234"},
        {{HEADER("__streams.errors.topic", "t"), HEADER("__streams.errors.partition", "0")}, "t/0"},
        {{HEADER("source_topic", "t"), HEADER("source_partition", "4")}, "t/4"},
        {{HEADER("original_topic", "t"), HEADER("original_partition", "5")}, "t/5"},
        {{HEADER("x-original-topic", "t"), HEADER("source_topic", "forwarded")}, "t/-1"},
        /* The newest of two failures: last for Spring, first for SmallRye. */
        {{HEADER("kafka_dlt-original-topic", "old"), HEADER("kafka_dlt-original-topic", "new")},
         "new/-1"},
        {{HEADER("dead-letter-topic", "new"), HEADER("dead-letter-topic", "old")}, "new/-1"},
        /* Never a retry topic. */
        {{HEADER("dead-letter-topic", "c_retry_10"), HEADER("delayed-retry-topic", "t"),
          HEADER("delayed-retry-partition", "3")},
         "t/3"},
        {{HEADER("kafka_dlt-original-topic", "t-retry"), HEADER("kafka_original-topic", "t")},
         "t/-1"},
        /* A number that cannot be read leaves the choice to the key. */
        {{HEADER("x-original-topic", "t"), HEADER("x-original-partition", "2")}, "t/-1"},
        {{HEADER("x-original-topic", "t"), HEADER("x-original-partition", "\xff\xff\xff\xff")},
         "t/-1"},
        {{HEADER("dead-letter-topic", "t"), HEADER("dead-letter-partition", "99999999999")},
         "t/-1"},
        {{HEADER("dead-letter-topic", "t"), HEADER("dead-letter-partition", "-2")}, "t/-1"},
        /* A name that cannot be a topic's is none. */
        {{HEADER("x-original-topic", "")}, "/-1"},
        {{HEADER("x-original-topic", "t\0u")}, "/-1"},
        {{HEADER("x-original-topic", "a b")}, "/-1"},
        {{{"x-original-topic", {0}}}, "/-1"},
        {{HEADER("RETRY_TOPIC", "t")}, "/-1"},
        /* Headers that the manifest names come first, with the partition in either form. */
        {{HEADER("x-original-topic", "u"), HEADER("from", "t"), HEADER("part", "1234")}, "t/1234"},
        {{HEADER("from", "t"), HEADER("part", "\0\0\1\2")}, "t/258"},
        {{HEADER("from", "t"), HEADER("part", "none")}, "t/-1"},
        {{HEADER("from", "a b"), HEADER("x-original-topic", "u")}, "/-1"},
        {{HEADER("offsetctl-original-topic", "t"), HEADER("offsetctl-original-partition", "7"),
          HEADER("x-original-topic", "u")},
         "t/7"},
    };
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_message letter = letter_with(cases[i].headers);
        oc_letter_source origin = oc_letter_origin(&letter, OC_BROKER_KAFKA, &custom);
        const char *topic = oc_text_slice(test_arena, origin.topic.data, origin.topic.len);
        assert_string_equal(oc_format(test_arena, "%s/%d", topic, origin.partition),
                            cases[i].origin);
    }
}

static void a_letter_belongs_to_the_group_that_it_last_failed_in(void **state) {
#define SPRING(group) HEADER("kafka_dlt-original-consumer-group", group)
#define CONNECTOR(name) HEADER("__connect.errors.connector.name", name)
    static const struct {
        oc_header headers[MOST_HEADERS];
        const char *group;
        bool passed_over;
    } cases[] = {
        {{{0}}, "a", false},
        {{SPRING("")}, "a", false},
        {{SPRING("a")}, "a", false},
        {{SPRING("ab")}, "a", true},
        {{SPRING("a")}, "connect-a", true},
        {{SPRING("b"), SPRING("a")}, "a", false},
        {{SPRING("a"), CONNECTOR("b")}, "a", true},
        {{CONNECTOR("a")}, "connect-a", false},
        {{CONNECTOR("a")}, "a", false},
        {{HEADER("who", "b"), SPRING("a")}, "a", true},
        {{HEADER("offsetctl-original-group", "a"), SPRING("b")}, "a", false},
        {{CONNECTOR("b")}, "connect-a", true},
        {{HEADER("source_topic", "t"), HEADER("source_consumer_group", "b")}, "a", true},
        /* Karafka only forwarded it, and another framework then failed on it. */
        {{HEADER("source_topic", "t"), HEADER("source_consumer_group", "b"),
          HEADER("x-original-topic", "u")},
         "a",
         false},
    };
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_message letter = letter_with(cases[i].headers);
        assert_int_equal(oc_letter_names_another_group(&letter, cases[i].group, &custom),
                         cases[i].passed_over);
    }
}

static const char *error_shown(const char *header) {
    oc_message letter = letter_with((oc_header[]){{"x-exception-fqcn", oc_bytes_of(header)}, {0}});
    oc_bytes error = oc_letter_error(&letter, &custom);
    return oc_text_slice(test_arena, error.data, error.len);
}

static void only_the_name_of_a_class_is_shown_as_an_error(void **state) {
    static const char *const classes[] = {"OutOfStock", "com.s3.Client$Http404Exception",
                                          "com.shop.OutOfStock", "Net::ReadTimeout", "KeyError"};
    static const char *const others[] = {"Bad card",
                                         "ann@example.com",
                                         "Card4111111111111111",
                                         "ann.lee",
                                         "Order-17",
                                         "x.",
                                         "Ann.Lee",
                                         "Ann.Marie.Lee",
                                         "eyJhbG.eyJzdW.SflKxw",
                                         "Bad card: KeyError",
                                         "\303\211Error"};
    for (size_t i = 0; i < OC_COUNT(classes); i++)
        assert_string_equal(error_shown(classes[i]), classes[i]);
    for (size_t i = 0; i < OC_COUNT(others); i++)
        assert_string_equal(error_shown(others[i]), OC_UNKNOWN_NAME);

    /* A manifest can name any header, such as one for the customer. */
    oc_message letter = letter_with((oc_header[]){HEADER("why", "Alice"), {0}});
    assert_string_equal(oc_letter_error(&letter, &custom).data, OC_UNKNOWN_NAME);
    letter = letter_with((oc_header[]){HEADER("why", "ann.Lee"), {0}});
    assert_string_equal(oc_letter_error(&letter, &custom).data, OC_UNKNOWN_NAME);
}

static void letters_of_one_place_differ_by_topic_or_by_time(void **state) {
    oc_message letter = {.partition = {.topic = "dlq", .id = 1}, .offset = 17, .time = 1000};
    oc_recovery_order order = {.topic_hash = 1}, recreated = {.topic_hash = 2};
    const char *id = oc_letter_id(&letter, &order, test_arena);
    assert_true(oc_starts_with(id, "dlq/1/17/"));
    assert_string_not_equal(oc_letter_id(&letter, &recreated, test_arena), id);
    letter.time++;
    assert_string_not_equal(oc_letter_id(&letter, &order, test_arena), id);
}

static const char *own_names(const oc_header *headers, oc_recovery_order order) {
    oc_message letter = letter_with(headers);
    const char *names = "";
    oc_headers own = oc_letter_own_headers(&letter, &order, test_arena);
    OC_EACH (header, own)
        names = oc_format(test_arena, "%s %s", names, header->name);
    return names;
}

static void only_the_headers_of_the_failure_are_dropped(void **state) {
    const oc_header kafka[MOST_HEADERS] = {
        HEADER("x-original-url", ""),   HEADER("retry_topic-attempts", ""),
        HEADER("x-original-topic", ""), HEADER("DELAY", ""),
        HEADER("x-original", ""),       HEADER("offsetctl-dead-letter", "")};
    assert_string_equal(own_names(kafka, (oc_recovery_order){0}),
                        " x-original-url DELAY x-original");

    const oc_header rocketmq[MOST_HEADERS] = {HEADER("DELAY", "3"), HEADER("RETRY_TOPIC", "t"),
                                              HEADER("REAL_TOPIC", "%RETRY%g"),
                                              HEADER("TAGS", "a")};
    oc_recovery_order order = {.broker_kind = OC_BROKER_ROCKETMQ, .deliver = OC_DELIVER_ORIGINAL};
    assert_string_equal(own_names(rocketmq, order), " TAGS");
    order.deliver = OC_DELIVER_RETRY;
    assert_string_equal(own_names(rocketmq, order), " RETRY_TOPIC TAGS");
}

static const char *fact(oc_properties facts, const char *name) {
    OC_EACH (each, facts)
        if (strcmp(each->key, name) == 0)
            return each->value;
    return NULL;
}

static void a_hook_can_tell_null_from_empty(void **state) {
    const oc_header headers[MOST_HEADERS] = {
        HEADER("a b", "1&2"), HEADER("empty", ""), {"null", {0}}};
    oc_message letter = letter_with(headers);
    oc_hook_config hook = {.action.url = "http://127.0.0.1"};
    oc_recovery_order order = {.deliver_hook = &hook};

    oc_properties said = oc_deliver_call(&letter, &order, test_arena).headers;
    assert_string_equal(fact(said, "Offsetctl-Headers"), "a%20b=1%262&empty=&null");
    assert_string_equal(fact(said, "Offsetctl-Null-Value"), "true");
    assert_null(fact(said, "Offsetctl-Key"));

    letter.key = letter.value = oc_bytes_of("");
    said = oc_deliver_call(&letter, &order, test_arena).headers;
    assert_string_equal(fact(said, "Offsetctl-Key"), "");
    assert_null(fact(said, "Offsetctl-Null-Value"));
}

static void a_command_never_gets_half_a_key(void **state) {
    oc_message letter = {.partition.topic = "dlq", .key = BYTES("a\0b")};
    oc_hook_config hook = {0};
    oc_action call =
        oc_unblock_call(&letter, &(oc_recovery_order){.unblock_hook = &hook}, test_arena);
    assert_null(fact(call.variables, "OFFSETCTL_KEY"));
    assert_string_equal(fact(call.variables, "OFFSETCTL_KEY_ENCODED"), "a%00b");
    assert_int_equal(call.body.len, 3);
}

static void partitions_that_share_a_key_are_one_sequence(void **state) {
    oc_spans spans = {0};
    for (int32_t id = 0; id < 5; id++)
        OC_PUSH(test_arena, spans, (oc_span){{.topic = "dlq", .id = id}, 0, 10});
    oc_recovery_order order = {0};
    oc_letter_index index = oc_index_new(&order, spans, test_arena);
    static const struct {
        int32_t partition;
        const char *key;
    } letters[] = {{4, "a"}, {2, "a"}, {2, "b"}, {1, "b"}, {0, NULL}, {3, NULL}, {3, ""}};
    for (size_t i = 0; i < OC_COUNT(letters); i++)
        oc_index_add(&index, &(oc_message){.partition = spans.items[letters[i].partition].partition,
                                           .offset = (int64_t)i,
                                           .key = oc_bytes_of(letters[i].key)});
    static const size_t sequences[] = {0, 1, 1, 3, 1};
    for (size_t i = 0; i < OC_COUNT(sequences); i++)
        assert_int_equal(oc_index_sequence_of(&index, i), sequences[i]);
    oc_letter_summary summary = oc_index_summary(&index, test_arena);
    assert_int_equal(summary.backlog.keys, 3);
    assert_int_equal(summary.spread_keys, 2);
    assert_int_equal(summary.orphans.count, 7);
}

static const char *read_url(const char *url) {
    oc_redis_target target;
    oc_error err;
    if (oc_redis_parse(&target, &(oc_redis_config){.url = url}, test_arena, &err) < 0)
        return "refused";
    const char *parts[] = {target.username, target.password, target.database};
    const char *text = oc_format(test_arena, "%s%s", target.tls ? "tls " : "", target.address);
    for (size_t i = 0; i < OC_COUNT(parts); i++)
        text = oc_format(test_arena, "%s %s", text, parts[i] != NULL ? parts[i] : "-");
    return text;
}

static void redis_urls_are_read_as_its_own_client_does(void **state) {
    assert_string_equal(read_url("redis://cache"), "cache:6379 - - -");
    assert_string_equal(read_url("redis://[::1]/"), "[::1]:6379 - - -");
    assert_string_equal(read_url("rediss://me:p%40s/s@cache:1/2"), "tls cache:1 me p@s/s 2");
    assert_string_equal(read_url("redis://:pw@cache"), "cache:6379 - pw -");
    assert_string_equal(read_url("redis://pw@cache"), "cache:6379 - pw -");
    assert_string_equal(read_url("cache:6379"), "refused");
    assert_string_equal(read_url("redis://cache/zero"), "refused");
    assert_string_equal(read_url("redis://"), "refused");
    assert_string_equal(read_url("redis:///2"), "refused");
    assert_string_equal(read_url("redis://cache?db=2"), "refused");
}

static void a_selection_needs_all_of_its_conditions(void **state) {
    const char *errors[] = {"*Timeout*"}, *topics[] = {"fees", "order?"};
    oc_letter_filter filter = {.select = {1000, 2000, {errors, 1, 1}, {topics, 2, 2}},
                               .headers = custom};
    static const struct {
        oc_header headers[MOST_HEADERS];
        oc_time time;
        bool selected;
    } cases[] = {
        {{HEADER("from", "orders"), HEADER("why", "TimeoutError")}, 1000, true},
        {{HEADER("from", "orders"), HEADER("why", "TimeoutError")}, 999, false},
        {{HEADER("from", "orders"), HEADER("why", "TimeoutError")}, 2000, false},
        {{HEADER("from", "stock"), HEADER("why", "TimeoutError")}, 1999, false},
        {{HEADER("from", "fees"), HEADER("why", "KeyError")}, 1999, false},
        {{HEADER("from", "fees")}, 1999, false},
        /* A count of matches must not tell what a plan may not show. */
        {{HEADER("from", "fees"), HEADER("why", "Timeout for card 4111")}, 1999, false},
    };
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_message letter = letter_with(cases[i].headers);
        letter.time = cases[i].time;
        assert_int_equal(oc_letter_is_selected(&letter, OC_BROKER_KAFKA, &filter),
                         cases[i].selected);
    }
    oc_letter_filter until = {.select.until = 2000};
    assert_false(oc_letter_is_selected(&(oc_message){.time = 0}, OC_BROKER_KAFKA, &until));
}

/* Each character of `log` is a letter's key: '-' is a null key, and '.' an offset with no letter.
 * The first six were settled, but for those that were parked at offsets 1 and 2. */
static const char *left_after_parking(const char *log, int64_t *lost) {
    oc_span span = {{.topic = "dlq"}, 0, 6};
    oc_offset parked[] = {{span.partition, 1, NULL}, {span.partition, 2, NULL}};
    oc_settled_set set = {.spans = {&span, 1, 1}, .parked = {parked, 2, 2}};
    oc_recovery_order order = {.ahead = {&set, 1, 1}};
    oc_span whole = {span.partition, 0, (int64_t)strlen(log)};
    oc_letter_index index = oc_index_new(&order, (oc_spans){&whole, 1, 1}, test_arena);
    char *left = oc_format(test_arena, "%s", log);
    for (int64_t offset = 0; offset < whole.end; offset++) {
        oc_message letter = {.partition = span.partition, .offset = offset};
        if (log[offset] == '.')
            continue;
        if (log[offset] != '-')
            letter.key = (oc_bytes){&log[offset], 1};
        oc_index_add(&index, &letter);
        if (oc_index_fate(&index, 0, &letter) != OC_FATE_DELIVER)
            left[offset] = '.';
    }
    *lost = oc_index_summary(&index, test_arena).lost_parked;
    return left;
}

static void the_keys_of_parked_letters_are_learnt_from_the_log(void **state) {
    int64_t lost = 0;
    assert_string_equal(left_after_parking("aa-b-ab", &lost), ".a-..ab");
    assert_int_equal(lost, 0);
    /* Compaction has removed the letter that failed, so any later one may have had its key. */
    assert_string_equal(left_after_parking("b.-b-ab", &lost), "..-b-ab");
    assert_int_equal(lost, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(origins_follow_each_framework),
                                       TEST(a_letter_belongs_to_the_group_that_it_last_failed_in),
                                       TEST(only_the_name_of_a_class_is_shown_as_an_error),
                                       TEST(a_selection_needs_all_of_its_conditions),
                                       TEST(the_keys_of_parked_letters_are_learnt_from_the_log),
                                       TEST(letters_of_one_place_differ_by_topic_or_by_time),
                                       TEST(only_the_headers_of_the_failure_are_dropped),
                                       TEST(a_hook_can_tell_null_from_empty),
                                       TEST(a_command_never_gets_half_a_key),
                                       TEST(partitions_that_share_a_key_are_one_sequence),
                                       TEST(redis_urls_are_read_as_its_own_client_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
