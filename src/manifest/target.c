/* Targets, and the partitions and offsets in them. */
#include <string.h>

#include "spec.h"

static int read_partition(void *out, const oc_node *node, const oc_type *type,
                          oc_yaml_reader *reader) {
    (void)type;
    const char *label = NULL;
    if (oc_read_scalar(&label, node, "a partition", reader) < 0)
        return -1;
    if (strcmp(label, oc_yaml_show(reader, label)) != 0 ||
        !oc_partition_parse(out, label, reader->arena))
        return oc_reject(
            reader, node,
            "\"%s\" is not a partition: write a number from 0, or on RocketMQ \"broker-a:0\"",
            oc_yaml_show(reader, label));
    return 0;
}

const oc_partition *oc_partitions_sort(void *items, size_t len, size_t size) {
    oc_sort(items, len, size, oc_by_partition);
    for (size_t i = 1; i < len; i++) {
        const char *item = (const char *)items + i * size;
        if (oc_by_partition(item - size, item) == 0)
            return (const void *)item;
    }
    return NULL;
}

static int sort_partitions(void *out, const oc_node *node, oc_yaml_reader *reader) {
    oc_partitions *partitions = out;
    const oc_partition *twice =
        oc_partitions_sort(partitions->items, partitions->len, sizeof(oc_partition));
    if (twice != NULL)
        return oc_reject(reader, node, "%s is given twice",
                         oc_partition_label(reader->scratch, *twice));
    return 0;
}

static int read_offsets(void *out, const oc_node *node, const oc_type *type,
                        oc_yaml_reader *reader) {
    if (node->type != OC_NODE_MAP)
        return oc_reject_type(reader, node, "partitions and offsets, like {0: 100, 1: 250}");
    if (node->members.len == 0)
        return oc_reject(reader, node, "it is empty: add a partition and its offset");
    oc_offsets *offsets = out;
    OC_RESERVE(reader->arena, *offsets, node->members.len);
    OC_EACH (member, node->members) {
        oc_offset *offset = &offsets->items[offsets->len++];
        if (oc_read_value(&offset->partition, member->key, type->keys, reader) < 0 ||
            oc_read_value(&offset->offset, member->value, type->item, reader) < 0)
            return -1;
    }
    const oc_partition *twice = oc_partitions_sort(offsets->items, offsets->len, sizeof(oc_offset));
    if (twice != NULL)
        return oc_reject(reader, node, "%s is given twice",
                         oc_partition_label(reader->scratch, *twice));
    return 0;
}

const oc_type oc_type_partition = {.read = read_partition,
                                   .least = 0,
                                   .json = {"integer", "string"},
                                   .pattern = "^(.+:)?(0|[1-9][0-9]*)$"};
const oc_type oc_type_partitions = {.read = oc_read_list,
                                    .item = &oc_type_partition,
                                    .item_size = sizeof(oc_partition),
                                    .needs_items = true,
                                    .finish = sort_partitions};
const oc_type oc_type_offsets = {.read = read_offsets,
                                 .keys = &oc_type_partition,
                                 .item = &oc_type_count,
                                 .needs_items = true,
                                 .definition = "offsets"};

static int read_clamp(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader) {
    unsigned index = 0;
    *(bool *)out = true;
    return oc_read_choice(&index, node, type, reader);
}

const oc_type oc_type_clamp = {.read = read_clamp, .choices = (const char *const[]){"clamp", NULL}};

static const char *const directions[] = {"back", "forward", NULL};

const char *oc_direction_name(oc_direction direction) {
    return direction == OC_DIRECTION_ANY ? NULL : directions[direction - OC_DIRECTION_BACK];
}

/* A target is read before the fields beside it, and its own direction wins. */
static int read_direction(void *out, const oc_node *node, const oc_type *type,
                          oc_yaml_reader *reader) {
    oc_direction *direction = out;
    unsigned index = 0;
    if (oc_read_choice(&index, node, type, reader) < 0)
        return -1;
    if (*direction == OC_DIRECTION_ANY)
        *direction = (oc_direction)(OC_DIRECTION_BACK + index);
    return 0;
}

const oc_type oc_type_direction = {.read = read_direction, .choices = directions};

