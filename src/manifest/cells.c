#include "cells.h"

#include <ctype.h>
#include <string.h>

/* Copies one cell to *to without its quotes and padding. Gives where it ends, or NULL. */
static const char *take_cell(char **to, const char *at, char separator) {
    char *start = *to, *end = start;
    at += strspn(at, " ");
    if (*at == '"') {
        for (at++; *at != '"' || at[1] == '"'; at += 1 + (*at == '"')) {
            if (*at == '\0')
                return NULL;
            *end++ = *at;
        }
        at += 1 + strspn(at + 1, " ");
    } else {
        while (*at != '\0' && *at != separator)
            *end++ = *at++;
        while (end > start && isspace((unsigned char)end[-1]))
            end--;
    }
    *end = '\0';
    *to = end + 1;
    return *at == '\0' || *at == separator ? at : NULL;
}

bool oc_cells_split(oc_cells *out, const char *text, char separator, char *buffer) {
    *out = (oc_cells){0};
    const char *at = text;
    for (int i = 0;; i++, at++) {
        oc_cell taken = {buffer, (int)(at - text) + 1};
        at = take_cell(&buffer, at, separator);
        if (at == NULL)
            return false;
        if (i < OC_MOST_CELLS)
            out->items[i] = taken;
        if (*taken.text != '\0')
            out->len = i + 1;
        if (*at == '\0')
            return true;
    }
}
