#include "offsetctl/base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

oc_bytes oc_bytes_copy(oc_arena *arena, oc_bytes bytes) {
    if (bytes.data != NULL)
        bytes.data = oc_text_slice(arena, bytes.data, bytes.len);
    return bytes;
}

const char *oc_text_copy(oc_arena *arena, const char *text) {
    return oc_bytes_copy(arena, oc_bytes_of(text)).data;
}

char *oc_text_slice(oc_arena *arena, const char *text, size_t len) {
    char *copy = oc_alloc(arena, len + 1, 1);
    if (len > 0)
        memcpy(copy, text, len);
    return copy;
}

char *oc_vformat(oc_arena *arena, const char *format, va_list args) {
    char brief[256]; /* Most texts fit, and are then formatted only once. */
    va_list again;
    va_copy(again, args);
    int len = vsnprintf(brief, sizeof brief, format, again);
    va_end(again);
    OC_ASSERT(len >= 0);
    if ((size_t)len < sizeof brief)
        return oc_copy(arena, brief, (size_t)len + 1, 1);
    char *text = oc_alloc(arena, (size_t)len + 1, 1);
    vsnprintf(text, (size_t)len + 1, format, args);
    return text;
}

char *oc_format(oc_arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *text = oc_vformat(arena, format, args);
    va_end(args);
    return text;
}

int oc_text_compare(const char *a, const char *b) {
    if (a == b)
        return 0;
    return a == NULL ? -1 : b == NULL ? 1 : strcmp(a, b);
}

bool oc_text_equal(const char *a, const char *b) {
    return oc_text_compare(a, b) == 0;
}

int oc_by_name(const void *a, const void *b) {
    return oc_text_compare(*(const char *const *)a, *(const char *const *)b);
}

bool oc_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool oc_ends_with(const char *text, const char *suffix) {
    size_t len = strlen(text), suffix_len = strlen(suffix);
    return len >= suffix_len && strcmp(text + len - suffix_len, suffix) == 0;
}

bool oc_texts_have(oc_texts texts, const char *text) {
    return OC_ANY(item, texts, oc_text_equal(*item, text));
}

void oc_texts_add(oc_texts *texts, const char *text, oc_arena *arena) {
    if (!oc_texts_have(*texts, text))
        OC_PUSH(arena, *texts, text);
}

void oc_texts_sort_unique(oc_texts *texts) {
    OC_SORT(*texts, oc_by_name);
    size_t kept = 0;
    OC_EACH (item, *texts)
        if (kept == 0 || !oc_text_equal(texts->items[kept - 1], *item))
            texts->items[kept++] = *item;
    texts->len = kept;
}

const char *oc_texts_join(oc_arena *arena, oc_texts texts, size_t most) {
    size_t shown = OC_MIN(texts.len, most), len = 0;
    for (size_t i = 0; i < shown; i++)
        len += strlen(texts.items[i]) + strlen(", ");
    char *text = oc_alloc(arena, len + 1, 1), *end = text;
    for (size_t i = 0; i < shown; i++)
        end = stpcpy(stpcpy(end, i > 0 ? ", " : ""), texts.items[i]);
    return texts.len > most ? oc_format(arena, "%s and %zu more", text, texts.len - most) : text;
}

bool oc_parse_int(int64_t *out, const char *text) {
    const char *digits = text + (*text == '-');
    size_t len = strspn(digits, "0123456789");
    if (len == 0 || digits[len] != '\0' || (digits[0] == '0' && len > 1))
        return false;
    errno = 0;
    *out = strtoll(text, NULL, 10);
    return errno == 0;
}

char *oc_append_digits(char *to, int64_t number) {
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    if (number < 0)
        *to++ = '-';
    char *end = to + 1;
    for (uint64_t power = 10; power <= rest; power *= 10) /* Any int64_t is below 10^19. */
        end++;
    for (char *at = end; at > to; rest /= 10)
        *--at = (char)('0' + rest % 10);
    return end;
}

const char *oc_digits(char room[OC_DIGITS], int64_t number) {
    *oc_append_digits(room, number) = '\0';
    return room;
}

const char *oc_thousands(oc_arena *arena, int64_t number) {
    char plain[OC_DIGITS] = {0};
    int len = (int)(oc_append_digits(plain, number) - plain);
    char *text = oc_alloc(arena, (size_t)len * 2, 1), *at = text;
    for (int i = 0; i < len; i++) {
        if (i > (number < 0) && (len - i) % 3 == 0)
            *at++ = ',';
        *at++ = plain[i];
    }
    return text;
}

const char *oc_plural(oc_arena *arena, int64_t count, const char *noun) {
    return oc_format(arena, "%s %s%s", oc_thousands(arena, count), noun, count == 1 ? "" : "s");
}

FILE *oc_capture_begin(oc_capture *capture) {
    *capture = (oc_capture){0};
    capture->stream = open_memstream(&capture->data, &capture->len);
    OC_ASSERT(capture->stream != NULL);
    return capture->stream;
}

oc_bytes oc_capture_end(oc_capture *capture, oc_arena *arena) {
    int closed = fclose(capture->stream);
    OC_ASSERT(closed == 0);
    oc_bytes bytes = oc_bytes_copy(arena, (oc_bytes){capture->data, capture->len});
    free(capture->data);
    return bytes;
}
