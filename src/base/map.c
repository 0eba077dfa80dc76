#include "offsetctl/base/map.h"

#include <string.h>

struct oc_map_slot {
    const char *key;
    const void *value;
};

uint64_t oc_hash(uint64_t hash, const void *data, size_t len) {
    const unsigned char *bytes = data;
    for (size_t i = 0; i < len; i++)
        hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static struct oc_map_slot *slot_for(const oc_map *map, const char *key) {
    size_t i = oc_hash(OC_HASH_SEED, key, strlen(key)) & (map->cap - 1);
    while (map->slots[i].key != NULL && strcmp(map->slots[i].key, key) != 0)
        i = (i + 1) & (map->cap - 1);
    return &map->slots[i];
}

void *oc_map_get(const oc_map *map, const char *key) {
    return map->cap > 0 ? (void *)slot_for(map, key)->value : NULL;
}

static void grow(oc_map *map, oc_arena *arena) {
    oc_map grown = {.len = map->len, .cap = map->cap > 0 ? map->cap * 2 : 8};
    grown.slots = oc_alloc(arena, grown.cap, sizeof *grown.slots);
    for (size_t i = 0; i < map->cap; i++)
        if (map->slots[i].key != NULL)
            *slot_for(&grown, map->slots[i].key) = map->slots[i];
    *map = grown;
}

void oc_map_put(oc_map *map, const char *key, const void *value, oc_arena *arena) {
    if (map->len * 2 >= map->cap)
        grow(map, arena);
    struct oc_map_slot *slot = slot_for(map, key);
    map->len += slot->key == NULL;
    *slot = (struct oc_map_slot){key, value};
}
