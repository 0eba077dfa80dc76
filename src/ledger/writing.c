#include "writing.h"

#include "offsetctl/base/thread.h"

/* A batch ends at either bound. From WORTH_TWO_THREADS files on, each half gets a thread. */
enum { MOST_FILES = 100, MOST_PARTITIONS = 10000, WORTH_TWO_THREADS = 20 };

oc_ledger_writing oc_writing_begin(oc_kind_table kinds, const oc_ledger_change *change,
                                   const oc_ledger_view *base, oc_arena *scratch) {
    oc_ledger_writing w = {.kinds = kinds, .scratch = scratch};
    oc_ledger_head *head = OC_NEW(scratch, oc_ledger_head);
    bool pins = change->source.url != NULL;
    *head = (oc_ledger_head){(int64_t)base->records.len, pins ? change->source : base->source,
                             OC_FIRST_FORMAT};
    /* A reader that does not know a kind's folder would count its records as deleted. */
    OC_EACH (record, base->records)
        head->format = OC_MAX(head->format, (*record)->status.kind->ledger_format);
    OC_EACH (record, change->records) {
        head->format = OC_MAX(head->format, record->status.kind->ledger_format);
        head->records += oc_view_record(base, record->status.kind, record->status.name) == NULL;
        OC_PUSH(scratch, w.files, (oc_ledger_file){OC_FILE_RECORD, record});
    }
    if (base->tip == NULL || pins || head->records != (int64_t)base->records.len)
        OC_PUSH(scratch, w.files, (oc_ledger_file){OC_FILE_HEAD, head});
    OC_EACH (hold, change->holds)
        OC_PUSH(scratch, w.files, (oc_ledger_file){OC_FILE_HOLD, hold});
    OC_EACH (cluster, change->clusters)
        OC_PUSH(scratch, w.files, (oc_ledger_file){OC_FILE_CLUSTER, cluster});
    w.released_from = w.files.len;
    OC_EACH (hook, change->released) {
        const oc_hold *hold = oc_view_hold(base, *hook);
        if (hold != NULL)
            OC_PUSH(scratch, w.files, (oc_ledger_file){OC_FILE_HOLD, hold});
    }
    w.texts = oc_alloc(scratch, w.files.len, sizeof *w.texts);
    return w;
}

static int check_distinct(oc_entries entries, oc_error *err) {
    OC_SORT(entries, oc_by_name);
    for (size_t i = 1; i < entries.len; i++)
        if (oc_by_name(&entries.items[i - 1], &entries.items[i]) == 0)
            return oc_fail(err, OC_REASON_LEDGER_FAILED, "it has %s twice", entries.items[i].path);
    return 0;
}

typedef struct {
    const oc_ledger_writing *writing;
    size_t from, end;
    oc_entries read_back;
    oc_error failure;
} share;

static int encode(share *own, size_t index, oc_arena *arena, oc_error *err) {
    const oc_ledger_writing *w = own->writing;
    oc_ledger_file file = w->files.items[index];
    oc_store_file *text = &w->texts[index];
    text->path = oc_ledger_path(arena, file);
    if (index < w->released_from)
        text->content = oc_ledger_encode(arena, file);
    else
        file.value = NULL;
    if (text->content.len > OC_STORE_LARGEST_FILE)
        return oc_fail(err, OC_REASON_LEDGER_FAILED, "%s would be over 64 MiB", text->path);
    return oc_entries_add_written(&own->read_back, w->kinds, text->path, file, w->earlier, arena,
                                  err);
}

static void encode_share(void *item, oc_arena *arena) {
    share *own = item;
    oc_error err;
    for (size_t i = own->from; i < own->end && own->failure.reason == OC_REASON_NONE; i++)
        if (encode(own, i, arena, &err) < 0)
            own->failure = err;
}

static size_t batch_length(const oc_ledger_writing *w) {
    size_t len = 0, most = OC_MIN(w->files.len - w->encoded, (size_t)MOST_FILES);
    for (size_t partitions = 0; len < most && partitions < MOST_PARTITIONS; len++) {
        oc_ledger_file file = w->files.items[w->encoded + len];
        if (file.type == OC_FILE_RECORD)
            partitions += ((const oc_record *)file.value)->status.moves.len;
    }
    return len;
}

static int encode_batch(oc_ledger_writing *w, oc_error *err) {
    size_t len = batch_length(w), count = len >= WORTH_TWO_THREADS ? 2 : 1;
    share shares[2];
    for (size_t i = 0; i < count; i++)
        shares[i] = (share){.writing = w,
                            .from = w->encoded + len * i / count,
                            .end = w->encoded + len * (i + 1) / count};
    w->encoded += len;
    oc_arena_free(w->batch_arena);
    w->batch_arena = oc_arena_new();
    oc_parallel(encode_share, shares, count, sizeof *shares, w->batch_arena);
    int rc = 0;
    for (const share *done = shares; done < shares + count; done++) {
        OC_EACH (entry, done->read_back)
            OC_PUSH(w->scratch, w->read_back, *entry);
        if (rc == 0 && done->failure.reason != OC_REASON_NONE) {
            *err = done->failure;
            rc = -1;
        }
    }
    return rc;
}

int oc_writing_next_file(oc_store_file *out, void *writing, oc_error *err) {
    oc_ledger_writing *w = writing;
    bool has_ended = w->next == w->files.len;
    int rc = has_ended               ? check_distinct(w->read_back, err)
             : w->next == w->encoded ? encode_batch(w, err)
                                     : 0;
    if (rc == 0) {
        *out = has_ended ? (oc_store_file){0} : w->texts[w->next++];
        return 0;
    }
    err->reason = OC_REASON_LEDGER_FAILED;
    return oc_wrap(err, "a commit was not made, because it could not be read again");
}
