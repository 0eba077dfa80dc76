/* The settings that only Kafka's Java client has, turned into librdkafka's or refused. Pure. */
#pragma once

#include "properties.h"

/* Settings on their way to librdkafka. Each key is there once; one that was taken has no value. */
typedef struct {
    oc_kafka_lines lines;
    oc_arena *arena;
} oc_kafka_draft;

/* NULL if it is not set. Adding a setting may move it. */
oc_kafka_line *oc_kafka_draft_find(const oc_kafka_draft *draft, const char *key);
const char *oc_kafka_draft_get(const oc_kafka_draft *draft, const char *key);
/* Removes the setting, and gives it; its value is NULL if it was not set. */
oc_kafka_line oc_kafka_draft_take(oc_kafka_draft *draft, const char *key);
/* Does nothing if the key is set, or `value` is NULL. */
void oc_kafka_draft_offer(oc_kafka_draft *draft, const char *key, const char *value);
/* Fails with OC_REASON_INVALID_CONFIG: "file:line:column: key: why". */
int oc_kafka_draft_refuse(const oc_kafka_draft *draft, oc_kafka_line line, const char *why,
                          oc_error *err);

/* Each takes its Java settings out of the draft, and without `in_use` does no more. Where the draft
 * has librdkafka's setting for the same thing, that one stands. */
int oc_kafka_translate_stores(oc_kafka_draft *draft, bool in_use, oc_error *err);
int oc_kafka_translate_login(oc_kafka_draft *draft, bool in_use, oc_error *err);
