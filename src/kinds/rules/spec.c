/* The fields of a ConsumerGroup, and the checks that span several of them. */
#include "offsetctl/kinds/rules.h"
#include "offsetctl/manifest/fields.h"

static const char *print_lost(oc_arena *arena, const void *value) {
    (void)arena;
    return *(const oc_lost_rule *)value == OC_LOST_RESTORE ? "restore" : NULL;
}

static void digest_lost(oc_digest *digest, const char *key, const void *value, const void *usual) {
    (void)usual;
    oc_digest_add(digest, key, print_lost(digest->arena, value));
}

static const oc_type lost = {.read = oc_read_choice,
                             .print = print_lost,
                             .digest = digest_lost,
                             .choices = (const char *const[]){"report", "restore", NULL}};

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
    {"lost", &lost, RULE(lost), OC_OPTIONAL,
     "With restore, commits that have vanished are put back from the last snapshot that has them."},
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

static const oc_type health;

/* Even an empty `health` means something. */
static const char *print_health(oc_arena *arena, const void *value) {
    static const oc_health_spec usual = {false, OC_UNSET, OC_UNSET, OC_UNSET};
    oc_texts pairs = oc_print_fields(arena, &health, value, &usual);
    if (pairs.len == 0)
        return ((const oc_health_spec *)value)->given ? "{}" : NULL;
    return oc_print_between(arena, "{}", pairs);
}

static void digest_health(oc_digest *digest, const char *key, const void *value,
                          const void *usual) {
    oc_digest_bool(digest, key, &((const oc_health_spec *)value)->given, &(bool){false});
    oc_digest_fields(digest, &health, value, usual);
}

static const oc_type health = {.read = oc_read_object,
                               .fields = health_fields,
                               .begin = begin_health,
                               .print = print_health,
                               .digest = digest_health};

static int check_rule(oc_rule *entry, const oc_manifest *manifest, oc_yaml_reader *reader) {
    oc_target *targets[] = {&entry->initial, &entry->out_of_range, &entry->at_least,
                            &entry->exactly};
    for (size_t i = 0; i < OC_COUNT(targets); i++) {
        oc_target_kind kind = targets[i]->kind;
        if (oc_target_runs_once(kind))
            return oc_reject_at(
                reader, targets[i]->at,
                "\"%s\" is for an OffsetReset, which runs once; a rule cannot use it",
                oc_target_key(kind));
        if (targets[i]->direction != OC_DIRECTION_ANY)
            return oc_reject_at(reader, targets[i]->at,
                                "\"direction\" is for an OffsetReset; a rule cannot use it");
        if (oc_target_is_given(targets[i]) && oc_target_is_given(&entry->exactly) &&
            targets[i] != &entry->exactly)
            return oc_reject_at(reader, targets[i]->at,
                                "\"exactly\" pins the topic, so it can have no other rule");
        if (oc_target_is_given(targets[i]) && manifest->groups.len > 0 &&
            (targets[i] == &entry->initial || targets[i] == &entry->exactly))
            return oc_reject_at(reader, targets[i]->at,
                                "\"%s\" would give every group that matches commits on this topic, "
                                "so it needs a manifest that names one group",
                                targets[i] == &entry->initial ? "initial" : "exactly");
        if (oc_target_complete(targets[i], manifest, reader) < 0)
            return -1;
    }
    if (entry->lost == OC_LOST_RESTORE && oc_target_is_given(&entry->exactly))
        return oc_reject_at(reader, entry->exactly.at,
                            "\"exactly\" pins the topic, so it can have no other rule");
    if (entry->lost == OC_LOST_RESTORE && manifest->groups.len > 0)
        return oc_reject_at(
            reader, entry->topic.at,
            "\"lost: restore\" may have to create the group, so it needs a manifest "
            "that names one group");
    return 0;
}

static oc_duration default_cooldown(const oc_rules_spec *spec) {
    OC_EACH (entry, spec->topics)
        if (oc_target_is_given(&entry->at_least))
            return 10 * OC_MINUTE;
    return 0;
}

static int finish_spec(void *out, const oc_node *node, oc_yaml_reader *reader) {
    oc_manifest *manifest = out;
    oc_rules_spec *spec = manifest->spec;
    if (manifest->groups.len > 0 && manifest->group.name != NULL)
        return oc_reject(reader, oc_node_get(node, "groups"), "give group or groups, not both");
    if (!manifest->drain.start)
        return oc_reject(reader, oc_node_or_parent(oc_node_get(node, "drain"), "start"),
                         "\"start: false\" is for a request: a rule would stop the consumers for "
                         "good, at any time");
    if (manifest->group.name == NULL && manifest->groups.len == 0)
        manifest->group = (oc_reference){manifest->name, manifest->at};
    if (oc_node_get(node, "cooldown") == NULL)
        spec->cooldown = default_cooldown(spec);
    oc_map seen = {0};
    OC_EACH (entry, spec->topics) {
        if (oc_map_get(&seen, entry->topic.name) != NULL)
            return oc_reject_at(reader, entry->topic.at, "the topic \"%s\" is listed twice",
                                entry->topic.name);
        oc_map_put(&seen, entry->topic.name, entry, reader->scratch);
        if (check_rule(entry, manifest, reader) < 0)
            return -1;
    }
    return 0;
}

static const oc_type globs = {.read = oc_read_list,
                              .item = &oc_type_label,
                              .item_size = sizeof(const char *),
                              .needs_items = true};

#define OWN(member) OC_OWN(oc_rules_spec, member)
static const oc_field spec_fields[] = {
    {"group", &oc_type_reference, OC_COMMON(group), OC_OPTIONAL,
     "The consumer group. By default, metadata.name."},
    {"groups", &globs, OC_COMMON(groups), OC_OPTIONAL,
     "Globs, in place of group: the rules hold for each group that matches, now or later."},
    {"topics", &rules, OWN(topics), OC_OPTIONAL, "The rules, by topic."},
    {"enforce", &oc_type_bool, OWN(enforce), OC_OPTIONAL,
     "With false, drift is reported and nothing is changed."},
    {"cooldown", &oc_type_duration, OWN(cooldown), OC_OPTIONAL,
     "The least time between two corrections. By default 10m with an atLeast, and otherwise 0."},
    {"health", &health, OC_COMMON(health), OC_OPTIONAL, "Thresholds for lag."},
    OC_COMMON_FIELDS,
    {0}};
static const oc_type spec_type = {.read = oc_read_object,
                                  .fields = spec_fields,
                                  .finish = finish_spec,
                                  .printed_first = (const char *const[]){OC_PRINTED_FIRST, NULL},
                                  .digest_names =
                                      (const oc_digest_name[]){{"topics", "rule"}, {0}}};

static oc_texts named_topics(const oc_manifest *manifest, oc_arena *arena) {
    oc_texts names = {0};
    OC_EACH (entry, oc_rules_spec_of(manifest)->topics)
        OC_PUSH(arena, names, entry->topic.name);
    return names;
}

static void before_print(oc_manifest *copy, oc_manifest *usual, oc_arena *arena) {
    (void)arena;
    ((oc_rules_spec *)usual->spec)->cooldown = default_cooldown(copy->spec);
}

const oc_spec_part oc_rules_spec_part = {.summary = "Rules that a group's offsets keep to.",
                                         .type = &spec_type,
                                         .size = sizeof(oc_rules_spec),
                                         .defaults = &(const oc_rules_spec){.enforce = true},
                                         .others_use_the_name = true,
                                         .topics = named_topics,
                                         .before_print = before_print};
