#include "state.h"
#include "writing.h"

struct oc_ledger {
    oc_arena *arena;
    oc_arena *retired; /* What only earlier views use. */
    oc_kind_table kinds;
    oc_store *store;
    oc_ledger_state state;
    bool is_writable;
};

static const oc_ledger_view empty_view;

int oc_ledger_open(oc_ledger **out, oc_kind_table kinds, const oc_config *config, oc_error *err) {
    oc_store *store = NULL;
    *out = NULL;
    if (oc_store_open(&store, oc_config_git(config), err) < 0)
        return -1;
    oc_arena *arena = oc_arena_new();
    *out = OC_NEW(arena, oc_ledger);
    **out = (oc_ledger){.arena = arena, .retired = oc_arena_new(), .kinds = kinds, .store = store};
    return 0;
}

void oc_ledger_free(oc_ledger *ledger) {
    if (ledger == NULL)
        return;
    oc_store_free(ledger->store);
    oc_ledger_state_free(&ledger->state);
    oc_arena_free(ledger->retired);
    oc_arena_free(ledger->arena);
}

const oc_ledger_view *oc_ledger_current(const oc_ledger *ledger) {
    return ledger->state.view != NULL ? ledger->state.view : &empty_view;
}

void oc_ledger_sweep(oc_ledger *ledger) {
    oc_arena_free(ledger->retired);
    ledger->retired = oc_arena_new();
}

typedef struct {
    oc_kind_table kinds;
    oc_arena *scratch;
    oc_entries changes;
    bool is_damaged;
    oc_error damage;
} loading;

/* The head is read even after damage: a newer format is the better explanation for it. */
static int load_file(void *context, const oc_store_file *file, oc_error *err) {
    loading *l = context;
    oc_file_type type = oc_ledger_type_at(l->kinds, file->path);
    (void)err;
    if (type == OC_FILE_HEAD || (type != OC_FILE_FOREIGN && !l->is_damaged))
        l->is_damaged |= oc_entries_add(&l->changes, l->kinds, file->path, file->content,
                                        l->scratch, &l->damage) < 0;
    return 0;
}

/* `from` is the view's tip, or NULL to read every file. */
static int load(oc_ledger *ledger, const char *from, const char *tip, oc_error *err) {
    if (oc_text_equal(from, tip))
        return 0;
    loading l = {.kinds = ledger->kinds, .scratch = oc_arena_new()};
    int rc = oc_store_diff(ledger->store, from, tip, load_file, &l, err);
    if (rc == 0 && l.is_damaged) {
        *err = l.damage;
        rc = -1;
    }
    if (rc == 0)
        rc = oc_ledger_state_apply(&ledger->state, tip, l.changes, from == NULL, ledger->retired,
                                   err);
    if (rc < 0)
        oc_entries_free(l.changes);
    oc_arena_free(l.scratch);
    return rc;
}

static int fetch_and_load(oc_ledger *ledger, oc_arena *scratch, oc_error *err) {
    const char *tip = NULL;
    if (oc_store_fetch(&tip, ledger->store, scratch, err) < 0)
        return -1;
    if (load(ledger, oc_ledger_current(ledger)->tip, tip, err) == 0)
        return 0;
    /* The cache is unreadable, and another fetch replaces it. */
    if (err->reason != OC_REASON_LEDGER_FAILED ||
        oc_store_fetch(&tip, ledger->store, scratch, err) < 0)
        return -1;
    return load(ledger, NULL, tip, err);
}

int oc_ledger_refresh(oc_ledger *ledger, oc_error *err) {
    oc_arena *scratch = oc_arena_new();
    ledger->is_writable = fetch_and_load(ledger, scratch, err) == 0;
    oc_arena_free(scratch);
    return ledger->is_writable ? 0 : -1;
}

typedef struct {
    oc_kind_table kinds;
    oc_version_visit *visit;
    void *context;
} version_reader;

static int read_version(void *context, const oc_store_file *file, oc_error *err) {
    (void)err;
    const version_reader *reader = context;
    if (file->content.data == NULL)
        return 0;
    oc_arena *arena = oc_arena_new();
    oc_ledger_file read;
    oc_error damage;
    bool sound =
        oc_ledger_decode(&read, reader->kinds, file->path, file->content, arena, &damage) == 0;
    if (!sound) /* The usual message asks for a repair, which has been made. */
        oc_error_set(&damage, OC_REASON_LEDGER_DAMAGED, "%s was damaged", file->path);
    reader->visit(reader->context, sound ? read.value : NULL, &damage);
    oc_arena_free(arena);
    return 0;
}

int oc_ledger_versions(oc_ledger *ledger, const oc_kind *kind, oc_version_visit *visit,
                       void *context, oc_error *err) {
    return oc_store_versions(ledger->store, oc_ledger_current(ledger)->tip, kind->ledger_folder,
                             read_version, &(version_reader){ledger->kinds, visit, context}, err);
}

int oc_ledger_load_cached(oc_ledger *ledger, oc_error *err) {
    oc_arena *scratch = oc_arena_new();
    const char *tip = NULL;
    ledger->is_writable = false;
    int rc = oc_store_cached_tip(&tip, ledger->store, scratch, err);
    if (rc == 0)
        rc = load(ledger, oc_ledger_current(ledger)->tip, tip, err);
    oc_arena_free(scratch);
    return rc;
}

static oc_swap commit(oc_ledger *ledger, const oc_ledger_view *base, const oc_ledger_change *change,
                      oc_error *err) {
    oc_arena *scratch = oc_arena_new();
    oc_ledger_writing w = oc_writing_begin(ledger->kinds, change, base, scratch);
    w.earlier = ledger->state.entries;
    const char *tip = NULL, *message = oc_ledger_message(scratch, change, base);
    oc_swap result = oc_store_commit(&tip, ledger->store, base->tip, message, oc_writing_next_file,
                                     &w, scratch, err);
    if (result == OC_SWAP_WON) {
        int rc = oc_ledger_state_apply(&ledger->state, tip, w.read_back, base->tip == NULL,
                                       ledger->retired, err);
        OC_ASSERT(rc == 0);
        ledger->is_writable = true;
    } else {
        oc_entries_free(w.read_back);
    }
    oc_arena_free(w.batch_arena);
    oc_arena_free(scratch);
    return result;
}

oc_swap oc_ledger_commit(oc_ledger *ledger, const oc_ledger_change *change, oc_error *err) {
    if (ledger->is_writable)
        return commit(ledger, oc_ledger_current(ledger), change, err);
    oc_error_set(err, OC_REASON_LEDGER_FAILED, "nothing is written until the ledger can be read");
    return OC_SWAP_FAILED;
}

oc_swap oc_ledger_create(oc_ledger *ledger, const oc_ledger_change *change, oc_error *err) {
    return commit(ledger, &empty_view, change, err);
}
