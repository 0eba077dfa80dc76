#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "offsetctl/base/json.h"
#include "offsetctl/base/print.h"

/* Texts up to SHORT_TEXT are copied without a further look at the room that is left. */
enum { SHORT_TEXT = 256, DEEPEST_INDENT = 16, PUNCTUATION = 16 };
enum { ROOM_FOR_MEMBER = 2 * SHORT_TEXT + 2 * DEEPEST_INDENT + PUNCTUATION };

/* Each function that takes `at`, the end of what waits in the buffer, gives the new end. */
static char *flush(oc_json_writer *json, const char *at) {
    fwrite(json->buffer, 1, (size_t)(at - json->buffer), json->out);
    return json->buffer;
}

static inline char *make_room(oc_json_writer *json, char *at) {
    return at > json->buffer + sizeof json->buffer - ROOM_FOR_MEMBER ? flush(json, at) : at;
}

static inline char *append(char *at, const char *bytes, size_t len) {
    return (char *)memcpy(at, bytes, len) + len;
}

/* Plain is printable ASCII, but for the quote and the backslash. Each test sets the top bit of a
 * byte that meets it. */
static inline bool are_all_plain(uint64_t bytes) {
    static const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t controls = bytes - ones * ' ', beyond_ascii = (bytes + ones) | bytes;
    uint64_t quotes = (bytes ^ ones * '"') - ones, backslashes = (bytes ^ ones * '\\') - ones;
    return ((controls | beyond_ascii | quotes | backslashes) & ones * 0x80) == 0;
}

static inline uint64_t copy_word(char *to, const char *from, size_t size) {
    uint64_t word = 0;
    memcpy(&word, from, size);
    memcpy(to, from, size);
    return word;
}

/* For four bytes or more. The last word overlaps the one before it. */
static inline bool copy_if_plain(char *to, const char *text, size_t len) {
    if (len < 8)
        return are_all_plain(copy_word(to, text, 4) << 32 |
                             copy_word(to + len - 4, text + len - 4, 4));
    for (size_t i = 0; i < len - 8; i += 8)
        if (!are_all_plain(copy_word(to + i, text + i, 8)))
            return false;
    return are_all_plain(copy_word(to + len - 8, text + len - 8, 8));
}

/* Bytes that are not UTF-8 become U+FFFD. */
static char *copy_by_character(oc_json_writer *json, char *at, const char *text) {
    for (size_t size = 0; *text != '\0'; text += OC_MAX(size, 1), at = make_room(json, at)) {
        uint32_t c = (unsigned char)*text;
        size = c < 0x80 ? 1 : oc_utf8_next(&c, text, strnlen(text, 4));
        if (c == '"' || c == '\\')
            *at++ = '\\';
        if (size == 0 || oc_steers_display(c))
            at += sprintf(at, "\\u%04" PRIx32, size == 0 ? 0xfffd : c);
        else
            at = append(at, text, size);
    }
    return at;
}

static inline char *quote(oc_json_writer *json, char *at, oc_bytes text) {
    *at++ = '"';
    bool is_copied =
        text.len >= 4 && text.len <= SHORT_TEXT && copy_if_plain(at, text.data, text.len);
    at = is_copied ? at + text.len : copy_by_character(json, at, text.data);
    *at = '"';
    return at + 1;
}

static char *break_line(char *at, int depth) {
    *at++ = '\n';
    for (int i = 0; i < OC_MIN(depth, DEEPEST_INDENT); i++)
        at = append(at, "  ", 2);
    return at;
}

static inline char *separate(oc_json_writer *json) {
    char *at = make_room(json, json->buffer + json->waiting);
    if (json->depth > json->indent_depth)
        return json->has_member ? append(at, ", ", 2) : at;
    return json->depth > 0 ? break_line(json->has_member ? append(at, ",", 1) : at, json->depth)
                           : at;
}

static char *begin_with(oc_json_writer *json, oc_bytes key) {
    char *at = separate(json);
    return key.data != NULL ? append(quote(json, at, key), ": ", 2) : at;
}

/* Once this is inlined, the compiler knows the length of most keys. */
static inline char *begin_member(oc_json_writer *json, const char *key) {
    if (!json->has_key)
        return begin_with(json, oc_bytes_of(key));
    json->has_key = false;
    return json->buffer + json->waiting;
}

