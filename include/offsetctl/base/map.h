/* A hash table from text to pointers, in an arena. All zeros is empty. */
#pragma once

#include "offsetctl/base/arena.h"

typedef struct {
    struct oc_map_slot *slots;
    size_t len, cap;
} oc_map;

/* NULL when `key` is absent. */
void *oc_map_get(const oc_map *map, const char *key);
/* Adds or replaces. Borrows `key`, which must live as long as the map. */
void oc_map_put(oc_map *map, const char *key, const void *value, oc_arena *arena);

/* FNV-1a, continued from `hash`; start with OC_HASH_SEED. Not for secrets or identity. */
#define OC_HASH_SEED UINT64_C(0xcbf29ce484222325)
uint64_t oc_hash(uint64_t hash, const void *data, size_t len);
