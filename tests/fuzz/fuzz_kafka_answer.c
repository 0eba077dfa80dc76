/* Any bytes as a Kafka broker's answer. The first byte chooses the call, and the second its
 * version. */
#include "broker/kafka/descriptions.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void take_descriptions(const oc_wire_descriptions *answer, oc_group_type type,
                              oc_kafka_topic_names *names) {
    OC_EACH (said, *answer) {
        oc_group group = {.name = said->name, .type = type};
        oc_kafka_take_description(&group, said, names);
        OC_ASSERT(group.state != NULL && (group.members.len == 0 || group.active));
    }
}

static void take_commits(const oc_wire_groups_commits *answer, oc_kafka_topic_names *names) {
    OC_EACH (said, *answer) {
        oc_group group = {.name = said->name};
        bool failed = oc_kafka_take_commits(&group, said, true, names) != 0;
        OC_EACH (commit, group.commits)
            OC_ASSERT(!failed && commit->offset >= 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    oc_wire_api api = data[0] % OC_API_COUNT;
    const oc_wire_message *message = &oc_wire_messages[api];
    int16_t versions[] = {message->oldest, message->newest};
    oc_wire_format format = {versions[data[1] % 2], message->flexible};
    oc_arena *arena = oc_arena_new();
    oc_kafka_topic_names names = {.arena = arena, .scratch = arena};
    oc_bytes input = {(const char *)data + 2, size - 2};
    void *answer = oc_alloc(arena, 1, message->answer_size);
    oc_error err;
    if (oc_wire_decode(answer, message->answer, &input, format, arena, &err) == 0) {
        OC_ASSERT(input.data + input.len == (const char *)data + size);
        if (api >= OC_API_DESCRIBE_CLASSIC && api <= OC_API_DESCRIBE_SHARE)
            take_descriptions(answer, OC_GROUP_CLASSIC + (api - OC_API_DESCRIBE_CLASSIC), &names);
        if (api == OC_API_OFFSET_FETCH || api == OC_API_SHARE_OFFSETS)
            take_commits(answer, &names);
    }
    oc_arena_free(arena);
    return 0;
}
