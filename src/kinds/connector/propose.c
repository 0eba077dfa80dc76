/* The moves that a ConnectorReset asks for. Kafka Connect checks next to nothing of them. */
#include <string.h>

#include "planning.h"

#define FRESH_FOR (5 * OC_SECOND)
#define AFTER_FAULT (15 * OC_SECOND)

static const char *type_of(const char *value) {
    if (*value == '"')
        return "a text";
    return *value == 't' || *value == 'f' ? "a boolean" : "a number";
}

/* Connect would store a misspelt key beside the real one, and so move nothing. */
static bool check_keys(oc_plan *plan, oc_plan_item *item, const oc_connector_entry *entry,
                       oc_mapping before) {
    oc_texts unnamed = {0};
    OC_EACH (member, before)
        if (oc_properties_get(entry->set, member->key) == NULL)
            OC_PUSH(plan->arena, unnamed, member->key);
    OC_EACH (member, entry->set) {
        const char *old = oc_properties_get(before, member->key);
        const char *hint = old == NULL ? oc_suggest(plan->arena, member->key, unnamed) : "";
        if (*hint != '\0')
            return oc_item_refuse(plan, item, entry->at, OC_REASON_INVALID_TARGET,
                                  "the offset of %s has no key \"%s\"%s", entry->key, member->key,
                                  hint);
        if (old == NULL)
            oc_item_warn(plan, item, "it adds the key \"%s\" to the offset of %s", member->key,
                         entry->key);
        else if (strcmp(old, "null") != 0 && strcmp(member->value, "null") != 0 &&
                 strcmp(type_of(old), type_of(member->value)) != 0)
            oc_item_warn(plan, item, "\"%s\" of %s is %s, and becomes %s", member->key, entry->key,
                         type_of(old), type_of(member->value));
    }
    return true;
}

static bool add_entry(oc_plan *plan, oc_plan_item *item, const oc_connector_observation *observed,
                      const oc_connector_entry *entry) {
    oc_arena *arena = plan->arena;
    const oc_connector_position *now = oc_connector_find(observed, entry->key, arena);
    if (now == NULL)
        return oc_item_refuse(plan, item, entry->at, OC_REASON_UNKNOWN_PARTITION,
                              "connector \"%s\" has offsets for %s, but none for %s; Kafka "
                              "Connect lists them at /connectors/NAME/offsets",
                              item->status.subject,
                              oc_plural(arena, (int64_t)observed->positions.len, "partition"),
                              entry->key);
    oc_mapping before = oc_mapping_parse(now->offset, arena);
    const char *target = oc_mapping_text(oc_mapping_merge(before, entry->set, arena), arena);
    OC_PUSH(arena, item->status.changes,
            (oc_change){now->partition, now->offset, entry->remove ? NULL : target});
    return check_keys(plan, item, entry, before);
}

/* The partition may have lost its offset since, by that very request. */
static void add_recorded(oc_plan *plan, oc_plan_item *item,
                         const oc_connector_observation *observed, const char *partition,
                         const char *target) {
    const oc_connector_position *now = oc_connector_find(observed, partition, plan->arena);
    OC_PUSH(plan->arena, item->status.changes,
            (oc_change){partition, now != NULL ? now->offset : NULL, target});
}

/* A hook that has left the config may have been renamed. */
static bool check_same_connector(oc_plan *plan, oc_plan_item *item, const oc_status *recorded,
                                 oc_position at) {
    const oc_status *status = &item->status;
    if (oc_text_equal(recorded->subject, status->subject) &&
        (oc_text_equal(recorded->hook, status->hook) ||
         oc_config_hook(plan->in.config, recorded->hook) == NULL))
        return true;
    return oc_item_refuse(plan, item, at, OC_REASON_INVALID_TARGET,
                          "the offsets of request \"%s\" are for connector \"%s\" of hook \"%s\", "
                          "not this one",
                          recorded->name, recorded->subject, recorded->hook);
}

static void add_rollback(oc_plan *plan, oc_plan_item *item,
                         const oc_connector_observation *observed, oc_reference before) {
    oc_target to = {.kind = OC_TARGET_BEFORE, .name = before.name, .at = before.at};
    const oc_record *backup = oc_item_backup(plan, item, &to);
    if (backup != NULL && check_same_connector(plan, item, &backup->status, before.at))
        OC_EACH (move, backup->status.changes)
            add_recorded(plan, item, observed, move->partition, move->before);
}

