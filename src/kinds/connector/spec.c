/* The fields of a ConnectorReset, and the checks that span several of them. */
#include "spec.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "offsetctl/manifest/fields.h"

/* Whether some YAML reader would take it for a number, as with 010, 0x1F, 1_000 or +1. */
static bool looks_numeric(const char *text, oc_arena *arena) {
    char *digits = oc_format(arena, "%s", text), *end = digits;
    for (const char *at = text; *at != '\0'; at++)
        if (*at != '_')
            *end++ = *at;
    *end = '\0';
    (void)strtod(digits, &end);
    return strspn(text, "+-.0123456789") > 0 && end != digits && *end == '\0';
}

static int read_number(const char **out, const oc_node *node, oc_yaml_reader *reader) {
    oc_json *list = NULL;
    oc_error ignored;
    if (oc_json_parse(&list, oc_bytes_of(oc_format(reader->scratch, "[%s]", node->text)),
                      &ignored) < 0)
        return oc_reject(reader, node,
                         "%s is not a plain number of at most 64 bits: write decimal digits with "
                         "no separator or leading zero, or put a text in quotes",
                         oc_yaml_show(reader, node->text));
    *out = oc_json_dump(reader->arena, oc_json_at(list, 0));
    oc_json_free(list);
    return 0;
}

/* No table can know what a connector stores, so here YAML's own types count. */
static int read_value(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader) {
    (void)type;
    static const char *const words[] = {"true", "false", "null"};
    const char **value = &((oc_property *)out)->value;
    if (node->type != OC_NODE_TEXT && *node->text == '\0')
        return oc_reject_type(reader, node, "a text, a number, true, false or null");
    const char *text = node->type == OC_NODE_BLANK ? "null" : node->text;
    for (size_t i = 0; node->plain && i < OC_COUNT(words); i++)
        if (strcasecmp(text, words[i]) == 0) {
            *value = words[i];
            return 0;
        }
    if (node->plain && looks_numeric(text, reader->scratch))
        return read_number(value, node, reader);
    oc_capture capture;
    oc_json_put_text(&(oc_json_writer){.out = oc_capture_begin(&capture)}, NULL, text);
    *value = oc_capture_end(&capture, reader->arena).data;
    return 0;
}

/* Values are spelt as they are in a connector's offsets, which they are compared with. */
static int finish_mapping(void *out, const oc_node *node, oc_yaml_reader *reader) {
    (void)node;
    oc_mapping *mapping = out;
    *mapping = oc_mapping_parse(oc_mapping_text(*mapping, reader->scratch), reader->arena);
    return 0;
}

static const char *print_mapping(oc_arena *arena, oc_mapping mapping) {
    oc_json *object = NULL;
    oc_error ignored;
    (void)oc_json_parse(&object, oc_bytes_of(oc_mapping_text(mapping, arena)), &ignored);
    oc_texts pairs = {0};
    OC_EACH (member, mapping) {
        const char *text = oc_json_text(oc_json_get(object, member->key));
        OC_PUSH(arena, pairs,
                oc_format(arena, "%s: %s", oc_yaml_text(arena, member->key),
                          text != NULL ? oc_yaml_text(arena, text) : member->value));
    }
    oc_json_free(object);
    return pairs.len > 0 ? oc_print_between(arena, "{}", pairs) : "{}";
}

static const oc_type value = {.read = read_value};
#define MAPPING                                                                                    \
    .read = oc_read_named, .finish = finish_mapping, .keys = &oc_type_text, .item = &value,        \
    .item_size = sizeof(oc_property)
static const oc_type any_mapping = {MAPPING};
static const oc_type filled_mapping = {MAPPING, .needs_items = true};

static int finish_entry(void *out, const oc_node *node, oc_yaml_reader *reader) {
    oc_connector_entry *entry = out;
    entry->key = oc_mapping_text(entry->partition, reader->arena);
    entry->at = oc_yaml_position(reader, node);
    if (entry->set.len == 0 && !entry->remove)
        return oc_reject(reader, oc_node_or_parent(node, "remove"),
                         "\"remove\" can only be true; to keep the offset, leave the entry out");
    return 0;
}

static const char *print_entry(oc_arena *arena, const void *item) {
    const oc_connector_entry *entry = item;
    const char *change = entry->remove
                             ? "remove: true"
                             : oc_format(arena, "set: %s", print_mapping(arena, entry->set));
    if (entry->expect.len > 0)
        change = oc_format(arena, "%s, expect: %s", change, print_mapping(arena, entry->expect));
    return oc_format(arena, "{partition: %s, %s}", print_mapping(arena, entry->partition), change);
}

