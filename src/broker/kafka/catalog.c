/* Topics' metadata and settings. */
#include <inttypes.h>
#include <string.h>

#include "kafka.h"
#include "offsetctl/base/clock.h"

enum { TOPICS_A_CALL = 200, LONGEST_TOPIC_NAME = 249 };
#define RECENT OC_SECOND

typedef OC_VEC(oc_kafka_topic *) topic_chunk;

static bool is_legal(const char *name) {
    size_t len = strlen(name);
    return len > 0 && len <= LONGEST_TOPIC_NAME;
}

static oc_fault topic_fault(const char *name, rd_kafka_resp_err_t error, oc_arena *arena) {
    if (error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
        error == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION)
        return (oc_fault){OC_REASON_UNKNOWN_TOPIC,
                          oc_format(arena, "topic \"%s\" does not exist", name)};
    if (oc_kafka_is_denial(error))
        return (oc_fault){
            OC_REASON_NOT_AUTHORIZED,
            oc_format(arena, "not authorized for topic \"%s\"; grant Describe on it", name)};
    return (oc_fault){
        OC_REASON_PARTITION_UNAVAILABLE,
        oc_format(arena, "cannot describe topic \"%s\": %s", name, oc_kafka_error_text(error))};
}

oc_kafka_topic *oc_kafka_catalog_add(oc_kafka_catalog *catalog, const char *name) {
    oc_kafka_topic *topic = oc_map_get(&catalog->by_name, name);
    if (topic != NULL)
        return topic;
    topic = OC_NEW(catalog->arena, oc_kafka_topic);
    topic->name = name = oc_text_copy(catalog->arena, name);
    if (!is_legal(name)) /* It would fail the call for its neighbours too. */
        topic->fault = topic_fault(name, RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION, catalog->arena);
    oc_map_put(&catalog->by_name, name, topic, catalog->arena);
    OC_PUSH(catalog->arena, catalog->list, topic);
    return topic;
}

void oc_kafka_recall_topics(oc_kafka *kafka, oc_kafka_catalog *catalog) {
    if (oc_clock_uptime() - kafka->recent_at > RECENT)
        return;
    catalog->leaders = kafka->recent.leaders;
    OC_UNSHARE(catalog->arena, catalog->leaders);
    OC_EACH (topic, catalog->list) {
        const oc_kafka_topic *known = oc_map_get(&kafka->recent.by_name, (*topic)->name);
        if (known == NULL || known->fault.reason != OC_REASON_NONE)
            continue;
        **topic = *known;
        /* The cluster has just answered, so a request that times out blames its partitions. */
        oc_kafka_note_progress(&kafka->admin);
    }
}

/* Calls that cover the topics that have no fault, and are `described` or not yet. */
static oc_kafka_calls calls_for(oc_kafka_catalog *catalog, const oc_kafka_request *request,
                                bool described) {
    oc_kafka_calls calls = {0};
    topic_chunk *chunk = NULL;
    OC_EACH (topic, catalog->list) {
        if ((*topic)->fault.reason != OC_REASON_NONE || ((*topic)->leaders.len > 0) != described)
            continue;
        if (chunk == NULL || chunk->len == TOPICS_A_CALL) {
            chunk = OC_NEW(catalog->arena, topic_chunk);
            OC_PUSH(catalog->arena, calls,
                    (oc_kafka_call){.request = request, .subject = chunk, .context = catalog});
        }
        OC_PUSH(catalog->arena, *chunk, *topic);
    }
    return calls;
}

static void send_describe(oc_kafka_call *call, oc_kafka_client *client,
                          rd_kafka_AdminOptions_t *options) {
    const topic_chunk *chunk = call->subject;
    const char *names[TOPICS_A_CALL];
    for (size_t i = 0; i < chunk->len; i++)
        names[i] = chunk->items[i]->name;
    rd_kafka_TopicCollection_t *topics = rd_kafka_TopicCollection_of_topic_names(names, chunk->len);
    rd_kafka_DescribeTopics(client->handle, topics, options, client->events);
    rd_kafka_TopicCollection_destroy(topics);
}

