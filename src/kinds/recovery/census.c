#include "census.h"

#include <string.h>

#include "letter.h"

/* Headers can hold anything, so the names that are kept and shown have bounds. */
enum { MOST_NAMES = 1000, LONGEST_NAME = 255, COPY_OVERHEAD = 16 };

oc_census oc_census_new(const oc_recovery_order *order, oc_spans spans, oc_arena *arena) {
    oc_census census = {.order = order, .arena = arena};
    for (size_t i = 0; i < spans.len; i++) {
        oc_span span = spans.items[i];
        span.partition = oc_partition_copy(arena, span.partition);
        OC_PUSH(arena, census.partitions, (oc_census_partition){.span = span, .joined = i});
    }
    return census;
}

size_t oc_census_index(const oc_census *census, oc_partition partition) {
    const oc_census_partition *found = OC_SEARCH(census->partitions, &partition, oc_by_partition);
    OC_ASSERT(found != NULL);
    return (size_t)(found - census->partitions.items);
}

size_t oc_census_strand(const oc_census *census, size_t partition) {
    while (census->partitions.items[partition].joined != partition)
        partition = census->partitions.items[partition].joined;
    return partition;
}

static void join(oc_census *census, size_t a, size_t b) {
    a = oc_census_strand(census, a);
    b = oc_census_strand(census, b);
    census->partitions.items[OC_MAX(a, b)].joined = OC_MIN(a, b);
}

size_t oc_letter_size(const oc_message *letter) {
    size_t size = sizeof *letter + letter->key.len + letter->value.len + COPY_OVERHEAD;
    OC_EACH (header, letter->headers)
        size += sizeof *header + strlen(header->name) + 1 + header->value.len;
    return size;
}

static void count_in(oc_share *share, oc_offset place, int32_t origin_partition) {
    if (share->count++ == 0)
        share->first = place;
    share->highest_partition = OC_MAX(share->highest_partition, origin_partition);
}

static void tally(oc_share_table *table, oc_bytes bytes, oc_offset place, int32_t origin_partition,
                  oc_arena *arena) {
    char name[LONGEST_NAME + 1];
    size_t len = OC_MIN(bytes.len, (size_t)LONGEST_NAME);
    memcpy(name, bytes.data, len);
    name[len] = '\0';
    oc_share *share = oc_map_get(&table->by_name, name);
    if (share == NULL && table->shares.len < MOST_NAMES) {
        share = OC_NEW(arena, oc_share);
        *share = (oc_share){.name = oc_text_copy(arena, name), .highest_partition = -1};
        oc_map_put(&table->by_name, share->name, share, arena);
        OC_PUSH(arena, table->shares, share);
    }
    if (share != NULL)
        count_in(share, place, origin_partition);
}

static void describe(oc_census *census, const oc_message *letter, oc_offset place) {
    oc_backlog *backlog = &census->totals.backlog;
    backlog->records++;
    if (letter->time > 0) {
        backlog->oldest =
            backlog->oldest > 0 ? OC_MIN(backlog->oldest, letter->time) : letter->time;
        backlog->newest = OC_MAX(backlog->newest, letter->time);
    }
    oc_letter_source origin = oc_letter_origin(letter, census->order->broker_kind);
    if (origin.topic.data != NULL)
        tally(&census->origins, origin.topic, place, origin.partition, census->arena);
    else
        count_in(&census->totals.orphans, place, -1);
    oc_bytes error = oc_letter_error(letter);
    if (error.data != NULL)
        tally(&census->errors, error, place, -1, census->arena);
}

void oc_census_add(oc_census *census, const oc_message *letter) {
    size_t index = oc_census_index(census, letter->partition);
    oc_census_partition *partition = &census->partitions.items[index];
    bool skipped = oc_letter_is_skipped(letter, census->order);
    bool foreign = oc_letter_names_another_group(letter, census->order);
    bool passed_over = foreign && !census->order->all_groups;
    oc_letter_count count = {!passed_over && !skipped, !passed_over && skipped};
    if (letter->offset < partition->span.from) {
        partition->uncounted = oc_letters_add(partition->uncounted, count);
        return;
    }
    partition->left = oc_letters_add(partition->left, count);
    partition->bytes += (int64_t)oc_letter_size(letter);
    if (passed_over) {
        census->totals.backlog.other_groups++;
        return;
    }
    census->totals.taken_from_others += foreign && !skipped;
    if (letter->key.data != NULL) {
        const oc_key *key =
            oc_keys_note(&census->keys, letter->key, index, letter->offset, census->arena);
        if (key->last.partition != index)
            join(census, key->last.partition, index);
    }
    if (!skipped)
        describe(census, letter, (oc_offset){partition->span.partition, letter->offset, NULL});
}

static oc_tallies commonest(const oc_share_table *table, oc_arena *arena) {
    oc_tallies tallies = {0};
    OC_EACH (share, table->shares)
        OC_PUSH(arena, tallies, (oc_tally){oc_text_copy(arena, (*share)->name), (*share)->count});
    return oc_tallies_commonest(tallies);
}

static oc_share copy_share(oc_share share, oc_arena *arena) {
    share.name = oc_text_copy(arena, share.name);
    share.first.partition = oc_partition_copy(arena, share.first.partition);
    return share;
}

oc_findings oc_census_findings(const oc_census *census, oc_arena *arena) {
    oc_findings findings = census->totals;
    OC_EACH (partition, census->partitions) {
        OC_PUSH(arena, findings.spans, partition->span);
        OC_LAST(findings.spans)->partition = oc_partition_copy(arena, partition->span.partition);
        OC_PUSH(arena, findings.left, partition->left);
        OC_PUSH(arena, findings.uncounted, partition->uncounted);
    }
    findings.backlog.keys = (int64_t)census->keys.len;
    findings.backlog.errors = commonest(&census->errors, arena);
    findings.spread_keys = census->keys.spread;
    findings.orphans = copy_share(findings.orphans, arena);
    OC_EACH (share, census->origins.shares)
        OC_PUSH(arena, findings.origins, copy_share(**share, arena));
    OC_SORT(findings.origins, oc_by_name);
    return findings;
}
