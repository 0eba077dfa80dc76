/* Mappings and lists, read as their tables say. */
#include "offsetctl/manifest/fields.h"

#include <string.h>

oc_position oc_yaml_position(const oc_yaml_reader *reader, const oc_node *node) {
    return (oc_position){reader->file, node->line, node->column};
}

const oc_node *oc_node_or_parent(const oc_node *map, const char *key) {
    const oc_node *value = oc_node_get(map, key);
    return value != NULL ? value : map;
}

const char *oc_yaml_show(const oc_yaml_reader *reader, const char *text) {
    return oc_text_clean(reader->scratch, text, 80);
}

void oc_yaml_fail(oc_yaml_reader *reader, oc_position at, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *message = oc_vformat(reader->scratch, format, args);
    va_end(args);
    if (reader->key != NULL)
        message = oc_format(reader->scratch, "%s: %s", reader->key, message);
    reader->problem =
        (oc_problem){at, OC_REASON_INVALID_MANIFEST, oc_text_clean(reader->scratch, message, 800)};
}

int oc_reject_type(oc_yaml_reader *reader, const oc_node *node, const char *expected) {
    static const char *const found[] = {[OC_NODE_BLANK] = "nothing",
                                        [OC_NODE_TEXT] = "a single value",
                                        [OC_NODE_LIST] = "a list",
                                        [OC_NODE_MAP] = "a mapping"};
    return oc_reject(reader, node, "expected %s, found %s", expected, found[node->type]);
}

int oc_read_value(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader) {
    oc_fault *outer = reader->unresolved;
    if (type->unresolved != 0)
        reader->unresolved = (void *)((char *)out + type->unresolved);
    if (type->begin != NULL)
        type->begin(out, reader);
    int rc = type->shorthand != NULL && node->type == OC_NODE_TEXT
                 ? oc_read_value(out, node, type->shorthand, reader)
                 : type->read(out, node, type, reader);
    if (rc == 0 && type->finish != NULL)
        rc = type->finish(out, node, reader);
    reader->unresolved = outer;
    return rc;
}

static const oc_field *find_field(const oc_field *fields, const char *key) {
    for (const oc_field *field = fields; field != NULL && field->key != NULL; field++)
        if (strcmp(field->key, key) == 0)
            return field;
    return NULL;
}

static oc_texts keys_of(const oc_field *fields, bool only_one_of, oc_arena *arena) {
    oc_texts keys = {0};
    for (const oc_field *field = fields; field->key != NULL; field++)
        if (!only_one_of || field->presence == OC_ONE_OF)
            OC_PUSH(arena, keys, field->key);
    return keys;
}

static const char *list_keys(const oc_field *fields, bool only_one_of, oc_arena *arena) {
    return oc_texts_join(arena, keys_of(fields, only_one_of, arena), SIZE_MAX);
}

static int reject_unknown_key(oc_yaml_reader *reader, const oc_node *key, const oc_field *fields) {
    oc_arena *scratch = reader->scratch;
    /* What follows a colon without a space is a value, which in the config may be a secret. */
    size_t len = strcspn(key->text, ":");
    const char *name = oc_yaml_show(reader, oc_text_slice(scratch, key->text, len));
    if (key->text[len] == ':')
        return oc_reject(reader, key, "put a space after the colon of \"%s:\"", name);
    const char *hint = oc_suggest(scratch, name, keys_of(fields, false, scratch));
    for (const oc_field *field = fields; field->key != NULL; field++)
        if (*hint == '\0' && find_field(field->type->fields, name) != NULL)
            hint = oc_format(scratch, "; it belongs under \"%s\"", field->key);
    if (*hint == '\0')
        hint = oc_format(scratch, "; the fields here are %s", list_keys(fields, false, scratch));
    return oc_reject(reader, key, "unknown field \"%s\"%s", name, hint);
}

static int check_presence(const oc_node *node, const oc_field *fields, oc_yaml_reader *reader) {
    const oc_field *chosen = NULL;
    bool must_choose = false;
    for (const oc_field *field = fields; field->key != NULL; field++) {
        const oc_node *value = oc_node_get(node, field->key);
        if (field->presence == OC_REQUIRED && value == NULL)
            return oc_reject(reader, node, "\"%s\" is missing", field->key);
        must_choose |= field->presence == OC_ONE_OF;
        if (field->presence != OC_ONE_OF || value == NULL)
            continue;
        if (chosen != NULL)
            return oc_reject(reader, value, "give \"%s\" or \"%s\", not both", chosen->key,
                             field->key);
        chosen = field;
    }
    if (must_choose && chosen == NULL)
        return oc_reject(reader, node, "give one of %s", list_keys(fields, true, reader->scratch));
    return 0;
}

static int read_field(void *out, const oc_node_member *member, const oc_field *field,
                      oc_yaml_reader *reader) {
    if (member->value->type == OC_NODE_BLANK) {
        if (field->presence == OC_MAY_BE_BLANK)
            return 0;
        return oc_reject(reader, member->key, "\"%s\" has no value%s", field->key,
                         field->presence == OC_OPTIONAL ? ": give one, or remove it" : "");
    }
    const char *outer = reader->key;
    reader->key = field->key;
    int rc = oc_read_value((char *)out + field->offset, member->value, field->type, reader);
    reader->key = outer;
    return rc;
}

/* Unknown keys come first: a typo or a slipped indent explains whatever else is wrong. */
int oc_read_object(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader) {
    if (node->type != OC_NODE_MAP)
        return oc_reject_type(reader, node,
                              oc_format(reader->scratch, "a mapping (with %s)",
                                        list_keys(type->fields, false, reader->scratch)));
    OC_EACH (member, node->members)
        if (find_field(type->fields, member->key->text) == NULL)
            return reject_unknown_key(reader, member->key, type->fields);
    if (check_presence(node, type->fields, reader) < 0)
        return -1;
    for (const oc_field *field = type->fields; field->key != NULL; field++)
        OC_EACH (member, node->members)
            if (strcmp(member->key->text, field->key) == 0 &&
                read_field(out, member, field, reader) < 0)
                return -1;
    return 0;
}

static int read_items(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader) {
    size_t count = node->members.len;
    if (count == 0 && type->needs_items)
        return oc_reject(reader, node, "it is empty: add an entry, or remove it");
    oc_any_list items = {oc_alloc(reader->arena, count, type->item_size), count, count};
    const char *outer = reader->key;
    for (size_t i = 0; i < count; i++) {
        const oc_node_member *member = &node->members.items[i];
        void *item = items.items + i * type->item_size;
        if (member->key != NULL) {
            *(const char **)item = oc_text_copy(reader->arena, member->key->text);
            reader->key = member->key->text;
        }
        if (oc_read_value(item, member->value, type->item, reader) < 0)
            return -1;
    }
    reader->key = outer;
    memcpy(out, &items, sizeof items);
    return 0;
}

int oc_read_list(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader) {
    if (node->type != OC_NODE_LIST)
        return oc_reject_type(reader, node, "a list, like [a, b]");
    return read_items(out, node, type, reader);
}

int oc_read_named(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader) {
    if (node->type != OC_NODE_MAP)
        return oc_reject_type(reader, node, "a mapping of names to values");
    return read_items(out, node, type, reader);
}