void oc_json_put_key(oc_json_writer *json, const oc_json_key *key) {
    char *at = memcpy(separate(json), key, sizeof *key); /* A fixed length is the quickest. */
    json->waiting = (size_t)(at + key->len - json->buffer);
    json->has_key = true;
}

static inline void end_member(oc_json_writer *json, char *at) {
    json->has_member = true;
    json->waiting = (size_t)((json->depth == 0 ? flush(json, at) : at) - json->buffer);
}

static void open_container(oc_json_writer *json, const char *key, char bracket) {
    char *at = begin_member(json, key);
    *at++ = bracket;
    json->waiting = (size_t)(at - json->buffer);
    json->depth++;
    json->has_member = false;
}

static void close_container(oc_json_writer *json, char bracket) {
    char *at = make_room(json, json->buffer + json->waiting);
    if (json->has_member && json->depth <= json->indent_depth)
        at = break_line(at, json->depth - 1);
    *at++ = bracket;
    json->depth--;
    end_member(json, at);
}

static void flush_all(oc_json_writer *json) {
    flush(json, json->buffer + json->waiting);
    json->waiting = 0;
}

void oc_json_open_object(oc_json_writer *json, const char *key) {
    open_container(json, key, '{');
}

void oc_json_close_object(oc_json_writer *json) {
    close_container(json, '}');
}

void oc_json_open_array(oc_json_writer *json, const char *key) {
    open_container(json, key, '[');
}

void oc_json_close_array(oc_json_writer *json) {
    close_container(json, ']');
}

static inline void put_literal(oc_json_writer *json, const char *key, const char *literal) {
    end_member(json, append(begin_member(json, key), literal, strlen(literal)));
}

void oc_json_put_null(oc_json_writer *json, const char *key) {
    put_literal(json, key, "null");
}

void oc_json_put_raw(oc_json_writer *json, const char *key, const char *value) {
    char *at = flush(json, begin_member(json, key)); /* It may be longer than the buffer. */
    fputs(value != NULL ? value : "null", json->out);
    end_member(json, at);
}

void oc_json_put_bool(oc_json_writer *json, const char *key, bool value) {
    put_literal(json, key, value ? "true" : "false");
}

void oc_json_put_int(oc_json_writer *json, const char *key, int64_t value) {
    end_member(json, oc_append_digits(begin_member(json, key), value));
}

void oc_json_put_count(oc_json_writer *json, const char *key, int64_t value) {
    if (value < 0)
        oc_json_put_null(json, key);
    else
        oc_json_put_int(json, key, value);
}

void oc_json_put_real(oc_json_writer *json, const char *key, double value) {
    if (!isfinite(value)) {
        oc_json_put_null(json, key);
        return;
    }
    char text[32];
    snprintf(text, sizeof text, "%.15g", round(value * 1000) / 1000);
    put_literal(json, key, text);
}

void oc_json_put_text(oc_json_writer *json, const char *key, const char *value) {
    if (value == NULL) {
        oc_json_put_null(json, key);
        return;
    }
    end_member(json, quote(json, begin_member(json, key), oc_bytes_of(value)));
}

void oc_json_put_time(oc_json_writer *json, const char *key, oc_time value) {
    if (value <= 0) {
        oc_json_put_null(json, key);
        return;
    }
    char *at = append(begin_member(json, key), "\"", 1);
    end_member(json, append(oc_append_time(at, value), "\"", 1));
}

void oc_json_put_texts(oc_json_writer *json, const char *key, oc_texts values) {
    oc_json_open_array(json, key);
    OC_EACH (value, values)
        oc_json_put_text(json, NULL, *value);
    oc_json_close_array(json);
}

typedef struct {
    const oc_json_writer *json;
    oc_json_item *write;
    const void *list;
} long_array;

static void print_item(FILE *out, size_t index, const void *list) {
    const long_array *array = list;
    oc_json_writer json = {.out = out,
                           .indent_depth = array->json->indent_depth,
                           .depth = array->json->depth,
                           .has_member = index > 0};
    array->write(&json, index, array->list);
    flush_all(&json);
}

void oc_json_put_each(oc_json_writer *json, const char *key, size_t count, oc_json_item *write,
                      const void *list) {
    oc_json_open_array(json, key);
    flush_all(json);
    oc_print_each(json->out, count, print_item, &(long_array){json, write, list});
    json->has_member = count > 0;
    oc_json_close_array(json);
}
