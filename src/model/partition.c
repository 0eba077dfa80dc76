#include "offsetctl/model.h"

#include <inttypes.h>
#include <string.h>

int oc_by_partition(const void *left, const void *right) {
    const oc_partition *a = left, *b = right;
    int order = oc_text_compare(a->topic, b->topic);
    if (order == 0)
        order = oc_text_compare(a->broker, b->broker);
    return order != 0 ? order : (a->id > b->id) - (a->id < b->id);
}

void *oc_search_partition(oc_partition wanted, const void *items, size_t len, size_t size) {
    /* A list mostly has all the partitions of one topic, and then the number is the index. */
    if ((size_t)wanted.id < len) {
        const char *guess = (const char *)items + (size_t)wanted.id * size;
        if (oc_by_partition(&wanted, guess) == 0)
            return (void *)guess;
    }
    return oc_search(&wanted, items, len, size, oc_by_partition);
}

oc_partition oc_partition_copy(oc_arena *arena, oc_partition partition) {
    return (oc_partition){oc_text_copy(arena, partition.topic),
                          oc_text_copy(arena, partition.broker), partition.id};
}

const char *oc_partition_label(oc_arena *arena, oc_partition partition) {
    if (partition.broker != NULL)
        return oc_format(arena, "%s:%" PRId32, partition.broker, partition.id);
    char digits[OC_DIGITS];
    return oc_text_copy(arena, oc_digits(digits, partition.id));
}

const char *oc_partition_text(oc_arena *arena, oc_partition partition) {
    return oc_format(arena, "%s/%s", partition.topic, oc_partition_label(arena, partition));
}

bool oc_partition_parse(oc_partition *out, const char *label, oc_arena *arena) {
    const char *colon = strrchr(label, ':');
    int64_t id = 0;
    if (colon == label || !oc_parse_int(&id, colon != NULL ? colon + 1 : label) || id < 0 ||
        id > INT32_MAX)
        return false;
    *out = (oc_partition){.id = (int32_t)id};
    if (colon != NULL)
        out->broker = oc_text_slice(arena, label, (size_t)(colon - label));
    return true;
}

static int up_to_topic(const void *offset, const void *topic) {
    return oc_by_name(offset, topic) <= 0 ? -1 : 1;
}

oc_offsets oc_offsets_on(oc_offsets offsets, const char *topic) {
    size_t first = OC_SEARCH_FROM(offsets, &topic, oc_by_name);
    size_t len = OC_SEARCH_FROM(offsets, &topic, up_to_topic) - first;
    return len > 0 ? (oc_offsets){offsets.items + first, len, len} : (oc_offsets){0};
}

oc_offsets oc_offsets_take_topic(oc_offsets *rest) {
    size_t len = OC_SEARCH_FROM(*rest, &rest->items->partition.topic, up_to_topic);
    oc_offsets taken = {rest->items, len, len};
    *rest = (oc_offsets){rest->items + len, rest->len - len, rest->len - len};
    return taken;
}

int64_t oc_offsets_find(oc_offsets offsets, oc_partition partition) {
    return oc_commit_of(offsets, partition).offset;
}

oc_offset oc_commit_of(oc_offsets commits, oc_partition partition) {
    const oc_offset *found = OC_SEARCH_PARTITION(commits, partition);
    return found != NULL ? *found : (oc_offset){partition, OC_NO_OFFSET, NULL};
}

bool oc_commit_data_equal(const oc_commit_data *a, const oc_commit_data *b) {
    if (a == NULL || b == NULL)
        return a == b;
    return a->leader_epoch == b->leader_epoch && a->metadata.len == b->metadata.len &&
           (a->metadata.len == 0 ||
            memcmp(a->metadata.data, b->metadata.data, a->metadata.len) == 0);
}

const oc_commit_data *oc_commit_data_copy(oc_arena *arena, const oc_commit_data *data) {
    if (data == NULL)
        return NULL;
    oc_commit_data copy = {oc_bytes_copy(arena, data->metadata), data->leader_epoch};
    return oc_copy(arena, &copy, 1, sizeof copy);
}

bool oc_commits_equal(oc_offsets a, oc_offsets b) {
    for (size_t i = 0; a.len == b.len && i < a.len; i++)
        if (a.items[i].offset != b.items[i].offset || oc_by_partition(&a.items[i], &b.items[i]) ||
            !oc_commit_data_equal(a.items[i].data, b.items[i].data))
            return false;
    return a.len == b.len;
}

oc_offsets oc_commits_copy(oc_arena *arena, oc_offsets commits) {
    OC_UNSHARE(arena, commits);
    OC_EACH (commit, commits) {
        commit->partition = oc_partition_copy(arena, commit->partition);
        commit->data = oc_commit_data_copy(arena, commit->data);
    }
    return commits;
}
