/* One line of a CSV. */
#pragma once

#include <stdbool.h>

enum { OC_MOST_CELLS = 16 };

typedef struct {
    const char *text; /* Without its quotes and padding. */
    int column;
} oc_cell;

typedef struct {
    oc_cell items[OC_MOST_CELLS];
    int len; /* Up to the last that is not empty, even if that is more than `items` holds. */
} oc_cells;

/* `buffer` is as long as `text`, and holds the cells. False if the quotes do not pair up. */
bool oc_cells_split(oc_cells *out, const char *text, char separator, char *buffer);