/* As Kafka's tools print it: the URL-safe base64 alphabet. */
static const char *id_text(const rd_kafka_Uuid_t *id, oc_arena *arena) {
    if (rd_kafka_Uuid_most_significant_bits(id) == 0 &&
        rd_kafka_Uuid_least_significant_bits(id) == 0)
        return NULL;
    char *text = oc_format(arena, "%s", rd_kafka_Uuid_base64str(id));
    for (char *at = strpbrk(text, "+/"); at != NULL; at = strpbrk(at, "+/"))
        *at = *at == '+' ? '-' : '_';
    return text;
}

static int32_t take_leader(oc_kafka_catalog *catalog, const rd_kafka_Node_t *node) {
    int32_t id = node != NULL ? rd_kafka_Node_id(node) : -1;
    bool is_known = OC_ANY(known, catalog->leaders, known->id == id);
    if (id >= 0 && !is_known) {
        oc_wire_broker address = {.host = oc_text_copy(catalog->arena, rd_kafka_Node_host(node)),
                                  .port = rd_kafka_Node_port(node)};
        OC_PUSH(catalog->arena, catalog->leaders, (oc_kafka_leader){id, address});
    }
    return id;
}

static void take_description(oc_kafka_topic *topic, const rd_kafka_TopicDescription_t *description,
                             oc_kafka_catalog *catalog) {
    oc_arena *arena = catalog->arena;
    size_t count = 0;
    const rd_kafka_TopicPartitionInfo_t **partitions =
        rd_kafka_TopicDescription_partitions(description, &count);
    topic->fault = (oc_fault){0};
    topic->id = id_text(rd_kafka_TopicDescription_topic_id(description), arena);
    topic->internal = rd_kafka_TopicDescription_is_internal(description) != 0;
    topic->leaders.items = oc_alloc(arena, count, sizeof *topic->leaders.items);
    topic->leaders.len = topic->leaders.cap = count;
    for (size_t i = 0; i < count; i++) {
        size_t id = (size_t)rd_kafka_TopicPartitionInfo_partition(partitions[i]);
        const rd_kafka_Node_t *leader = rd_kafka_TopicPartitionInfo_leader(partitions[i]);
        if (id < count)
            topic->leaders.items[id] = take_leader(catalog, leader);
    }
}

