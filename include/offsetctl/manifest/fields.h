/* What a table of fields is made of, for the kinds' specs and for the config. A YAML document is
 * first a tree of untyped nodes. A table says which key goes into which member of a struct, and
 * the type in each row says how its value is read, printed and digested. The schema comes from the
 * same rows, so a field is described in one place. */
#pragma once

#include "offsetctl/manifest.h"

/* Nodes. Aliases and merges are resolved already. */

typedef enum { OC_NODE_BLANK, OC_NODE_TEXT, OC_NODE_LIST, OC_NODE_MAP } oc_node_type;

typedef struct oc_node oc_node;
typedef struct {
    const oc_node *key; /* Text in a map, NULL in a list. */
    const oc_node *value;
} oc_node_member;

struct oc_node {
    oc_node_type type;
    bool plain; /* It is a scalar without quotes, to which YAML itself would give a type. */
    int line, column;
    uint32_t weight;  /* What an alias to it costs. */
    const char *text; /* "" in a list or a map. */
    OC_VEC(oc_node_member) members;
};

typedef struct {
    const oc_node *root;
    /* The first thing that other tools may allow and we do not, such as a tag or a repeated key. */
    oc_problem flaw;
    oc_arena *arena; /* Holds the nodes, and is released after the visit. */
} oc_document;

typedef void oc_document_visitor(const oc_document *document, void *context);

/* Visits each document of `text` that is not empty. A syntax error or a limit ends the reading, and
 * then the documents that were visited must not be used. *problem lives in `arena`. */
int oc_yaml_read(oc_bytes text, const char *file, oc_document_visitor *visit, void *context,
                 oc_arena *arena, oc_problem *problem);

/* These take NULL or a node of another type, and then give NULL. */
const oc_node *oc_node_get(const oc_node *map, const char *key);
const char *oc_node_text(const oc_node *node);

/* Tables */

typedef struct oc_yaml_reader oc_yaml_reader;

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

/* The lines that say what a value means. Their order does not count. */
typedef struct {
    oc_texts lines;
    oc_arena *arena;
} oc_digest;

/* `usual` is the default, which adds no line. */
typedef void oc_digester(oc_digest *digest, const char *key, const void *value, const void *usual);
/* Gives the value as YAML on one line, or NULL if there is none. */
typedef const char *oc_printer(oc_arena *arena, const void *value);

/* Any OC_VEC. Copy one in and out with memcpy(). */
typedef OC_VEC(char) oc_any_list;

typedef struct {
    const char *key, *name;
} oc_digest_name;

struct oc_type {
    oc_read *read;
    const oc_type *shorthand; /* Reads the value instead, when it is text. */
    void (*begin)(void *out, oc_yaml_reader *reader); /* Sets defaults. */
    /* Unless it is 0, the offset of an oc_fault in the value, which becomes the reader's
     * `unresolved` while the value is read. */
    size_t unresolved;
    int (*finish)(void *out, const oc_node *node, oc_yaml_reader *reader); /* Checks the whole. */

    const oc_field *fields;     /* oc_read_object */
    const oc_type *item;        /* oc_read_list and oc_read_named */
    size_t item_size;           /* The same two */
    bool needs_items;           /* The same two */
    const char *const *choices; /* oc_read_choice; ended by NULL */
    int64_t least;              /* For a whole number. */

    /* In a manifest, a type needs these two unless it has `fields` or an `item`. */
    oc_printer *print;
    oc_digester *digest;
    const char *const *printed_first;   /* Keys that are printed out of order; ended by NULL. */
    const oc_digest_name *digest_names; /* Keys that the digest calls otherwise; ended by {0}. */

    /* For the schema alone. */
    const char *json[2];    /* Its JSON types, where the members above do not imply them. */
    const char *pattern;    /* For its text. */
    const oc_type *keys;    /* For a mapping to `item`s. */
    const char *definition; /* Printed once under this name, and referred to. */
};

/* Reading */

int oc_read_value(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader);

oc_read oc_read_object;
oc_read oc_read_list;   /* Into an OC_VEC. */
oc_read oc_read_named;  /* A mapping, into an OC_VEC of structs that start with their name. */
oc_read oc_read_choice; /* Into an enum: the index of the word. */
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

/* Printing */

oc_printer oc_print_text, oc_print_int, oc_print_bool;
/* "key: value" for each field that is required or differs from `usual`, but for the OC_ONE_OF. */
oc_texts oc_print_fields(oc_arena *arena, const oc_type *type, const void *value,
                         const void *usual);
/* "{a, b}" or "[a, b]", or NULL if there are no items. */
const char *oc_print_between(oc_arena *arena, const char *brackets, oc_texts items);

/* Digests. Ledgers hold them, so the lines of a field that is released must never change. */

oc_digester oc_digest_text, oc_digest_int, oc_digest_bool, oc_digest_offsets;
/* Adds nothing for a NULL text. */
void oc_digest_add(oc_digest *digest, const char *key, const char *text);
void oc_digest_field(oc_digest *digest, const oc_type *owner, const oc_field *field,
                     const void *value, const void *usual);
/* All but the OC_ONE_OF fields: only the type's own `digest` knows which of those was given. */
void oc_digest_fields(oc_digest *digest, const oc_type *type, const void *value, const void *usual);
const char *oc_digest_hash(oc_digest *digest);

/* What the kinds' specs share */

extern const oc_type oc_type_label; /* Of a group, cluster or hook: a const char *. */
extern const oc_type oc_type_reference, oc_type_topic; /* Each an oc_reference. */
extern const oc_type oc_type_reason, oc_type_limits, oc_type_drain;
extern const oc_type oc_type_target, oc_type_clamp, oc_type_direction;
extern const oc_type oc_type_partition, oc_type_partitions, oc_type_offsets; /* Sorted. */

/* A spec's table describes an oc_manifest and the kind's own struct, which lies right after it. */
#define OC_COMMON(member) offsetof(oc_manifest, member)
#define OC_OWN(type, member) (sizeof(oc_manifest) + offsetof(type, member))

// clang-format off
#define OC_COMMON_FIELDS \
    {"limits", &oc_type_limits, OC_COMMON(limits), OC_OPTIONAL, \
     "Checked in the plan, and again at the moment of applying."}, \
    {"cluster", &oc_type_reference, OC_COMMON(cluster), OC_OPTIONAL, \
     "A cluster of the config. May be left out when there is only one."}, \
    {"reason", &oc_type_reason, OC_COMMON(reason), OC_MAY_BE_BLANK, \
     "Why, for reviewers and the ledger."}, \
    {"drain", &oc_type_drain, OC_COMMON(drain), OC_OPTIONAL, \
     "How to stop the consumers. Without it, the controller waits for someone else to."}
// clang-format on
#define OC_PRINTED_FIRST "cluster", "group", "reason"

/* Whether the target makes sense only in a request, and not in a rule. */
bool oc_target_runs_once(oc_target_kind kind);
/* Reads the rows of a `file`, and refuses a target that names `manifest` or its group. */
int oc_target_complete(oc_target *target, const oc_manifest *manifest, oc_yaml_reader *reader);
/* The part of a file's rows that is for `topic`. */
oc_offsets oc_csv_rows_of(oc_offsets rows, const char *topic);
