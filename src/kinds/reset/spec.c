/* The fields of an OffsetReset, and the checks that span several of them. */
#include <string.h>

#include "offsetctl/kinds/reset.h"
#include "offsetctl/manifest/fields.h"

enum { MOST_OFFSETS = 50000 }; /* docs/manifests.md states it. */

#define TOPIC(member) offsetof(oc_reset_topic, member)
static const oc_field topic_fields[] = {
    {"name", &oc_type_topic, TOPIC(topic), OC_REQUIRED, NULL},
    {"from", &oc_type_topic, TOPIC(from), OC_OPTIONAL,
     "With the target group or snapshot: the topic of which this one is a copy."},
    {"partitions", &oc_type_partitions, TOPIC(partitions), OC_OPTIONAL,
     "Only these. By default, all."},
    {"to", &oc_type_target, TOPIC(to), OC_OPTIONAL, "Instead of the request's own target."},
    {"outOfRange", &oc_type_clamp, TOPIC(options.clamp), OC_OPTIONAL,
     "Clamp this topic's target to the log, instead of blocking."},
    {"direction", &oc_type_direction, TOPIC(options.direction), OC_OPTIONAL,
     "Move this topic's partitions only back, or only forward."},
    {"expect", &oc_type_offsets, TOPIC(expect), OC_OPTIONAL,
     "Move only while these are still the committed offsets."},
    {0}};

static int finish_topic(void *out, const oc_node *node, oc_yaml_reader *reader) {
    oc_reset_topic *entry = out;
    entry->partitions_at = oc_yaml_position(reader, oc_node_or_parent(node, "partitions"));
    entry->expect_at = oc_yaml_position(reader, oc_node_or_parent(node, "expect"));
    return 0;
}

static const oc_type topic = {.read = oc_read_object,
                              .shorthand = &oc_type_topic,
                              .fields = topic_fields,
                              .finish = finish_topic,
                              .digest_names =
                                  (const oc_digest_name[]){{"partitions", "partition"}, {0}}};
static const oc_type topics = {
    .read = oc_read_list, .item = &topic, .item_size = sizeof(oc_reset_topic), .needs_items = true};

/* The nearest direction wins. */
static void apply_options(oc_target *target, oc_target_options options) {
    target->clamp |= options.clamp;
    if (target->direction == OC_DIRECTION_ANY)
        target->direction = options.direction;
}

/* Empty when the entry covers the whole topic, or whatever a file or a backup holds. */
static oc_partitions selected(const oc_reset_topic *entry, oc_arena *scratch) {
    if (entry->to.kind != OC_TARGET_OFFSETS)
        return entry->partitions;
    oc_partitions partitions = {0};
    OC_EACH (offset, entry->to.offsets)
        OC_PUSH(scratch, partitions, offset->partition);
    return partitions;
}

static size_t listed_offsets(const oc_reset_topic *entry) {
    return entry->to.kind == OC_TARGET_FILE
               ? oc_csv_rows_of(entry->to.offsets, entry->topic.name).len
               : entry->to.offsets.len;
}

/* One target serves every topic, so a small manifest can stand for a vast number of offsets. */
static int check_size(size_t offsets, const oc_target *to, oc_yaml_reader *reader) {
    if (offsets <= MOST_OFFSETS)
        return 0;
    return oc_reject_at(reader, to->at, "over the limit of %s offsets in a request: split it",
                        oc_thousands(reader->scratch, MOST_OFFSETS));
}

static int check_selection(const oc_reset_topic *entry, oc_yaml_reader *reader) {
    oc_partitions moved = selected(entry, reader->scratch);
    bool agree = entry->partitions.len == 0 || entry->partitions.len == moved.len;
    OC_EACH (partition, entry->partitions)
        agree = agree && OC_SEARCH(moved, partition, oc_by_partition) != NULL;
    if (!agree)
        return oc_reject_at(reader, entry->partitions_at,
                            "\"partitions\" and \"offsets\" name different partitions; \"offsets\" "
                            "alone is enough");
    OC_EACH (expected, entry->expect)
        if (moved.len > 0 && OC_SEARCH(moved, expected, oc_by_partition) == NULL)
            return oc_reject_at(reader, entry->expect_at,
                                "\"expect\" names partition %s, which this entry does not move",
                                oc_partition_label(reader->scratch, expected->partition));
    if (entry->to.kind == OC_TARGET_FILE && listed_offsets(entry) == 0)
        return oc_reject_at(reader, entry->topic.at, "%s has no rows for the topic \"%s\"",
                            entry->to.name, entry->topic.name);
    return 0;
}

