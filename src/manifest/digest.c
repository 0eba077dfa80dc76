/* What a spec means, as sorted lines of text, hashed. Ledgers hold the result, so these lines are a
 * format: never change one, and let a new field add a line only when it is used. */
#include <inttypes.h>
#include <string.h>

#include "csv.h"
#include "offsetctl/base/crypto.h"
#include "spec.h"

typedef struct {
    oc_texts lines;
    oc_arena *arena;
} meaning;

static void add_text(meaning *m, const char *key, const char *text) {
    if (text != NULL)
        OC_PUSH(m->arena, m->lines, oc_format(m->arena, "%s %zu:%s", key, strlen(text), text));
}

static void add_number(meaning *m, const char *key, int64_t number, int64_t none) {
    if (number != none)
        OC_PUSH(m->arena, m->lines, oc_format(m->arena, "%s %" PRId64, key, number));
}

static const char *partition_text(meaning *m, oc_partition partition) {
    return oc_format(m->arena, "%s/%s:%" PRId32, partition.topic != NULL ? partition.topic : "",
                     partition.broker != NULL ? partition.broker : "", partition.id);
}

static void add_offsets(meaning *m, const char *key, oc_offsets offsets) {
    OC_EACH (offset, offsets)
        add_text(m, key,
                 oc_format(m->arena, "%s=%" PRId64, partition_text(m, offset->partition),
                           offset->offset));
}

/* Joins the lines into one hash, so that their order does not count. */
static const char *hash(meaning *m) {
    oc_texts_sort_unique(&m->lines);
    oc_capture capture;
    FILE *out = oc_capture_begin(&capture);
    OC_EACH (line, m->lines)
        fprintf(out, "%s\n", *line);
    return oc_hex(m->arena, oc_sha256(m->arena, oc_capture_end(&capture, m->arena)));
}

static void add_target(meaning *m, const char *key, oc_target target) {
    if (target.kind == OC_TARGET_NONE)
        return;
    meaning inner = {.arena = m->arena};
    add_text(&inner, "kind", oc_target_key(target.kind));
    add_number(&inner, "value", target.value, 0);
    add_text(&inner, "name", target.kind == OC_TARGET_FILE ? NULL : target.name);
    add_offsets(&inner, "offset", target.offsets);
    add_number(&inner, "clamp", target.clamp, false);
    add_text(&inner, "direction", oc_direction_name(target.direction));
    add_text(m, key, hash(&inner));
}

static void add_reset(meaning *m, const oc_reset_spec *spec) {
    if (spec->topics.len == 0)
        add_target(m, "to", spec->to);
    OC_EACH (entry, spec->topics) {
        meaning inner = {.arena = m->arena};
        oc_target to = entry->to;
        if (to.kind == OC_TARGET_FILE)
            to.offsets = oc_csv_rows_of(to.offsets, entry->topic.name);
        add_text(&inner, "name", entry->topic.name);
        OC_EACH (partition, entry->partitions)
            add_text(&inner, "partition", partition_text(m, *partition));
        add_target(&inner, "to", to);
        add_offsets(&inner, "expect", entry->expect);
        add_text(m, "topic", hash(&inner));
    }
    add_number(m, "createGroup", spec->create_group, false);
    add_number(m, "allowMoved", spec->allow_moved, false);
    add_number(m, "notBefore", spec->not_before, 0);
    add_number(m, "expires", spec->expires, 0);
}

static void add_rules(meaning *m, const oc_group_spec *spec) {
    OC_EACH (rule, spec->topics) {
        meaning inner = {.arena = m->arena};
        add_text(&inner, "name", rule->topic.name);
        add_target(&inner, "initial", rule->initial);
        add_target(&inner, "outOfRange", rule->out_of_range);
        add_target(&inner, "atLeast", rule->at_least);
        add_target(&inner, "exactly", rule->exactly);
        add_text(m, "rule", hash(&inner));
    }
    add_number(m, "enforce", spec->enforce, true);
    add_number(m, "cooldown", spec->cooldown, 0);
    add_number(m, "health", spec->health.given, false);
    add_number(m, "maxLag", spec->health.max_lag, OC_UNSET);
    add_number(m, "maxTimeLag", spec->health.max_time_lag, OC_UNSET);
    add_number(m, "stalledAfter", spec->health.stalled_after, OC_UNSET);
}

static void add_recovery(meaning *m, const oc_recovery_spec *spec) {
    static const char *const ways[] = {[OC_DELIVER_HOOK] = "hook",
                                       [OC_DELIVER_ORIGINAL] = "original",
                                       [OC_DELIVER_TOPIC] = "topic",
                                       [OC_DELIVER_RETRY] = "retry"};
    add_text(m, "deadLetters", spec->topic.name);
    add_text(m, "deliver", ways[spec->deliver]);
    add_text(m, "deliverTo", spec->to.name);
    add_text(m, "unblock", spec->unblock.name);
    add_text(m, "recoveryGroup", spec->recovery_group);
    add_offsets(m, "skip", spec->skip);
    add_number(m, "rate", spec->rate, OC_UNSET);
    add_number(m, "allGroups", spec->all_groups, false);
    add_number(m, "allowCompacted", spec->allow_compacted, false);
}

const char *oc_manifest_digest(const oc_manifest *manifest, oc_arena *arena, oc_arena *scratch) {
    meaning m = {.arena = scratch};
    add_text(&m, "cluster", manifest->cluster.name);
    add_text(&m, "group", manifest->group.name);
    add_text(&m, "reason", manifest->reason);
    add_number(&m, "maxSkipped", manifest->limits.max_skipped, OC_UNSET);
    add_number(&m, "maxReplayed", manifest->limits.max_replayed, OC_UNSET);
    add_text(&m, "drain", manifest->drain.hook.name);
    add_number(&m, "drainTimeout", manifest->drain.timeout, OC_DEFAULT_DRAIN_TIMEOUT);
    if (manifest->kind == OC_KIND_RESET)
        add_reset(&m, &manifest->reset);
    else if (manifest->kind == OC_KIND_GROUP)
        add_rules(&m, &manifest->rules);
    else
        add_recovery(&m, &manifest->recovery);
    return oc_text_copy(arena, hash(&m));
}
