/* Prints a long list on two threads. A report of a thousand groups takes as long to spell as the
 * broker takes to answer for it. */
#pragma once

#include <stdio.h>

/* It may be called for different items at once, and with another stream than the caller's. */
typedef void oc_print_item(FILE *out, size_t index, const void *list);

/* `out` gets the items in their order. */
void oc_print_each(FILE *out, size_t count, oc_print_item *print, const void *list);
