/* A manifest as YAML, laid out as a person would write it. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "spec.h"

typedef struct {
    FILE *out;
    oc_arena *arena;
} printer;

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

static const char *quoted(const printer *p, const char *text) {
    if (is_plain(text))
        return text;
    oc_capture capture;
    FILE *out = oc_capture_begin(&capture);
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t c = 0;
        size_t size = oc_utf8_next(&c, text, (size_t)(end - text));
        if (size == 0 || c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
            c == 0xfeff || c == 0xfffe || c == 0xffff)
            fprintf(out, c == '\n' ? "\\n" : "\\u%04" PRIx32, size == 0 ? 0xfffd : c);
        else
            fprintf(out, "%s%.*s", c == '"' || c == '\\' ? "\\" : "", (int)size, text);
        text += OC_MAX(size, 1);
    }
    return oc_format(p->arena, "\"%s\"", oc_capture_end(&capture, p->arena).data);
}

/* Each of these gives NULL for a value that is left out. */

static const char *text_value(const printer *p, const char *text) {
    return text != NULL ? quoted(p, text) : NULL;
}

static const char *count_value(const printer *p, int64_t count) {
    return count != OC_UNSET ? oc_format(p->arena, "%" PRId64, count) : NULL;
}

static const char *duration_value(const printer *p, oc_duration duration, oc_duration usual) {
    return duration != usual ? oc_duration_text(p->arena, duration) : NULL;
}

static const char *time_value(const printer *p, oc_time time) {
    return time != 0 ? oc_time_text(p->arena, time) : NULL;
}

static const char *bracketed(const printer *p, const char *brackets, oc_texts items) {
    if (items.len == 0)
        return NULL;
    return oc_format(p->arena, "%c%s%c", brackets[0], oc_texts_join(p->arena, items, SIZE_MAX),
                     brackets[1]);
}

static void add_pair(const printer *p, oc_texts *pairs, const char *key, const char *value) {
    if (value != NULL)
        OC_PUSH(p->arena, *pairs, oc_format(p->arena, "%s: %s", key, value));
}

static const char *two_pairs(const printer *p, const char *key, const char *value,
                             const char *other_key, const char *other_value) {
    oc_texts pairs = {0};
    add_pair(p, &pairs, key, value);
    add_pair(p, &pairs, other_key, other_value);
    return bracketed(p, "{}", pairs);
}

static const char *one_pair(const printer *p, const char *key, const char *value) {
    return two_pairs(p, key, value, NULL, NULL);
}

static const char *partition_value(const printer *p, oc_partition partition) {
    const char *label = oc_partition_label(p->arena, partition);
    return partition.broker != NULL ? quoted(p, label) : label;
}

static const char *offsets_value(const printer *p, oc_offsets offsets) {
    oc_texts pairs = {0};
    OC_EACH (offset, offsets)
        add_pair(p, &pairs, partition_value(p, offset->partition), count_value(p, offset->offset));
    return bracketed(p, "{}", pairs);
}

static const char *target_value(const printer *p, const oc_target *target) {
    const char *value = NULL;
    switch (target->kind) {
    case OC_TARGET_NONE:
        return NULL;
    case OC_TARGET_EARLIEST:
    case OC_TARGET_LATEST:
        return oc_target_key(target->kind);
    case OC_TARGET_TIME:
        value = oc_time_text(p->arena, target->value);
        break;
    case OC_TARGET_AGO:
        value = oc_duration_text(p->arena, target->value);
        break;
    case OC_TARGET_OFFSET:
    case OC_TARGET_SHIFT:
    case OC_TARGET_FROM_END:
        value = oc_format(p->arena, "%" PRId64, target->value);
        break;
    case OC_TARGET_OFFSETS:
        value = offsets_value(p, target->offsets);
        break;
    case OC_TARGET_GROUP:
    case OC_TARGET_FILE:
    case OC_TARGET_BEFORE:
        value = quoted(p, target->name);
        break;
    }
    return two_pairs(p, oc_target_key(target->kind), value, "outOfRange",
                     target->clamp ? "clamp" : NULL);
}

static void print_field(const printer *p, const char *key, const char *value) {
    if (value != NULL)
        fprintf(p->out, "  %s: %s\n", key, value);
}

static void print_topic(const printer *p, bool is_first, const char *name, oc_texts pairs) {
    fprintf(p->out, "%s    - %s%s\n", is_first ? "  topics:\n" : "", pairs.len > 0 ? "name: " : "",
            quoted(p, name));
    OC_EACH (pair, pairs)
        fprintf(p->out, "      %s\n", *pair);
}