static bool claim(oc_map *claimed, const char *key, oc_arena *scratch) {
    bool is_free = oc_map_get(claimed, key) == NULL;
    oc_map_put(claimed, key, key, scratch);
    return is_free;
}

/* Claims "TOPIC" for any entry, "TOPIC/" for a whole one, and "TOPIC/N" for a partition. */
static int check_overlap(const oc_reset_topic *entry, oc_map *claimed, oc_yaml_reader *reader) {
    oc_arena *scratch = reader->scratch;
    const char *name = entry->topic.name, *whole = oc_format(scratch, "%s/", name);
    oc_partitions moved = selected(entry, scratch);
    if (!claim(claimed, name, scratch) && (moved.len == 0 || oc_map_get(claimed, whole) != NULL))
        return oc_reject_at(
            reader, entry->topic.at,
            "the topic \"%s\" is listed twice: give each entry partitions of its own", name);
    if (moved.len == 0)
        claim(claimed, whole, scratch);
    OC_EACH (partition, moved) {
        const char *text =
            oc_partition_text(scratch, (oc_partition){name, partition->broker, partition->id});
        if (!claim(claimed, text, scratch))
            return oc_reject_at(reader, entry->partitions_at, "%s is listed twice", text);
    }
    return 0;
}

static int complete_topics(const oc_manifest *manifest, oc_reset_spec *spec,
                           oc_yaml_reader *reader) {
    oc_map claimed = {0};
    size_t offsets = 0;
    if (spec->topics.len == 0)
        return check_size(spec->to.offsets.len, &spec->to, reader);
    OC_EACH (entry, spec->topics) {
        entry->to.from = entry->from.name;
        if (!oc_target_is_given(&entry->to)) {
            entry->to = spec->to;
            entry->to.from = entry->from.name;
            entry->to.direction = OC_DIRECTION_ANY; /* The entry's own is nearer. */
            apply_options(&entry->to, entry->options);
            apply_options(&entry->to, (oc_target_options){.direction = spec->to.direction});
        } else {
            apply_options(&entry->to, entry->options);
            apply_options(&entry->to, spec->options);
            if (oc_target_complete(&entry->to, manifest, reader) < 0)
                return -1;
        }
        entry->options = (oc_target_options){0};
        if (!oc_target_is_given(&entry->to))
            return oc_reject_at(reader, entry->topic.at,
                                "\"%s\" has no target: add \"to\", here or for the whole request",
                                entry->topic.name);
        if (entry->from.name != NULL && !oc_target_may_carry(entry->to.kind))
            return oc_reject_at(reader, entry->from.at,
                                "\"from\" goes only with the target \"group\" or \"snapshot\"");
        offsets += listed_offsets(entry);
        if (check_size(offsets, &entry->to, reader) < 0 || check_selection(entry, reader) < 0 ||
            check_overlap(entry, &claimed, reader) < 0)
            return -1;
    }
    return 0;
}

static int finish_spec(void *out, const oc_node *node, oc_yaml_reader *reader) {
    oc_manifest *manifest = out;
    oc_reset_spec *spec = manifest->spec;
    if (spec->topics.len == 0 && !oc_target_is_given(&spec->to))
        return oc_reject(reader, node, "\"to\" is missing: say where to, like \"to: earliest\"");
    if (spec->topics.len == 0 && spec->to.kind == OC_TARGET_OFFSETS)
        return oc_reject_at(reader, spec->to.at,
                            "\"offsets\" does not say of which topic: add \"topics\"");
    const oc_node *expires = oc_node_get(node, "expires");
    if (expires != NULL && spec->expires <= spec->not_before)
        return oc_reject(reader, expires, "\"expires\" must be later than \"notBefore\"");
    if (oc_reset_deletes_group(spec) &&
        (spec->create_group || spec->options.direction != OC_DIRECTION_ANY))
        return oc_reject_at(
            reader, spec->to.at,
            "\"none\" with no \"topics\" deletes the group, so \"%s\" cannot go with it",
            spec->create_group ? "createGroup" : "direction");
    apply_options(&spec->to, spec->options);
    /* A group may take its own place from other topics. */
    bool only_carries =
        spec->topics.len > 0 && oc_target_may_carry(spec->to.kind) &&
        !OC_ANY(entry, spec->topics, !oc_target_is_given(&entry->to) && entry->from.name == NULL);
    if ((!only_carries && oc_target_complete(&spec->to, manifest, reader) < 0) ||
        complete_topics(manifest, spec, reader) < 0)
        return -1;
    spec->options = (oc_target_options){0};
    return 0;
}

static const oc_field keep_fields[] = {
    {"topic", &oc_type_topic, 0, OC_REQUIRED, "It must exist, and must not be compacted."}, {0}};
