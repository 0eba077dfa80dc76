#include "keys.h"

#include <string.h>

const oc_key *oc_keys_note(oc_keys *keys, oc_bytes bytes, size_t partition, int64_t offset,
                           oc_arena *arena) {
    oc_key *key = oc_keys_find(keys, bytes);
    if (key == NULL) {
        key = oc_alloc(arena, 1, sizeof *key + bytes.len);
        key->last.partition = partition;
        memcpy(key->bytes, bytes.data, bytes.len);
        oc_map_put_bytes(&keys->by_bytes, (oc_bytes){key->bytes, bytes.len}, key, arena);
    }
    oc_key_end *first = &key->last, *end = first;
    while (end != NULL && end->partition != partition)
        end = end->next;
    if (end == NULL) {
        keys->spread += first->next == NULL;
        end = OC_NEW(arena, oc_key_end);
        *end = (oc_key_end){.next = first->next, .partition = partition};
        first->next = end;
    }
    end->offset = offset;
    return key;
}

oc_key *oc_keys_find(const oc_keys *keys, oc_bytes key) {
    return oc_map_get_bytes(&keys->by_bytes, key);
}

bool oc_key_ends_at(const oc_key *key, size_t partition, int64_t offset, const int64_t *positions) {
    for (const oc_key_end *end = &key->last; end != NULL; end = end->next)
        if (end->partition == partition ? end->offset > offset
                                        : end->offset >= positions[end->partition])
            return false;
    return true;
}