static void print_reset(const printer *p, const oc_reset_spec *spec) {
    const char *shared = target_value(p, &spec->to);
    print_field(p, "to", shared);
    /* The spec's direction would also bind an entry that has none. */
    oc_direction common =
        spec->topics.len > 0 ? spec->topics.items[0].to.direction : spec->to.direction;
    OC_EACH (entry, spec->topics)
        if (entry->to.direction != common)
            common = OC_DIRECTION_ANY;
    print_field(p, "direction", oc_direction_name(common));
    OC_EACH (entry, spec->topics) {
        oc_texts pairs = {0}, partitions = {0};
        OC_EACH (partition, entry->partitions)
            OC_PUSH(p->arena, partitions, partition_value(p, *partition));
        const char *own = target_value(p, &entry->to);
        add_pair(p, &pairs, "partitions", bracketed(p, "[]", partitions));
        add_pair(p, &pairs, "to", oc_text_equal(own, shared) ? NULL : own);
        if (common == OC_DIRECTION_ANY)
            add_pair(p, &pairs, "direction", oc_direction_name(entry->to.direction));
        add_pair(p, &pairs, "expect", offsets_value(p, entry->expect));
        print_topic(p, entry == spec->topics.items, entry->topic.name, pairs);
    }
    print_field(p, "createGroup", spec->create_group ? "true" : NULL);
    print_field(p, "allowMoved", spec->allow_moved ? "true" : NULL);
    print_field(p, "notBefore", time_value(p, spec->not_before));
    print_field(p, "expires", time_value(p, spec->expires));
}

static void print_rules(const printer *p, const oc_group_spec *spec) {
    OC_EACH (rule, spec->topics) {
        oc_texts pairs = {0};
        add_pair(p, &pairs, "initial", target_value(p, &rule->initial));
        add_pair(p, &pairs, "outOfRange", target_value(p, &rule->out_of_range));
        add_pair(p, &pairs, "atLeast", target_value(p, &rule->at_least));
        add_pair(p, &pairs, "exactly", target_value(p, &rule->exactly));
        print_topic(p, rule == spec->topics.items, rule->topic.name, pairs);
    }
    print_field(p, "enforce", spec->enforce ? NULL : "false");
    print_field(p, "cooldown", duration_value(p, spec->cooldown, oc_default_cooldown(spec)));
    oc_texts health = {0};
    add_pair(p, &health, "maxLag", count_value(p, spec->health.max_lag));
    add_pair(p, &health, "maxTimeLag", duration_value(p, spec->health.max_time_lag, OC_UNSET));
    add_pair(p, &health, "stalledAfter", duration_value(p, spec->health.stalled_after, OC_UNSET));
    print_field(p, "health",
                health.len == 0 && spec->health.given ? "{}" : bracketed(p, "{}", health));
}

static const char *deliver_value(const printer *p, const oc_recovery_spec *spec) {
    if (spec->deliver == OC_DELIVER_HOOK)
        return one_pair(p, "hook", text_value(p, spec->to.name));
    if (spec->deliver == OC_DELIVER_TOPIC)
        return one_pair(p, "republish", one_pair(p, "topic", text_value(p, spec->to.name)));
    return one_pair(p, "republish", spec->deliver == OC_DELIVER_RETRY ? "retry" : "original");
}

static void print_recovery(const printer *p, const oc_recovery_spec *spec, const char *group) {
    print_field(p, "topic", text_value(p, spec->topic.name));
    print_field(p, "deliver", deliver_value(p, spec));
    print_field(p, "unblock", one_pair(p, "hook", text_value(p, spec->unblock.name)));
    if (!oc_text_equal(spec->recovery_group,
                       oc_format(p->arena, "%s" OC_RECOVERY_GROUP_SUFFIX, group)))
        print_field(p, "recoveryGroup", text_value(p, spec->recovery_group));
    oc_texts records = {0};
    OC_EACH (record, spec->skip)
        OC_PUSH(p->arena, records,
                two_pairs(p, "partition", partition_value(p, record->partition), "offset",
                          count_value(p, record->offset)));
    print_field(p, "skip", bracketed(p, "[]", records));
    print_field(p, "rate", count_value(p, spec->rate));
    print_field(p, "allGroups", spec->all_groups ? "true" : NULL);
    print_field(p, "allowCompacted", spec->allow_compacted ? "true" : NULL);
}

void oc_manifest_print(FILE *out, const oc_manifest *manifest) {
    const printer *p = &(printer){out, oc_arena_new()};
    fprintf(out, "apiVersion: " OC_API_VERSION "\nkind: %s\nmetadata:\n  name: %s\nspec:\n",
            oc_type_documents[manifest->kind - oc_kinds].definition, quoted(p, manifest->name));
    print_field(p, "cluster", text_value(p, manifest->cluster.name));
    print_field(p, "group", text_value(p, manifest->group.name));
    print_field(p, "reason", text_value(p, manifest->reason));
    if (manifest->kind == OC_KIND_RESET)
        print_reset(p, &manifest->reset);
    else if (manifest->kind == OC_KIND_GROUP)
        print_rules(p, &manifest->rules);
    else
        print_recovery(p, &manifest->recovery, manifest->group.name);
    print_field(p, "limits",
                two_pairs(p, "maxSkipped", count_value(p, manifest->limits.max_skipped),
                          "maxReplayed", count_value(p, manifest->limits.max_replayed)));
    print_field(p, "drain",
                two_pairs(p, "hook", text_value(p, manifest->drain.hook.name), "timeout",
                          duration_value(p, manifest->drain.timeout, OC_DEFAULT_DRAIN_TIMEOUT)));
    oc_arena_free(p->arena);
}
