/* Text is UTF-8 that ends with a NUL, and bytes have a length and may hold anything. These
 * functions build, compare and match text, and make a stranger's text safe to show. What they
 * return lives in the arena. */
#pragma once

#include <stdarg.h>
#include <stdio.h>

#include "offsetctl/base/error.h"

/* `data` is NULL for "no value", which is not the same as empty. */
typedef struct {
    const char *data;
    size_t len;
} oc_bytes;

typedef OC_VEC(const char *) oc_texts;

static inline oc_bytes oc_bytes_of(const char *text) {
    return (oc_bytes){text, text != NULL ? __builtin_strlen(text) : 0};
}
/* The copy also ends with a NUL. "No value" stays so. */
oc_bytes oc_bytes_copy(oc_arena *arena, oc_bytes bytes);

const char *oc_text_copy(oc_arena *arena, const char *text); /* NULL stays NULL. */
char *oc_text_slice(oc_arena *arena, const char *text, size_t len);
char *oc_format(oc_arena *arena, const char *format, ...) OC_PRINTF(2, 3);
char *oc_vformat(oc_arena *arena, const char *format, va_list args) OC_PRINTF(2, 0);

/* These take NULL, which equals only NULL and sorts first. */
bool oc_text_equal(const char *a, const char *b);
int oc_text_compare(const char *a, const char *b);
/* An oc_compare for texts, or for structs whose first member is one. */
int oc_by_name(const void *a, const void *b);

bool oc_starts_with(const char *text, const char *prefix);
bool oc_ends_with(const char *text, const char *suffix);

bool oc_texts_have(oc_texts texts, const char *text);
void oc_texts_add(oc_texts *texts, const char *text, oc_arena *arena); /* Unless it is there. */
void oc_texts_sort_unique(oc_texts *texts);
/* "a, b and 3 more", after `most` names. */
const char *oc_texts_join(oc_arena *arena, oc_texts texts, size_t most);

/* An optional minus and decimal digits, with no leading zero and nothing else. */
bool oc_parse_int(int64_t *out, const char *text);
/* Decimal. With snprintf(), printing a large report takes half as long again. */
enum { OC_DIGITS = 21 };
const char *oc_digits(char room[OC_DIGITS], int64_t number);
/* Writes the same with no NUL, and gives its end. */
char *oc_append_digits(char *to, int64_t number);
/* "1,234,567" */
const char *oc_thousands(oc_arena *arena, int64_t number);
/* "1 record", "2,000 records" */
const char *oc_plural(oc_arena *arena, int64_t count, const char *noun);

/* Turns a file's bytes into UTF-8. It drops a byte order mark, and converts UTF-16 that has one.
 * *out may point into `saved`, and has a NUL after it if `saved` has. */
int oc_text_decode(oc_bytes *out, oc_bytes saved, oc_arena *arena, oc_error *err);

/* Valid UTF-8 on one line that cannot steer a terminal: control and direction characters become
 * spaces, and bad bytes U+FFFD. Longer than `max_bytes`, it is cut and ends with "...". */
const char *oc_text_clean(oc_arena *arena, const char *text, size_t max_bytes);
/* Length of the character at `text`, storing its code point; 0 if it is not valid UTF-8. */
size_t oc_utf8_next(uint32_t *code_point, const char *text, size_t len);
/* Whether the bytes are valid UTF-8, with no NUL among them. */
bool oc_is_text(oc_bytes bytes);
/* Whether a character controls a terminal, breaks a line or turns the direction of text. */
bool oc_steers_display(uint32_t c);

/* The candidates that `wrong` may be a typo of, nearest first; at most three. */
oc_texts oc_nearest(oc_arena *arena, const char *wrong, oc_texts candidates);
/* `; did you mean "billing"?`, or "" if nothing is near. */
const char *oc_suggest(oc_arena *arena, const char *wrong, oc_texts candidates);

/* In a name, `*` and `?` match anything. In a path they stop at a slash, and `**` does not. */
bool oc_glob_name(const char *pattern, const char *name);
bool oc_glob_path(const char *pattern, const char *path);
bool oc_glob_any(oc_texts patterns, const char *name);
bool oc_is_glob(const char *word);

typedef struct {
    oc_texts names;   /* Sorted. A plain word is among them even if it is not known. */
    oc_texts unknown; /* The words that no known name fits. */
} oc_choice;

/* What names and globs mean among the sorted `known`. No words mean all of them. With `names_win`,
 * a word that is a whole name means only that name, whatever characters it has. */
oc_choice oc_choose(oc_arena *arena, oc_texts words, oc_texts known, bool names_win);

/* Collects what is printed to a stream. The struct must not move before oc_capture_end(). */
typedef struct {
    FILE *stream;
    char *data;
    size_t len;
} oc_capture;
FILE *oc_capture_begin(oc_capture *capture);
oc_bytes oc_capture_end(oc_capture *capture, oc_arena *arena); /* Ends with a NUL. */
