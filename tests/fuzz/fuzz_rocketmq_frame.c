/* Any bytes as a frame from a RocketMQ server, with or without its length before it. */
#include <string.h>

#include "broker/rocketmq/frame.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    oc_arena *arena = oc_arena_new();
    oc_bytes frame = {(const char *)data, size};
    oc_rmq_reply reply;
    oc_error err;
    size_t length = 0;
    int64_t offset = 0;
    if (size >= OC_RMQ_LENGTH_BYTES && oc_rmq_frame_length(&length, frame.data, &err) == 0)
        OC_ASSERT(length <= OC_RMQ_LARGEST_FRAME);
    if (oc_rmq_frame_decode(&reply, frame, arena, &err) == 0) {
        OC_ASSERT(reply.body.data + reply.body.len == frame.data + size);
        OC_ASSERT(strlen(reply.remark) < size);
        OC_ASSERT(!oc_rmq_reply_count(&offset, &reply, "offset") || offset >= 0);
    }
    oc_arena_free(arena);
    return 0;
}
