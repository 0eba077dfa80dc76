/* What librdkafka tells only in English. Every such text is read here, so that one test shows when
 * a new version changes its words. Pure. */
#pragma once

#include <librdkafka/rdkafka.h>

#include "offsetctl/base/text.h"

typedef enum {
    OC_KAFKA_LOGIN_REFUSED,
    OC_KAFKA_NOT_CONNECTED, /* It says less than the others: a name's next address may answer. */
    OC_KAFKA_CONNECTION_FAILED
} oc_kafka_trouble;
oc_kafka_trouble oc_kafka_trouble_of(rd_kafka_resp_err_t error, const char *text);

/* The length of the text before its timing, which would make one trouble read as many. */
int oc_kafka_untimed_length(const char *text);
/* The protocol that the library names when it refuses to describe a group. */
const char *oc_kafka_refused_protocol(const char *refusal, oc_arena *arena);
/* The library's text, without its "Broker: " or "Local: ". */
const char *oc_kafka_error_text(rd_kafka_resp_err_t error);
/* What to add to the text of a failed connection. It may be empty. */
const char *oc_kafka_hint_for(const char *trouble);
