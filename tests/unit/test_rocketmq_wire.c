/* RocketMQ's frames, bodies and messages, where a real broker cannot be made to show a case. */
#include <lz4frame.h>
#include <string.h>
#include <zstd.h>

#include "broker/rocketmq/body.h"
#include "broker/rocketmq/compression.h"
#include "broker/rocketmq/frame.h"
#include "broker/rocketmq/message.h"
#include "check.h"
#include "offsetctl/net.h"

#define BYTES(literal) ((oc_bytes){literal, sizeof(literal) - 1})

static oc_error err;

/* In memory of its exact size, so that the sanitizer sees a read past the end. */
static oc_bytes first(oc_bytes bytes, size_t len) {
    return (oc_bytes){oc_copy(test_arena, bytes.data, len, 1), len};
}

static int64_t number(oc_rmq_value value) {
    int64_t result = 0;
    assert_true(oc_rmq_int(&result, value));
    return result;
}

static const char table[] =
    "{ \"a\": {0:4, 1:-1},\n\t\"b\":{{\"queueId\":7}:[1.5E3,null,\"x\\\"\\u00e9\"]}}";

static void any_value_can_be_a_key(void **state) {
    oc_rmq_value body;
    assert_int_equal(oc_rmq_body_parse(&body, BYTES(table), &err), 0);
    assert_int_equal(number(oc_rmq_get(oc_rmq_get(body, "a"), "1")), -1);
    assert_null(oc_rmq_get(body, "c").start);

    oc_rmq_entry entry = {.of = oc_rmq_get(body, "b")};
    assert_true(oc_rmq_next(&entry));
    assert_int_equal(number(oc_rmq_get(entry.key, "queueId")), 7);
    oc_rmq_entry item = {.of = entry.value};
    assert_true(oc_rmq_next(&item) && oc_rmq_next(&item) && oc_rmq_next(&item));
    assert_string_equal(oc_rmq_text(test_arena, item.value), "x\"é");
    assert_false(oc_rmq_next(&item) || oc_rmq_next(&entry));
}

static void a_body_that_is_cut_or_broken_is_refused(void **state) {
    static const char *const broken[] = {"{0:4,}", "{0}", "{0:4}}", "[1 2]", "{0:nul}", "<html>"};
    oc_rmq_value body;
    for (size_t len = 0; len < strlen(table); len++)
        assert_int_equal(oc_rmq_body_parse(&body, first(BYTES(table), len), &err), -1);
    for (size_t i = 0; i < OC_COUNT(broken); i++)
        assert_int_equal(oc_rmq_body_parse(&body, oc_bytes_of(broken[i]), &err), -1);
    enum { DEEP = 1000000 };
    char *nested = memset(oc_alloc(test_arena, DEEP, 1), '[', DEEP);
    assert_int_equal(oc_rmq_body_parse(&body, (oc_bytes){nested, DEEP}, &err), -1);
}

static void an_offset_is_exact_or_not_read(void **state) {
    oc_rmq_value body;
    int64_t ignored = 0;
    oc_bytes text = BYTES("{0:9223372036854775807,1:9223372036854775808,2:1.5}");
    assert_int_equal(oc_rmq_body_parse(&body, text, &err), 0);
    assert_int_equal(number(oc_rmq_get(body, "0")), INT64_MAX);
    assert_false(oc_rmq_int(&ignored, oc_rmq_get(body, "1")));
    assert_false(oc_rmq_int(&ignored, oc_rmq_get(body, "2")));
}

static void a_request_is_signed_and_framed(void **state) {
    oc_property fields[] = {{"topic", "orders"}, {"queueId", "0"}, {"consumerGroup", "billing"}};
    oc_rmq_request request = {.code = OC_RMQ_COMMIT, .fields = {fields, 3, 3}};
    oc_rocketmq_config account = {.access_key = "testadmin", .secret_key = "testsecret"};
    oc_bytes frame = oc_rmq_frame_encode(test_arena, &request, 14, &account);

    size_t length = 0;
    oc_rmq_reply decoded;
    assert_int_equal(oc_rmq_frame_length(&length, frame.data, &err), 0);
    assert_int_equal(length, frame.len - 4);
    assert_int_equal(
        oc_rmq_frame_decode(&decoded, (oc_bytes){frame.data + 4, length}, test_arena, &err), 0);
    assert_false(decoded.is_reply);
    assert_int_equal(decoded.opaque, 14);
    assert_contains(frame.data + 8, "D7+UWv2hI0Brcyjonyo84jDx2M0=");
    assert_null(strstr(frame.data + 8, "testsecret"));
}

static void a_binary_header_is_read_only_when_whole(void **state) {
    oc_bytes frame = BYTES("\1\0\0\x25"
                           "\0\x10\0\2\1\0\0\0\7\0\0\0\1"
                           "\0\0\0\2no"
                           "\0\0\0\x0e\0\6offset\0\0\0\2"
                           "42");
    oc_rmq_reply reply;
    int64_t offset = 0;
    for (size_t len = 0; len < frame.len; len++)
        assert_int_equal(oc_rmq_frame_decode(&reply, first(frame, len), test_arena, &err), -1);
    assert_int_equal(oc_rmq_frame_decode(&reply, frame, test_arena, &err), 0);
    assert_true(reply.is_reply && oc_rmq_reply_count(&offset, &reply, "offset"));
    assert_int_equal(reply.code, OC_RMQ_DENIED);
    assert_string_equal(reply.remark, "no");
    assert_int_equal(offset, 42);
}

