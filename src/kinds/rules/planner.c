/* A ConsumerGroup's part in planning. */
#include "planning.h"

static oc_targets targets(const oc_manifest *manifest, oc_arena *arena) {
    oc_targets all = {0};
    OC_EACH (rule, oc_rules_spec_of(manifest)->topics) {
        OC_PUSH(arena, all, &rule->initial);
        OC_PUSH(arena, all, &rule->out_of_range);
        OC_PUSH(arena, all, &rule->at_least);
        OC_PUSH(arena, all, &rule->exactly);
    }
    return all;
}

static void want(oc_wants *wants, const oc_plan *plan, const oc_plan_item *item, oc_arena *arena) {
    (void)plan, (void)arena;
    OC_EACH (rule, oc_rules_spec_of(item->manifest)->topics) {
        const char *topic = rule->topic.name;
        unsigned raised = oc_target_is_given(&rule->initial) || rule->lost == OC_LOST_RESTORE
                              ? OC_COMMIT_ANY
                              : OC_COMMIT_BELOW_LOG | OC_COMMIT_OTHER;
        oc_want_group(wants, item->cluster, item->status.group, topic);
        oc_want_target(wants, item, &rule->initial, topic, OC_COMMIT_ABSENT);
        oc_want_target(wants, item, &rule->out_of_range, topic, OC_COMMIT_BELOW_LOG);
        oc_want_target(wants, item, &rule->at_least, topic, raised);
        oc_want_target(wants, item, &rule->exactly, topic, OC_COMMIT_ANY);
        oc_rules_want_saved(wants, item, rule);
    }
}

static void propose(oc_plan *plan, oc_plan_item *item) {
    oc_rules_check(plan, item);
    oc_rules_note_own_starts(plan, item);
    /* Each single run would begin a cooldown anew that a fast clock has stamped, so the first one
     * records the time by its own clock. */
    oc_rules_plan *own = item->own;
    oc_time corrected_at = item->record != NULL ? item->record->corrected_at : 0;
    if (own != NULL && corrected_at > plan->in.now &&
        oc_ledger_time_is_unknown(plan->in.times, corrected_at))
        own->has_news = true;
}

static const char *shared_topic(const oc_rules_spec *a, const oc_rules_spec *b) {
    OC_EACH (mine, a->topics)
        OC_EACH (theirs, b->topics)
            if (oc_text_equal(mine->topic.name, theirs->topic.name))
                return mine->topic.name;
    return NULL;
}

static const char *objection(const oc_plan_item *item, const oc_plan_item *other, oc_arena *arena) {
    if (item->manifest == NULL)
        return NULL;
    if (other->status.kind == item->status.kind) {
        const char *topic =
            shared_topic(oc_rules_spec_of(other->manifest), oc_rules_spec_of(item->manifest));
        return topic == NULL
                   ? NULL
                   : oc_format(arena, "ConsumerGroup \"%s\" (%s) also has rules for topic \"%s\"",
                               item->status.name, item->status.file, topic);
    }
    const oc_rules_plan *own = item->own;
    if (own == NULL || !oc_rules_spec_of(item->manifest)->enforce)
        return NULL;
    OC_EACH (move, other->status.moves) {
        const oc_bound *bound = OC_SEARCH(own->bounds, &move->partition, oc_by_partition);
        if (bound == NULL)
            continue;
        bool pins = oc_target_is_given(&bound->rule->exactly);
        if (pins ? move->target == bound->offset
                 : move->target == OC_NO_OFFSET || move->target >= bound->offset)
            continue;
        oc_position at = pins ? bound->rule->exactly.at : bound->rule->at_least.at;
        return oc_format(
            arena,
            "the rule `%s` of ConsumerGroup \"%s\" (%s) would undo this on %s; relax it first",
            pins ? "exactly" : "atLeast", item->status.name, oc_position_text(arena, at),
            oc_partition_text(arena, move->partition));
    }
    return NULL;
}

/* The cooldown also follows a correction that went wrong, unless the rules were edited since. */
static bool check_cooldown(oc_plan *plan, oc_plan_item *item) {
    const oc_record *record = item->record;
    if (record == NULL || record->corrected_at == 0)
        return true;
    oc_status recorded = oc_recorded_status(record);
    bool failed = oc_plan_correction_failed(&recorded);
    if (failed && !oc_text_equal(record->digest, item->manifest->digest))
        return true;
    oc_time until = oc_ledger_time(plan->in.times, record->corrected_at) +
                    oc_rules_spec_of(item->manifest)->cooldown;
    if (plan->in.now >= until)
        return true;
    oc_plan_wake(plan, until);
    if (failed)
        oc_item_set(plan, item, recorded.phase, recorded.reason, "%s", recorded.message);
    else
        oc_item_tell(plan, item, OC_REASON_COOLDOWN, "%s, but not before %s", item->status.message,
                     oc_time_text(plan->arena, until));
    return false;
}

static bool has_news(const oc_plan_item *item) {
    const oc_rules_plan *own = item->own;
    return own != NULL && own->has_news;
}

/* The record keeps the backup of the last correction until the group drifts again. */
static void carry_backup(oc_record *record, oc_status *status) {
    if (record->status.phase == OC_PHASE_IN_SYNC && status->phase == OC_PHASE_IN_SYNC &&
        record->intent.attempt != NULL) {
        status->moves = record->status.moves;
        oc_status_total(status);
    } else {
        record->intent = (oc_intent){0};
    }
}

static void record(oc_record *record, oc_status *status, const oc_plan_item *item,
                   const oc_recording *recording) {
    record->corrected_at = OC_MIN(record->corrected_at, recording->now);
    static const oc_rules_plan unchecked;
    const oc_rules_plan *own = item->own != NULL ? item->own : &unchecked;
    if (item->current || status->phase == OC_PHASE_CANCELLED)
        carry_backup(record, status);
    oc_rules_record kept = *oc_rules_record_of(record);
    if (item->own != NULL || oc_plan_has_new_spec(item))
        kept.own_starts = own->own_starts;
    if (own->seen.len > 0 || !oc_text_equal(record->status.group, status->group))
        kept.seen = own->seen;
    record->own = oc_copy(recording->arena, &kept, 1, sizeof kept);
}

const oc_planner oc_rules_planner = {
    .targets = targets,
    .want = want,
    .propose = propose,
    .objection = objection,
    .may_start = check_cooldown,
    .has_news = has_news,
    .record = record,
    .first_pause = 10 * OC_MINUTE,
};
