/* Single values. The table gives the type, never YAML's own guess: `no` and `010` are text. */
#include <inttypes.h>
#include <string.h>

#include "offsetctl/base/time.h"
#include "offsetctl/manifest/fields.h"

static int expanded(const char **out, const oc_node *node, const char *expected,
                    oc_yaml_reader *reader) {
    *out = node->text;
    if (node->type != OC_NODE_TEXT)
        return oc_reject_type(reader, node, expected);
    return reader->expand != NULL ? reader->expand(out, node, reader) : 0;
}

/* Only text can stay unresolved: anything else is parsed now. */
int oc_read_scalar(const char **out, const oc_node *node, const char *expected,
                   oc_yaml_reader *reader) {
    oc_fault *unresolved = reader->unresolved;
    reader->unresolved = NULL;
    int rc = expanded(out, node, expected, reader);
    reader->unresolved = unresolved;
    return rc;
}

int oc_read_text(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader) {
    (void)type;
    const char *text = NULL;
    if (expanded(&text, node, "text", reader) < 0)
        return -1;
    *(const char **)out = oc_text_copy(reader->arena, text);
    return 0;
}

static int refuse_empty(void *out, const oc_node *node, oc_yaml_reader *reader) {
    return **(const char **)out == '\0' ? oc_reject(reader, node, "it is empty") : 0;
}

int oc_read_choice(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader) {
    oc_texts choices = {(const char **)type->choices, 0, 0};
    while (type->choices[choices.len] != NULL)
        choices.len++;
    const char *text = NULL;
    if (oc_read_scalar(&text, node, "a word", reader) < 0)
        return -1;
    for (unsigned index = 0; index < choices.len; index++) {
        if (strcmp(text, choices.items[index]) == 0) {
            memcpy(out, &index, sizeof index);
            return 0;
        }
    }
    return oc_reject(reader, node, "\"%s\" is not %s%s%s", oc_yaml_show(reader, text),
                     choices.len > 1 ? "one of " : "",
                     oc_texts_join(reader->scratch, choices, SIZE_MAX),
                     choices.len > 1 ? oc_suggest(reader->scratch, text, choices) : "");
}

static int read_int(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader) {
    const char *text = NULL;
    if (oc_read_scalar(&text, node, "a whole number", reader) < 0)
        return -1;
    int64_t *number = out;
    if (!oc_parse_int(number, text + (text[0] == '+' && text[1] != '-')) || *number == INT64_MIN)
        return oc_reject(reader, node,
                         "\"%s\" is not a whole number: write at most 18 digits, with no "
                         "separator, unit or leading zero",
                         oc_yaml_show(reader, text));
    if (*number < type->least)
        return oc_reject(reader, node, "%s is too small: the least is %" PRId64, text, type->least);
    return 0;
}

static int read_bool(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader) {
    (void)type;
    const char *text = NULL;
    if (oc_read_scalar(&text, node, "true or false", reader) < 0)
        return -1;
    *(bool *)out = strcasecmp(text, "true") == 0;
    if (!*(bool *)out && strcasecmp(text, "false") != 0)
        return oc_reject(reader, node, "write true or false, not \"%s\"",
                         oc_yaml_show(reader, text));
    return 0;
}

static int read_clock_value(void *out, const oc_node *node, const oc_type *type,
                            oc_yaml_reader *reader) {
    bool is_time = type == &oc_type_time;
    const char *text = NULL;
    oc_error err;
    if (oc_read_scalar(&text, node, is_time ? "a time" : "a duration", reader) < 0)
        return -1;
    text = oc_yaml_show(reader, text);
    if ((is_time ? oc_time_parse : oc_duration_parse)(out, text, &err) < 0)
        return oc_reject(reader, node, "%s", err.message);
    return 0;
}

static int refuse_zero(void *out, const oc_node *node, oc_yaml_reader *reader) {
    return *(oc_duration *)out == 0 ? oc_reject(reader, node, "it must be longer than zero") : 0;
}

static int read_nothing(void *out, const oc_node *node, const oc_type *type,
                        oc_yaml_reader *reader) {
    (void)out, (void)node, (void)type, (void)reader;
    return 0;
}

static const char *print_time(oc_arena *arena, const void *value) {
    return oc_time_text(arena, *(const oc_time *)value);
}

static const char *print_duration(oc_arena *arena, const void *value) {
    oc_duration duration = *(const oc_duration *)value;
    return duration != OC_UNSET ? oc_duration_text(arena, duration) : NULL;
}

#define INTEGER                                                                                    \
    .read = read_int, .print = oc_print_int, .digest = oc_digest_int, .json = {"integer"}
#define CLOCK_VALUE(printer) .read = read_clock_value, .print = (printer), .digest = oc_digest_int
#define DURATION_PATTERN "^(0|[Pp][0-9.TtWwDdHhMmSs]+|([0-9.]+ *(ms|[wWdDhHmsS]) *)+)$"

const oc_type oc_type_text = {.read = oc_read_text,
                              .print = oc_print_text,
                              .digest = oc_digest_text,
                              .finish = refuse_empty,
                              .json = {"string"}};
const oc_type oc_type_bool = {
    .read = read_bool, .print = oc_print_bool, .digest = oc_digest_bool, .json = {"boolean"}};
const oc_type oc_type_int = {INTEGER, .least = INT64_MIN};
const oc_type oc_type_count = {INTEGER, .least = 0};
const oc_type oc_type_positive = {INTEGER, .least = 1};
const oc_type oc_type_time = {
    CLOCK_VALUE(print_time), .json = {"string", "integer"},
    .pattern = "^([0-9]{12,15}|[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt ][0-9:.,]+ ?([Zz]|UTC|[+-][0-9:]+))$"};
const oc_type oc_type_duration = {CLOCK_VALUE(print_duration), .json = {"string", "integer"},
                                  .pattern = DURATION_PATTERN};
const oc_type oc_type_period = {CLOCK_VALUE(print_duration), .finish = refuse_zero,
                                .json = {"string"}, .pattern = DURATION_PATTERN};
const oc_type oc_type_ignored = {.read = read_nothing};
