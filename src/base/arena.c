#include "offsetctl/base/arena.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Under ASan every request gets a block of its own, or overruns would hide inside a shared one. */
#if defined(SHARE_BLOCKS)
#elif defined(__SANITIZE_ADDRESS__)
#define SHARE_BLOCKS false
#elif defined(__has_feature)
#define SHARE_BLOCKS (!__has_feature(address_sanitizer))
#else
#define SHARE_BLOCKS true
#endif

/* Blocks double up to LARGEST_BLOCK. An arena of LARGE_ARENA bytes goes on in huge pages, since the
 * kernel provides one of those far faster than its 512 small pages. */
enum { FIRST_BLOCK = 512, LARGEST_BLOCK = 32 * 1024, LARGEST_SHARED = 4 * 1024 };
enum { LARGE_ARENA = 1024 * 1024, HUGE_PAGE = 2 * 1024 * 1024, LARGEST_IN_PAGE = 64 * 1024 };

typedef struct block {
    struct block *next;
    size_t mapped; /* Its length, or 0 if it is from the heap. */
    max_align_t data[];
} block;

struct oc_arena {
    block *blocks;
    char *unused;
    size_t unused_len, next_size, size;
    block *room; /* The first block, if it outlives oc_arena_clear(). */
    size_t room_len;
    oc_arena *children, *sibling;
    OC_VEC(oc_arena *) kept;
    atomic_int readers; /* The arenas that keep this one. */
};

void oc_panic(const char *file, int line, const char *what) {
    fprintf(stderr, "offsetctl: internal error at %s:%d: %s\n", file, line, what);
    abort();
}

static void *zeroed(size_t size) {
    void *memory = calloc(1, size);
    if (memory == NULL)
        oc_panic(__FILE__, __LINE__, "out of memory");
    return memory;
}

oc_arena *oc_arena_new(void) {
    oc_arena *arena = zeroed(sizeof *arena);
    arena->next_size = FIRST_BLOCK;
    return arena;
}

/* Frees all that it holds, but for the block `spared`, which is the first or NULL. */
static void release(oc_arena *arena, const block *spared) {
    OC_EACH (kept, arena->kept)
        oc_arena_free(*kept);
    for (oc_arena *child = arena->children, *next; child != NULL; child = next) {
        next = child->sibling;
        oc_arena_free(child);
    }
    for (block *at = arena->blocks, *next; at != spared; at = next) {
        next = at->next;
        if (at->mapped > 0)
            munmap(at, at->mapped);
        else
            free(at);
    }
}

void oc_arena_free(oc_arena *arena) {
    if (arena == NULL || arena->readers-- > 0)
        return;
    release(arena, NULL);
    free(arena);
}

void oc_arena_adopt(oc_arena *parent, oc_arena *child) {
    child->sibling = parent->children;
    parent->children = child;
    parent->size += child->size;
}

void oc_arena_keep(oc_arena *reader, oc_arena *shared) {
    if (shared == NULL)
        return;
    shared->readers++;
    OC_PUSH(reader, reader->kept, shared);
}

size_t oc_arena_size(const oc_arena *arena) {
    return arena->size;
}

static block *huge_pages(size_t size) {
    block *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        oc_panic(__FILE__, __LINE__, "out of memory");
    madvise(pages, size, MADV_HUGEPAGE);
    pages->mapped = size;
    return pages;
}

static void *add_block(oc_arena *arena, size_t size) {
    size += sizeof(block);
    block *added = SHARE_BLOCKS && size >= HUGE_PAGE ? huge_pages(size) : zeroed(size);
    added->next = arena->blocks;
    arena->blocks = added;
    return added->data;
}

void oc_arena_clear(oc_arena *arena, size_t room) {
    OC_ASSERT(arena->readers == 0 && (arena->room == NULL || room == arena->room_len));
    block *first = arena->room;
    release(arena, first);
    if (first != NULL)
        memset(first->data, 0, OC_MIN(arena->size, room));
    *arena = (oc_arena){.blocks = first, .next_size = FIRST_BLOCK};
    if (!SHARE_BLOCKS)
        return;
    arena->unused = first != NULL ? (char *)first->data : add_block(arena, room);
    arena->unused_len = arena->room_len = room;
    arena->room = arena->blocks;
}

static size_t largest_shared(const oc_arena *arena) {
    return arena->size < LARGE_ARENA ? OC_MIN(arena->next_size / 2, (size_t)LARGEST_SHARED)
                                     : LARGEST_IN_PAGE;
}

static void refill(oc_arena *arena) {
    arena->unused_len = arena->size < LARGE_ARENA ? arena->next_size : HUGE_PAGE - sizeof(block);
    arena->unused = add_block(arena, arena->unused_len);
    arena->next_size = OC_MIN(arena->next_size * 2, (size_t)LARGEST_BLOCK);
}

void *oc_alloc(oc_arena *arena, size_t count, size_t size) {
    OC_ASSERT(size == 0 || count <= SIZE_MAX / 2 / size);
    size_t bytes = OC_MAX(count * size, 1);
    size_t padded =
        (bytes + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
    arena->size += padded;
    if (padded > arena->unused_len) {
        if (!SHARE_BLOCKS || bytes > largest_shared(arena))
            return add_block(arena, bytes);
        refill(arena);
    }
    void *memory = arena->unused;
    arena->unused += padded;
    arena->unused_len -= padded;
    return memory;
}

void *oc_copy(oc_arena *arena, const void *from, size_t count, size_t size) {
    void *copy = oc_alloc(arena, count, size);
    if (count > 0)
        memcpy(copy, from, count * size);
    return copy;
}

void *oc_grow(oc_arena *arena, void *items, size_t len, size_t *cap, size_t more, size_t size) {
    OC_ASSERT(more <= SIZE_MAX / 4 && len <= SIZE_MAX / 4);
    *cap = OC_MAX(len + more, len * 2);
    void *grown = oc_alloc(arena, *cap, size);
    if (items != NULL)
        memcpy(grown, items, len * size);
    return grown;
}

void oc_sort(void *items, size_t len, size_t size, oc_compare *compare) {
    /* Most lists come in order, and qsort() is no faster for that. */
    size_t sorted = 1;
    for (const char *at = items; sorted < len && compare(at, at + size) <= 0; at += size)
        sorted++;
    if (sorted < len)
        qsort(items, len, size, compare);
}

void *oc_search(const void *key, const void *items, size_t len, size_t size, oc_compare *compare) {
    return len > 0 ? bsearch(key, items, len, size, compare) : NULL;
}

size_t oc_search_from(const void *key, const void *items, size_t len, size_t size,
                      oc_compare *compare) {
    size_t low = 0, high = len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare((const char *)items + middle * size, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
