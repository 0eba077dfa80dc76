#include "offsetctl/broker/scan.h"

enum { WAIT_MS = 100 };

/* Leaves the reader NULL if there is nothing to read. */
static int open_reader(oc_scan *scan, oc_error *err) {
    oc_arena *scratch = oc_arena_new();
    oc_spans wanted = {0};
    OC_EACH (span, scan->spans)
        if (span->from < span->end)
            OC_PUSH(scratch, wanted, *span);
    int rc = wanted.len > 0
                 ? scan->broker->records->open_reader(&scan->reader, scan->broker, wanted, err)
                 : 0;
    oc_arena_free(scratch);
    return rc;
}

oc_read_result oc_scan_next(oc_message *out, oc_scan *scan, oc_error *err) {
    if (scan->reader == NULL && open_reader(scan, err) < 0)
        return OC_READ_FAILED;
    if (scan->reader == NULL)
        return OC_READ_DONE;
    oc_read_result result = OC_READ_SPAN_END;
    while (result == OC_READ_SPAN_END)
        result = scan->reader->next(out, scan->reader, WAIT_MS, err);
    scan->silence = result == OC_READ_IDLE ? scan->silence + WAIT_MS : 0;
    if (scan->silence <= scan->patience)
        return result;
    oc_error_set(err, OC_REASON_CLUSTER_UNREACHABLE,
                 "the cluster stopped sending the records of %s",
                 scan->spans.items[0].partition.topic);
    return OC_READ_FAILED;
}

void oc_scan_close(oc_scan *scan) {
    if (scan->reader != NULL)
        scan->reader->close(scan->reader);
    scan->reader = NULL;
    scan->silence = 0;
}
