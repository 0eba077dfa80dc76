/* What is said about a resource: in a plan, a report, the ledger and a notification alike. */
#pragma once

#include "offsetctl/manifest.h"

#define OC_PHASES(X)                                                                               \
    X(VALID, "Valid") /* Only from `validate`. */                                                  \
    X(READY, "Ready")                                                                              \
    X(WAITING, "Waiting")                                                                          \
    X(BLOCKED, "Blocked")                                                                          \
    X(APPLYING, "Applying")                                                                        \
    X(APPLIED, "Applied")                                                                          \
    X(SKIPPED, "Skipped")                                                                          \
    X(EXPIRED, "Expired")                                                                          \
    X(CANCELLED, "Cancelled")                                                                      \
    X(FAILED, "Failed")                                                                            \
    X(INDETERMINATE, "Indeterminate")                                                              \
    X(IN_SYNC, "InSync")                                                                           \
    X(DRIFTED, "Drifted")

typedef enum {
#define OC_PHASE_ENUM(id, name) OC_PHASE_##id,
    OC_PHASES(OC_PHASE_ENUM)
#undef OC_PHASE_ENUM
        OC_PHASE_COUNT
} oc_phase;

const char *oc_phase_name(oc_phase phase);
bool oc_phase_parse(oc_phase *out, const char *name);
bool oc_phase_is_over(oc_phase phase);      /* Applied, Skipped, Expired or Cancelled. */
bool oc_phase_needs_person(oc_phase phase); /* Blocked, Failed or Indeterminate. */

const char *oc_kind_name(oc_kind kind); /* "OffsetReset" */
bool oc_kind_parse(oc_kind *out, const char *name);

enum {
    OC_MOVE_MOVING = 1,          /* The target follows the log or a commit, so it may change. */
    OC_MOVE_NO_LATER_RECORD = 2, /* Nothing is at or after the time, so the target is the end. */
    OC_MOVE_CLAMPED = 4,
    OC_MOVE_LEFT_IN_PLACE = 8, /* It would have moved against the request's `direction`. */
    OC_MOVE_ODD_TIMESTAMP = 16 /* A record that decided the target has an absurd time. */
};

/* Dead letters. Those of other groups, and offsets that hold no record, are in neither figure. */
typedef struct {
    int64_t delivered, skipped;
} oc_letter_count;

typedef struct {
    oc_partition partition;
    int64_t before; /* OC_NO_OFFSET: it had no commit. */
    int64_t target; /* OC_NO_OFFSET: its commit is removed. */
    int64_t earliest, latest;
    oc_time record_time; /* Of the record at the target, where a lookup gave it. */
    unsigned notes;
    bool follows_start; /* If the log's start passes the target, the start is written instead. */
    int64_t high_watermark; /* 0 unless an open transaction holds `latest` below it. */
    int64_t already_read;   /* In a rollback: what lies below was read, and so is not skipped. */
    const oc_commit_data *before_data;
    const oc_commit_data *target_data; /* What a rollback restores; otherwise NULL. */
    const oc_letter_count *letters;    /* A recovery's, between `before` and `target`. */
} oc_move;
typedef OC_VEC(oc_move) oc_moves;

/* How far a consumer can have read: the high watermark. */
int64_t oc_move_end(const oc_move *move);
/* What is written. A partition that stays keeps its data, and one that moves loses it. */
oc_offset oc_move_commit(const oc_move *move);
oc_moves oc_moves_copy(oc_arena *arena, oc_moves moves);

/* Both count only records that are still in the log. Where there was no commit, what lies after
 * the target counts as replayed and what lies before it as skipped, so that limits still hold.
 * Where it is removed, the consumer may start at either end, so both count in full. */
int64_t oc_move_replayed(const oc_move *move);
int64_t oc_move_skipped(const oc_move *move);
/* A recovery's figures. Where the ledger has no count, each offset is taken for a delivery. */
oc_letter_count oc_move_letters(const oc_move *move);
/* What a partition's row shows, for a resource of that kind. */
int64_t oc_row_replayed(oc_kind kind, const oc_move *move);
int64_t oc_row_skipped(oc_kind kind, const oc_move *move);

typedef struct {
    const char *name;
    int64_t count;
} oc_tally;
typedef OC_VEC(oc_tally) oc_tallies;

/* What a recovery has to deliver. Never a record's value. */
typedef struct {
    int64_t records, keys;
    oc_time oldest, newest;
    oc_tallies origins, errors; /* Commonest first. */
    int64_t other_groups;       /* Letters that it passes over, since they name another group. */
} oc_backlog;

typedef struct {
    oc_kind kind;
    const char *name;
    const char *file; /* Within the repository. */
    const char *cluster, *group;
    const char *why; /* The manifest's `reason`. */
    oc_phase phase;
    oc_reason reason;
    const char *message;
    int64_t replayed, skipped;
    bool at_most;   /* A topic is compacted, so the two are upper bounds. */
    oc_moves moves; /* Sorted. From the intent on, `before` is the backup. */
    oc_texts warnings;
    const oc_backlog *backlog; /* Only for a recovery. */
} oc_status;

/* What a manifest says of itself, with no phase. */
oc_status oc_status_of_manifest(const oc_manifest *manifest);
/* Whether a manifest has the name of a request that is over. The phase is that request's. */
bool oc_status_will_not_run(const oc_status *status);
/* `status` as it is said of such a manifest: with nothing of the earlier request's. The
 * manifest may be NULL. */
oc_status oc_status_of_refused(const oc_status *status, const oc_manifest *manifest);

/* Sets `replayed` and `skipped` from the moves. */
void oc_status_total(oc_status *status);
/* Everything that it points to is copied too. */
oc_status oc_status_copy(oc_arena *arena, const oc_status *status);
