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
        OC_PUSH(
            arena, index.partitions,
            (oc_index_partition){.span = span,
                                 .joined = i,
                                 .counted = span.from,
                                 .settled = oc_settled_in(order->ahead, span.partition, arena)});
    }
    const oc_origin_headers *named = &order->filter.headers;
    const char *names[] = {named->topic, named->partition, named->group, named->error};
    for (size_t i = 0; i < OC_COUNT(names); i++)
        if (names[i] != NULL)
            oc_texts_add(&index.unseen_headers, names[i], arena);
    return index;
}

size_t oc_index_number_of(const oc_letter_index *index, oc_partition partition) {
    const oc_index_partition *found = OC_SEARCH_PARTITION(index->partitions, partition);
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
    const oc_origin_headers *named = &index->order->filter.headers;
    oc_letter_source origin = oc_letter_origin(letter, index->order->broker_kind, named);
    if (origin.topic.data != NULL)
        tally(&index->origins, origin.topic, place, origin.partition, index->arena);
    else
        count_in(&index->totals.orphans, place, -1);
    oc_bytes error = oc_letter_error(letter, named);
    if (error.data != NULL)
        tally(&index->errors, error, place, -1, index->arena);
}

oc_letter_fate oc_index_fate(const oc_letter_index *index, size_t number,
                             const oc_message *letter) {
    const oc_recovery_order *order = index->order;
    const oc_index_partition *partition = &index->partitions.items[number];
    if (oc_letter_names_another_group(letter, order->filter.group, &order->filter.headers))
        return OC_FATE_OTHER_GROUP;
    oc_settlement settlement = oc_settlement_of(partition->settled, letter, order->broker_kind);
    if (settlement == OC_SETTLED_BY_SELECT && order->unblock_hook != NULL)
        return OC_FATE_UNBLOCK_ONLY;
    if (settlement != OC_UNSETTLED)
        return OC_FATE_SETTLED;
    /* What lies before the progress was delivered, whatever the manifest selects now. */
    if (letter->offset >= partition->span.from &&
        !oc_letter_is_selected(letter, order->broker_kind, &order->filter))
        return OC_FATE_NOT_SELECTED;
    return oc_letter_is_skipped(letter, order) ? OC_FATE_SKIP : OC_FATE_DELIVER;
}

static void note_headers(oc_texts *unseen, const oc_message *letter) {
    for (size_t i = unseen->len; i-- > 0;)
        if (oc_letter_has_header(letter, unseen->items[i]))
            unseen->items[i] = unseen->items[--unseen->len];
}

void oc_index_add(oc_letter_index *index, const oc_message *letter) {
    const oc_recovery_order *order = index->order;
    size_t number = oc_index_number_of(index, letter->partition);
    oc_index_partition *partition = &index->partitions.items[number];
    index->totals.lost_parked += oc_settled_learn(partition->settled, letter, index->arena);
    oc_letter_fate fate = oc_index_fate(index, number, letter);
    oc_letter_count count = {fate == OC_FATE_DELIVER, fate == OC_FATE_SKIP};
    if (letter->offset < partition->span.from) {
        if (letter->offset >= partition->counted)
            partition->uncounted = oc_letters_add(partition->uncounted, count);
        return;
    }
    note_headers(&index->unseen_headers, letter);
    partition->left = oc_letters_add(partition->left, count);
    partition->bytes += (int64_t)oc_letter_size(letter);
    oc_backlog *backlog = &index->totals.backlog;
    backlog->other_groups += fate == OC_FATE_OTHER_GROUP;
    backlog->not_selected += fate == OC_FATE_NOT_SELECTED;
    backlog->already_delivered += fate == OC_FATE_SETTLED || fate == OC_FATE_UNBLOCK_ONLY;
    if (oc_fate_passes_over(fate))
        return;
    if (letter->key.data != NULL) {
        const oc_key *key =
            oc_keys_note(&index->keys, letter->key, number, letter->offset, index->arena);
        if (key->last.partition != number)
            join(index, key->last.partition, number);
    }
    if (fate != OC_FATE_DELIVER)
        return;
    if (order->filter.group == NULL)
        index->totals.taken_from_others +=
            oc_letter_names_another_group(letter, order->group, &order->filter.headers);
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
    summary.ahead = oc_ahead_copy(arena, index->order->ahead);
    if (summary.backlog.records + summary.backlog.not_selected > 0)
        OC_EACH (name, index->unseen_headers)
            OC_PUSH(arena, summary.absent_headers, oc_text_copy(arena, *name));
    summary.spread_keys = index->keys.spread;
    summary.orphans = copy_subset(summary.orphans, arena);
    OC_EACH (subset, index->origins.subsets)
        OC_PUSH(arena, summary.origins, copy_subset(**subset, arena));
    OC_SORT(summary.origins, oc_by_name);
    return summary;
}
