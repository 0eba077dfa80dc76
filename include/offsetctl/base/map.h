/* A map is a hash table from bytes to pointers, which lives in an arena. It borrows each key, which
 * must live as long as its entry. A map of all zeros is empty. */
#pragma once

#include "offsetctl/base/text.h"

typedef struct {
    struct oc_map_slot *slots;
    size_t len, cap;
} oc_map;

/* NULL when `key` is absent. */
void *oc_map_get_bytes(const oc_map *map, oc_bytes key);
/* Adds or replaces. An empty key is a key, but its `data` must not be NULL. */
void oc_map_put_bytes(oc_map *map, oc_bytes key, const void *value, oc_arena *arena);

/* The same for a key that is text. */
void *oc_map_get(const oc_map *map, const char *key);
void oc_map_put(oc_map *map, const char *key, const void *value, oc_arena *arena);

/* FNV-1a, continued from `hash`; start with OC_HASH_SEED. Not for secrets or identity. */
#define OC_HASH_SEED UINT64_C(0xcbf29ce484222325)
uint64_t oc_hash(uint64_t hash, const void *data, size_t len);
/* No step loses a bit, so a single number that differs always gives another hash. */
static inline uint64_t oc_hash_number(uint64_t hash, int64_t number) {
    hash = (hash ^ (uint64_t)number) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}
