/* Builds nodes from libyaml's events: its own loader has no limits, and accepts a cycle. */
#include <string.h>
#include <yaml.h>

#include "offsetctl/base/map.h"
#include "offsetctl/manifest/fields.h"

/* docs/manifests.md states these. */
enum {
    OC_MOST_DEPTH = 64,
    OC_MOST_DOCUMENTS = 15000,      /* In a file. */
    OC_MOST_NODES = 100000,         /* In a document, with those that its aliases stand for. */
    OC_MOST_ALIASED_NODES = 1000000 /* That the aliases of a file stand for. */
};

enum { MOST_DIRECTIVES = 100, BYTES_PER_WEIGHT = 64 };

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    oc_bytes text;
    const char *file;
    oc_arena *arena;
    oc_problem *problem;
    size_t aliased;
    /* Of the current document: */
    oc_document document;
    oc_map anchors;
    size_t nodes;
} builder;

static oc_position position_of_byte(const builder *b, size_t offset) {
    oc_position at = {b->file, 1, 1};
    for (size_t i = 0; i < offset && i < b->text.len; i++) {
        if (b->text.data[i] == '\n')
            at = (oc_position){b->file, at.line + 1, 1};
        else
            at.column += ((unsigned char)b->text.data[i] & 0xc0) != 0x80;
    }
    return at;
}

static oc_position position_of_mark(const builder *b, yaml_mark_t mark) {
    return (oc_position){b->file, (int)mark.line + 1, (int)mark.column + 1};
}

static int stop(builder *b, oc_position at, const char *message) {
    *b->problem = (oc_problem){at, OC_REASON_INVALID_MANIFEST, message};
    return -1;
}

static int stop_at_limit(builder *b, int limit, const char *what) {
    return stop(
        b, position_of_mark(b, b->event.start_mark),
        oc_format(b->arena, "over the limit of %s %s", oc_thousands(b->arena, limit), what));
}

static void note_flaw(builder *b, const oc_node *node, const char *message) {
    if (b->document.flaw.message == NULL)
        b->document.flaw =
            (oc_problem){{b->file, node->line, node->column}, OC_REASON_INVALID_MANIFEST, message};
}

/* What a merge, a chat or a wiki leaves in a file. libyaml stumbles only somewhere after it. */
static const char *likely_cause(const builder *b) {
    static const char *const leftovers[][2] = {{"<<<<<<< ", "git's conflict marker"},
                                               {"```", "a Markdown fence"},
                                               {"\xc2\xa0", "a no-break space"}};
    for (size_t i = 0; i < OC_COUNT(leftovers); i++) {
        const char *found = strstr(b->text.data, leftovers[i][0]);
        if (found != NULL)
            return oc_format(b->arena, "; line %d has %s",
                             position_of_byte(b, (size_t)(found - b->text.data)).line,
                             leftovers[i][1]);
    }
    if (oc_starts_with(b->parser.problem, "mapping values are not allowed"))
        return "; check the indentation, and put quotes around text that has \": \" in it";
    return "";
}

static int stop_at_syntax_error(builder *b) {
    const yaml_parser_t *parser = &b->parser;
    OC_ASSERT(parser->error != YAML_MEMORY_ERROR);
    if (parser->error == YAML_READER_ERROR)
        return stop(b, position_of_byte(b, parser->problem_offset),
                    oc_format(b->arena, "not UTF-8 text (%s): save it as UTF-8", parser->problem));
    const char *message = oc_format(b->arena, "not valid YAML: %s", parser->problem);
    if (parser->buffer.pointer < parser->buffer.last && *parser->buffer.pointer == '\t')
        message = "not valid YAML: a tab cannot indent a line; use spaces";
    else if (parser->context != NULL)
        message = oc_format(b->arena, "%s, %s from line %zu", message, parser->context,
                            parser->context_mark.line + 1);
    message = oc_format(b->arena, "%s%s", message, likely_cause(b));
    return stop(b, position_of_mark(b, parser->problem_mark), message);
}

static int next_event(builder *b) {
    yaml_event_delete(&b->event);
    return yaml_parser_parse(&b->parser, &b->event) ? 0 : stop_at_syntax_error(b);
}

static bool is_blank(const yaml_event_t *event) {
    const char *text = (const char *)event->data.scalar.value;
    return event->data.scalar.plain_implicit &&
           (*text == '\0' || strcmp(text, "~") == 0 || strcmp(text, "null") == 0);
}

