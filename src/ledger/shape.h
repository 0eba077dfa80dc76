/* Structs to JSON and back, from one table of fields for both directions. Reading is strict: a
 * missing key, an unknown key and a value of another type are all errors. */
#pragma once

#include "offsetctl/model.h"

typedef enum {
    OC_AS_TEXT, /* Or null. */
    OC_AS_NAME, /* Text that is never null. */
    OC_AS_JSON, /* The text of any JSON object, or null. */
    OC_AS_TEXTS,
    OC_AS_BYTES, /* An oc_bytes, in Base64. */
    OC_AS_TIME,
    OC_AS_COUNT, /* An int64_t; null for a negative one. */
    OC_AS_INDEX, /* An int32_t that is not negative. */
    OC_AS_BOOL,
    OC_AS_KIND,
    OC_AS_PHASE,
    OC_AS_REASON,
    OC_AS_EVENT,
    OC_AS_NOTES,
    OC_AS_LABELS, /* The oc_partitions of one topic, as 3 or "broker-a:3". */
    /* These three have a shape. */
    OC_AS_OBJECT,
    OC_AS_POINTER,
    OC_AS_LIST
} oc_form;

typedef enum {
    OC_ALWAYS,
    OC_IF_SET,      /* Left out when it is empty, false or null. */
    OC_IF_ALLOCATED /* A list that is left out only when its `items` is NULL. */
} oc_shape_presence;

typedef struct oc_shape oc_shape;

typedef struct {
    const char *key;
    oc_form form;
    size_t offset;
    oc_shape_presence presence;
    const oc_shape *shape;
} oc_shape_field;

struct oc_shape {
    size_t size;
    const oc_shape_field *fields;
    size_t count;
    const oc_shape *first; /* Of a struct that this one begins with: its fields come first. */
};

/* The members of an object that the caller opens and closes. */
void oc_shape_write(oc_json_writer *json, const oc_shape *shape, const void *value);

typedef struct {
    oc_kind_table kinds;
    oc_arena *arena, *scratch;
    oc_map texts; /* Each is stored once, however many partitions name it. */
    oc_error *err;
} oc_shape_reader;

/* `out` must be zeroed. The key `taken`, unless NULL, is the caller's to read. */
int oc_shape_read(void *out, const oc_shape *shape, const oc_json *object, const char *taken,
                  oc_shape_reader *reader);

/* Any OC_VEC. Copy one in and out with memcpy(). */
typedef OC_VEC(char) oc_shape_list;

/* The word for each oc_event_type, ended by NULL. */
extern const char *const oc_event_words[];