static void add_moves(oc_plan *plan, oc_plan_item *item, const oc_connector_observation *observed) {
    const oc_connector_spec *spec = oc_connector_spec_of(item->manifest);
    if (item->question == OC_QUESTION_RETRY) {
        if (check_same_connector(plan, item, &item->record->status, item->manifest->drain.hook.at))
            OC_EACH (move, item->record->status.changes)
                add_recorded(plan, item, observed, move->partition, move->target);
    } else if (spec->before.name != NULL) {
        add_rollback(plan, item, observed, spec->before);
    } else {
        OC_EACH (entry, spec->offsets)
            add_entry(plan, item, observed, entry);
    }
}

static void check_expected(oc_plan *plan, oc_plan_item *item,
                           const oc_connector_observation *observed,
                           const oc_connector_entry *entry) {
    const oc_connector_position *now = oc_connector_find(observed, entry->key, plan->arena);
    oc_mapping offset = oc_mapping_parse(now != NULL ? now->offset : NULL, plan->arena);
    OC_EACH (member, entry->expect) {
        const char *value = oc_properties_get(offset, member->key);
        if (strcmp(value != NULL ? value : "null", member->value) != 0)
            oc_item_refuse(plan, item, entry->at, OC_REASON_OFFSET_MOVED,
                           "\"%s\" of %s is %s, and not the expected %s", member->key, entry->key,
                           value != NULL ? value : "absent", member->value);
    }
}

static void add_warnings(oc_plan *plan, oc_plan_item *item) {
    OC_EACH (move, item->status.changes)
        if (move->target == NULL && move->before != NULL)
            oc_item_warn(plan, item,
                         "it removes an offset, so the connector starts that partition as a new "
                         "one, which for Debezium usually means a full snapshot");
    OC_EACH (entry, plan->in.config->policy)
        if ((entry->limits.max_skipped != OC_UNSET || entry->limits.max_replayed != OC_UNSET) &&
            oc_policy_matches(entry, item->manifest->at.file, NULL, NULL))
            oc_item_warn(plan, item,
                         "the policy's limits are not checked, since a connector's offsets do not "
                         "count records");
}

/* An older observation will do, because the write follows a quiet period and a check of its own.
 * But one from before another request's write would block this one for no reason. */
static const oc_connector_observation *observation_for(oc_plan *plan, oc_plan_item *item,
                                                       const oc_hook_config *hook) {
    const oc_connector_progress *progress = oc_connector_begin(plan, item, hook);
    oc_connector_plan *next = item->own;
    if (progress->observed == NULL || progress->basis != next->basis) {
        next->observes = true;
        oc_item_put_off(plan, item,
                        oc_format(plan->arena, "reading the offsets of connector \"%s\"",
                                  hook->connect.connector));
        return NULL;
    }
    next->observes = !plan->in.dry_run && plan->in.uptime >= progress->told_at + FRESH_FOR;
    if (oc_reason_has(progress->observed->fault.reason, OC_REASON_PASSES) && !plan->in.dry_run)
        oc_connector_observe_at(plan, item,
                                progress->told_at + (next->held ? OC_SECOND : AFTER_FAULT));
    return progress->observed;
}

void oc_connector_propose(oc_plan *plan, oc_plan_item *item) {
    oc_reference named = item->manifest->drain.hook;
    const oc_hook_config *hook = oc_config_hook(plan->in.config, named.name);
    const oc_connector_observation *observed = observation_for(plan, item, hook);
    if (observed == NULL)
        return;
    oc_status *status = &item->status;
    status->hook = hook->name;
    status->subject = hook->connect.connector;
    status->changes = (oc_changes){0};
    status->warnings = (oc_texts){0};
    if (!oc_item_check_fault(plan, item, named.at, observed->fault))
        return;
    if (!observed->is_source) {
        oc_item_refuse(plan, item, named.at, OC_REASON_UNSUPPORTED,
                       "connector \"%s\" is not a source. A sink's offsets are those of its group, "
                       "usually \"connect-%s\", so use an OffsetReset with `drain: {hook: %s}`",
                       status->subject, status->subject, hook->name);
        return;
    }
    add_moves(plan, item, observed);
    OC_EACH (entry, oc_connector_spec_of(item->manifest)->offsets)
        check_expected(plan, item, observed, entry);
    if (!oc_item_is_undecided(item))
        return;
    add_warnings(plan, item);
    status->message = oc_format(
        plan->arena, "moves the offsets of %s while connector \"%s\" is stopped",
        oc_plural(plan->arena, (int64_t)status->changes.len, "partition"), status->subject);
}
