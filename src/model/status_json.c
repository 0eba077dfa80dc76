#include "offsetctl/model.h"

const char *const oc_note_words[] = {"Moving",      "NoLaterRecord", "Clamped",
                                     "LeftInPlace", "OddTimestamp",  NULL};

void oc_notes_write_json(oc_json_writer *json, const char *key, unsigned notes) {
    oc_json_open_array(json, key);
    for (unsigned bit = 0; oc_note_words[bit] != NULL; bit++)
        if (notes >> bit & 1)
            oc_json_put_text(json, NULL, oc_note_words[bit]);
    oc_json_close_array(json);
}

void oc_partition_write_json(oc_json_writer *json, oc_partition partition) {
    oc_json_put_text(json, "topic", partition.topic);
    if (partition.broker != NULL)
        oc_json_put_text(json, "broker", partition.broker);
    oc_json_put_int(json, "partition", partition.id);
}

static void write_move(oc_json_writer *json, const oc_kind *kind, const oc_move *move,
                       bool in_full) {
    oc_json_open_object(json, NULL);
    oc_partition_write_json(json, move->partition);
    oc_json_put_count(json, "before", move->before);
    oc_json_put_count(json, "target", move->target);
    oc_json_put_count(json, "earliest", move->earliest);
    oc_json_put_count(json, "latest", move->latest);
    if (move->acknowledged > 0)
        oc_json_put_count(json, "acknowledged", move->acknowledged);
    if (move->start_trails > 0)
        oc_json_put_count(json, "startOffset", move->before - move->start_trails);
    if (move->high_watermark > 0)
        oc_json_put_count(json, "highWatermark", move->high_watermark);
    if (in_full) {
        oc_json_put_int(json, "replayed", oc_row_replayed(kind, move));
        oc_json_put_int(json, "skipped", oc_row_skipped(kind, move));
    }
    if (in_full || move->record_time > 0)
        oc_json_put_time(json, "recordTime", move->record_time);
    if (in_full || move->notes != 0)
        oc_notes_write_json(json, "notes", move->notes);
    oc_json_close_object(json);
}

static void write_moves(oc_json_writer *json, const oc_kind *kind, oc_moves moves, bool in_full) {
    oc_json_open_array(json, "partitions");
    OC_EACH (move, moves)
        write_move(json, kind, move, in_full);
    oc_json_close_array(json);
}

static void write_tallies(oc_json_writer *json, const char *key, oc_tallies tallies) {
    oc_json_open_array(json, key);
    OC_EACH (tally, tallies) {
        oc_json_open_object(json, NULL);
        oc_json_put_text(json, "name", tally->name);
        oc_json_put_int(json, "count", tally->count);
        oc_json_close_object(json);
    }
    oc_json_close_array(json);
}

static void write_backlog(oc_json_writer *json, const oc_backlog *backlog) {
    oc_json_open_object(json, "backlog");
    oc_json_put_count(json, "records", backlog->records);
    oc_json_put_count(json, "keys", backlog->keys);
    oc_json_put_time(json, "oldest", backlog->oldest);
    oc_json_put_time(json, "newest", backlog->newest);
    oc_json_put_count(json, "otherGroups", backlog->other_groups);
    write_tallies(json, "origins", backlog->origins);
    write_tallies(json, "errors", backlog->errors);
    oc_json_close_object(json);
}

void oc_status_write_summary_json(oc_json_writer *json, const oc_status *status) {
    oc_json_put_text(json, "kind", status->kind->name);
    oc_json_put_text(json, "name", status->name);
    oc_json_put_text(json, "file", status->file);
    oc_json_put_text(json, "cluster", status->cluster);
    oc_json_put_text(json, "group", status->group);
    oc_json_put_text(json, "groupType", status->group_type);
    if (status->connector != NULL) {
        oc_json_put_text(json, "hook", status->hook);
        oc_json_put_text(json, "connector", status->connector);
    }
    oc_json_put_text(json, "why", status->why);
    oc_json_put_text(json, "phase", oc_phase_name(status->phase));
    oc_json_put_text(json, "reason", oc_reason_name(status->reason));
    oc_json_put_text(json, "message", status->message);
    oc_json_put_int(json, "replayed", status->replayed);
    oc_json_put_int(json, "skipped", status->skipped);
    oc_json_put_bool(json, "atMost", status->at_most);
    oc_json_put_texts(json, "warnings", status->warnings);
    if (status->backlog != NULL)
        write_backlog(json, status->backlog);
}

void oc_moves_write_brief_json(oc_json_writer *json, oc_moves moves) {
    write_moves(json, NULL, moves, false);
}

void oc_connector_moves_write_json(oc_json_writer *json, oc_connector_moves moves) {
    oc_json_open_array(json, "connectorOffsets");
    OC_EACH (move, moves) {
        oc_json_open_object(json, NULL);
        oc_json_put_raw(json, "partition", move->partition);
        oc_json_put_raw(json, "before", move->before);
        oc_json_put_raw(json, "target", move->target);
        oc_json_close_object(json);
    }
    oc_json_close_array(json);
}

void oc_status_write_json(oc_json_writer *json, const oc_status *status) {
    oc_status_write_summary_json(json, status);
    write_moves(json, status->kind, status->moves, true);
    if (status->connector != NULL)
        oc_connector_moves_write_json(json, status->connector_moves);
}
