/* Any bytes as the body of a RocketMQ reply. What is accepted can be walked, all of it. */
#include "broker/rocketmq/body.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void walk(oc_rmq_value value, oc_rmq_value within, oc_arena *arena) {
    int64_t number = 0;
    OC_ASSERT(within.start <= value.start && value.start < value.end && value.end <= within.end);
    oc_rmq_text(arena, value);
    oc_rmq_int(&number, value);
    oc_rmq_get(value, "offsetTable");
    for (oc_rmq_entry entry = {.of = value}; oc_rmq_next(&entry);) {
        if (oc_rmq_is_object(value))
            walk(entry.key, value, arena);
        walk(entry.value, value, arena);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    oc_arena *arena = oc_arena_new();
    oc_bytes text = {(const char *)data, size};
    oc_rmq_value body;
    oc_error err;
    if (oc_rmq_body_parse(&body, text, &err) == 0)
        walk(body, (oc_rmq_value){text.data, text.data + size}, arena);
    oc_arena_free(arena);
    return 0;
}
