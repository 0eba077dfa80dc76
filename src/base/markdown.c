#include "offsetctl/base/markdown.h"

#include <string.h>

enum { LONGEST_SPAN = 2000 };

/* More backticks than any run in `text`, so that nothing inside can close them. */
static const char *fence_for(oc_arena *arena, const char *text, size_t least) {
    size_t len = least;
    for (const char *run = strchr(text, '`'); run != NULL; run = strchr(run, '`')) {
        size_t run_len = strspn(run, "`");
        len = OC_MAX(len, run_len + 1);
        run += run_len;
    }
    return memset(oc_alloc(arena, len + 1, 1), '`', len);
}

const char *oc_markdown_code(oc_arena *arena, const char *text) {
    text = oc_text_clean(arena, text, LONGEST_SPAN);
    if (*text == '\0')
        return "";
    const char *fence = fence_for(arena, text, 1), *pad = fence[1] != '\0' ? " " : "";
    return oc_format(arena, "%s%s%s%s%s", fence, pad, text, pad, fence);
}

const char *oc_markdown_cell(oc_arena *arena, const char *text) {
    const char *span = oc_markdown_code(arena, text);
    char *cell = oc_alloc(arena, strlen(span) + 1, 2), *end = cell;
    for (const char *c = span; *c != '\0'; c++) {
        /* Forges disagree on whether \\| ends a cell, so the two backslashes are kept apart. */
        if (*c == '|')
            end = stpcpy(end, c[-1] == '\\' ? " \\" : "\\");
        *end++ = *c;
    }
    return cell;
}

const char *oc_markdown_fence(oc_arena *arena, const char *language, const char *text) {
    const char *fence = fence_for(arena, text, 3);
    oc_capture capture;
    FILE *out = oc_capture_begin(&capture);
    fprintf(out, "%s%s\n", fence, language);
    while (*text != '\0') {
        size_t len = strcspn(text, "\n");
        const char *line = oc_text_clean(arena, oc_text_slice(arena, text, len), SIZE_MAX);
        fprintf(out, "%s%s\n", *line == '/' ? " " : "", line);
        text += len + (text[len] == '\n');
    }
    fprintf(out, "%s\n", fence);
    return oc_capture_end(&capture, arena).data;
}

bool oc_put_within(FILE *out, const char *text, size_t *room) {
    size_t len = strlen(text);
    if (len > *room)
        return false;
    fputs(text, out);
    *room -= len;
    return true;
}