/* Versions of jansson spell a fraction differently, and a digest must never change. */
static const char *meaning_of(oc_mapping mapping, oc_arena *arena) {
    OC_UNSHARE(arena, mapping);
    OC_EACH (member, mapping)
        if (strchr("-0123456789", *member->value) != NULL && strpbrk(member->value, ".e") != NULL)
            member->value = oc_format(arena, "%.16e", strtod(member->value, NULL));
    return oc_mapping_text(mapping, arena);
}

static void digest_entry(oc_digest *digest, const char *key, const void *item, const void *usual) {
    (void)usual;
    const oc_connector_entry *entry = item;
    oc_arena *arena = digest->arena;
    oc_digest_add(digest, key,
                  oc_format(arena, "%s set %s expect %s", meaning_of(entry->partition, arena),
                            meaning_of(entry->set, arena), meaning_of(entry->expect, arena)));
}

#define ENTRY(member) offsetof(oc_connector_entry, member)
static const oc_field entry_fields[] = {
    {"partition", &any_mapping, ENTRY(partition), OC_REQUIRED,
     "One of the connector's own partitions, with all of its keys."},
    {"set", &filled_mapping, ENTRY(set), OC_ONE_OF,
     "The keys of its offset to change. Those that are left out stay."},
    {"remove", &oc_type_bool, ENTRY(remove), OC_ONE_OF, "Removes its offset."},
    {"expect", &filled_mapping, ENTRY(expect), OC_OPTIONAL,
     "Blocks the request unless these keys of its offset have these values."},
    {0}};
static const oc_type entry = {.read = oc_read_object,
                              .fields = entry_fields,
                              .finish = finish_entry,
                              .print = print_entry,
                              .digest = digest_entry};
static const oc_type entries = {.read = oc_read_list,
                                .item = &entry,
                                .item_size = sizeof(oc_connector_entry),
                                .needs_items = true};

static const oc_field rollback_fields[] = {
    {"before", &oc_type_reference, 0, OC_REQUIRED,
     "The offsets that this earlier ConnectorReset backed up."},
    {0}};
static const oc_type rollback = {.read = oc_read_object, .fields = rollback_fields};

static int finish_spec(void *out, const oc_node *node, oc_yaml_reader *reader) {
    const oc_manifest *manifest = out;
    oc_connector_spec *spec = manifest->spec;
    if ((spec->offsets.len > 0) == (spec->before.name != NULL))
        return oc_reject(reader, oc_node_or_parent(node, "to"),
                         "give either \"offsets\" or \"to\"");
    if (oc_text_equal(spec->before.name, manifest->name))
        return oc_reject_at(reader, spec->before.at, "a request cannot roll itself back");
    if (spec->expires != 0 && spec->expires <= spec->not_before)
        return oc_reject(reader, oc_node_or_parent(node, "expires"),
                         "\"expires\" must be later than \"notBefore\"");
    OC_SORT(spec->offsets, oc_by_name);
    OC_EACH (each, spec->offsets)
        if (each > spec->offsets.items && oc_by_name(each - 1, each) == 0)
            return oc_reject_at(reader, each->at, "partition %s is listed twice",
                                oc_yaml_show(reader, each->key));
    return 0;
}

#define OWN(member) OC_OWN(oc_connector_spec, member)
static const oc_field spec_fields[] = {
    {"hook", &oc_type_reference, OC_COMMON(drain.hook), OC_REQUIRED,
     "A connect hook of the config, which names the connector."},
    {"reason", &oc_type_reason, OC_COMMON(reason), OC_MAY_BE_BLANK,
     "Why, for reviewers and the ledger."},
    {"offsets", &entries, OWN(offsets), OC_OPTIONAL, "What to change. Give either this or to."},
    {"to", &rollback, OWN(before), OC_OPTIONAL, "A rollback."},
    {"notBefore", &oc_type_time, OWN(not_before), OC_OPTIONAL, "It waits until this time."},
    {"expires", &oc_type_time, OWN(expires), OC_OPTIONAL,
     "It never runs after this time. By default, 7 days after it could first have run."},
    {0}};
static const oc_type spec_type = {
    .read = oc_read_object, .fields = spec_fields, .finish = finish_spec};

const oc_spec_part oc_connector_spec_part = {
    .summary = "Moves the offsets of a Kafka Connect source connector, once.",
    .type = &spec_type,
    .size = sizeof(oc_connector_spec),
    .defaults = &(const oc_connector_spec){.not_before = 0}};
