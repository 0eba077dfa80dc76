#include <string.h>

#include "offsetctl/base/crypto.h"
#include "offsetctl/model/shape.h"

static bool is_set(const oc_shape_field *field, const void *value);

static bool has_any_set(const oc_shape *shape, const char *value) {
    for (size_t i = 0; i < shape->count; i++)
        if (is_set(&shape->fields[i], value + shape->fields[i].offset))
            return true;
    return false;
}

static bool is_set(const oc_shape_field *field, const void *value) {
    switch (field->form) {
    case OC_AS_TEXT:
    case OC_AS_NAME:
    case OC_AS_JSON:
    case OC_AS_OWN:
    case OC_AS_POINTER:
        return oc_shape_pointer_at(value) != NULL;
    case OC_AS_BYTES:
        return ((const oc_bytes *)value)->len > 0;
    case OC_AS_TIME:
        return *(const oc_time *)value > 0;
    case OC_AS_COUNT:
        return *(const int64_t *)value != 0;
    case OC_AS_BOOL:
        return *(const bool *)value;
    case OC_AS_REASON:
        return *(const oc_reason *)value != OC_REASON_NONE;
    case OC_AS_NOTES:
        return *(const unsigned *)value != 0;
    case OC_AS_OBJECT:
        return has_any_set(field->shape, value);
    case OC_AS_TEXTS:
    case OC_AS_LABELS:
    case OC_AS_LIST:
        return field->stored == OC_IF_ALLOCATED ? oc_shape_list_at(value).items != NULL
                                                : oc_shape_list_at(value).len > 0;
    case OC_AS_INDEX:
    case OC_AS_KIND:
    case OC_AS_PHASE:
    case OC_AS_EVENT:
        break;
    }
    return true;
}

static void write_bytes(oc_json_writer *json, oc_bytes bytes) {
    oc_arena *scratch = oc_arena_new();
    oc_json_put_text(json, NULL, oc_base64(scratch, bytes));
    oc_arena_free(scratch);
}

static void write_labels(oc_json_writer *json, oc_partitions partitions) {
    oc_arena *scratch = oc_arena_new();
    oc_json_open_array(json, NULL);
    OC_EACH (partition, partitions) {
        if (partition->broker != NULL)
            oc_json_put_text(json, NULL, oc_partition_label(scratch, *partition));
        else
            oc_json_put_int(json, NULL, partition->id);
    }
    oc_json_close_array(json);
    oc_arena_free(scratch);
}

static void write_notes(oc_json_writer *json, unsigned notes) {
    oc_json_open_array(json, NULL);
    for (unsigned bit = 0; oc_note_words[bit] != NULL; bit++)
        if (notes >> bit & 1)
            oc_json_put_text(json, NULL, oc_note_words[bit]);
    oc_json_close_array(json);
}

static void write_object(oc_json_writer *json, const oc_shape *shape, const void *value,
                         oc_audience audience) {
    oc_json_open_object(json, NULL);
    oc_shape_write(json, shape, value, audience);
    oc_json_close_object(json);
}

static void write_list(oc_json_writer *json, const oc_shape_field *field, oc_shape_list list,
                       oc_audience audience) {
    oc_json_open_array(json, NULL);
    for (size_t i = 0; i < list.len; i++)
        write_object(json, field->shape, list.items + i * field->shape->size, audience);
    oc_json_close_array(json);
}

static void write_field(oc_json_writer *json, const oc_shape_field *field, const char *whole,
                        oc_audience audience) {
    const void *value = whole + field->offset;
    if (field->form != OC_AS_OWN)
        oc_json_put_key(json, &field->quoted);
    switch (field->form) {
    case OC_AS_TEXT:
    case OC_AS_NAME:
        oc_json_put_text(json, NULL, oc_shape_pointer_at(value));
        break;
    case OC_AS_JSON:
        oc_json_put_raw(json, NULL, oc_shape_pointer_at(value));
        break;
    case OC_AS_TEXTS:
        oc_json_put_texts(json, NULL, *(const oc_texts *)value);
        break;
    case OC_AS_BYTES:
        write_bytes(json, *(const oc_bytes *)value);
        break;
    case OC_AS_TIME:
        oc_json_put_time(json, NULL, *(const oc_time *)value);
        break;
    case OC_AS_COUNT:
        oc_json_put_count(json, NULL, *(const int64_t *)value);
        break;
    case OC_AS_INDEX:
        oc_json_put_int(json, NULL, *(const int32_t *)value);
        break;
    case OC_AS_BOOL:
        oc_json_put_bool(json, NULL, *(const bool *)value);
        break;
    case OC_AS_KIND:
        oc_json_put_text(json, NULL, (*(const oc_kind *const *)value)->name);
        break;
    case OC_AS_PHASE:
        oc_json_put_text(json, NULL, oc_phase_name(*(const oc_phase *)value));
        break;
    case OC_AS_REASON:
        oc_json_put_text(json, NULL, oc_reason_name(*(const oc_reason *)value));
        break;
    case OC_AS_EVENT:
        oc_json_put_text(json, NULL, oc_event_words[*(const oc_event_type *)value]);
        break;
    case OC_AS_NOTES:
        write_notes(json, *(const unsigned *)value);
        break;
    case OC_AS_LABELS:
        write_labels(json, *(const oc_partitions *)value);
        break;
    case OC_AS_OWN:
        oc_shape_write(json, oc_shape_of(field, whole), oc_shape_pointer_at(value), audience);
        break;
    case OC_AS_OBJECT:
        write_object(json, field->shape, value, audience);
        break;
    case OC_AS_POINTER:
        write_object(json, field->shape, oc_shape_pointer_at(value), audience);
        break;
    case OC_AS_LIST:
        write_list(json, field, oc_shape_list_at(value), audience);
        break;
    }
}

void oc_shape_write(oc_json_writer *json, const oc_shape *shape, const void *value,
                    oc_audience audience) {
    if (shape->first != NULL)
        oc_shape_write(json, shape->first, value, audience);
    for (size_t i = 0; i < shape->count; i++) {
        const oc_shape_field *field = &shape->fields[i];
        const void *member = (const char *)value + field->offset;
        oc_shape_presence presence = audience == OC_FOR_LEDGER ? field->stored : field->shown;
        if (presence == OC_ALWAYS || (presence != OC_NEVER && is_set(field, member)))
            write_field(json, field, value, audience);
    }
}
