#include "frame.h"

#include <string.h>

#include "body.h"
#include "cursor.h"
#include "offsetctl/base/crypto.h"

enum { FORMAT_JSON = 0, FORMAT_BINARY = 1, FLAG_REPLY = 1, LARGEST_HEADER = 1024 * 1024 };

static void put_bytes(FILE *out, oc_bytes bytes) {
    if (bytes.len > 0)
        fwrite(bytes.data, 1, bytes.len, out);
}

/* The signature covers the values in the order of their names, and then the body. */
static oc_properties signed_fields(oc_arena *arena, const oc_rmq_request *request,
                                   const oc_rocketmq_config *account) {
    oc_properties fields = request->fields;
    if (account->access_key == NULL)
        return fields;
    OC_UNSHARE(arena, fields);
    OC_PUSH(arena, fields, (oc_property){"AccessKey", account->access_key});
    if (account->security_token != NULL)
        OC_PUSH(arena, fields, (oc_property){"SecurityToken", account->security_token});
    OC_SORT(fields, oc_by_name);

    oc_capture content;
    FILE *out = oc_capture_begin(&content);
    OC_EACH (field, fields)
        fputs(field->value, out);
    put_bytes(out, request->body);
    oc_bytes mac =
        oc_hmac_sha1(arena, oc_bytes_of(account->secret_key), oc_capture_end(&content, arena));
    OC_PUSH(arena, fields, (oc_property){"Signature", oc_base64(arena, mac)});
    return fields;
}

static oc_bytes encode_header(oc_arena *arena, int code, int32_t opaque, oc_properties fields) {
    oc_capture header;
    oc_json_writer json = {.out = oc_capture_begin(&header)};
    oc_json_open_object(&json, NULL);
    oc_json_put_int(&json, "code", code);
    oc_json_put_text(&json, "language", "OTHER");
    oc_json_put_int(&json, "version", OC_RMQ_V4_9_7);
    oc_json_put_int(&json, "opaque", opaque);
    oc_json_put_int(&json, "flag", 0);
    oc_json_open_object(&json, "extFields");
    OC_EACH (field, fields)
        oc_json_put_text(&json, field->key, field->value);
    oc_json_close_object(&json);
    oc_json_close_object(&json);
    return oc_capture_end(&header, arena);
}

static void put_length(FILE *out, size_t length) {
    for (int shift = 24; shift >= 0; shift -= 8)
        fputc((int)(length >> shift & 0xff), out);
}

oc_bytes oc_rmq_frame_encode(oc_arena *arena, const oc_rmq_request *request, int32_t opaque,
                             const oc_rocketmq_config *account) {
    oc_bytes header =
        encode_header(arena, (int)request->code, opaque, signed_fields(arena, request, account));
    oc_capture frame;
    FILE *out = oc_capture_begin(&frame);
    put_length(out, OC_RMQ_LENGTH_BYTES + header.len + request->body.len);
    put_length(out, header.len); /* Its top byte is 0, which says JSON. */
    put_bytes(out, header);
    put_bytes(out, request->body);
    return oc_capture_end(&frame, arena);
}

int oc_rmq_frame_length(size_t *out, const char *start, oc_error *err) {
    oc_rmq_cursor cursor = {.rest = {start, OC_RMQ_LENGTH_BYTES}};
    *out = oc_rmq_take_number(&cursor, OC_RMQ_LENGTH_BYTES);
    if (*out < OC_RMQ_LENGTH_BYTES || *out > OC_RMQ_LARGEST_FRAME)
        return oc_fail(err, OC_REASON_CLUSTER_UNREACHABLE,
                       "malformed reply: it claims %zu bytes, and the limit is 64 MiB; is this a "
                       "RocketMQ Remoting port?",
                       *out);
    return 0;
}

static bool decode_json_header(oc_rmq_reply *out, oc_bytes text, oc_arena *arena) {
    oc_rmq_value header;
    oc_error ignored;
    int64_t flag = 0;
    if (oc_rmq_body_parse(&header, text, &ignored) < 0 ||
        !oc_rmq_int(&out->code, oc_rmq_get(header, "code")) ||
        !oc_rmq_int(&out->opaque, oc_rmq_get(header, "opaque")) ||
        !oc_rmq_int(&flag, oc_rmq_get(header, "flag")))
        return false;
    out->is_reply = (flag & FLAG_REPLY) != 0;
    if (!oc_rmq_int(&out->version, oc_rmq_get(header, "version")))
        out->version = 0;
    const char *remark = oc_rmq_text(arena, oc_rmq_get(header, "remark"));
    out->remark = remark != NULL ? remark : "";
    for (oc_rmq_entry entry = {.of = oc_rmq_get(header, "extFields")}; oc_rmq_next(&entry);) {
        oc_property field = {oc_rmq_text(arena, entry.key), oc_rmq_text(arena, entry.value)};
        if (field.key != NULL && field.value != NULL)
            OC_PUSH(arena, out->fields, field);
    }
    return true;
}

static const char *take_text(oc_rmq_cursor *cursor, size_t width, oc_arena *arena) {
    return oc_bytes_copy(arena, oc_rmq_take_sized(cursor, width)).data;
}

/* What a server started with -Drocketmq.serialize.type=ROCKETMQ answers in. */
static bool decode_binary_header(oc_rmq_reply *out, oc_bytes bytes, oc_arena *arena) {
    oc_rmq_cursor header = {.rest = bytes};
    out->code = (int64_t)oc_rmq_take_number(&header, 2);
    oc_rmq_take(&header, 1); /* The language. */
    out->version = (int64_t)oc_rmq_take_number(&header, 2);
    out->opaque = (int64_t)oc_rmq_take_number(&header, 4);
    out->is_reply = (oc_rmq_take_number(&header, 4) & FLAG_REPLY) != 0;
    out->remark = take_text(&header, 4, arena);
    oc_rmq_cursor fields = {.rest = oc_rmq_take_sized(&header, 4)};
    while (fields.rest.len > 0) {
        const char *key = take_text(&fields, 2, arena);
        OC_PUSH(arena, out->fields, (oc_property){key, take_text(&fields, 4, arena)});
    }
    return !header.overrun && !fields.overrun;
}

int oc_rmq_frame_decode(oc_rmq_reply *out, oc_bytes frame, oc_arena *arena, oc_error *err) {
    oc_rmq_cursor cursor = {.rest = frame};
    uint64_t format = oc_rmq_take_number(&cursor, 1);
    oc_bytes header = oc_rmq_take_sized(&cursor, 3);
    *out = (oc_rmq_reply){.remark = "", .body = cursor.rest};
    if (!cursor.overrun && header.len <= LARGEST_HEADER &&
        ((format == FORMAT_JSON && decode_json_header(out, header, arena)) ||
         (format == FORMAT_BINARY && decode_binary_header(out, header, arena))))
        return 0;
    return oc_fail(err, OC_REASON_CLUSTER_UNREACHABLE,
                   "malformed reply: its header cannot be read");
}

bool oc_rmq_reply_count(int64_t *out, const oc_rmq_reply *reply, const char *name) {
    const char *text = oc_properties_get(reply->fields, name);
    return text != NULL && oc_parse_int(out, text) && *out >= 0;
}
