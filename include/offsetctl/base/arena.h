/* An arena hands out memory, and releases all of it at once. A pass, a sample or a request has an
 * arena of its own, so the code that serves it frees nothing. Arrays that grow live in arenas too.
 * Only one thread may use an arena at a time. Running out of memory ends the process, which is safe
 * at any moment, and every input has a limit on its size. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define OC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define OC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define OC_MAX(a, b) ((a) > (b) ? (a) : (b))
#define OC_PRINTF(format_index, first) __attribute__((format(printf, format_index, first)))

/* For our own bugs, never for bad input. It stays on in releases. */
#define OC_ASSERT(condition) ((condition) ? (void)0 : oc_panic(__FILE__, __LINE__, #condition))
_Noreturn void oc_panic(const char *file, int line, const char *what);

typedef struct oc_arena oc_arena;

oc_arena *oc_arena_new(void) __attribute__((returns_nonnull));
void oc_arena_free(oc_arena *arena); /* Accepts NULL, as every _free does. */
/* Releases all that it has handed out, for a loop that needs about `room` bytes each time round. It
 * keeps those, since fresh pages cost more than the work in them. Always give the same `room`. */
void oc_arena_clear(oc_arena *arena, size_t room);
/* From now on `child` is released with `parent`: how a thread hands over its results. */
void oc_arena_adopt(oc_arena *parent, oc_arena *child);
/* `shared` now lasts until both its owner and `reader` have freed it. This is how threads share
 * what no longer changes. Any thread may call it while it knows that `shared` is alive, or NULL. */
void oc_arena_keep(oc_arena *reader, oc_arena *shared);
/* The bytes that it has handed out, with those of the children when they were adopted. */
size_t oc_arena_size(const oc_arena *arena);

/* Zeroed, and never NULL. */
void *oc_alloc(oc_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *oc_copy(oc_arena *arena, const void *from, size_t count, size_t size)
    __attribute__((returns_nonnull));
#define OC_NEW(arena, type) ((type *)oc_alloc(arena, 1, sizeof(type)))

/* A growing array; all zeros is empty. A push may move the items. */
#define OC_VEC(type)                                                                               \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */                              \
        size_t len, cap;                                                                           \
    }

#define OC_RESERVE(arena, vec, more)                                                               \
    ((vec).items = oc_reserve(arena, (vec).items, (vec).len, &(vec).cap, more, sizeof *(vec).items))
#define OC_PUSH(arena, vec, ...)                                                                   \
    ((void)OC_RESERVE(arena, vec, 1), (vec).items[(vec).len] = (__VA_ARGS__), (void)(vec).len++)
#define OC_LAST(vec) (&(vec).items[(vec).len - 1])
/* Gives a vector that was copied by assignment items of its own. */
#define OC_UNSHARE(arena, vec)                                                                     \
    ((vec).items = oc_copy(arena, (vec).items, (vec).len, sizeof *(vec).items),                    \
     (vec).cap = (vec).len)

/* OC_EACH (move, moves) { move->target ... } */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here
#define OC_EACH(item, vec)                                                                         \
    for (__typeof__(*(vec).items) *item = (vec).items;                                             \
         (vec).len > 0 && item < (vec).items + (vec).len; item++)

/* The first item that meets the condition, or NULL: OC_FIND(move, moves, move->target < 0). */
#define OC_FIND(item, vec, ...)                                                                    \
    __extension__({                                                                                \
        __typeof__(*(vec).items) *item = (vec).items;                                              \
        size_t left_##item = (vec).len;                                                            \
        for (; left_##item > 0 && !(__VA_ARGS__); left_##item -= 1)                                \
            item += 1;                                                                             \
        left_##item > 0 ? item : NULL;                                                             \
    })
#define OC_ANY(item, vec, ...) (OC_FIND(item, vec, __VA_ARGS__) != NULL)
// NOLINTEND(bugprone-macro-parentheses)

#define OC_SORT(vec, compare) oc_sort((vec).items, (vec).len, sizeof *(vec).items, compare)
#define OC_SEARCH(vec, key, compare)                                                               \
    oc_search(key, (vec).items, (vec).len, sizeof *(vec).items, compare)
/* The index of the first item that does not come before `key`, or else the length. */
#define OC_SEARCH_FROM(vec, key, compare)                                                          \
    oc_search_from(key, (vec).items, (vec).len, sizeof *(vec).items, compare)

typedef int oc_compare(const void *a, const void *b);
/* Always moves the items. Use OC_RESERVE(). */
void *oc_grow(oc_arena *arena, void *items, size_t len, size_t *cap, size_t more, size_t size)
    __attribute__((returns_nonnull));
static inline void *oc_reserve(oc_arena *arena, void *items, size_t len, size_t *cap, size_t more,
                               size_t size) {
    bool fits = items != NULL && len <= *cap && more <= *cap - len;
    return fits ? items : oc_grow(arena, items, len, cap, more, size);
}
void oc_sort(void *items, size_t len, size_t size, oc_compare *compare);
void *oc_search(const void *key, const void *items, size_t len, size_t size, oc_compare *compare);
size_t oc_search_from(const void *key, const void *items, size_t len, size_t size,
                      oc_compare *compare);
