#include "codec.h"

#include <endian.h>
#include <string.h>

enum { UUID_BYTES = 16, LONGEST_VARINT = 5 };

typedef OC_VEC(char) any_vector;

static size_t fixed_size(oc_wire_type type) {
    static const size_t sizes[OC_WIRE_NULL + 1] = {
        [OC_WIRE_BOOL] = 1,  [OC_WIRE_INT8] = 1,  [OC_WIRE_INT16] = 2,
        [OC_WIRE_INT32] = 4, [OC_WIRE_INT64] = 8, [OC_WIRE_UUID] = UUID_BYTES};
    return sizes[type];
}

static size_t length_size(oc_wire_type type) {
    return type == OC_WIRE_TEXT ? 2 : 4;
}

static void put_integer(FILE *out, int64_t number, size_t size) {
    while (size-- > 0)
        putc_unlocked((int)((uint64_t)number >> (8 * size) & 0xFF), out);
}

/* A length of -1 is a null. */
static void put_length(FILE *out, int64_t length, oc_wire_type type, oc_wire_format format) {
    if (!format.flexible) {
        put_integer(out, length, length_size(type));
        return;
    }
    uint64_t rest = (uint64_t)(length + 1);
    for (; rest >= 0x80; rest >>= 7)
        putc_unlocked((int)((rest & 0x7F) | 0x80), out);
    putc_unlocked((int)rest, out);
}

static void put_field(FILE *out, const oc_wire_field *field, const char *base,
                      oc_wire_format format) {
    static const any_vector zeros;
    const void *at = field->offset == OC_WIRE_UNUSED ? (const void *)&zeros : base + field->offset;
    const any_vector *vector = at;
    oc_bytes bytes = {0};
    switch (field->type) {
    case OC_WIRE_BOOL:
    case OC_WIRE_INT8:
        put_integer(out, *(const int8_t *)at, 1);
        break;
    case OC_WIRE_INT16:
        put_integer(out, *(const int16_t *)at, 2);
        break;
    case OC_WIRE_INT32:
        put_integer(out, *(const int32_t *)at, 4);
        break;
    case OC_WIRE_INT64:
        put_integer(out, *(const int64_t *)at, 8);
        break;
    case OC_WIRE_TEXT:
    case OC_WIRE_BYTES:
        bytes = field->type == OC_WIRE_TEXT ? oc_bytes_of(*(const char *const *)at)
                                            : *(const oc_bytes *)at;
        put_length(out, (int64_t)bytes.len, field->type, format);
        if (bytes.len > 0)
            fwrite(bytes.data, 1, bytes.len, out);
        break;
    case OC_WIRE_STRUCTS:
    case OC_WIRE_VALUES:
        put_length(out, (int64_t)vector->len, field->type, format);
        for (size_t i = 0; i < vector->len; i++) {
            const char *item = vector->items + i * field->item_size;
            if (field->type == OC_WIRE_STRUCTS)
                oc_wire_encode(out, field->fields, item, format);
            else
                put_field(out, field->fields, item, format);
        }
        break;
    case OC_WIRE_NULL:
        put_length(out, -1, field->type, format);
        break;
    case OC_WIRE_END:
    case OC_WIRE_UUID:
    case OC_WIRE_STRUCT:
    case OC_WIRE_NULLABLE_STRUCT:
        oc_panic(__FILE__, __LINE__, "no request has this type");
    }
}

void oc_wire_encode(FILE *out, const oc_wire_field *fields, const void *value,
                    oc_wire_format format) {
    for (const oc_wire_field *field = fields; field->type != OC_WIRE_END; field++)
        if (field->since <= format.version)
            put_field(out, field, value, format);
    if (format.flexible)
        putc_unlocked(0, out);
}

/* Each function below returns false if the input ends too early, or holds nonsense. */
typedef struct {
    oc_bytes rest;
    oc_wire_format format;
    oc_arena *arena;
} decoder;

static bool take_bytes(oc_bytes *out, decoder *d, size_t len) {
    if (len > d->rest.len)
        return false;
    *out = (oc_bytes){d->rest.data, len};
    d->rest = (oc_bytes){d->rest.data + len, d->rest.len - len};
    return true;
}

/* Inlined with a constant size, this is one load. */
static inline bool take_integer(int64_t *out, decoder *d, size_t size) {
    oc_bytes bytes;
    if (!take_bytes(&bytes, d, size))
        return false;
    uint64_t bits = 0;
    memcpy(&bits, bytes.data, size);
    *out = (int64_t)be64toh(bits) >> (64 - 8 * size);
    return true;
}

static inline bool take_varint(size_t *out, decoder *d) {
    *out = 0;
    int64_t byte = 0;
    for (int i = 0; i < LONGEST_VARINT && take_integer(&byte, d, 1); i++) {
        *out |= (size_t)(byte & 0x7F) << (7 * i);
        if (byte >= 0)
            return true;
    }
    return false;
}

/* A null has the length 0. */
static bool take_length(size_t *out, decoder *d, oc_wire_type type) {
    if (d->format.flexible) {
        bool taken = take_varint(out, d);
        *out -= *out > 0;
        return taken;
    }
    int64_t length = 0;
    bool taken = take_integer(&length, d, length_size(type)) && length >= -1;
    *out = (size_t)OC_MAX(length, 0);
    return taken;
}

