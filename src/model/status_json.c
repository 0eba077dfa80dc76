/* Adds to a status's shape what users get and the ledger does not store. */
#include "offsetctl/model/shape.h"

void oc_partition_write_json(oc_json_writer *json, oc_partition partition) {
    oc_json_put_text(json, OC_QUOTED(json, "topic"), partition.topic);
    if (partition.broker != NULL)
        oc_json_put_text(json, "broker", partition.broker);
    oc_json_put_int(json, OC_QUOTED(json, "partition"), partition.id);
}

void oc_status_write_summary_json(oc_json_writer *json, const oc_status *status) {
    oc_shape_write(json, &oc_status_shape, status, OC_FOR_USERS);
    if (status->subject != NULL)
        oc_json_put_text(json, status->kind->subject, status->subject);
}

void oc_moves_write_json(oc_json_writer *json, const oc_kind *kind, oc_moves moves,
                         oc_changes changes) {
    oc_json_open_array(json, "partitions");
    OC_EACH (move, moves) {
        oc_json_open_object(json, NULL);
        oc_shape_write(json, &oc_move_shape, move, OC_FOR_USERS);
        if (move->start_trails > 0)
            oc_json_put_count(json, "startOffset", move->before - move->start_trails);
        oc_json_put_int(json, OC_QUOTED(json, "replayed"), oc_row_replayed(kind, move));
        oc_json_put_int(json, OC_QUOTED(json, "skipped"), oc_row_skipped(kind, move));
        oc_json_close_object(json);
    }
    oc_json_close_array(json);
    if (kind->subject == NULL)
        return;
    oc_json_open_array(json, kind->changes_key);
    OC_EACH (change, changes) {
        oc_json_open_object(json, NULL);
        oc_shape_write(json, &oc_change_shape, change, OC_FOR_USERS);
        oc_json_close_object(json);
    }
    oc_json_close_array(json);
}

void oc_status_write_json(oc_json_writer *json, const oc_status *status) {
    oc_status_write_summary_json(json, status);
    oc_moves_write_json(json, status->kind, status->moves, status->changes);
}