#define TARGET(member) offsetof(oc_target, member)
/* In the order of oc_target_kind, from OC_TARGET_TIME. */
static const oc_field target_fields[] = {
    {"time", &oc_type_time, TARGET(value), OC_ONE_OF,
     "The first record at or after this time, which needs a zone. With none, the end."},
    {"ago", &oc_type_duration, TARGET(value), OC_ONE_OF,
     "The same, this long before the request was first seen, or before each check of a rule."},
    {"offset", &oc_type_count, TARGET(value), OC_ONE_OF, "This offset, in every partition."},
    {"offsets", &oc_type_offsets, TARGET(offsets), OC_ONE_OF,
     "An offset for each of these partitions, and for no other."},
    {"shift", &oc_type_int, TARGET(value), OC_ONE_OF,
     "This far from the committed offset: negative replays, and positive skips."},
    {"fromEnd", &oc_type_count, TARGET(value), OC_ONE_OF,
     "This far before the end, or the start where the log is shorter."},
    {"group", &oc_type_label, TARGET(name), OC_ONE_OF, "Another group's committed offsets."},
    {"file", &oc_type_label, TARGET(name), OC_ONE_OF,
     "The CSV of kafka-consumer-groups --export, relative to this manifest."},
    {"before", &oc_type_name, TARGET(name), OC_ONE_OF,
     "The offsets that this earlier request backed up: a rollback."},
    {"outOfRange", &oc_type_clamp, TARGET(clamp), OC_OPTIONAL,
     "Move a target that is outside the log to its nearest end, instead of blocking."},
    {"direction", &oc_type_direction, TARGET(direction), OC_OPTIONAL,
     "Leave a partition where it is, if it would move the other way. A replay needs back."},
    {0}};

const char *oc_target_key(oc_target_kind kind) {
    OC_ASSERT(kind != OC_TARGET_NONE);
    if (kind < OC_TARGET_TIME)
        return kind == OC_TARGET_EARLIEST ? "earliest" : "latest";
    return target_fields[kind - OC_TARGET_TIME].key;
}

static const char *hint_for_word(const char *word, oc_texts words, oc_arena *scratch) {
    int64_t value = 0;
    oc_error err;
    if (oc_time_parse(&value, word, &err) == 0)
        return oc_format(scratch, "; did you mean {time: %s}?", word);
    if (oc_parse_int(&value, word))
        return oc_format(scratch, "; did you mean {%s: %s}?", value < 0 ? "shift" : "offset", word);
    if (oc_duration_parse(&value, word, &err) == 0)
        return oc_format(scratch, "; did you mean {ago: %s}?", word);
    const char *hint = oc_suggest(scratch, word, words);
    return *hint != '\0'
               ? hint
               : ": write earliest, latest, or a mapping like {time: 2026-12-24T09:00:00Z}";
}

static int read_end(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader) {
    for (oc_target_kind kind = OC_TARGET_EARLIEST; kind <= OC_TARGET_LATEST; kind++) {
        if (strcasecmp(node->text, oc_target_key(kind)) == 0) {
            ((oc_target *)out)->kind = kind;
            return 0;
        }
    }
    const char *word = oc_yaml_show(reader, node->text);
    return oc_reject(
        reader, node, "\"%s\" is not a target%s", word,
        hint_for_word(word, (oc_texts){(const char **)type->choices, 2, 0}, reader->scratch));
}

static int finish_target(void *out, const oc_node *node, oc_yaml_reader *reader) {
    oc_target *target = out;
    target->at = oc_yaml_position(reader, node);
    for (oc_target_kind kind = OC_TARGET_TIME; kind <= OC_TARGET_BEFORE; kind++)
        if (oc_node_get(node, oc_target_key(kind)) != NULL)
            target->kind = kind;
    return 0;
}

static const oc_type log_end = {.read = read_end,
                                .choices = (const char *const[]){"earliest", "latest", NULL}};
const oc_type oc_type_target = {.read = oc_read_object,
                                .shorthand = &log_end,
                                .fields = target_fields,
                                .finish = finish_target,
                                .definition = "target"};

int oc_target_check_owner(const oc_target *target, const oc_manifest *manifest,
                          oc_yaml_reader *reader) {
    if (target->kind == OC_TARGET_GROUP && strcmp(target->name, manifest->group.name) == 0)
        return oc_reject_at(reader, target->at,
                            "a group cannot copy its own offsets: name another group");
    if (target->kind == OC_TARGET_BEFORE && strcmp(target->name, manifest->name) == 0)
        return oc_reject_at(
            reader, target->at,
            "a request cannot roll itself back: give the rollback a name of its own");
    return 0;
}