static bool skip_tags(decoder *d) {
    size_t count = 0, tag = 0, len = 0;
    oc_bytes value;
    if (d->format.flexible && !take_varint(&count, d))
        return false;
    while (count-- > 0)
        if (!take_varint(&tag, d) || !take_varint(&len, d) || !take_bytes(&value, d, len))
            return false;
    return true;
}

/* The fewest bytes that an item of an array can take. It bounds the memory that an answer gets. */
static size_t least_size(const oc_wire_field *fields, int16_t version) {
    size_t size = 0;
    for (; fields->type != OC_WIRE_END; fields++)
        if (fields->since <= version)
            size += OC_MAX(fixed_size(fields->type), 1);
    return OC_MAX(size, 1);
}

static bool take_struct(char *out, const oc_wire_field *fields, decoder *d);
/* A call for each field would make decoding take half as long again. */
__attribute__((always_inline)) static inline bool take_field(char *base, const oc_wire_field *field,
                                                             decoder *d);

static bool take_array(any_vector *out, const oc_wire_field *field, decoder *d) {
    size_t count = 0;
    if (!take_length(&count, d, field->type) ||
        count > d->rest.len / least_size(field->fields, d->format.version))
        return false;
    if (out != NULL && count > 0)
        *out = (any_vector){oc_alloc(d->arena, count, field->item_size), count, count};
    for (size_t i = 0; i < count; i++) {
        char *item = out != NULL ? out->items + i * field->item_size : NULL;
        if (field->type == OC_WIRE_STRUCTS ? !take_struct(item, field->fields, d)
                                           : !take_field(item, field->fields, d))
            return false;
    }
    return true;
}

static inline bool take_number(void *out, decoder *d, oc_wire_type type) {
    int64_t number = 0;
    if (!take_integer(&number, d, fixed_size(type)))
        return false;
    if (out == NULL)
        return true;
    if (type == OC_WIRE_BOOL)
        *(bool *)out = number != 0;
    else if (type == OC_WIRE_INT8)
        *(int8_t *)out = (int8_t)number;
    else if (type == OC_WIRE_INT16)
        *(int16_t *)out = (int16_t)number;
    else if (type == OC_WIRE_INT32)
        *(int32_t *)out = (int32_t)number;
    else
        *(int64_t *)out = number;
    return true;
}

/* `base` is NULL inside a field that is skipped. */
static inline bool take_field(char *base, const oc_wire_field *field, decoder *d) {
    void *out = base != NULL && field->offset != OC_WIRE_UNUSED ? base + field->offset : NULL;
    int64_t number = 0;
    size_t len = 0;
    oc_bytes bytes;
    switch (field->type) {
    case OC_WIRE_BOOL:
        return take_number(out, d, OC_WIRE_BOOL);
    case OC_WIRE_INT8:
        return take_number(out, d, OC_WIRE_INT8);
    case OC_WIRE_INT16:
        return take_number(out, d, OC_WIRE_INT16);
    case OC_WIRE_INT32:
        return take_number(out, d, OC_WIRE_INT32);
    case OC_WIRE_INT64:
        return take_number(out, d, OC_WIRE_INT64);
    case OC_WIRE_UUID:
        return take_bytes(&bytes, d, UUID_BYTES);
    case OC_WIRE_TEXT:
    case OC_WIRE_BYTES:
        if (!take_length(&len, d, field->type) || !take_bytes(&bytes, d, len))
            return false;
        if (out != NULL && field->type == OC_WIRE_BYTES)
            *(oc_bytes *)out = bytes;
        else if (out != NULL)
            *(const char **)out = len > 0 ? oc_text_slice(d->arena, bytes.data, len) : "";
        return true;
    case OC_WIRE_STRUCT:
        return take_struct(out, field->fields, d);
    case OC_WIRE_NULLABLE_STRUCT:
        return take_integer(&number, d, 1) && (number < 0 || take_struct(out, field->fields, d));
    case OC_WIRE_STRUCTS:
    case OC_WIRE_VALUES:
        return take_array(out, field, d);
    case OC_WIRE_END:
    case OC_WIRE_NULL:
        break;
    }
    oc_panic(__FILE__, __LINE__, "no answer has this type");
}

static bool take_struct(char *out, const oc_wire_field *fields, decoder *d) {
    for (const oc_wire_field *field = fields; field->type != OC_WIRE_END; field++)
        if (field->since <= d->format.version && !take_field(out, field, d))
            return false;
    return skip_tags(d);
}

int oc_wire_decode(void *out, const oc_wire_field *fields, oc_bytes *input, oc_wire_format format,
                   oc_arena *arena, oc_error *err) {
    decoder d = {*input, format, arena};
    if (!take_struct(out, fields, &d))
        return oc_fail(err, OC_REASON_CLUSTER_UNREACHABLE, "its answer is malformed at byte %zu",
                       input->len - d.rest.len);
    *input = d.rest;
    return 0;
}