static rd_kafka_resp_err_t receive_descriptions(oc_kafka_call *call, rd_kafka_event_t *event) {
    oc_kafka_catalog *catalog = call->context;
    size_t count = 0;
    const rd_kafka_TopicDescription_t **descriptions =
        rd_kafka_DescribeTopics_result_topics(rd_kafka_event_DescribeTopics_result(event), &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = rd_kafka_TopicDescription_name(descriptions[i]);
        oc_kafka_topic *topic = name != NULL ? oc_map_get(&catalog->by_name, name) : NULL;
        rd_kafka_resp_err_t error =
            rd_kafka_error_code(rd_kafka_TopicDescription_error(descriptions[i]));
        if (topic != NULL && error != RD_KAFKA_RESP_ERR_NO_ERROR)
            topic->fault = topic_fault(name, error, catalog->arena);
        else if (topic != NULL)
            take_description(topic, descriptions[i], catalog);
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

int oc_kafka_describe(oc_kafka_client *client, oc_kafka_catalog *catalog, oc_error *err) {
    static const oc_kafka_request request = {send_describe, receive_descriptions, 0};
    if (oc_kafka_run(client, calls_for(catalog, &request, false), err) < 0)
        return -1;
    OC_EACH (topic, catalog->list)
        if ((*topic)->fault.reason == OC_REASON_NONE && (*topic)->leaders.len == 0)
            (*topic)->fault =
                topic_fault((*topic)->name, RD_KAFKA_RESP_ERR__TIMED_OUT, catalog->arena);
    return 0;
}

oc_fault oc_kafka_partition_fault(const oc_kafka_topic *topic, int32_t id, oc_arena *arena) {
    if (topic->fault.reason != OC_REASON_NONE)
        return (oc_fault){topic->fault.reason, oc_text_copy(arena, topic->fault.message)};
    if (id < 0 || (size_t)id >= topic->leaders.len)
        return (oc_fault){
            OC_REASON_UNKNOWN_PARTITION,
            oc_format(arena, "topic \"%s\" has no partition %" PRId32, topic->name, id)};
    if (topic->leaders.items[id] < 0)
        return (oc_fault){OC_REASON_PARTITION_UNAVAILABLE,
                          oc_format(arena, "%s/%" PRId32 " has no leader", topic->name, id)};
    return (oc_fault){0};
}

enum { CLEANUP, TIMESTAMP_TYPE, RETENTION, LARGEST_BATCH };
static const char *const setting_names[] = {[CLEANUP] = "cleanup.policy",
                                            [TIMESTAMP_TYPE] = "message.timestamp.type",
                                            [RETENTION] = "retention.ms",
                                            [LARGEST_BATCH] = "max.message.bytes"};

/* The library asks for the settings that a resource has been given, or else for all. */
static void send_settings(oc_kafka_call *call, oc_kafka_client *client,
                          rd_kafka_AdminOptions_t *options) {
    const topic_chunk *chunk = call->subject;
    rd_kafka_ConfigResource_t *resources[TOPICS_A_CALL];
    for (size_t i = 0; i < chunk->len; i++) {
        resources[i] = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, chunk->items[i]->name);
        for (size_t each = 0; each < OC_COUNT(setting_names); each++)
            rd_kafka_ConfigResource_set_config(resources[i], setting_names[each], "");
    }
    rd_kafka_DescribeConfigs(client->handle, resources, chunk->len, options, client->events);
    rd_kafka_ConfigResource_destroy_array(resources, chunk->len);
}

static const char *setting(const rd_kafka_ConfigResource_t *resource, int which) {
    size_t count = 0;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(resource, &count);
    for (size_t i = 0; i < count; i++)
        if (oc_text_equal(rd_kafka_ConfigEntry_name(entries[i]), setting_names[which]) &&
            rd_kafka_ConfigEntry_value(entries[i]) != NULL)
            return rd_kafka_ConfigEntry_value(entries[i]);
    return "";
}

static int64_t positive_setting(const rd_kafka_ConfigResource_t *resource, int which) {
    int64_t value = 0;
    return oc_parse_int(&value, setting(resource, which)) && value > 0 ? value : 0;
}

static rd_kafka_resp_err_t receive_settings(oc_kafka_call *call, rd_kafka_event_t *event) {
    const oc_kafka_catalog *catalog = call->context;
    size_t count = 0;
    const rd_kafka_ConfigResource_t **resources = rd_kafka_DescribeConfigs_result_resources(
        rd_kafka_event_DescribeConfigs_result(event), &count);
    for (size_t i = 0; i < count; i++) {
        oc_kafka_topic *topic =
            oc_map_get(&catalog->by_name, rd_kafka_ConfigResource_name(resources[i]));
        if (topic == NULL)
            continue;
        const char *policy = setting(resources[i], CLEANUP);
        topic->settings_read = *policy != '\0';
        topic->compacted = strstr(policy, "compact") != NULL;
        topic->broker_stamps =
            oc_text_equal(setting(resources[i], TIMESTAMP_TYPE), "LogAppendTime");
        if (strstr(policy, "delete") != NULL)
            topic->retention = positive_setting(resources[i], RETENTION);
        topic->largest_batch = positive_setting(resources[i], LARGEST_BATCH);
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

int oc_kafka_read_settings(oc_kafka_client *client, oc_kafka_catalog *catalog, oc_error *err) {
    static const oc_kafka_request request = {send_settings, receive_settings, 2};
    return oc_kafka_run(client, calls_for(catalog, &request, true), err);
}

/* Any answer about a topic brings the cluster's id, even a refusal. rd_kafka_DescribeCluster()
 * takes the bytes that follow the id for part of it, and crashes if there is no id. */
static void send_metadata(oc_kafka_call *call, oc_kafka_client *client,
                          rd_kafka_AdminOptions_t *options) {
    (void)call;
    const char *name = OC_KAFKA_OFFSETS_TOPIC;
    rd_kafka_TopicCollection_t *topics = rd_kafka_TopicCollection_of_topic_names(&name, 1);
    rd_kafka_DescribeTopics(client->handle, topics, options, client->events);
    rd_kafka_TopicCollection_destroy(topics);
}

static rd_kafka_resp_err_t receive_metadata(oc_kafka_call *call, rd_kafka_event_t *event) {
    (void)call, (void)event;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

int oc_kafka_greet(oc_kafka_client *client, oc_error *err) {
    static const oc_kafka_request request = {send_metadata, receive_metadata, 0};
    return oc_kafka_run_one(client, (oc_kafka_call){.request = &request}, "describe the cluster",
                            err);
}