static void fill_scalar(builder *b, oc_node *node) {
    size_t len = b->event.data.scalar.length;
    node->type = is_blank(&b->event) ? OC_NODE_BLANK : OC_NODE_TEXT;
    node->text = oc_text_slice(b->document.arena, (const char *)b->event.data.scalar.value, len);
    node->plain = b->event.data.scalar.plain_implicit;
    node->weight += (uint32_t)(len / BYTES_PER_WEIGHT);
    if (strlen(node->text) != len)
        note_flaw(b, node, "text cannot hold a NUL character");
}

static void merge_map(builder *b, oc_node *into, const oc_node *from, oc_map *keys) {
    if (from->type != OC_NODE_MAP) {
        note_flaw(b, from, "<< takes a mapping, or a list of mappings");
        return;
    }
    OC_EACH (member, from->members) {
        if (oc_map_get(keys, member->key->text) == NULL) {
            oc_map_put(keys, member->key->text, member->key, b->document.arena);
            OC_PUSH(b->document.arena, into->members, *member);
        }
    }
}

static void finish_map(builder *b, oc_node *map) {
    oc_arena *arena = b->document.arena;
    oc_map keys = {0};
    const oc_node *merged = NULL;
    size_t kept = 0;
    OC_EACH (member, map->members) {
        const oc_node *key = member->key, *first = oc_map_get(&keys, key->text);
        if (key->type == OC_NODE_LIST || key->type == OC_NODE_MAP)
            note_flaw(b, key, "a key must be text; if this is a template, render it first");
        else if (first != NULL && b->document.flaw.message == NULL)
            note_flaw(b, key,
                      oc_format(arena, "\"%s\" is given twice, first on line %d%s",
                                oc_text_clean(arena, key->text, 80), first->line,
                                oc_text_equal(key->text, "apiVersion")
                                    ? "; put --- between two manifests"
                                    : ""));
        oc_map_put(&keys, key->text, key, arena);
        if (strcmp(key->text, "<<") == 0)
            merged = member->value;
        else
            map->members.items[kept++] = *member;
    }
    map->members.len = kept;
    if (merged != NULL && merged->type == OC_NODE_LIST) {
        OC_EACH (member, merged->members)
            merge_map(b, map, member->value, &keys);
    } else if (merged != NULL) {
        merge_map(b, map, merged, &keys);
    }
}

static int build_node(const oc_node **out, builder *b, int depth);

static int fill_collection(builder *b, oc_node *node, int depth) {
    if (depth >= OC_MOST_DEPTH)
        return stop_at_limit(b, OC_MOST_DEPTH, "levels of nesting");
    node->type = b->event.type == YAML_MAPPING_START_EVENT ? OC_NODE_MAP : OC_NODE_LIST;
    while (next_event(b) == 0) {
        if (b->event.type == YAML_MAPPING_END_EVENT)
            finish_map(b, node);
        if (b->event.type == YAML_MAPPING_END_EVENT || b->event.type == YAML_SEQUENCE_END_EVENT)
            return 0;
        oc_node_member member = {0};
        if (node->type == OC_NODE_MAP &&
            (build_node(&member.key, b, depth + 1) < 0 || next_event(b) < 0))
            return -1;
        if (build_node(&member.value, b, depth + 1) < 0)
            return -1;
        node->weight += member.value->weight + (member.key != NULL ? member.key->weight : 0);
        OC_PUSH(b->document.arena, node->members, member);
    }
    return -1;
}

/* An anchor is known only once its node is whole, so no alias can make a cycle. */
static int follow_alias(const oc_node **out, builder *b) {
    const char *name = (const char *)b->event.data.alias.anchor;
    const oc_node *anchored = oc_map_get(&b->anchors, name);
    if (anchored == NULL) {
        note_flaw(b, *out,
                  oc_format(b->document.arena,
                            "*%.80s names no anchor that ends above it in this document", name));
        return 0;
    }
    *out = anchored;
    b->aliased += anchored->weight;
    b->nodes += anchored->weight;
    if (b->nodes > OC_MOST_NODES)
        return stop_at_limit(b, OC_MOST_NODES, "values in a document");
    if (b->aliased > OC_MOST_ALIASED_NODES)
        return stop_at_limit(b, OC_MOST_ALIASED_NODES, "values that a file's aliases stand for");
    return 0;
}

static bool is_harmless_tag(const char *tag) {
    const char *tags[] = {YAML_STR_TAG,       YAML_INT_TAG, YAML_BOOL_TAG,
                          YAML_TIMESTAMP_TAG, YAML_SEQ_TAG, YAML_MAP_TAG};
    return oc_texts_have((oc_texts){tags, OC_COUNT(tags), 0}, tag);
}

