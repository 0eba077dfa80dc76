#include "offsetctl/base/map.h"

#include <string.h>

struct oc_map_slot {
    const char *key; /* NULL in a free slot. */
    uint32_t len, hash;
    const void *value;
};

uint64_t oc_hash(uint64_t hash, const void *data, size_t len) {
    const unsigned char *bytes = data;
    for (size_t i = 0; i < len; i++)
        hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* Eight bytes at a time. Unlike oc_hash(), its values are never shown or stored. */
static struct oc_map_slot entry_of(oc_bytes key, const void *value) {
    uint64_t hash = key.len;
    for (size_t at = 0; at < key.len; at += sizeof hash) {
        uint64_t word = 0;
        if (key.len >= sizeof word) /* The last word may overlap the one before it. */
            memcpy(&word, key.data + OC_MIN(at, key.len - sizeof word), sizeof word);
        else
            word = oc_hash(OC_HASH_SEED, key.data, key.len);
        hash = oc_hash_number(hash, (int64_t)word);
    }
    hash = hash * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return (struct oc_map_slot){key.data, (uint32_t)key.len, (uint32_t)hash, value};
}

/* The slot that has the entry's key, or else the free one where it belongs. */
static struct oc_map_slot *slot_for(const oc_map *map, struct oc_map_slot entry) {
    for (size_t i = entry.hash;; i++) {
        struct oc_map_slot *slot = &map->slots[i & (map->cap - 1)];
        if (slot->key == NULL || (slot->hash == entry.hash && slot->len == entry.len &&
                                  memcmp(slot->key, entry.key, entry.len) == 0))
            return slot;
    }
}

void *oc_map_get_bytes(const oc_map *map, oc_bytes key) {
    return map->cap > 0 && key.data != NULL ? (void *)slot_for(map, entry_of(key, NULL))->value
                                            : NULL;
}

static void grow(oc_map *map, oc_arena *arena) {
    oc_map grown = {.len = map->len, .cap = map->cap > 0 ? map->cap * 2 : 8};
    grown.slots = oc_alloc(arena, grown.cap, sizeof *grown.slots);
    for (size_t i = 0; i < map->cap; i++)
        if (map->slots[i].key != NULL)
            *slot_for(&grown, map->slots[i]) = map->slots[i];
    *map = grown;
}

void oc_map_put_bytes(oc_map *map, oc_bytes key, const void *value, oc_arena *arena) {
    OC_ASSERT(key.data != NULL && key.len <= UINT32_MAX);
    if (map->len * 4 >= map->cap * 3)
        grow(map, arena);
    struct oc_map_slot entry = entry_of(key, value), *slot = slot_for(map, entry);
    map->len += slot->key == NULL;
    *slot = entry;
}

void *oc_map_get(const oc_map *map, const char *key) {
    return oc_map_get_bytes(map, oc_bytes_of(key));
}

void oc_map_put(oc_map *map, const char *key, const void *value, oc_arena *arena) {
    oc_map_put_bytes(map, oc_bytes_of(key), value, arena);
}
