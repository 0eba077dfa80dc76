/* Java's .properties format, and the JAAS line inside one. Pure. No message quotes a value. */
#pragma once

#include "offsetctl/config.h"

typedef struct {
    const char *key, *value; /* The value is trimmed, as Kafka's own tools trim it. */
    oc_position at;          /* Empty for a setting that is not from a file. */
} oc_kafka_line;
typedef OC_VEC(oc_kafka_line) oc_kafka_lines;

/* Appends to *out. Fails with OC_REASON_INVALID_CONFIG, and a message that starts with a place. */
int oc_kafka_parse_properties(oc_kafka_lines *out, oc_bytes text, const char *file, oc_arena *arena,
                              oc_error *err);

typedef struct {
    const char *module; /* The class, without its package. */
    oc_properties options;
} oc_kafka_jaas;

/* `org.example.Module required name="value" ...;` */
int oc_kafka_parse_jaas(oc_kafka_jaas *out, const char *text, oc_arena *arena, oc_error *err);
