#include "state.h"

#include <inttypes.h>

static oc_entry new_entry(const char *path) {
    oc_arena *arena = oc_arena_new();
    return (oc_entry){.path = oc_text_copy(arena, path), .arena = arena};
}

int oc_entries_add(oc_entries *entries, oc_kind_table kinds, const char *path, oc_bytes content,
                   oc_arena *scratch, oc_error *err) {
    OC_PUSH(scratch, *entries, new_entry(path));
    oc_entry *entry = OC_LAST(*entries);
    return content.data != NULL
               ? oc_ledger_decode(&entry->file, kinds, path, content, entry->arena, err)
               : 0;
}

static oc_moves moves_of(oc_ledger_file file) {
    return file.type == OC_FILE_RECORD ? ((const oc_record *)file.value)->status.moves
                                       : (oc_moves){0};
}

/* Partitions are nearly all of a record's memory, and its next version mostly has the same. */
static oc_moves keep_moves(oc_entry *entry, oc_moves moves, const oc_entry *earlier) {
    if (earlier != NULL && earlier->moves != NULL &&
        oc_ledger_same_moves(moves_of(earlier->file), moves)) {
        entry->moves = earlier->moves;
        oc_arena_keep(entry->arena, entry->moves);
        return moves_of(earlier->file);
    }
    entry->moves = oc_arena_new();
    moves = oc_moves_copy(entry->moves, moves);
    oc_arena_keep(entry->arena, entry->moves);
    oc_arena_free(entry->moves);
    return moves;
}

int oc_entries_add_written(oc_entries *entries, oc_kind_table kinds, const char *path,
                           oc_ledger_file written, oc_entries earlier, oc_arena *scratch,
                           oc_error *err) {
    OC_PUSH(scratch, *entries, new_entry(path));
    oc_entry *entry = OC_LAST(*entries);
    if (written.value == NULL)
        return 0;
    oc_moves moves = moves_of(written);
    if (moves.len > 0)
        moves = keep_moves(entry, moves, OC_SEARCH(earlier, entry, oc_by_name));
    if (oc_ledger_read_back(&entry->file, kinds, path, written, moves, entry->arena, err) < 0)
        return -1;
    if (moves_of(entry->file).items != moves.items)
        entry->moves = NULL;
    return 0;
}

void oc_entries_free(oc_entries entries) {
    OC_EACH (entry, entries)
        oc_arena_free(entry->arena);
}

static oc_entries merge(oc_arena *arena, oc_entries old, oc_entries changes) {
    oc_entries merged = {0};
    OC_RESERVE(arena, merged, old.len + changes.len);
    OC_EACH (entry, old)
        if (OC_SEARCH(changes, entry, oc_by_name) == NULL)
            OC_PUSH(arena, merged, *entry);
    OC_EACH (entry, changes)
        if (entry->file.value != NULL)
            OC_PUSH(arena, merged, *entry);
    return merged;
}

static int by_kind_and_name(const void *a, const void *b) {
    return oc_by_resource(*(const oc_record *const *)a, *(const oc_record *const *)b);
}

static int build_view(oc_ledger_state *state, const char *tip, oc_error *err) {
    oc_arena *arena = state->arena;
    oc_ledger_view *view = OC_NEW(arena, oc_ledger_view);
    const oc_ledger_head *head = NULL;
    view->tip = oc_text_copy(arena, tip);
    OC_RESERVE(arena, view->records, state->entries.len);
    OC_EACH (entry, state->entries) {
        if (entry->file.type == OC_FILE_RECORD)
            OC_PUSH(arena, view->records, entry->file.value);
        else if (entry->file.type == OC_FILE_HOLD)
            OC_PUSH(arena, view->holds, entry->file.value);
        else if (entry->file.type == OC_FILE_CLUSTER)
            OC_PUSH(arena, view->clusters, entry->file.value);
        else
            head = entry->file.value;
    }
    OC_SORT(view->records, by_kind_and_name);
    if (head != NULL)
        view->source = head->source;
    state->view = view;
    if (head == NULL)
        return oc_fail(err, OC_REASON_LEDGER_DAMAGED,
                       "the ledger's branch has no " OC_LEDGER_HEAD_PATH
                       ": restore that file, or check that state.branch names the ledger");
    if (head->records != (int64_t)view->records.len)
        return oc_fail(err, OC_REASON_LEDGER_DAMAGED,
                       "the ledger is damaged: " OC_LEDGER_HEAD_PATH " counts %" PRId64
                       " records, but the branch has %zu. A request whose record is gone would run "
                       "again: find it with `git log --diff-filter=AD --stat`, and restore it",
                       head->records, view->records.len);
    return 0;
}

int oc_ledger_state_apply(oc_ledger_state *state, const char *tip, oc_entries changes, bool replace,
                          oc_arena *retired, oc_error *err) {
    oc_ledger_state next = {.arena = oc_arena_new()};
    OC_SORT(changes, oc_by_name);
    next.entries = merge(next.arena, replace ? (oc_entries){0} : state->entries, changes);
    OC_SORT(next.entries, oc_by_name);
    if (build_view(&next, tip, err) < 0) {
        oc_arena_free(next.arena);
        return -1;
    }
    OC_EACH (entry, state->entries)
        if (replace || OC_SEARCH(changes, entry, oc_by_name) != NULL)
            oc_arena_adopt(retired, entry->arena);
    OC_EACH (entry, changes)
        if (entry->file.value == NULL)
            oc_arena_adopt(retired, entry->arena);
    if (state->arena != NULL)
        oc_arena_adopt(retired, state->arena);
    *state = next;
    return 0;
}

void oc_ledger_state_free(oc_ledger_state *state) {
    oc_entries_free(state->entries);
    oc_arena_free(state->arena);
}
