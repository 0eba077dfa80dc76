/* A consumer that starts before `initial` has placed its group chooses a start of its own. Its
 * commit then satisfies the rule, although it may have passed over records that it was to read. */
#include <inttypes.h>

#include "planning.h"

static bool has_initial(const oc_rules_spec *spec, const char *topic) {
    OC_EACH (rule, spec->topics)
        if (oc_text_equal(rule->topic.name, topic))
            return oc_target_is_given(&rule->initial) && !oc_target_is_given(&rule->exactly);
    return false;
}

/* The record still has the moves that `initial` was waiting to make. */
static void add_new(oc_moves *starts, oc_plan *plan, const oc_plan_item *item) {
    const oc_record *record = item->record;
    const oc_group *group = oc_observed_group(item->observed, item->status.group);
    const oc_rules_plan *own = item->own;
    if (record->intent.attempt != NULL || own->seen.len == 0)
        return;
    OC_EACH (move, record->status.moves) {
        int64_t commit = oc_offsets_find(group->commits, move->partition);
        if (move->before == OC_NO_OFFSET && commit > move->target &&
            has_initial(oc_rules_spec_of(item->manifest), move->partition.topic) &&
            OC_SEARCH(oc_rules_record_of(record)->own_starts, &move->partition, oc_by_partition) ==
                NULL)
            OC_PUSH(plan->arena, *starts,
                    (oc_move){.partition = move->partition,
                              .before = commit,
                              .target = move->target,
                              .earliest = move->earliest,
                              .latest = OC_MAX(move->latest, commit)});
    }
    OC_SORT(*starts, oc_by_partition);
}

static oc_time last_out_of_sync(const oc_record *record) {
    oc_time at = record->first_seen;
    OC_EACH (entry, record->history)
        if (entry->phase == OC_PHASE_DRIFTED && entry->reason != OC_REASON_REQUEST_PENDING)
            at = entry->at;
    return at;
}

/* The `topics` of the reset that puts the group where `initial` would have. */
static const char *topics_text(oc_moves starts, oc_arena *arena) {
    oc_texts topics = {0}, offsets = {0};
    OC_EACH (move, starts) {
        const char *label = oc_partition_label(arena, move->partition);
        const char *quote = move->partition.broker != NULL ? "\"" : "";
        OC_PUSH(arena, offsets,
                oc_format(arena, "%s%s%s: %" PRId64, quote, label, quote, move->target));
        if (move != OC_LAST(starts) &&
            oc_text_equal(move[1].partition.topic, move->partition.topic))
            continue;
        OC_PUSH(arena, topics,
                oc_format(arena, "{name: \"%s\", to: {offsets: {%s}}}", move->partition.topic,
                          oc_texts_join(arena, offsets, SIZE_MAX)));
        offsets.len = 0;
    }
    return oc_texts_join(arena, topics, SIZE_MAX);
}

static void tell(oc_plan *plan, oc_plan_item *item, oc_moves starts) {
    int64_t records = 0;
    OC_EACH (move, starts)
        records += OC_MIN(move->before - move->target, INT64_MAX - records);
    const char *message = oc_format(
        plan->arena,
        "the consumer chose its own start on %s before `initial` could place it, and may have "
        "passed over %s. To have them read, merge an OffsetReset with topics: [%s]",
        oc_plural(plan->arena, (int64_t)starts.len, "partition"),
        oc_plural(plan->arena, records, "record"), topics_text(starts, plan->arena));
    if (item->status.phase == OC_PHASE_IN_SYNC)
        oc_item_tell(plan, item, OC_REASON_OWN_START, "%s", message);
    else
        oc_item_warn(plan, item, "%s", message);
}

void oc_rules_note_own_starts(oc_plan *plan, oc_plan_item *item) {
    const oc_record *record = item->record;
    if (record == NULL || !oc_text_equal(record->digest, item->manifest->digest))
        return;
    oc_moves starts = oc_rules_record_of(record)->own_starts;
    OC_UNSHARE(plan->arena, starts);
    add_new(&starts, plan, item);
    if (starts.len == 0 || oc_item_moved_since(plan, item, starts, last_out_of_sync(record)))
        return;
    oc_rules_plan *own = item->own;
    own->own_starts = starts;
    own->has_news |= starts.len > oc_rules_record_of(record)->own_starts.len;
    tell(plan, item, starts);
}
