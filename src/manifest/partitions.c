/* Partitions, and offsets by partition. */
#include <string.h>

#include "document.h"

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

/* Sorts items that start with an oc_partition, and refuses one that is there twice. */
static int sort_distinct(void *items, size_t len, size_t size, const oc_node *node,
                         oc_yaml_reader *reader) {
    oc_sort(items, len, size, oc_by_partition);
    for (size_t i = 1; i < len; i++) {
        const oc_partition *item = (void *)((char *)items + i * size);
        if (oc_by_partition((const char *)item - size, item) == 0)
            return oc_reject(reader, node, "%s is given twice",
                             oc_partition_label(reader->scratch, *item));
    }
    return 0;
}

static int sort_partitions(void *out, const oc_node *node, oc_yaml_reader *reader) {
    oc_partitions *partitions = out;
    return sort_distinct(partitions->items, partitions->len, sizeof(oc_partition), node, reader);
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
    return sort_distinct(offsets->items, offsets->len, sizeof(oc_offset), node, reader);
}

static const char *print_partition(oc_arena *arena, const void *value) {
    const oc_partition *partition = value;
    const char *label = oc_partition_label(arena, *partition);
    return partition->broker != NULL ? oc_yaml_text(arena, label) : label;
}

static const char *print_offsets(oc_arena *arena, const void *value) {
    oc_texts pairs = {0};
    OC_EACH (offset, *(const oc_offsets *)value)
        OC_PUSH(arena, pairs,
                oc_format(arena, "%s: %s", print_partition(arena, &offset->partition),
                          oc_print_int(arena, &offset->offset)));
    return oc_print_between(arena, "{}", pairs);
}

const oc_type oc_type_partition = {.read = read_partition,
                                   .print = print_partition,
                                   .digest = oc_digest_partition,
                                   .least = 0,
                                   .json = {"integer", "string"},
                                   .pattern = "^(.+:)?(0|[1-9][0-9]*)$"};
const oc_type oc_type_partitions = {.read = oc_read_list,
                                    .item = &oc_type_partition,
                                    .item_size = sizeof(oc_partition),
                                    .needs_items = true,
                                    .finish = sort_partitions};
const oc_type oc_type_offsets = {.read = read_offsets,
                                 .print = print_offsets,
                                 .digest = oc_digest_offsets,
                                 .keys = &oc_type_partition,
                                 .item = &oc_type_count,
                                 .needs_items = true,
                                 .definition = "offsets"};
