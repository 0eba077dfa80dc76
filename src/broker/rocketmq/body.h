/* RocketMQ's JSON, in which any value may be a key: {0:4} and {{"queueId":0}:{...}}. No library
 * reads that. A value is a slice of the checked text, so a table of any size costs no memory. */
#pragma once

#include "offsetctl/base/error.h"
#include "offsetctl/base/text.h"

/* All zeros is "absent", which every function here takes. */
typedef struct {
    const char *start, *end;
} oc_rmq_value;

/* Checks the whole text, which *out borrows. */
int oc_rmq_body_parse(oc_rmq_value *out, oc_bytes text, oc_error *err);

bool oc_rmq_is_object(oc_rmq_value value);
bool oc_rmq_is_array(oc_rmq_value value);
oc_rmq_value oc_rmq_get(oc_rmq_value object, const char *key);
/* NULL unless it is a string, of valid UTF-8 if it has escapes. */
const char *oc_rmq_text(oc_arena *arena, oc_rmq_value value);
/* Takes 7 and "7" alike. */
bool oc_rmq_int(int64_t *out, oc_rmq_value value);

/* for (oc_rmq_entry entry = {.of = container}; oc_rmq_next(&entry);) */
typedef struct {
    oc_rmq_value of;
    oc_rmq_value key, value; /* An array's entries have no key. */
} oc_rmq_entry;
bool oc_rmq_next(oc_rmq_entry *entry);
