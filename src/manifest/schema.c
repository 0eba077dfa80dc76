/* The JSON Schema, for editors. What it cannot say, such as rules across fields, `validate` checks.
 */
#include "document.h"

typedef struct {
    oc_json_writer json;
    OC_VEC(const oc_type *) definitions; /* Those referred to so far. */
    oc_arena *arena;
} schema;

static void put_type(schema *s, const char *key, const oc_type *type, const char *description);

static void put_required(schema *s, const oc_field *fields) {
    oc_texts required = {0}, one_of = {0};
    for (const oc_field *field = fields; field->key != NULL; field++) {
        if (field->presence == OC_REQUIRED)
            OC_PUSH(s->arena, required, field->key);
        if (field->presence == OC_ONE_OF)
            OC_PUSH(s->arena, one_of, field->key);
    }
    if (required.len > 0)
        oc_json_put_texts(&s->json, "required", required);
    if (one_of.len == 0)
        return;
    oc_json_open_array(&s->json, "oneOf");
    OC_EACH (key, one_of) {
        oc_json_open_object(&s->json, NULL);
        oc_json_put_texts(&s->json, "required", (oc_texts){key, 1, 0});
        oc_json_close_object(&s->json);
    }
    oc_json_close_array(&s->json);
}

static void put_object(schema *s, const oc_field *fields) {
    oc_json_put_text(&s->json, "type", "object");
    oc_json_open_object(&s->json, "properties");
    for (const oc_field *field = fields; field->key != NULL; field++)
        put_type(s, field->key, field->type, field->description);
    oc_json_close_object(&s->json);
    oc_json_put_bool(&s->json, "additionalProperties", false);
    put_required(s, fields);
}

static void put_scalar(schema *s, const oc_type *type) {
    oc_texts json = {(const char **)type->json, type->json[1] != NULL ? 2 : 1, 0};
    oc_texts choices = {(const char **)type->choices, 0, 0};
    while (type->choices != NULL && type->choices[choices.len] != NULL)
        choices.len++;
    if (choices.len > 0)
        oc_json_put_texts(&s->json, "enum", choices);
    if (json.len > 1)
        oc_json_put_texts(&s->json, "type", json);
    else if (type->json[0] != NULL)
        oc_json_put_text(&s->json, "type", type->json[0]);
    if (type->pattern != NULL)
        oc_json_put_text(&s->json, "pattern", type->pattern);
    if (oc_texts_have(json, "integer") && type->least != INT64_MIN)
        oc_json_put_int(&s->json, "minimum", type->least);
}

static void put_keywords(schema *s, const oc_type *type) {
    if (type->shorthand != NULL) {
        oc_json_open_array(&s->json, "anyOf");
        put_type(s, NULL, type->shorthand, NULL);
        oc_json_open_object(&s->json, NULL);
        put_object(s, type->fields);
        oc_json_close_object(&s->json);
        oc_json_close_array(&s->json);
    } else if (type->fields != NULL) {
        put_object(s, type->fields);
    } else if (type->item != NULL) {
        bool is_map = type->keys != NULL;
        oc_json_put_text(&s->json, "type", is_map ? "object" : "array");
        if (is_map)
            put_type(s, "propertyNames", type->keys, NULL);
        put_type(s, is_map ? "additionalProperties" : "items", type->item, NULL);
        if (type->needs_items)
            oc_json_put_int(&s->json, is_map ? "minProperties" : "minItems", 1);
    } else {
        put_scalar(s, type);
    }
}

static void put_reference(schema *s, const oc_type *type) {
    oc_json_put_text(&s->json, "$ref", oc_format(s->arena, "#/$defs/%s", type->definition));
    bool is_defined = OC_ANY(known, s->definitions, *known == type);
    if (!is_defined)
        OC_PUSH(s->arena, s->definitions, type);
}

static void put_type(schema *s, const char *key, const oc_type *type, const char *description) {
    oc_json_open_object(&s->json, key);
    if (description != NULL)
        oc_json_put_text(&s->json, "description", description);
    if (type->definition != NULL)
        put_reference(s, type);
    else
        put_keywords(s, type);
    oc_json_close_object(&s->json);
}

void oc_manifest_print_schema(FILE *out, oc_kind_table kinds) {
    schema s = {.json = {.out = out, .indent_depth = 6}, .arena = oc_arena_new()};
    oc_json_open_object(&s.json, NULL);
    oc_json_put_text(&s.json, "$schema", "https://json-schema.org/draft/2020-12/schema");
    oc_json_put_text(&s.json, "title", "offsetctl manifest");
    oc_json_open_array(&s.json, "oneOf");
    OC_EACH (kind, kinds)
        put_type(&s, NULL, oc_document_type(s.arena, kind), NULL);
    oc_json_close_array(&s.json);
    oc_json_open_object(&s.json, "$defs");
    for (size_t i = 0; i < s.definitions.len; i++) { /* The list grows as they are printed. */
        const oc_type *type = s.definitions.items[i];
        oc_json_open_object(&s.json, type->definition);
        put_keywords(&s, type);
        oc_json_close_object(&s.json);
    }
    oc_json_close_object(&s.json);
    oc_json_close_object(&s.json);
    fputc('\n', out);
    oc_arena_free(s.arena);
}
