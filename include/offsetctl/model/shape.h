/* A shape is the table of a struct's fields. Writing JSON, reading it from the ledger, copying and
 * comparing all follow that table, so a new field is one member and one row. */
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
    OC_AS_OWN,    /* A record's `own`. The keys of its kind's shape stand in place of this row. */
    /* These three have a shape. */
    OC_AS_OBJECT,
    OC_AS_POINTER,
    OC_AS_LIST
} oc_form;

typedef enum {
    OC_NEVER,
    OC_ALWAYS,
    OC_IF_SET,      /* Left out when it is empty, false or null. */
    OC_IF_ALLOCATED /* A list that is left out only when its `items` is NULL. */
} oc_shape_presence;

typedef struct oc_shape oc_shape;

typedef struct {
    const char *key;
    oc_form form;
    size_t offset;
    oc_shape_presence stored, shown; /* In the ledger, and in what users get. */
    const oc_shape *shape;
    oc_json_key quoted;
} oc_shape_field;

struct oc_shape {
    size_t size;
    const oc_shape_field *fields;
    size_t count;
    const oc_shape *first;       /* Of a struct that this one begins with: its fields come first. */
    void (*finish)(void *value); /* Completes or sorts what was read; or NULL. */
};

#define OC_FIELD(type, member, key, form, stored, shown)                                           \
    {key, OC_AS_##form, offsetof(type, member), OC_##stored, OC_##shown, NULL, OC_JSON_KEY(key)}
#define OC_NESTED(type, member, key, form, stored, shown, shape)                                   \
    {key, OC_AS_##form, offsetof(type, member), OC_##stored, OC_##shown, &(shape), OC_JSON_KEY(key)}
#define OC_SHAPE(type, rows) OC_SHAPE_WITH(type, rows, .first = NULL)
#define OC_SHAPE_WITH(type, rows, ...)                                                             \
    {.size = sizeof(type), .fields = rows, .count = OC_COUNT(rows), __VA_ARGS__}

extern const oc_shape oc_move_shape, oc_change_shape, oc_offset_shape, oc_commit_shape,
    oc_topic_id_shape, oc_status_shape, oc_history_shape, oc_record_shape, oc_hold_shape,
    oc_cluster_shape, oc_source_shape;
/* The word for each oc_event_type, ended by NULL. */
extern const char *const oc_event_words[];

/* Any OC_VEC. A member is copied in and out with memcpy(), since its real type is another. */
typedef OC_VEC(char) oc_shape_list;
oc_shape_list oc_shape_list_at(const void *member);
const void *oc_shape_pointer_at(const void *member);

/* The shape of a field of that value. It is NULL for the own part of a kind that has none. */
const oc_shape *oc_shape_of(const oc_shape_field *field, const void *value);

typedef enum { OC_FOR_LEDGER, OC_FOR_USERS } oc_audience;

/* Writes the members of an object that the caller opens and closes. */
void oc_shape_write(oc_json_writer *json, const oc_shape *shape, const void *value,
                    oc_audience audience);
/* Copies `count` values, and everything that they point to. */
void *oc_shape_copy(oc_arena *arena, const oc_shape *shape, const void *values, size_t count);
bool oc_shape_equal(const oc_shape *shape, const void *a, const void *b);
