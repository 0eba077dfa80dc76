/* A table is filled cell by cell, and then printed as aligned columns for a terminal, or as
 * Markdown. Its cells are cleaned, so they may hold anyone's text. A column whose cells are all
 * empty is left out. */
#pragma once

#include "offsetctl/base/text.h"

typedef enum { OC_PLAIN, OC_BOLD, OC_DIM, OC_RED, OC_GREEN, OC_YELLOW, OC_CYAN } oc_colour;

/* Cleans `text` and, if `enabled`, wraps it in the terminal's codes for `colour`. */
const char *oc_paint(oc_arena *arena, const char *text, oc_colour colour, bool enabled);

typedef enum {
    OC_COLUMN_TEXT,  /* Anyone's text: a code span in Markdown. */
    OC_COLUMN_WORD,  /* Our own words, such as a phase or a time. */
    OC_COLUMN_NUMBER /* Our own figures, aligned to the right. */
} oc_column_kind;

typedef struct {
    const char *title; /* "Record at target": a terminal gets it in capitals. */
    oc_column_kind kind;
} oc_column;

typedef struct {
    const char *text;
    oc_colour colour; /* OC_RED is bold in Markdown. */
    unsigned width;
} oc_table_cell;

typedef struct {
    oc_arena *arena;
    const oc_column *columns;
    size_t column_count;
    OC_VEC(oc_table_cell) cells;
} oc_table;

/* An empty table over an array of columns, which it borrows. */
#define OC_TABLE(in_arena, array)                                                                  \
    ((oc_table){.arena = (in_arena), .columns = (array), .column_count = OC_COUNT(array)})

/* Adds the next cell, row by row. NULL is an empty one. */
void oc_table_add(oc_table *table, const char *text);
void oc_table_add_coloured(oc_table *table, const char *text, oc_colour colour);

/* A table with no rows prints nothing. */
void oc_table_print(FILE *out, const oc_table *table, int indent, bool colour);
/* A blank line, then the rows that fit in *room bytes, which it reduces; `room` may be NULL.
 * Returns how many rows it left out. */
size_t oc_table_print_markdown(FILE *out, const oc_table *table, size_t *room);
