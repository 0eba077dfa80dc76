#include <jansson.h>

#include "offsetctl/base/json.h"

int oc_json_parse(oc_json **out, oc_bytes text, oc_error *err) {
    json_error_t why;
    *out = json_loadb(text.data != NULL ? text.data : "", text.len, JSON_REJECT_DUPLICATES, &why);
    if (*out == NULL)
        return oc_fail(err, OC_REASON_IO_FAILED, "not valid JSON at line %d, column %d", why.line,
                       why.column);
    return 0;
}

void oc_json_free(oc_json *root) {
    json_decref(root);
}

oc_json_type oc_json_type_of(const oc_json *value) {
    static const oc_json_type types[] = {
        [JSON_OBJECT] = OC_JSON_OBJECT, [JSON_ARRAY] = OC_JSON_ARRAY, [JSON_STRING] = OC_JSON_TEXT,
        [JSON_INTEGER] = OC_JSON_INT,   [JSON_REAL] = OC_JSON_REAL,   [JSON_TRUE] = OC_JSON_BOOL,
        [JSON_FALSE] = OC_JSON_BOOL,    [JSON_NULL] = OC_JSON_NULL};
    return value != NULL ? types[json_typeof(value)] : OC_JSON_NULL;
}

const oc_json *oc_json_get(const oc_json *object, const char *key) {
    return json_object_get(object, key);
}

oc_texts oc_json_keys(const oc_json *object, oc_arena *arena) {
    oc_texts keys = {0};
    json_t *iterated = (json_t *)object;
    for (void *at = json_object_iter(iterated); at; at = json_object_iter_next(iterated, at))
        OC_PUSH(arena, keys, json_object_iter_key(at));
    return keys;
}

size_t oc_json_len(const oc_json *array) {
    return json_array_size(array);
}

const oc_json *oc_json_at(const oc_json *array, size_t index) {
    return json_array_get(array, index);
}

const char *oc_json_text(const oc_json *value) {
    return json_string_value(value);
}

int64_t oc_json_int(const oc_json *value, int64_t fallback) {
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

bool oc_json_bool(const oc_json *value) {
    return json_is_true(value);
}

const char *oc_json_dump(oc_arena *arena, const oc_json *value) {
    size_t len = json_dumpb(value, NULL, 0, JSON_ENCODE_ANY);
    char *text = oc_alloc(arena, len + 1, 1);
    json_dumpb(value, text, len, JSON_ENCODE_ANY);
    return text;
}

const char *oc_json_library_version(void) {
    return jansson_version_str();
}
