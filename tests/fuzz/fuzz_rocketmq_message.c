/* Any bytes as the messages of a pull, which are then made ready to be sent again. */
#include "broker/rocketmq/compression.h"
#include "broker/rocketmq/message.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void resend(oc_message message, oc_arena *arena) {
    const char *properties = NULL;
    oc_error err;
    OC_ASSERT(message.value.len <= OC_RMQ_LARGEST_BODY);
    OC_ASSERT(oc_rmq_queue_for(message.key, 7) < 7);
    message.partition.topic = "orders";
    oc_rmq_properties_for(&properties, &message, arena, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    oc_bytes rest = {(const char *)data, size};
    oc_rmq_stored stored;
    oc_error err;
    while (oc_rmq_message_take(&stored, &rest, &err) == 0) {
        OC_ASSERT(stored.offset >= 0 && rest.len < size);
        oc_arena *arena = oc_arena_new();
        oc_message message;
        stored.checksum = oc_rmq_checksum(stored.body); /* Or no input would get further. */
        if (oc_rmq_message_open(&message, &stored, arena, &err) == 0)
            resend(message, arena);
        oc_arena_free(arena);
    }
    return 0;
}
