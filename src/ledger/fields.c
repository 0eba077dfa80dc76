/* Format 1. Every later release must read what these tables write, so no key is ever renamed or
 * removed, and a new one is OC_IF_SET. Add it to docs/development/ledger-format.md and to
 * tests/fixtures/ledger-additions too. */
#include "format.h"

#define FIELD(type, member, key, form, presence)                                                   \
    {key, OC_AS_##form, offsetof(type, member), OC_##presence, NULL}
#define NESTED(type, member, key, form, presence, shape)                                           \
    {key, OC_AS_##form, offsetof(type, member), OC_##presence, &(shape)}
#define SHAPE(type, fields) {sizeof(type), fields, OC_COUNT(fields), NULL}

const char *const oc_event_words[] = {
    [OC_EVENT_PHASE] = "Phase",         [OC_EVENT_UNHEALTHY] = "Unhealthy",
    [OC_EVENT_RECOVERED] = "Recovered", [OC_EVENT_CAUGHT_UP] = "CaughtUp",
    [OC_EVENT_UNDONE] = "Undone",       NULL};

static const oc_shape_field commit_data_fields[] = {
    FIELD(oc_commit_data, metadata, "metadataBase64", BYTES, IF_SET),
    FIELD(oc_commit_data, leader_epoch, "leaderEpoch", COUNT, ALWAYS),
};
static const oc_shape commit_data = SHAPE(oc_commit_data, commit_data_fields);

static const oc_shape_field letters_fields[] = {
    FIELD(oc_letter_count, delivered, "delivered", COUNT, ALWAYS),
    FIELD(oc_letter_count, skipped, "skipped", COUNT, ALWAYS),
};
static const oc_shape letters = SHAPE(oc_letter_count, letters_fields);

static const oc_shape_field move_fields[] = {
    FIELD(oc_move, partition.topic, "topic", NAME, ALWAYS),
    FIELD(oc_move, partition.broker, "broker", TEXT, IF_SET),
    FIELD(oc_move, partition.id, "partition", INDEX, ALWAYS),
    FIELD(oc_move, before, "before", COUNT, ALWAYS),
    FIELD(oc_move, target, "target", COUNT, ALWAYS),
    FIELD(oc_move, earliest, "earliest", COUNT, ALWAYS),
    FIELD(oc_move, latest, "latest", COUNT, ALWAYS),
    FIELD(oc_move, record_time, "recordTime", TIME, IF_SET),
    FIELD(oc_move, notes, "notes", NOTES, IF_SET),
    FIELD(oc_move, follows_start, "followsStart", BOOL, IF_SET),
    FIELD(oc_move, high_watermark, "highWatermark", COUNT, IF_SET),
    FIELD(oc_move, already_read, "alreadyRead", COUNT, IF_SET),
    FIELD(oc_move, acknowledged, "acknowledged", COUNT, IF_SET),
    FIELD(oc_move, start_trails, "startTrails", COUNT, IF_SET),
    NESTED(oc_move, before_data, "beforeData", POINTER, IF_SET, commit_data),
    NESTED(oc_move, target_data, "targetData", POINTER, IF_SET, commit_data),
    NESTED(oc_move, letters, "letters", POINTER, IF_SET, letters),
};
static const oc_shape move = SHAPE(oc_move, move_fields);

static const oc_shape_field connector_move_fields[] = {
    FIELD(oc_connector_move, partition, "partition", JSON, ALWAYS),
    FIELD(oc_connector_move, before, "before", JSON, ALWAYS),
    FIELD(oc_connector_move, target, "target", JSON, ALWAYS),
};
static const oc_shape connector_move = SHAPE(oc_connector_move, connector_move_fields);

static const oc_shape_field backup_fields[] = {
    NESTED(oc_backup, moves, "partitions", LIST, ALWAYS, move),
    NESTED(oc_backup, connector_moves, "connectorOffsets", LIST, IF_SET, connector_move),
};
static const oc_shape backup = SHAPE(oc_backup, backup_fields);

static const oc_shape_field offset_fields[] = {
    FIELD(oc_offset, partition.topic, "topic", NAME, ALWAYS),
    FIELD(oc_offset, partition.broker, "broker", TEXT, IF_SET),
    FIELD(oc_offset, partition.id, "partition", INDEX, ALWAYS),
    FIELD(oc_offset, offset, "offset", COUNT, ALWAYS),
};
static const oc_shape offset = SHAPE(oc_offset, offset_fields);

static const oc_shape_field commit_fields[] = {
    NESTED(oc_offset, data, "data", POINTER, IF_SET, commit_data),
};
static const oc_shape commit = {sizeof(oc_offset), commit_fields, OC_COUNT(commit_fields), &offset};

static const oc_shape_field tally_fields[] = {
    FIELD(oc_tally, name, "name", TEXT, ALWAYS),
    FIELD(oc_tally, count, "count", COUNT, ALWAYS),
};
static const oc_shape tally = SHAPE(oc_tally, tally_fields);

static const oc_shape_field backlog_fields[] = {
    FIELD(oc_backlog, records, "records", COUNT, ALWAYS),
    FIELD(oc_backlog, keys, "keys", COUNT, ALWAYS),
    FIELD(oc_backlog, oldest, "oldest", TIME, IF_SET),
    FIELD(oc_backlog, newest, "newest", TIME, IF_SET),
    NESTED(oc_backlog, origins, "origins", LIST, IF_SET, tally),
    NESTED(oc_backlog, errors, "errors", LIST, IF_SET, tally),
    FIELD(oc_backlog, other_groups, "otherGroups", COUNT, IF_SET),
};
static const oc_shape backlog = SHAPE(oc_backlog, backlog_fields);

/* Without its moves, which a record and an event store each in their own way. */
static const oc_shape_field status_fields[] = {
    FIELD(oc_status, kind, "kind", KIND, ALWAYS),
    FIELD(oc_status, name, "name", NAME, ALWAYS),
    FIELD(oc_status, file, "file", TEXT, ALWAYS),
    FIELD(oc_status, cluster, "cluster", TEXT, ALWAYS),
    FIELD(oc_status, group, "group", TEXT, ALWAYS),
    FIELD(oc_status, group_type, "groupType", TEXT, IF_SET),
    FIELD(oc_status, hook, "hook", TEXT, IF_SET),
    FIELD(oc_status, connector, "connector", TEXT, IF_SET),
    FIELD(oc_status, why, "why", TEXT, IF_SET),
    FIELD(oc_status, phase, "phase", PHASE, ALWAYS),
    FIELD(oc_status, reason, "reason", REASON, ALWAYS),
    FIELD(oc_status, message, "message", TEXT, ALWAYS),
    FIELD(oc_status, replayed, "replayed", COUNT, ALWAYS),
    FIELD(oc_status, skipped, "skipped", COUNT, ALWAYS),
    FIELD(oc_status, at_most, "atMost", BOOL, IF_SET),
    FIELD(oc_status, warnings, "warnings", TEXTS, IF_SET),
    NESTED(oc_status, backlog, "backlog", POINTER, IF_SET, backlog),
    NESTED(oc_status, connector_moves, "connectorOffsets", LIST, IF_SET, connector_move),
};
static const oc_shape status = SHAPE(oc_status, status_fields);

static const oc_shape_field topic_fields[] = {
    FIELD(oc_topic_id, topic, "topic", NAME, ALWAYS),
    FIELD(oc_topic_id, id, "id", TEXT, ALWAYS),
};
static const oc_shape topic = SHAPE(oc_topic_id, topic_fields);

static const oc_shape_field intent_fields[] = {
    FIELD(oc_intent, attempt, "attempt", TEXT, ALWAYS),
    FIELD(oc_intent, at, "at", TIME, ALWAYS),
    FIELD(oc_intent, deadline, "deadline", TIME, ALWAYS),
    NESTED(oc_intent, topics, "topics", LIST, ALWAYS, topic),
    FIELD(oc_intent, retry, "retry", BOOL, IF_SET),
};
static const oc_shape intent = SHAPE(oc_intent, intent_fields);

static const oc_shape_field history_fields[] = {
    FIELD(oc_history_entry, at, "at", TIME, ALWAYS),
    FIELD(oc_history_entry, phase, "phase", PHASE, ALWAYS),
    FIELD(oc_history_entry, reason, "reason", REASON, IF_SET),
    FIELD(oc_history_entry, message, "message", TEXT, IF_SET),
    FIELD(oc_history_entry, by, "by", TEXT, IF_SET),
};
static const oc_shape history = SHAPE(oc_history_entry, history_fields);

static const oc_shape_field event_fields[] = {
    FIELD(oc_event, id, "id", NAME, ALWAYS),
    FIELD(oc_event, type, "type", EVENT, ALWAYS),
    FIELD(oc_event, at, "at", TIME, ALWAYS),
    FIELD(oc_event, receivers, "receivers", TEXTS, ALWAYS),
    FIELD(oc_event, owner, "owner", TEXT, IF_SET),
    FIELD(oc_event, owned_until, "ownedUntil", TIME, IF_SET),
    FIELD(oc_event, commit, "commit", TEXT, IF_SET),
    FIELD(oc_event, author, "author", TEXT, IF_SET),
    FIELD(oc_event, verdict, "verdict", TEXT, IF_SET),
    FIELD(oc_event, advice, "advice", TEXT, IF_SET),
    NESTED(oc_event, status, "status", OBJECT, ALWAYS, status),
    NESTED(oc_event, status.moves, "partitions", LIST, IF_ALLOCATED, move),
};
static const oc_shape event = SHAPE(oc_event, event_fields);

static const oc_shape_field seen_fields[] = {
    FIELD(oc_seen_topic, partitions, "partitions", LABELS, ALWAYS),
};
static const oc_shape seen = {sizeof(oc_seen_topic), seen_fields, OC_COUNT(seen_fields), &topic};
_Static_assert(offsetof(oc_seen_topic, topic) == 0, "its shape begins with the topic's");

static const oc_shape_field recovered_fields[] = {
    FIELD(oc_recovered, group, "group", TEXT, IF_SET),
    FIELD(oc_recovered, delivered, "delivered", COUNT, ALWAYS),
    FIELD(oc_recovered, skipped, "skipped", COUNT, ALWAYS),
    FIELD(oc_recovered, may_lag, "mayLag", BOOL, IF_SET),
    FIELD(oc_recovered, passes_over, "passesOver", BOOL, IF_SET),
    NESTED(oc_recovered, moves, "partitions", LIST, ALWAYS, move),
    NESTED(oc_recovered, backup, "backup", LIST, IF_SET, commit),
};
static const oc_shape recovered = SHAPE(oc_recovered, recovered_fields);

static const oc_shape_field record_fields[] = {
    FIELD(oc_record, digest, "digest", TEXT, ALWAYS),
    FIELD(oc_record, commit, "commit", TEXT, ALWAYS),
    FIELD(oc_record, author, "author", TEXT, ALWAYS),
    FIELD(oc_record, first_seen, "firstSeen", TIME, ALWAYS),
    FIELD(oc_record, edited_at, "editedAt", TIME, IF_SET),
    FIELD(oc_record, corrected_at, "correctedAt", TIME, IF_SET),
    FIELD(oc_record, verdict, "verdict", TEXT, IF_SET),
    NESTED(oc_record, intent, "intent", OBJECT, IF_SET, intent),
    NESTED(oc_record, history, "history", LIST, ALWAYS, history),
    NESTED(oc_record, status.moves, "partitions", LIST, ALWAYS, move),
    NESTED(oc_record, earlier_backups, "earlierBackups", LIST, IF_SET, backup),
    NESTED(oc_record, shifts_from, "shiftsFrom", LIST, IF_SET, offset),
    NESTED(oc_record, seen, "seen", LIST, IF_SET, seen),
    NESTED(oc_record, own_starts, "ownStarts", LIST, IF_SET, move),
    NESTED(oc_record, recovered, "recovered", OBJECT, IF_SET, recovered),
    NESTED(oc_record, outbox, "outbox", LIST, IF_SET, event),
};
static const oc_shape record = {sizeof(oc_record), record_fields, OC_COUNT(record_fields), &status};
_Static_assert(offsetof(oc_record, status) == 0, "its shape begins with the status's");

static const oc_shape_field holder_fields[] = {
    FIELD(oc_holder, kind, "kind", KIND, ALWAYS),
    FIELD(oc_holder, name, "name", NAME, ALWAYS),
    FIELD(oc_holder, since, "since", TIME, ALWAYS),
};
static const oc_shape holder = SHAPE(oc_holder, holder_fields);

static const oc_shape_field hold_fields[] = {
    FIELD(oc_hold, hook, "hook", NAME, ALWAYS),
    FIELD(oc_hold, restore, "restore", TEXT, ALWAYS),
    FIELD(oc_hold, cluster, "cluster", TEXT, ALWAYS),
    FIELD(oc_hold, group, "group", TEXT, ALWAYS),
    FIELD(oc_hold, owner, "owner", TEXT, ALWAYS),
    FIELD(oc_hold, at, "at", TIME, IF_SET),
    FIELD(oc_hold, deadline, "deadline", TIME, ALWAYS),
    FIELD(oc_hold, failure, "failure", TEXT, IF_SET),
    NESTED(oc_hold, holders, "holders", LIST, ALWAYS, holder),
};
static const oc_shape hold = SHAPE(oc_hold, hold_fields);

static const oc_shape_field cluster_fields[] = {
    FIELD(oc_cluster_record, name, "name", NAME, ALWAYS),
    FIELD(oc_cluster_record, id, "id", TEXT, ALWAYS),
    FIELD(oc_cluster_record, brokers, "brokers", TEXTS, IF_SET),
    FIELD(oc_cluster_record, broadcasting, "broadcasting", TEXTS, IF_SET),
};
static const oc_shape cluster = SHAPE(oc_cluster_record, cluster_fields);

static const oc_shape_field source_fields[] = {
    FIELD(oc_source_pin, url, "url", NAME, ALWAYS),
    FIELD(oc_source_pin, commit, "commit", NAME, ALWAYS),
};
static const oc_shape source = SHAPE(oc_source_pin, source_fields);

static const oc_shape_field head_fields[] = {
    FIELD(oc_ledger_head, records, "records", COUNT, ALWAYS),
    NESTED(oc_ledger_head, source, "source", OBJECT, IF_SET, source),
};
static const oc_shape head = SHAPE(oc_ledger_head, head_fields);

const oc_shape *const oc_file_shapes[OC_FILE_FOREIGN] = {
    [OC_FILE_HEAD] = &head,
    [OC_FILE_RECORD] = &record,
    [OC_FILE_HOLD] = &hold,
    [OC_FILE_CLUSTER] = &cluster,
};
