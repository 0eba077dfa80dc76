/* These functions keep anyone's text as text in a forge's Markdown, so that it cannot become a
 * mention, a link, HTML or a quick action. */
#pragma once

#include "offsetctl/base/text.h"

/* A code span on one line, cut after 2,000 bytes. Empty text and NULL give "". */
const char *oc_markdown_code(oc_arena *arena, const char *text);
/* The same for a table's cell, where a pipe needs a backslash even inside a span. */
const char *oc_markdown_cell(oc_arena *arena, const char *text);
/* A fenced block that ends with a newline. A line that starts with '/' gets a space before it,
 * since GitLab could run it as a command. */
const char *oc_markdown_fence(oc_arena *arena, const char *language, const char *text);

/* Writes `text` if it fits in *room bytes, which it reduces, and says whether it did. */
bool oc_put_within(FILE *out, const char *text, size_t *room);
