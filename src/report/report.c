/* Chooses a report's form, and writes the one for programs. */
#include "offsetctl/model/shape.h"
#include "parts.h"

/* A line for each member of a resource, and one for each partition. */
enum { INDENT_DEPTH = 4 };

static void write_earlier_backups(oc_json_writer *json, const oc_record *record) {
    oc_json_open_array(json, "earlierBackups");
    OC_EACH (backup, record->earlier_backups) {
        oc_json_open_object(json, NULL);
        oc_moves_write_json(json, record->status.kind, backup->moves, backup->changes);
        oc_json_close_object(json);
    }
    oc_json_close_array(json);
}

static void write_record(oc_json_writer *json, const oc_record *record) {
    oc_json_put_text(json, "commit", record->commit);
    oc_json_put_text(json, "author", record->author);
    oc_review_write_json(json, &record->review);
    oc_json_put_time(json, "firstSeen", record->first_seen);
    if (record->earlier_backups.len > 0)
        write_earlier_backups(json, record);
    oc_json_open_array(json, "history");
    OC_EACH (entry, record->history) {
        oc_json_open_object(json, NULL);
        oc_shape_write(json, &oc_history_shape, entry, OC_FOR_USERS);
        oc_json_close_object(json);
    }
    oc_json_close_array(json);
}

static void write_row(oc_json_writer *json, size_t index, const void *report) {
    const oc_report_row *row = &((const oc_report *)report)->rows.items[index];
    oc_json_open_object(json, NULL);
    oc_status_write_json(json, &row->status);
    if (row->address != NULL) {
        oc_json_put_text(json, "address", row->address);
        oc_json_put_text(json, "clusterId", row->cluster_id);
    }
    if (row->record != NULL)
        write_record(json, row->record);
    oc_json_close_object(json);
}

static void print_json(FILE *out, const oc_report *report) {
    oc_json_writer json = {.out = out, .indent_depth = INDENT_DEPTH};
    oc_json_open_object(&json, NULL);
    oc_json_put_text(&json, "revision", report->revision);
    oc_json_open_array(&json, "errors");
    OC_EACH (problem, report->errors) {
        oc_json_open_object(&json, NULL);
        oc_json_put_text(&json, "file", problem->at.file);
        oc_json_put_count(&json, "line", problem->at.line > 0 ? problem->at.line : OC_UNSET);
        oc_json_put_count(&json, "column", problem->at.column > 0 ? problem->at.column : OC_UNSET);
        oc_json_put_text(&json, "reason", oc_reason_name(problem->reason));
        oc_json_put_text(&json, "message", problem->message);
        oc_json_close_object(&json);
    }
    oc_json_close_array(&json);
    oc_json_put_texts(&json, "warnings", report->warnings);
    oc_json_put_each(&json, "resources", report->rows.len, write_row, report);
    oc_json_close_object(&json);
    fputc('\n', out);
}

void oc_report_print(FILE *out, const oc_report *report, oc_output output, bool colour) {
    switch (output) {
    case OC_OUTPUT_TABLE:
        oc_report_print_terminal(out, report, colour);
        break;
    case OC_OUTPUT_JSON:
        print_json(out, report);
        break;
    case OC_OUTPUT_MARKDOWN:
        oc_report_print_markdown(out, report, SIZE_MAX);
        break;
    }
}