static const oc_type keep_skipped = {.read = oc_read_object,
                                     .fields = keep_fields,
                                     .digest_names =
                                         (const oc_digest_name[]){{"topic", "keepSkipped"}, {0}}};

#define OWN(member) OC_OWN(oc_reset_spec, member)
static const oc_field spec_fields[] = {
    {"group", &oc_type_reference, OC_COMMON(group), OC_REQUIRED, "The consumer group to move."},
    {"to", &oc_type_target, OWN(to), OC_OPTIONAL,
     "Where to. Needed unless every topic has a target of its own."},
    {"topics", &topics, OWN(topics), OC_OPTIONAL,
     "By default, every topic that the group has commits on."},
    {"outOfRange", &oc_type_clamp, OWN(options.clamp), OC_OPTIONAL,
     "Clamp every target to the log, instead of blocking."},
    {"direction", &oc_type_direction, OWN(options.direction), OC_OPTIONAL,
     "Leave a partition where it is, if it would move the other way. A replay needs back."},
    {"allowMoved", &oc_type_bool, OWN(allow_moved), OC_OPTIONAL,
     "Shift forward even if the commit has moved since the request was first recorded."},
    {"keepSkipped", &keep_skipped, OWN(keep_skipped), OC_OPTIONAL,
     "First copy the records that are skipped to a topic, from which a recovery can deliver them."},
    {"createGroup", &oc_type_bool, OWN(create_group), OC_OPTIONAL,
     "A group that the broker does not know is taken for a typo unless this is true."},
    {"notBefore", &oc_type_time, OWN(not_before), OC_OPTIONAL, "Wait until then."},
    {"expires", &oc_type_time, OWN(expires), OC_OPTIONAL,
     "Give up then. By default 7 days after it was first seen, or after notBefore."},
    OC_COMMON_FIELDS,
    {0}};
static const oc_type spec_type = {
    .read = oc_read_object,
    .fields = spec_fields,
    .finish = finish_spec,
    .printed_first =
        (const char *const[]){OC_PRINTED_FIRST, "to", "direction", "topics", "createGroup", NULL},
    .digest_names = (const oc_digest_name[]){{"topics", "topic"}, {0}}};

static oc_texts named_topics(const oc_manifest *manifest, oc_arena *arena) {
    const oc_reset_spec *spec = manifest->spec;
    oc_texts names = {0};
    OC_EACH (entry, spec->topics)
        OC_PUSH(arena, names, entry->topic.name);
    if (spec->topics.len == 0)
        OC_EACH (row, spec->to.offsets)
            OC_PUSH(arena, names, row->partition.topic);
    return names;
}

/* Where topics are listed, only what each of them gets has a meaning. */
static void before_digest(oc_manifest *copy, oc_arena *arena) {
    oc_reset_spec *spec = copy->spec;
    if (spec->topics.len > 0)
        spec->to = (oc_target){0};
    OC_UNSHARE(arena, spec->topics);
    OC_EACH (entry, spec->topics)
        if (entry->to.kind == OC_TARGET_FILE)
            entry->to.offsets = oc_csv_rows_of(entry->to.offsets, entry->topic.name);
}

/* A direction is printed beside its target, and what the topics share is printed once. */
static void before_print(oc_manifest *copy, oc_manifest *usual, oc_arena *arena) {
    (void)usual;
    oc_reset_spec *spec = copy->spec;
    oc_direction common = (spec->topics.len > 0 ? spec->topics.items[0].to : spec->to).direction;
    OC_EACH (entry, spec->topics)
        if (entry->to.direction != common)
            common = OC_DIRECTION_ANY; /* The spec's would also bind an entry that has none. */
    spec->options.direction = common;
    spec->to.direction = OC_DIRECTION_ANY;
    const char *shared = oc_type_target.print(arena, &spec->to);
    OC_UNSHARE(arena, spec->topics);
    OC_EACH (entry, spec->topics) {
        if (common == OC_DIRECTION_ANY)
            entry->options.direction = entry->to.direction;
        entry->to.direction = OC_DIRECTION_ANY;
        if (oc_text_equal(oc_type_target.print(arena, &entry->to), shared))
            entry->to = (oc_target){0};
    }
}

const oc_spec_part oc_reset_spec_part = {.summary = "Moves a group's offsets, once.",
                                         .type = &spec_type,
                                         .size = sizeof(oc_reset_spec),
                                         .defaults =
                                             &(const oc_reset_spec){.to.kind = OC_TARGET_NONE},
                                         .topics = named_topics,
                                         .before_digest = before_digest,
                                         .before_print = before_print};