static int build_node(const oc_node **out, builder *b, int depth) {
    if (++b->nodes > OC_MOST_NODES)
        return stop_at_limit(b, OC_MOST_NODES, "values in a document");
    oc_arena *arena = b->document.arena;
    oc_position at = position_of_mark(b, b->event.start_mark);
    oc_node *node = OC_NEW(arena, oc_node);
    *node = (oc_node){.line = at.line, .column = at.column, .weight = 1, .text = ""};
    *out = node;
    if (b->event.type == YAML_ALIAS_EVENT)
        return follow_alias(out, b);
    /* Scalars and collections begin with the same two members. */
    const char *anchor = oc_text_copy(arena, (const char *)b->event.data.scalar.anchor);
    const char *tag = (const char *)b->event.data.scalar.tag;
    if (tag != NULL && !is_harmless_tag(tag))
        note_flaw(b, node,
                  oc_format(arena, "the tag %s is not supported", oc_text_clean(arena, tag, 80)));
    if (b->event.type == YAML_SCALAR_EVENT)
        fill_scalar(b, node);
    else if (fill_collection(b, node, depth) < 0)
        return -1;
    if (anchor != NULL)
        oc_map_put(&b->anchors, anchor, node, arena);
    return 0;
}

static int read_document(builder *b, oc_document_visitor *visit, void *context) {
    b->document = (oc_document){.arena = oc_arena_new()};
    b->anchors = (oc_map){0};
    b->nodes = 0;
    bool whole =
        next_event(b) == 0 && build_node(&b->document.root, b, 0) == 0 && next_event(b) == 0;
    if (whole && b->document.root->type != OC_NODE_BLANK)
        visit(&b->document, context);
    oc_arena_free(b->document.arena);
    return whole ? 0 : -1;
}

/* YAML ends a comment at breaks that a review page does not show, so a comment could hide a field.
 * And libyaml takes quadratic time over directives before it gives any event. */
static int check_lines(builder *b) {
    const char *text = b->text.data;
    bool has_line_feeds = memchr(text, '\n', b->text.len) != NULL;
    size_t directives = 0;
    for (size_t i = 0; i < b->text.len; i++) {
        const char *at = text + i;
        if ((*at == '\r' && has_line_feeds && at[1] != '\n' && at[1] != '\r') ||
            (*at == '\xc2' && at[1] == '\x85') ||
            (*at == '\xe2' && at[1] == '\x80' && (at[2] == '\xa8' || at[2] == '\xa9')))
            return stop(b, position_of_byte(b, i),
                        "an invisible line break (a lone CR, U+0085, U+2028 or U+2029): remove it");
        if (*at == '%' && oc_starts_with(at, "%TAG") && ++directives > MOST_DIRECTIVES)
            return stop(b, position_of_byte(b, i), "over the limit of 100 %TAG directives");
    }
    return 0;
}

static int read_stream(builder *b, oc_document_visitor *visit, void *context) {
    if (check_lines(b) < 0 || next_event(b) < 0)
        return -1;
    for (size_t documents = 1; next_event(b) == 0; documents++) {
        if (b->event.type == YAML_STREAM_END_EVENT)
            return 0;
        if (documents > OC_MOST_DOCUMENTS)
            return stop_at_limit(b, OC_MOST_DOCUMENTS, "documents in a file");
        if (read_document(b, visit, context) < 0)
            break;
    }
    return -1;
}

int oc_yaml_read(oc_bytes text, const char *file, oc_document_visitor *visit, void *context,
                 oc_arena *arena, oc_problem *problem) {
    builder b = {.text = text, .file = file, .arena = arena, .problem = problem};
    int ready = yaml_parser_initialize(&b.parser);
    OC_ASSERT(ready);
    yaml_parser_set_input_string(&b.parser, (const unsigned char *)text.data, text.len);
    int rc = read_stream(&b, visit, context);
    yaml_event_delete(&b.event);
    yaml_parser_delete(&b.parser);
    return rc;
}

const oc_node *oc_node_get(const oc_node *map, const char *key) {
    if (map == NULL || map->type != OC_NODE_MAP)
        return NULL;
    OC_EACH (member, map->members)
        if (strcmp(member->key->text, key) == 0)
            return member->value;
    return NULL;
}

const char *oc_node_text(const oc_node *node) {
    return node != NULL && node->type == OC_NODE_TEXT ? node->text : NULL;
}

const char *oc_yaml_library_version(void) {
    return yaml_get_version_string();
}
