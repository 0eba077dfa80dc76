/* A status as JSON: the one shape that reports, webhooks and the ledger share. */
#pragma once

#include "offsetctl/json.h"
#include "offsetctl/status.h"

/* The members of an object that the caller opens and closes. */
void oc_status_write_json(oc_json_writer *json, const oc_status *status);

/* The same in two parts, for the ledger: all but "partitions", and then that member without the
 * keys that are empty or follow from the others. */
void oc_status_write_summary_json(oc_json_writer *json, const oc_status *status);
void oc_moves_write_brief_json(oc_json_writer *json, oc_moves moves);
