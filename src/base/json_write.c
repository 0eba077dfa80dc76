#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "offsetctl/base/json.h"

static void flush(oc_json_writer *json) {
    fwrite(json->buffer, 1, json->waiting, json->out);
    json->waiting = 0;
}

static inline void put(oc_json_writer *json, const char *bytes, size_t len) {
    OC_ASSERT(len <= sizeof json->buffer);
    if (len > sizeof json->buffer - json->waiting)
        flush(json);
    memcpy(json->buffer + json->waiting, bytes, len);
    json->waiting += len;
}

/* Returns how many bytes it took. */
static size_t put_unusual(oc_json_writer *json, const char *text) {
    uint32_t c = 0;
    size_t size = oc_utf8_next(&c, text, strnlen(text, 4));
    char escape[sizeof "\\u0010ffff"];
    if (size == 0 || oc_steers_display(c)) {
        snprintf(escape, sizeof escape, "\\u%04" PRIx32, size == 0 ? 0xfffd : c);
        put(json, escape, strlen(escape));
    } else {
        put(json, "\\", size == 1);
        put(json, text, size);
    }
    return OC_MAX(size, 1);
}

/* Printable ASCII, but for the quote and the backslash. */
static const char plain[256] = "................................"
                               "yy.yyyyyyyyyyyyyyyyyyyyyyyyyyyyy"
                               "yyyyyyyyyyyyyyyyyyyyyyyyyyyy.yyy"
                               "yyyyyyyyyyyyyyyyyyyyyyyyyyyyyyy.";

/* Copies plain bytes while there is room, and gives the rest of the text. */
static inline const char *put_plain(oc_json_writer *json, const char *text) {
    size_t room = sizeof json->buffer - json->waiting, len = 0;
    char *copy = json->buffer + json->waiting;
    for (; len < room && plain[(unsigned char)text[len]] == 'y'; len++)
        copy[len] = text[len];
    json->waiting += len;
    return text + len;
}

/* Bytes that are not UTF-8 become U+FFFD. */
static void put_rest(oc_json_writer *json, const char *text) {
    while (*text != '\0') {
        if (json->waiting == sizeof json->buffer)
            flush(json);
        else
            text += put_unusual(json, text);
        text = put_plain(json, text);
    }
}

static inline void quote(oc_json_writer *json, const char *text) {
    put(json, "\"", 1);
    text = put_plain(json, text);
    if (*text != '\0')
        put_rest(json, text);
    put(json, "\"", 1);
}

static void break_line(oc_json_writer *json, int depth) {
    put(json, "\n", 1);
    for (int i = 0; i < depth; i++)
        put(json, "  ", 2);
}

static void begin_member(oc_json_writer *json, const char *key) {
    if (json->depth > json->indent_depth) {
        if (json->has_member)
            put(json, ", ", 2);
    } else if (json->depth > 0) {
        if (json->has_member)
            put(json, ",", 1);
        break_line(json, json->depth);
    }
    if (key != NULL) {
        quote(json, key);
        put(json, ": ", 2);
    }
}

static void end_member(oc_json_writer *json) {
    json->has_member = true;
    if (json->depth == 0)
        flush(json);
}

static void open_container(oc_json_writer *json, const char *key, char bracket) {
    begin_member(json, key);
    put(json, &bracket, 1);
    json->depth++;
    json->has_member = false;
}

static void close_container(oc_json_writer *json, char bracket) {
    if (json->has_member && json->depth <= json->indent_depth)
        break_line(json, json->depth - 1);
    put(json, &bracket, 1);
    json->depth--;
    end_member(json);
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
    begin_member(json, key);
    put(json, literal, strlen(literal));
    end_member(json);
}

void oc_json_put_null(oc_json_writer *json, const char *key) {
    put_literal(json, key, "null");
}

void oc_json_put_raw(oc_json_writer *json, const char *key, const char *value) {
    begin_member(json, key);
    flush(json); /* It may be longer than the buffer. */
    fputs(value != NULL ? value : "null", json->out);
    end_member(json);
}

void oc_json_put_bool(oc_json_writer *json, const char *key, bool value) {
    put_literal(json, key, value ? "true" : "false");
}

void oc_json_put_int(oc_json_writer *json, const char *key, int64_t value) {
    char digits[OC_DIGITS];
    put_literal(json, key, oc_digits(digits, value));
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
    begin_member(json, key);
    quote(json, value);
    end_member(json);
}

void oc_json_put_time(oc_json_writer *json, const char *key, oc_time value) {
    char room[OC_TIME_ROOM];
    oc_json_put_text(json, key, value > 0 ? oc_time_spell(room, value) : NULL);
}

void oc_json_put_texts(oc_json_writer *json, const char *key, oc_texts values) {
    oc_json_open_array(json, key);
    OC_EACH (value, values)
        oc_json_put_text(json, NULL, *value);
    oc_json_close_array(json);
}
