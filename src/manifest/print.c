/* Values as YAML, from their tables, laid out as a person would write them. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "document.h"

/* Whether every YAML reader takes it for this text, and not for a number, a date or a boolean. */
static bool is_plain(const char *text) {
    static const char *const special[] = {"true", "false", "yes", "no", "on",
                                          "off",  "null",  "y",   "n"};
    for (size_t i = 0; i < OC_COUNT(special); i++)
        if (strcasecmp(text, special[i]) == 0)
            return false;
    for (const char *at = text; *at != '\0'; at++)
        if (!isalnum((unsigned char)*at) && strchr("._-/ ", *at) == NULL)
            return false;
    return isalpha((unsigned char)*text) && !oc_ends_with(text, " ");
}

const char *oc_yaml_text(oc_arena *arena, const char *text) {
    if (text == NULL || is_plain(text))
        return text;
    oc_capture capture;
    FILE *out = oc_capture_begin(&capture);
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t c = 0;
        size_t size = oc_utf8_next(&c, text, (size_t)(end - text));
        bool yaml_forbids = c == 0xfeff || c == 0xfffe || c == 0xffff;
        if (size == 0 || oc_steers_display(c) || yaml_forbids)
            fprintf(out, c == '\n' ? "\\n" : "\\u%04" PRIx32, size == 0 ? 0xfffd : c);
        else
            fprintf(out, "%s%.*s", c == '"' || c == '\\' ? "\\" : "", (int)size, text);
        text += OC_MAX(size, 1);
    }
    return oc_format(arena, "\"%s\"", oc_capture_end(&capture, arena).data);
}

const char *oc_print_text(oc_arena *arena, const void *value) {
    return oc_yaml_text(arena, *(const char *const *)value);
}

const char *oc_print_int(oc_arena *arena, const void *value) {
    return oc_format(arena, "%" PRId64, *(const int64_t *)value);
}

const char *oc_print_bool(oc_arena *arena, const void *value) {
    (void)arena;
    return *(const bool *)value ? "true" : "false";
}

const char *oc_print_between(oc_arena *arena, const char *brackets, oc_texts items) {
    if (items.len == 0)
        return NULL;
    return oc_format(arena, "%c%s%c", brackets[0], oc_texts_join(arena, items, SIZE_MAX),
                     brackets[1]);
}

/* A list of topics has a line for each field, and a topic with only a name is just that name. */
static const char *print_entries(oc_arena *arena, const oc_type *type, oc_any_list list) {
    const void *zeros = oc_alloc(arena, 1, type->item_size);
    oc_capture capture;
    FILE *out = oc_capture_begin(&capture);
    for (size_t i = 0; i < list.len; i++) {
        const char *item = list.items + i * type->item_size;
        oc_texts pairs = oc_print_fields(arena, type->item, item, zeros);
        if (pairs.len == 1)
            pairs.items[0] = type->item->shorthand->print(arena, item);
        OC_EACH (pair, pairs)
            fprintf(out, "\n    %c %s", pair == pairs.items ? '-' : ' ', *pair);
    }
    return oc_capture_end(&capture, arena).data;
}

static const char *print_value(oc_arena *arena, const oc_type *type, const void *value,
                               const void *usual) {
    if (type->print != NULL)
        return type->print(arena, value);
    if (type->fields != NULL)
        return oc_print_between(arena, "{}", oc_print_fields(arena, type, value, usual));
    OC_ASSERT(type->item != NULL);
    oc_any_list list;
    memcpy(&list, value, sizeof list);
    if (list.len > 0 && type->item->shorthand != NULL)
        return print_entries(arena, type, list);
    oc_texts items = {0};
    const void *zeros = oc_alloc(arena, 1, type->item_size);
    for (size_t i = 0; i < list.len; i++)
        OC_PUSH(arena, items,
                print_value(arena, type->item, list.items + i * type->item_size, zeros));
    return oc_print_between(arena, "[]", items);
}

static void add_pair(oc_texts *pairs, const oc_field *field, const char *value, const char *usual,
                     oc_arena *arena) {
    value += field->offset, usual += field->offset;
    const char *text = print_value(arena, field->type, value, usual);
    if (text != NULL && (field->presence == OC_REQUIRED ||
                         !oc_text_equal(text, print_value(arena, field->type, usual, usual))))
        OC_PUSH(arena, *pairs,
                oc_format(arena, "%s:%s%s", field->key, *text == '\n' ? "" : " ", text));
}

oc_texts oc_print_fields(oc_arena *arena, const oc_type *type, const void *value,
                         const void *usual) {
    oc_texts pairs = {0}, first = {(const char **)type->printed_first, 0, 0};
    for (; first.items != NULL && first.items[first.len] != NULL; first.len++)
        for (const oc_field *field = type->fields; field->key != NULL; field++)
            if (strcmp(field->key, first.items[first.len]) == 0)
                add_pair(&pairs, field, value, usual, arena);
    for (const oc_field *field = type->fields; field->key != NULL; field++)
        if (field->presence != OC_ONE_OF && !oc_texts_have(first, field->key))
            add_pair(&pairs, field, value, usual, arena);
    return pairs;
}