static void put(FILE *out, uint64_t value, int width) {
    while (width-- > 0)
        fputc(width < 8 ? (int)(value >> 8 * width & 0xff) : 0, out);
}

/* From IPv6 hosts, with the two-byte length of a long topic. */
static oc_bytes stored_message(oc_bytes body, uint32_t flags) {
    static const char properties[] = "KEYS\1k1 k2\2junk\2TAGS\1paid";
    oc_capture bytes;
    FILE *out = oc_capture_begin(&bytes);
    put(out, 117 + body.len + strlen(properties), 4);
    put(out, 0xDAA320AB, 4);
    put(out, oc_rmq_checksum(body), 4);
    put(out, 17, 4 + 4 + 8);
    put(out, flags | 0x30, 8 + 4);
    put(out, 1700000000000, 8 + 20 + 8);
    put(out, body.len, 20 + 4 + 8 + 4);
    fwrite(body.data, 1, body.len, out);
    put(out, 1, 2);
    fputc('t', out);
    put(out, strlen(properties), 2);
    fputs(properties, out);
    return oc_capture_end(&bytes, test_arena);
}

static int open_message(oc_message *out, oc_bytes bytes) {
    oc_rmq_stored stored;
    *out = (oc_message){0};
    if (oc_rmq_message_take(&stored, &bytes, &err) < 0)
        return -1;
    assert_int_equal(bytes.len, 0);
    return oc_rmq_message_open(out, &stored, test_arena, &err);
}

static void a_message_is_read_only_when_whole_and_unchanged(void **state) {
    oc_bytes bytes = stored_message(BYTES("hello"), 0);
    oc_message message;
    assert_int_equal(open_message(&message, bytes), 0);
    assert_int_equal(message.offset, 17);
    assert_int_equal(message.time, 1700000000000);
    assert_string_equal(message.key.data, "k1 k2");
    assert_int_equal(message.headers.len, 2);
    assert_memory_equal(message.value.data, "hello", message.value.len);

    for (size_t len = 0; len < bytes.len; len++)
        assert_int_equal(open_message(&message, first(bytes, len)), -1);
    *(char *)memmem(bytes.data, bytes.len, "hello", 5) = 'j';
    assert_int_equal(open_message(&message, bytes), -1);
    assert_contains(err.message, "checksum");
}

static oc_bytes zeros_packed(unsigned codec, size_t len) {
    oc_bytes plain = {oc_alloc(test_arena, len, 1), len};
    if (codec == OC_RMQ_ZLIB)
        return oc_rmq_deflate(test_arena, plain);
    size_t room = LZ4F_compressFrameBound(len, NULL);
    char *packed = oc_alloc(test_arena, room, 1);
    return (oc_bytes){packed, codec == OC_RMQ_LZ4
                                  ? LZ4F_compressFrame(packed, room, plain.data, len, NULL)
                                  : ZSTD_compress(packed, room, plain.data, len, 1)};
}

static void every_codec_refuses_a_cut_body_and_a_bomb(void **state) {
    for (unsigned codec = OC_RMQ_LZ4; codec <= OC_RMQ_ZLIB; codec++) {
        uint32_t flags = 1 | codec << 8;
        oc_bytes packed = zeros_packed(codec, 1000000);
        oc_message message;
        assert_int_equal(open_message(&message, stored_message(packed, flags)), 0);
        assert_int_equal(message.value.len, 1000000);

        packed.len--;
        assert_int_equal(open_message(&message, stored_message(packed, flags)), -1);
        assert_contains(err.message, "damaged");

        packed = zeros_packed(codec, OC_RMQ_LARGEST_BODY + 1);
        assert_int_equal(open_message(&message, stored_message(packed, flags)), -1);
        assert_contains(err.message, "more than 64 MiB");
    }
}

static void a_property_cannot_smuggle_in_another(void **state) {
    oc_header header = {"note", BYTES("x\2DELAY\0013")};
    oc_message message = {.partition.topic = "orders", .headers = {&header, 1, 1}};
    const char *properties = NULL;
    assert_int_equal(oc_rmq_properties_for(&properties, &message, test_arena, &err), -1);
    assert_null(strstr(err.message, "note")); /* The message goes to the ledger. */
}

static void an_address_is_a_host_and_a_port_alone(void **state) {
    static const char *const wrong[] = {"",      "mq",    ":1",     "mq:0", "mq:65536", "u@mq:1",
                                        "mq:1/", "mq/:1", "[::1:1", "[",    "a:1;b:1"};
    assert_true(oc_stream_is_address("mq-1.example.com:9876"));
    assert_true(oc_stream_is_address("[::1]:10911"));
    for (size_t i = 0; i < OC_COUNT(wrong); i++)
        assert_false(oc_stream_is_address(wrong[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(any_value_can_be_a_key),
                                       TEST(a_body_that_is_cut_or_broken_is_refused),
                                       TEST(an_offset_is_exact_or_not_read),
                                       TEST(a_request_is_signed_and_framed),
                                       TEST(a_binary_header_is_read_only_when_whole),
                                       TEST(a_message_is_read_only_when_whole_and_unchanged),
                                       TEST(every_codec_refuses_a_cut_body_and_a_bomb),
                                       TEST(a_property_cannot_smuggle_in_another),
                                       TEST(an_address_is_a_host_and_a_port_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
