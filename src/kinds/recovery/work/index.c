#include "index.h"

#include <string.h>

#include "letter.h"

/* Headers can hold anything, so the names that are kept and shown have bounds. */
enum { MOST_NAMES = 1000, LONGEST_NAME = 255, COPY_OVERHEAD = 16 };

oc_letter_index oc_index_new(const oc_recovery_order *order, oc_spans spans, oc_arena *arena) {
    oc_letter_index index = {.order = order, .arena = arena};
    for (size_t i = 0; i < spans.len; i++) {
        oc_span span = spans.items[i];
        span.partition = oc_partition_copy(arena, span.partition);
        OC_PUSH(arena, index.partitions, (oc_index_partition){.span = span, .joined = i});
    }
    return index;
}

size_t oc_index_number_of(const oc_letter_index *index, oc_partition partition) {
    /* This runs for every letter, and on Kafka a partition's number is its id. */
    size_t id = (size_t)partition.id;
    if (id < index->partitions.len &&
        oc_by_partition(&index->partitions.items[id], &partition) == 0)
        return id;
    const oc_index_partition *found = OC_SEARCH(index->partitions, &partition, oc_by_partition);
    OC_ASSERT(found != NULL);
    return (size_t)(found - index->partitions.items);
}

size_t oc_index_sequence_of(const oc_letter_index *index, size_t partition) {
    while (index->partitions.items[partition].joined != partition)
        partition = index->partitions.items[partition].joined;
    return partition;
}

static void join(oc_letter_index *index, size_t a, size_t b) {
    a = oc_index_sequence_of(index, a);
    b = oc_index_sequence_of(index, b);
    index->partitions.items[OC_MAX(a, b)].joined = OC_MIN(a, b);
}

size_t oc_letter_size(const oc_message *letter) {
    size_t size = sizeof *letter + letter->key.len + letter->value.len + COPY_OVERHEAD;
    OC_EACH (header, letter->headers)
        size += sizeof *header + strlen(header->name) + 1 + header->value.len;
    return size;
}

static void count_in(oc_letter_subset *subset, oc_offset place, int32_t origin_partition) {
    if (subset->count++ == 0)
        subset->first = place;
    subset->highest_partition = OC_MAX(subset->highest_partition, origin_partition);
}

static void tally(oc_subset_table *table, oc_bytes bytes, oc_offset place, int32_t origin_partition,
                  oc_arena *arena) {
    char name[LONGEST_NAME + 1];
    size_t len = OC_MIN(bytes.len, (size_t)LONGEST_NAME);
    memcpy(name, bytes.data, len);
    name[len] = '\0';
    oc_letter_subset *subset = oc_map_get(&table->by_name, name);
    if (subset == NULL && table->subsets.len < MOST_NAMES) {
        subset = OC_NEW(arena, oc_letter_subset);
        *subset = (oc_letter_subset){.name = oc_text_copy(arena, name), .highest_partition = -1};
        oc_map_put(&table->by_name, subset->name, subset, arena);
        OC_PUSH(arena, table->subsets, subset);
    }
    if (subset != NULL)
        count_in(subset, place, origin_partition);
}

static void describe(oc_letter_index *index, const oc_message *letter, oc_offset place) {
    oc_backlog *backlog = &index->totals.backlog;
    backlog->records++;
    if (letter->time > 0) {
        backlog->oldest =
            backlog->oldest > 0 ? OC_MIN(backlog->oldest, letter->time) : letter->time;
        backlog->newest = OC_MAX(backlog->newest, letter->time);
    }
    oc_letter_source origin = oc_letter_origin(letter, index->order->broker_kind);
    if (origin.topic.data != NULL)
        tally(&index->origins, origin.topic, place, origin.partition, index->arena);
    else
        count_in(&index->totals.orphans, place, -1);
    oc_bytes error = oc_letter_error(letter);
    if (error.data != NULL)
        tally(&index->errors, error, place, -1, index->arena);
}

void oc_index_add(oc_letter_index *index, const oc_message *letter) {
    size_t number = oc_index_number_of(index, letter->partition);
    oc_index_partition *partition = &index->partitions.items[number];
    bool skipped = oc_letter_is_skipped(letter, index->order);
    bool foreign = oc_letter_names_another_group(letter, index->order);
    bool passed_over = foreign && !index->order->all_groups;
    oc_letter_count count = {!passed_over && !skipped, !passed_over && skipped};
    if (letter->offset < partition->span.from) {
        partition->uncounted = oc_letters_add(partition->uncounted, count);
        return;
    }
    partition->left = oc_letters_add(partition->left, count);
    partition->bytes += (int64_t)oc_letter_size(letter);
    if (passed_over) {
        index->totals.backlog.other_groups++;
        return;
    }
    index->totals.taken_from_others += foreign && !skipped;
    if (letter->key.data != NULL) {
        const oc_key *key =
            oc_keys_note(&index->keys, letter->key, number, letter->offset, index->arena);
        if (key->last.partition != number)
            join(index, key->last.partition, number);
    }
    if (!skipped)
        describe(index, letter, (oc_offset){partition->span.partition, letter->offset, NULL});
}

static oc_tallies commonest(const oc_subset_table *table, oc_arena *arena) {
    oc_tallies tallies = {0};
    OC_EACH (subset, table->subsets)
        OC_PUSH(arena, tallies, (oc_tally){oc_text_copy(arena, (*subset)->name), (*subset)->count});
    return oc_tallies_commonest(tallies);
}

static oc_letter_subset copy_subset(oc_letter_subset subset, oc_arena *arena) {
    subset.name = oc_text_copy(arena, subset.name);
    subset.first.partition = oc_partition_copy(arena, subset.first.partition);
    return subset;
}

oc_letter_summary oc_index_summary(const oc_letter_index *index, oc_arena *arena) {
    oc_letter_summary summary = index->totals;
    OC_EACH (partition, index->partitions) {
        OC_PUSH(arena, summary.spans, partition->span);
        OC_LAST(summary.spans)->partition = oc_partition_copy(arena, partition->span.partition);
        OC_PUSH(arena, summary.left, partition->left);
        OC_PUSH(arena, summary.uncounted, partition->uncounted);
    }
    summary.backlog.keys = (int64_t)index->keys.by_bytes.len;
    summary.backlog.errors = commonest(&index->errors, arena);
    summary.spread_keys = index->keys.spread;
    summary.orphans = copy_subset(summary.orphans, arena);
    OC_EACH (subset, index->origins.subsets)
        OC_PUSH(arena, summary.origins, copy_subset(**subset, arena));
    OC_SORT(summary.origins, oc_by_name);
    return summary;
}
