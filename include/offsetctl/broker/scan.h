/* A scan reads ranges of records to their ends, and gives up on a cluster that stays silent. */
#pragma once

#include "offsetctl/broker.h"

/* Set the first three; the rest starts as zeros. */
typedef struct {
    oc_broker *broker;
    oc_spans spans; /* Empty ones are passed over. */
    oc_duration patience;

    oc_reader *reader;
    oc_duration silence;
} oc_scan;

/* As a reader's next(), with a short wait and never OC_READ_SPAN_END. */
oc_read_result oc_scan_next(oc_message *out, oc_scan *scan, oc_error *err);
void oc_scan_close(oc_scan *scan);
