#include "properties.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\f"

typedef struct {
    const char *at;
    int line;
} cursor;

static void pass_line_end(cursor *in) {
    in->at += oc_starts_with(in->at, "\r\n") ? 2 : *in->at != '\0';
    in->line++;
}

/* Joins the lines that a backslash continues. Other escapes stay. */
static void read_logical_line(char *out, cursor *in) {
    while (*in->at != '\0' && *in->at != '\r' && *in->at != '\n') {
        bool escape = *in->at == '\\';
        /* Java takes blanks after the backslash for an escaped one, which nobody means. */
        const char *next = escape ? in->at + 1 + strspn(in->at + 1, BLANKS) : in->at;
        if (escape && (*next == '\r' || *next == '\n' || *next == '\0')) {
            in->at = next;
            pass_line_end(in);
            in->at += strspn(in->at, BLANKS);
            continue;
        }
        if (escape)
            *out++ = *in->at++;
        *out++ = *in->at++;
    }
    *out = '\0';
    pass_line_end(in);
}

static bool read_hex(uint32_t *out, const char **text) {
    char digits[5] = {0};
    if (!oc_starts_with(*text, "\\u") || strspn(*text + 2, "0123456789abcdefABCDEF") < 4)
        return false;
    memcpy(digits, *text + 2, 4);
    *out = (uint32_t)strtoul(digits, NULL, 16);
    *text += 6;
    return true;
}

/* Writes a \uXXXX, or a pair of them, as UTF-8. */
static bool unescape_unicode(char **out, const char **text) {
    uint32_t code = 0, low = 0;
    if (!read_hex(&code, text) || code == 0)
        return false;
    if (code >= 0xD800 && code < 0xE000) {
        if (code >= 0xDC00 || !read_hex(&low, text) || low < 0xDC00 || low >= 0xE000)
            return false;
        code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
    }
    static const uint32_t lead[] = {0x00, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *(*out)++ = (char)(lead[more] | code >> (6 * more));
    while (more-- > 0)
        *(*out)++ = (char)(0x80 | (code >> (6 * more) & 0x3F));
    return true;
}

static char unescaped(char letter) {
    static const char letters[] = "tnrf", meanings[] = "\t\n\r\f";
    const char *known = strchr(letters, letter);
    return *(known != NULL ? &meanings[known - letters] : &letter);
}

/* Unescapes up to one of `stops`, in place, and trims. NULL after a bad \u. */
static const char *read_part(char **text, const char *stops, oc_arena *arena) {
    const char *in = *text, *start = *text;
    char *out = *text;
    while (strchr(stops, *in) == NULL) {
        if (*in != '\\') {
            *out++ = *in++;
        } else if (in[1] != 'u') {
            *out++ = unescaped(in[1]);
            in += 2;
        } else if (!unescape_unicode(&out, &in)) {
            return NULL;
        }
    }
    *text += in - start;
    while (out > start && strchr(BLANKS, out[-1]) != NULL)
        out--;
    return oc_text_slice(arena, start, (size_t)(out - start));
}

static bool split(oc_kafka_line *out, char *text, oc_arena *arena) {
    out->key = read_part(&text, "=:" BLANKS, arena);
    if (out->key == NULL)
        return false;
    text += strspn(text, BLANKS);
    text += *text == '=' || *text == ':';
    text += strspn(text, BLANKS);
    out->value = read_part(&text, "", arena);
    return out->value != NULL;
}

int oc_kafka_parse_properties(oc_kafka_lines *out, oc_bytes text, const char *file, oc_arena *arena,
                              oc_error *err) {
    if (oc_text_decode(&text, text, arena, err) < 0)
        return oc_fail(err, OC_REASON_INVALID_CONFIG, "%s: it is not text; save it as UTF-8", file);
    cursor in = {.at = oc_text_slice(arena, text.data, text.len), .line = 1};
    if (strlen(in.at) < text.len)
        return oc_fail(err, OC_REASON_INVALID_CONFIG,
                       "%s: it is UTF-16, or not text; save it as UTF-8", file);
    char *joined = oc_alloc(arena, text.len + 1, 1);
    while (*(in.at += strspn(in.at, BLANKS)) != '\0') {
        if (strchr("#!\r\n", *in.at) != NULL) {
            in.at += strcspn(in.at, "\r\n");
            pass_line_end(&in);
            continue;
        }
        oc_kafka_line line = {.at = {file, in.line, 1}};
        read_logical_line(joined, &in);
        if (!split(&line, joined, arena))
            return oc_fail(err, OC_REASON_INVALID_CONFIG,
                           "%s: \\u must start a character's code; write a backslash as \\\\",
                           oc_position_text(arena, line.at));
        OC_PUSH(arena, *out, line);
    }
    return 0;
}

#define JAAS_BLANKS " \t\f\r\n"

/* A word or a quoted string; NULL if there is neither. */
static const char *read_token(const char **text, oc_arena *arena) {
    const char *start = *text + strspn(*text, JAAS_BLANKS), *end = start + 1;
    if (*start != '"' && *start != '\'') {
        size_t len = strcspn(start, JAAS_BLANKS "=;\"'");
        *text = start + len + strspn(start + len, JAAS_BLANKS);
        return len > 0 && (unsigned char)*start < 0x80 ? oc_text_slice(arena, start, len) : NULL;
    }
    while (*end != '\0' && *end != *start)
        end += *end == '\\' && end[1] != '\0' ? 2 : 1;
    if (*end == '\0')
        return NULL;
    char *token = oc_alloc(arena, (size_t)(end - start), 1), *out = token;
    for (const char *in = start + 1; in < end; in++)
        *out++ = (char)(*in == '\\' ? unescaped(*++in) : *in);
    *text = end + 1 + strspn(end + 1, JAAS_BLANKS);
    return token;
}

static int refuse_jaas(const char *why, oc_error *err) {
    return oc_fail(err, OC_REASON_INVALID_CONFIG,
                   "%s; write it as MODULE required username=\"...\" password=\"...\"; with "
                   "straight quotes, and a backslash at the end of each line that goes on",
                   why);
}

int oc_kafka_parse_jaas(oc_kafka_jaas *out, const char *text, oc_arena *arena, oc_error *err) {
    const char *module = read_token(&text, arena), *flag = read_token(&text, arena);
    if (module == NULL || flag == NULL || *text == '=')
        return refuse_jaas("it does not start with a module and a flag", err);
    const char *dot = strrchr(module, '.');
    *out = (oc_kafka_jaas){.module = dot != NULL ? dot + 1 : module};
    while (*text != '\0' && *text != ';') {
        oc_property option = {.key = read_token(&text, arena)};
        if (option.key != NULL && *text == '=') {
            text++;
            option.value = read_token(&text, arena);
        }
        if (option.value == NULL)
            return refuse_jaas("an option has no value, or a quote is not closed", err);
        OC_EACH (earlier, out->options) /* As in Java, the last value counts. */
            if (oc_text_equal(earlier->key, option.key))
                *earlier = option;
        OC_PUSH(arena, out->options, option);
    }
    if (text[strspn(text, JAAS_BLANKS ";")] != '\0')
        return refuse_jaas("something follows its semicolon", err);
    return 0;
}
