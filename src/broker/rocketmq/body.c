#include "body.h"

#include <string.h>

#include "offsetctl/base/json.h"

enum { DEEPEST = 32 };

static const char *skip_space(const char *at, const char *end) {
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\n' || *at == '\r'))
        at++;
    return at;
}

/* Each of these gives the place after what it skips, or NULL if that is not there. */
static const char *skip_value(const char *at, const char *end, int depth);

static const char *skip_mark(const char *at, const char *end, char mark) {
    at = skip_space(at, end);
    return at < end && *at == mark ? at + 1 : NULL;
}

static const char *skip_string(const char *at, const char *end) {
    for (at++; at < end && *at != '\0'; at++) {
        if (*at == '"')
            return at + 1;
        if (*at == '\\' && at + 1 < end)
            at++;
    }
    return NULL;
}

static const char *skip_scalar(const char *at, const char *end) {
    static const char *const words[] = {"true", "false", "null"};
    for (size_t i = 0; i < OC_COUNT(words); i++) {
        size_t len = strlen(words[i]);
        if ((size_t)(end - at) >= len && memcmp(at, words[i], len) == 0)
            return at + len;
    }
    const char *start = at;
    while (at < end && *at != '\0' && strchr("0123456789-+.eE", *at) != NULL)
        at++;
    return at > start ? at : NULL;
}

static const char *skip_entry(const char *at, const char *end, bool has_key, int depth) {
    at = skip_value(at, end, depth);
    if (at == NULL || !has_key)
        return at;
    at = skip_mark(at, end, ':');
    return at != NULL ? skip_value(at, end, depth) : NULL;
}

static const char *skip_container(const char *at, const char *end, int depth) {
    char close = *at++ == '{' ? '}' : ']';
    const char *after = skip_mark(at, end, close);
    while (after == NULL && at != NULL) {
        at = skip_entry(at, end, close == '}', depth + 1);
        if (at == NULL)
            return NULL;
        after = skip_mark(at, end, close);
        at = skip_mark(at, end, ',');
    }
    return after;
}

static const char *skip_value(const char *at, const char *end, int depth) {
    at = skip_space(at, end);
    if (at == end || depth > DEEPEST)
        return NULL;
    if (*at == '{' || *at == '[')
        return skip_container(at, end, depth);
    return *at == '"' ? skip_string(at, end) : skip_scalar(at, end);
}

static oc_rmq_value value_at(const char *at, const char *end) {
    return (oc_rmq_value){skip_space(at, end), skip_value(at, end, 0)};
}

int oc_rmq_body_parse(oc_rmq_value *out, oc_bytes text, oc_error *err) {
    *out = (oc_rmq_value){0};
    if (text.len == 0)
        return oc_fail(err, OC_REASON_CLUSTER_UNREACHABLE, "malformed reply: it is empty");
    const char *end = text.data + text.len;
    oc_rmq_value root = value_at(text.data, end);
    if (root.end == NULL || skip_space(root.end, end) != end)
        return oc_fail(err, OC_REASON_CLUSTER_UNREACHABLE,
                       "malformed reply: it is cut short, or is not RocketMQ's JSON");
    *out = root;
    return 0;
}

static bool begins_with(oc_rmq_value value, char mark) {
    return value.start != NULL && *value.start == mark;
}

bool oc_rmq_is_object(oc_rmq_value value) {
    return begins_with(value, '{');
}

bool oc_rmq_is_array(oc_rmq_value value) {
    return begins_with(value, '[');
}

bool oc_rmq_next(oc_rmq_entry *entry) {
    if (!oc_rmq_is_object(entry->of) && !oc_rmq_is_array(entry->of))
        return false;
    const char *close = entry->of.end - 1;
    const char *at =
        entry->value.end == NULL ? entry->of.start + 1 : skip_mark(entry->value.end, close, ',');
    if (at == NULL || skip_space(at, close) == close)
        return false;
    if (oc_rmq_is_object(entry->of)) {
        entry->key = value_at(at, close);
        OC_ASSERT(entry->key.end != NULL);
        at = skip_space(entry->key.end, close) + 1;
    }
    entry->value = value_at(at, close);
    return true;
}

static oc_bytes unquoted(oc_rmq_value value) {
    size_t quote = begins_with(value, '"');
    return (oc_bytes){value.start + quote, (size_t)(value.end - value.start) - 2 * quote};
}

oc_rmq_value oc_rmq_get(oc_rmq_value object, const char *key) {
    size_t len = strlen(key);
    for (oc_rmq_entry entry = {.of = object}; oc_rmq_is_object(object) && oc_rmq_next(&entry);) {
        oc_bytes name = unquoted(entry.key);
        if (name.len == len && memcmp(name.data, key, len) == 0)
            return entry.value;
    }
    return (oc_rmq_value){0};
}

static const char *unescaped(oc_arena *arena, oc_bytes text) {
    const char *array = oc_format(arena, "[\"%s\"]", oc_text_slice(arena, text.data, text.len));
    oc_json *parsed = NULL;
    oc_error ignored;
    if (oc_json_parse(&parsed, oc_bytes_of(array), &ignored) < 0)
        return NULL;
    const char *copy = oc_text_copy(arena, oc_json_text(oc_json_at(parsed, 0)));
    oc_json_free(parsed);
    return copy;
}

const char *oc_rmq_text(oc_arena *arena, oc_rmq_value value) {
    if (!begins_with(value, '"'))
        return NULL;
    oc_bytes text = unquoted(value);
    OC_ASSERT(text.data != NULL);
    return memchr(text.data, '\\', text.len) != NULL ? unescaped(arena, text)
                                                     : oc_text_slice(arena, text.data, text.len);
}

bool oc_rmq_int(int64_t *out, oc_rmq_value value) {
    char digits[sizeof "-9223372036854775808"] = {0};
    if (value.start == NULL || unquoted(value).len >= sizeof digits)
        return false;
    memcpy(digits, unquoted(value).data, unquoted(value).len);
    return oc_parse_int(out, digits);
}
