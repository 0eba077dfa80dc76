/* The ledger's files, one at a time: where each lives and what is in it. Pure. */
#pragma once

#include "offsetctl/ledger.h"
#include "offsetctl/model/shape.h"

/* A record has the format of its kind, and the head has the newest of all its records. */
enum { OC_FIRST_FORMAT = 1 };
#define OC_LEDGER_HEAD_PATH "ledger.json"

/* Marks the branch as a ledger. The count shows a record that was deleted by hand, even to a
 * process that never saw it. */
typedef struct {
    int64_t records;
    oc_source_pin source;
    int format;
} oc_ledger_head;

typedef enum {
    OC_FILE_HEAD,    /* oc_ledger_head */
    OC_FILE_RECORD,  /* oc_record */
    OC_FILE_HOLD,    /* oc_hold */
    OC_FILE_CLUSTER, /* oc_cluster_record */
    OC_FILE_FOREIGN  /* Not ours, such as a README: left alone. */
} oc_file_type;

extern const oc_shape *const oc_file_shapes[OC_FILE_FOREIGN];

typedef struct {
    oc_file_type type;
    const void *value;
} oc_ledger_file;

oc_file_type oc_ledger_type_at(oc_kind_table kinds, const char *path);
bool oc_ledger_same_moves(oc_moves a, oc_moves b);
const char *oc_ledger_path(oc_arena *arena, oc_ledger_file file);

oc_bytes oc_ledger_encode(oc_arena *arena, oc_ledger_file file);
/* `path` must not be foreign. Fails with LedgerDamaged, and a message that names the file. If
 * only its path is wrong, *out is set all the same. */
int oc_ledger_decode(oc_ledger_file *out, oc_kind_table kinds, const char *path, oc_bytes content,
                     oc_arena *arena, oc_error *err);
/* Gives what oc_ledger_decode() will make of `written`, or fails as it will. A record
 * borrows its partitions from `moves`, which is a copy of those that it was written with. */
int oc_ledger_read_back(oc_ledger_file *out, oc_kind_table kinds, const char *path,
                        oc_ledger_file written, oc_moves moves, oc_arena *arena, oc_error *err);

/* message.c writes a ledger commit's message, which makes `git log` the audit trail. */

/* Says how `change` differs from `before`. */
const char *oc_ledger_message(oc_arena *arena, const oc_ledger_change *change,
                              const oc_ledger_view *before);
