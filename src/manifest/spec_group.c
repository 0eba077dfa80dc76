/* ConsumerGroup */
#include "offsetctl/base/map.h"
#include "spec.h"

#define RULE(member) offsetof(oc_rule, member)
static const oc_field rule_fields[] = {
    {"name", &oc_type_topic, RULE(topic), OC_REQUIRED, NULL},
    {"initial", &oc_type_target, RULE(initial), OC_OPTIONAL,
     "For a partition never seen with a commit: a new group, or a new partition."},
    {"outOfRange", &oc_type_target, RULE(out_of_range), OC_OPTIONAL,
     "For a commit outside the log: retention, or a recreated topic."},
    {"atLeast", &oc_type_target, RULE(at_least), OC_OPTIONAL, "Never further behind than this."},
    {"exactly", &oc_type_target, RULE(exactly), OC_OPTIONAL,
     "Pinned here, whenever the group is drained. Stands alone."},
    {0}};
static const oc_type rule = {
    .read = oc_read_object, .shorthand = &oc_type_topic, .fields = rule_fields};
static const oc_type rules = {.read = oc_read_list, .item = &rule, .item_size = sizeof(oc_rule)};

static void begin_health(void *out, oc_yaml_reader *reader) {
    (void)reader;
    ((oc_health_spec *)out)->given = true;
}

#define HEALTH(member) offsetof(oc_health_spec, member)
static const oc_field health_fields[] = {
    {"maxLag", &oc_type_count, HEALTH(max_lag), OC_OPTIONAL,
     "The most records that it may be behind."},
    {"maxTimeLag", &oc_type_period, HEALTH(max_time_lag), OC_OPTIONAL,
     "The oldest that its next record may be."},
    {"stalledAfter", &oc_type_period, HEALTH(stalled_after), OC_OPTIONAL,
     "How long an offset may stand still, with members and lag."},
    {0}};
static const oc_type health = {
    .read = oc_read_object, .fields = health_fields, .begin = begin_health};

static int check_rule(const oc_rule *entry, const oc_manifest *manifest, oc_yaml_reader *reader) {
    const oc_target *targets[] = {&entry->initial, &entry->out_of_range, &entry->at_least,
                                  &entry->exactly};
    for (size_t i = 0; i < OC_COUNT(targets); i++) {
        oc_target_kind kind = targets[i]->kind;
        if (kind == OC_TARGET_SHIFT || kind == OC_TARGET_FILE || kind == OC_TARGET_BEFORE)
            return oc_reject_at(
                reader, targets[i]->at,
                "\"%s\" is for an OffsetReset, which runs once; a rule cannot use it",
                oc_target_key(kind));
        if (targets[i]->direction != OC_DIRECTION_ANY)
            return oc_reject_at(reader, targets[i]->at,
                                "\"direction\" is for an OffsetReset; a rule cannot use it");
        if (kind != OC_TARGET_NONE && entry->exactly.kind != OC_TARGET_NONE &&
            targets[i] != &entry->exactly)
            return oc_reject_at(reader, targets[i]->at,
                                "\"exactly\" pins the topic, so it can have no other rule");
        if (oc_target_check_owner(targets[i], manifest, reader) < 0)
            return -1;
    }
    return 0;
}

oc_duration oc_default_cooldown(const oc_group_spec *spec) {
    OC_EACH (entry, spec->topics)
        if (entry->at_least.kind != OC_TARGET_NONE)
            return 10 * OC_MINUTE;
    return 0;
}

static int finish_spec(void *out, const oc_node *node, oc_yaml_reader *reader) {
    oc_manifest *manifest = out;
    if (manifest->group.name == NULL)
        manifest->group = (oc_reference){manifest->name, manifest->at};
    if (oc_node_get(node, "cooldown") == NULL)
        manifest->rules.cooldown = oc_default_cooldown(&manifest->rules);
    oc_map seen = {0};
    OC_EACH (entry, manifest->rules.topics) {
        if (oc_map_get(&seen, entry->topic.name) != NULL)
            return oc_reject_at(reader, entry->topic.at, "the topic \"%s\" is listed twice",
                                entry->topic.name);
        oc_map_put(&seen, entry->topic.name, entry, reader->scratch);
        if (check_rule(entry, manifest, reader) < 0)
            return -1;
    }
    return 0;
}

static const oc_field spec_fields[] = {
    {"group", &oc_type_reference, OC_SPEC(group), OC_OPTIONAL,
     "The consumer group. By default, metadata.name."},
    {"topics", &rules, OC_SPEC(rules.topics), OC_OPTIONAL, "The rules, by topic."},
    {"enforce", &oc_type_bool, OC_SPEC(rules.enforce), OC_OPTIONAL,
     "With false, drift is reported and nothing is changed."},
    {"cooldown", &oc_type_duration, OC_SPEC(rules.cooldown), OC_OPTIONAL,
     "The least time between two corrections. By default 10m with an atLeast, and otherwise 0."},
    {"health", &health, OC_SPEC(rules.health), OC_OPTIONAL, "Thresholds for lag."},
    OC_LIMITS_FIELD,
    OC_COMMON_FIELDS,
    {0}};
const oc_type oc_type_group_spec = {
    .read = oc_read_object, .fields = spec_fields, .finish = finish_spec};
