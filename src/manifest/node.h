/* YAML documents as trees of untyped text, with aliases and merges resolved. */
#pragma once

#include "offsetctl/base/error.h"
#include "offsetctl/base/text.h"

/* docs/manifests.md states these. */
enum {
    OC_MOST_DEPTH = 64,
    OC_MOST_DOCUMENTS = 15000,      /* In a file. */
    OC_MOST_NODES = 100000,         /* In a document, with those that its aliases stand for. */
    OC_MOST_ALIASED_NODES = 1000000 /* That the aliases of a file stand for. */
};

typedef enum { OC_NODE_BLANK, OC_NODE_TEXT, OC_NODE_LIST, OC_NODE_MAP } oc_node_type;

typedef struct oc_node oc_node;
typedef struct {
    const oc_node *key; /* Text in a map, NULL in a list. */
    const oc_node *value;
} oc_node_member;

struct oc_node {
    oc_node_type type;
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
