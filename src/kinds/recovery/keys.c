#include "keys.h"

#include <string.h>

#include "offsetctl/base/map.h"

enum { FIRST_CAP = 64 };

struct oc_key_slot {
    uint64_t hash;
    oc_key *key;
};

static uint64_t hash_of(oc_bytes key) {
    uint64_t hash = oc_hash(OC_HASH_SEED, key.data, key.len);
    return hash ^ (hash >> 32); /* FNV's low bits alone are weak. */
}

static bool holds(const struct oc_key_slot *slot, uint64_t hash, oc_bytes key) {
    return slot->hash == hash && slot->key->len == key.len &&
           memcmp(slot->key->bytes, key.data, key.len) == 0;
}

static struct oc_key_slot *slot_for(const oc_keys *keys, uint64_t hash, oc_bytes key) {
    size_t i = hash & (keys->cap - 1);
    while (keys->slots[i].key != NULL && !holds(&keys->slots[i], hash, key))
        i = (i + 1) & (keys->cap - 1);
    return &keys->slots[i];
}

static void grow(oc_keys *keys, oc_arena *arena) {
    oc_keys old = *keys;
    keys->cap = OC_MAX(old.cap * 2, (size_t)FIRST_CAP);
    keys->slots = oc_alloc(arena, keys->cap, sizeof *keys->slots);
    for (size_t i = 0; i < old.cap; i++) {
        const oc_key *key = old.slots[i].key;
        if (key != NULL)
            *slot_for(keys, old.slots[i].hash, (oc_bytes){key->bytes, key->len}) = old.slots[i];
    }
}

static oc_key *new_key(oc_bytes bytes, size_t partition, oc_arena *arena) {
    oc_key *key = oc_alloc(arena, 1, sizeof *key + bytes.len);
    key->last.partition = partition;
    key->len = (uint32_t)bytes.len;
    memcpy(key->bytes, bytes.data, bytes.len);
    return key;
}

const oc_key *oc_keys_note(oc_keys *keys, oc_bytes key, size_t partition, int64_t offset,
                           oc_arena *arena) {
    if (keys->len * 2 >= keys->cap)
        grow(keys, arena);
    uint64_t hash = hash_of(key);
    struct oc_key_slot *slot = slot_for(keys, hash, key);
    if (slot->key == NULL) {
        *slot = (struct oc_key_slot){hash, new_key(key, partition, arena)};
        keys->len++;
    }
    oc_key_end *first = &slot->key->last, *end = first;
    while (end != NULL && end->partition != partition)
        end = end->next;
    if (end == NULL) {
        keys->spread += first->next == NULL;
        end = OC_NEW(arena, oc_key_end);
        *end = (oc_key_end){.next = first->next, .partition = partition};
        first->next = end;
    }
    end->offset = offset;
    return slot->key;
}

oc_key *oc_keys_find(const oc_keys *keys, oc_bytes key) {
    return keys->cap > 0 && key.data != NULL ? slot_for(keys, hash_of(key), key)->key : NULL;
}

bool oc_key_ends_at(const oc_key *key, size_t partition, int64_t offset, const int64_t *positions) {
    for (const oc_key_end *end = &key->last; end != NULL; end = end->next)
        if (end->partition == partition ? end->offset > offset
                                        : end->offset >= positions[end->partition])
            return false;
    return true;
}
