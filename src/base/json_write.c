#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "offsetctl/json.h"

void oc_json_quote(FILE *out, const char *text) {
    const char *end = text + strlen(text), *plain = text;
    putc_unlocked('"', out);
    while (text < end) {
        uint32_t c = (unsigned char)*text;
        size_t size = c < 0x80 ? 1 : oc_utf8_next(&c, text, (size_t)(end - text));
        bool is_control = c < 0x20 || (c >= 0x7f && c <= 0x9f);
        if (size > 0 && !is_control && c != '"' && c != '\\') {
            text += size;
            continue;
        }
        fwrite_unlocked(plain, 1, (size_t)(text - plain), out);
        if (size == 0 || is_control)
            fprintf(out, "\\u%04" PRIx32, size == 0 ? 0xfffd : c);
        else
            fprintf(out, "\\%c", (char)c);
        text += OC_MAX(size, 1);
        plain = text;
    }
    fwrite_unlocked(plain, 1, (size_t)(text - plain), out);
    putc_unlocked('"', out);
}

static void break_line(const oc_json_writer *json, int depth) {
    fprintf(json->out, "\n%*s", depth * 2, "");
}

static void begin_member(oc_json_writer *json, const char *key) {
    if (json->depth > 0 && json->has_member)
        putc_unlocked(',', json->out);
    if (json->depth > 0 && json->depth <= json->indent_depth)
        break_line(json, json->depth);
    else if (json->depth > 0 && json->has_member)
        putc_unlocked(' ', json->out);
    if (key != NULL) {
        oc_json_quote(json->out, key);
        fputs_unlocked(": ", json->out);
    }
    json->has_member = true;
}

static void open_container(oc_json_writer *json, const char *key, char bracket) {
    begin_member(json, key);
    putc_unlocked(bracket, json->out);
    json->depth++;
    json->has_member = false;
}

static void close_container(oc_json_writer *json, char bracket) {
    if (json->has_member && json->depth <= json->indent_depth)
        break_line(json, json->depth - 1);
    putc_unlocked(bracket, json->out);
    json->depth--;
    json->has_member = true;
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

static void put_literal(oc_json_writer *json, const char *key, const char *literal) {
    begin_member(json, key);
    fputs_unlocked(literal, json->out);
}

void oc_json_put_null(oc_json_writer *json, const char *key) {
    put_literal(json, key, "null");
}

void oc_json_put_bool(oc_json_writer *json, const char *key, bool value) {
    put_literal(json, key, value ? "true" : "false");
}

void oc_json_put_int(oc_json_writer *json, const char *key, int64_t value) {
    begin_member(json, key);
    fprintf(json->out, "%" PRId64, value);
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
    begin_member(json, key);
    fprintf(json->out, "%.15g", round(value * 1000) / 1000);
}

void oc_json_put_text(oc_json_writer *json, const char *key, const char *value) {
    if (value == NULL) {
        oc_json_put_null(json, key);
        return;
    }
    begin_member(json, key);
    oc_json_quote(json->out, value);
}

void oc_json_put_time(oc_json_writer *json, const char *key, oc_time value) {
    if (value <= 0) {
        oc_json_put_null(json, key);
        return;
    }
    oc_arena *scratch = oc_arena_new();
    oc_json_put_text(json, key, oc_time_text(scratch, value));
    oc_arena_free(scratch);
}

void oc_json_put_texts(oc_json_writer *json, const char *key, oc_texts values) {
    oc_json_open_array(json, key);
    OC_EACH (value, values)
        oc_json_put_text(json, NULL, *value);
    oc_json_close_array(json);
}
