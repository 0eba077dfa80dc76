/* Turns structs into Kafka's messages and back, as tables describe them. Pure.
 *
 * A table lists the fields of a message in their order on the wire. A field that we have no use for
 * is listed too, so that it can be skipped in an answer and sent as zero in a request. */
#pragma once

#include "offsetctl/base/error.h"
#include "offsetctl/base/text.h"

typedef enum {
    OC_WIRE_END,   /* Ends a table. */
    OC_WIRE_BOOL,  /* bool */
    OC_WIRE_INT8,  /* int8_t */
    OC_WIRE_INT16, /* int16_t */
    OC_WIRE_INT32, /* int32_t */
    OC_WIRE_INT64, /* int64_t */
    OC_WIRE_UUID,  /* It is always skipped. */
    OC_WIRE_TEXT,  /* const char *. A null is read as empty. */
    OC_WIRE_BYTES, /* oc_bytes, which points into the answer. A flexible text can be read so too. */
    OC_WIRE_STRUCT,          /* A struct that `fields` describes. */
    OC_WIRE_NULLABLE_STRUCT, /* The same. A null is read as all zeros. */
    OC_WIRE_STRUCTS,         /* An OC_VEC of such structs. A null is read as empty. */
    OC_WIRE_VALUES,          /* An OC_VEC of the one field in `fields`. */
    OC_WIRE_NULL             /* In a request: an array that is always null, which means all. */
} oc_wire_type;

#define OC_WIRE_UNUSED SIZE_MAX

typedef struct oc_wire_field oc_wire_field;
struct oc_wire_field {
    oc_wire_type type;
    size_t offset; /* Or OC_WIRE_UNUSED. */
    const oc_wire_field *fields;
    size_t item_size;
    int16_t since; /* The first version that has it. */
};

typedef struct {
    int16_t version;
    bool flexible; /* Lengths are varints, and each struct ends with tagged fields. */
} oc_wire_format;

void oc_wire_encode(FILE *out, const oc_wire_field *fields, const void *value,
                    oc_wire_format format);
/* Reads one struct into `out`, which must be all zeros, and moves `input` past it. No length is
 * believed that the rest of the input could not hold. */
int oc_wire_decode(void *out, const oc_wire_field *fields, oc_bytes *input, oc_wire_format format,
                   oc_arena *arena, oc_error *err);
