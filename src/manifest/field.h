/* Tables that say how nodes become structs. The JSON Schema is printed from the same tables. */
#pragma once

#include "node.h"

typedef struct oc_yaml_reader oc_yaml_reader;
typedef struct oc_type oc_type;

struct oc_yaml_reader {
    const char *file;
    oc_arena *arena;    /* For results. */
    oc_arena *scratch;  /* For the rest, messages included. */
    const char *key;    /* The field being read, which messages start with. */
    oc_problem problem; /* Why reading failed. */
    void *context;
    /* Config only. Expands *text; a failure goes to *unresolved, or without one fails the read. */
    int (*expand)(const char **text, const oc_node *node, oc_yaml_reader *reader);
    oc_fault *unresolved;
};

typedef enum {
    OC_OPTIONAL,     /* May be left out, but not blank: `topics:` must not mean every topic. */
    OC_MAY_BE_BLANK, /* Blank is the same as left out. */
    OC_REQUIRED,
    OC_ONE_OF /* Exactly one of a table's such fields is given. */
} oc_presence;

typedef struct {
    const char *key; /* NULL ends a table. */
    const oc_type *type;
    size_t offset;
    oc_presence presence;
    const char *description;
} oc_field;

typedef int oc_read(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader);

struct oc_type {
    oc_read *read;
    const oc_type *shorthand; /* Reads the value instead, when it is text. */
    void (*begin)(void *out, oc_yaml_reader *reader);                      /* Sets defaults. */
    int (*finish)(void *out, const oc_node *node, oc_yaml_reader *reader); /* Checks the whole. */

    const oc_field *fields;     /* oc_read_object */
    const oc_type *item;        /* oc_read_list and oc_read_named */
    size_t item_size;           /* The same two */
    bool needs_items;           /* The same two */
    const char *const *choices; /* oc_read_choice; ended by NULL */
    int64_t least;              /* oc_read_int */

    /* For the schema alone. */
    const char *json[2];    /* Its JSON types, where the members above do not imply them. */
    const char *pattern;    /* For its text. */
    const oc_type *keys;    /* For a mapping to `item`s. */
    const char *definition; /* Printed once under this name, and referred to. */
};

int oc_read_value(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader);

oc_read oc_read_object;
oc_read oc_read_list;   /* Into an OC_VEC. */
oc_read oc_read_named;  /* A mapping, into an OC_VEC of structs that start with their name. */
oc_read oc_read_choice; /* Into an enum: the index of the word. */
oc_read oc_read_int;    /* Into an int64_t. */
oc_read oc_read_text;   /* Into a const char *. */

extern const oc_type oc_type_text, oc_type_bool, oc_type_int, oc_type_count, oc_type_positive;
extern const oc_type oc_type_time, oc_type_duration, oc_type_period; /* A period is not zero. */
extern const oc_type oc_type_ignored;

/* The text of a scalar, which lives only as long as the node. */
int oc_read_scalar(const char **out, const oc_node *node, const char *expected,
                   oc_yaml_reader *reader);

oc_position oc_yaml_position(const oc_yaml_reader *reader, const oc_node *node);
/* The value of `key` in `map`, or else `map`: the best place to point at. */
const oc_node *oc_node_or_parent(const oc_node *map, const char *key);
/* A stranger's text, safe and short enough for a message. */
const char *oc_yaml_show(const oc_yaml_reader *reader, const char *text);

/* These set reader->problem and give -1. */
#define oc_reject(reader, node, ...)                                                               \
    oc_reject_at(reader, oc_yaml_position(reader, node), __VA_ARGS__)
#define oc_reject_at(reader, at, ...) (oc_yaml_fail(reader, at, __VA_ARGS__), oc_minus_one())
void oc_yaml_fail(oc_yaml_reader *reader, oc_position at, const char *format, ...) OC_PRINTF(3, 4);
int oc_reject_type(oc_yaml_reader *reader, const oc_node *node, const char *expected);
