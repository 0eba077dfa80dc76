/* What the frameworks' headers say about a dead letter. Pure; the headers are not trusted. */
#pragma once

#include "offsetctl/recovery.h"

typedef struct {
    oc_bytes topic;    /* No value unless it is a legal name. */
    int32_t partition; /* -1 if it is not known. */
} oc_origin;

oc_origin oc_letter_origin(const oc_message *letter, oc_broker_kind broker);
/* The class of its latest error, if it names one. Not the message, which may quote the value. */
oc_bytes oc_letter_error(const oc_message *letter);
/* Its headers without those that the failure added, with room for one more. */
oc_headers oc_letter_own_headers(const oc_message *letter, const oc_recovery_order *order,
                                 oc_arena *arena);
/* "TOPIC/PARTITION/OFFSET" */
const char *oc_letter_id(const oc_message *letter, oc_arena *arena);
bool oc_letter_is_skipped(const oc_message *letter, const oc_recovery_order *order);

/* On a republished record: the id of the dead letter that it came from. */
#define OC_LETTER_ID_HEADER "offsetctl-dead-letter"
