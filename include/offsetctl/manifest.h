/* A manifest is one YAML document in the repository, and says what a person wants. This module
 * finds the manifests in a tree of files, and checks all that can be checked without a broker or
 * the config. It knows no kind: each kind brings a table of its fields, from which its manifests
 * are read, printed, digested and described in the schema. The digest stands for what a spec means,
 * so that the ledger can tell an edit from a change of layout. A broken document stops no other,
 * and is remembered, so that a resource which is only broken is not taken for deleted. */
#pragma once

#include "offsetctl/base/time.h"
#include "offsetctl/base/tree.h"
#include "offsetctl/model.h"

/* The limit holds for a manifest file and for a CSV alike. */
#define OC_MOST_FILE_BYTES ((size_t)8 * 1024 * 1024)

/* Targets. Each is one row here. The planner finds its part by the row's ID: see
 * src/plan/targets.h. */

/* Those that are written as a word: X(ID, word, whether only a request may use it). */
#define OC_TARGET_WORDS(X)                                                                         \
    X(EARLIEST, "earliest", false)                                                                 \
    X(LATEST, "latest", false)                                                                     \
    X(NO_COMMIT, "none", true)

/* Those that are written as a mapping: X(ID, key, the oc_type_ of its value, the member of
 * oc_target that holds the value, whether only a request may use it, its description in the
 * schema). */
// clang-format off
#define OC_TARGET_MAPPINGS(X) \
    X(TIME, "time", time, value, false, \
      "The first record at or after this time, which needs a zone. With none, the end.") \
    X(AGO, "ago", duration, value, false, \
      "The same, this long before the request was first seen, or before each check of a rule.") \
    X(OFFSET, "offset", count, value, false, "This offset, in every partition.") \
    X(OFFSETS, "offsets", offsets, offsets, false, \
      "An offset for each of these partitions, and for no other.") \
    X(SHIFT, "shift", int, value, true, \
      "This far from the committed offset: negative replays, and positive skips.") \
    X(FROM_END, "fromEnd", count, value, false, \
      "This far before the end, or the start where the log is shorter.") \
    X(GROUP, "group", label, name, false, "Another group's committed offsets.") \
    X(FILE, "file", label, name, true, \
      "The CSV of kafka-consumer-groups --export, relative to this manifest.") \
    X(BEFORE, "before", name, name, true, \
      "The offsets that this earlier request backed up: a rollback.") \
    X(SNAPSHOT, "snapshot", time, value, true, \
      "The group's offsets in the last snapshot at or before this time.")

#define OC_TARGET_ENUM(id, ...) OC_TARGET_##id,
typedef enum {
    OC_TARGET_NONE, /* No target was given. */
    OC_TARGET_WORDS(OC_TARGET_ENUM)
    OC_TARGET_MAPPINGS(OC_TARGET_ENUM)
} oc_target_kind;
#define OC_TARGET_ONE(...) +1 /* NOLINT(bugprone-macro-parentheses): a term of the sum below */
enum { OC_TARGET_COUNT = 1 OC_TARGET_WORDS(OC_TARGET_ONE) OC_TARGET_MAPPINGS(OC_TARGET_ONE) };
// clang-format on

/* The one way in which a commit may move. */
typedef enum { OC_DIRECTION_ANY, OC_DIRECTION_BACK, OC_DIRECTION_FORWARD } oc_direction;
/* "back" or "forward"; NULL for any. */
const char *oc_direction_name(oc_direction direction);

typedef struct {
    const char *name; /* NULL if not given. */
    oc_position at;
} oc_reference;

typedef struct {
    oc_target_kind kind;
    int64_t value;
    const char *name;
    oc_offsets offsets;     /* Sorted. Only the rows of a `file` have their topics. */
    bool clamp;             /* `outOfRange: clamp` on the target, its topic or its request. */
    oc_direction direction; /* From the nearest of those three that gives one. */
    oc_reference cluster;   /* Where the group or the snapshot is, if not on the manifest's own. */
    const char *from;       /* The name of the topic there, if its entry gives one. */
    oc_position at;
} oc_target;

static inline bool oc_target_is_given(const oc_target *target) {
    return target->kind != OC_TARGET_NONE;
}
/* Whether it takes a group's place from another topic, of which this one is a copy. */
static inline bool oc_target_carries(const oc_target *target) {
    return target->cluster.name != NULL || target->from != NULL;
}
/* Whether a target of that sort can. */
static inline bool oc_target_may_carry(oc_target_kind kind) {
    return kind == OC_TARGET_GROUP || kind == OC_TARGET_SNAPSHOT;
}

/* What a manifest calls it: "earliest", "fromEnd". */
const char *oc_target_key(oc_target_kind kind);

/* One manifest */

typedef struct {
    int64_t max_skipped, max_replayed; /* Or OC_UNSET. */
} oc_limits;

typedef struct {
    oc_reference hook;
    oc_duration timeout; /* 10m by default. */
    bool start;          /* True by default. */
} oc_drain_spec;

typedef struct {
    bool given;
    int64_t max_lag;                         /* Or OC_UNSET. */
    oc_duration max_time_lag, stalled_after; /* Or OC_UNSET. */
} oc_health_spec;

typedef struct {
    const oc_kind *kind;
    const char *name; /* Letters, digits, '.', '_' and '-', starting with a letter or digit. */
    oc_position at;
    /* Changes with what the spec means, a CSV's rows included, and not with its layout or its file.
     * Ledgers hold it, so the same spec must give the same digest in every release. */
    const char *digest;
    oc_reference cluster, group;
    oc_texts groups; /* Globs in place of `group`, which make it a pattern. */
    const char *reason;
    oc_limits limits;
    oc_drain_spec drain;
    oc_health_spec health; /* It is given only where the kind has that field. */
    void *spec;            /* The kind's own struct. Copies of a manifest share it. */
} oc_manifest;

/* A manifest of `kind` with every default, to fill in and print. */
oc_manifest *oc_manifest_new(oc_arena *arena, const oc_kind *kind);
/* The copy has a spec of its own, but shares its lists and texts. */
oc_manifest *oc_manifest_copy(oc_arena *arena, const oc_manifest *manifest);
/* Whether it may be a metadata.name. */
bool oc_name_is_valid(const char *name);

/* A pattern has a resource of its own for each group that it matches, named "PATTERN:GROUP". */
const char *oc_match_name(oc_arena *arena, const char *pattern, const char *group);
/* The group in such a name; NULL for any other name. */
const char *oc_matched_group(const char *name);

/* What a manifest says of itself, with no phase. */
oc_status oc_status_of_manifest(const oc_manifest *manifest);
/* `status` as it is said of a manifest that will not run: with nothing of the earlier request's.
 * The manifest may be NULL. */
oc_status oc_status_of_refused(const oc_status *status, const oc_manifest *manifest);

/* The spec of a kind */

typedef struct oc_type oc_type; /* See manifest/fields.h. */

/* A kind's part in reading, printing and digesting its manifests. The functions may be NULL. */
typedef struct oc_spec_part {
    const char *summary; /* One sentence for the schema. */
    const oc_type *type; /* It has the table of fields. */
    size_t size;         /* Of the kind's own struct. */
    const void *defaults;
    bool others_use_the_name; /* So the kind's name alone does not make a broken file ours. */
    /* The topics that it names, which count towards a repository's limit. */
    oc_texts (*topics)(const oc_manifest *manifest, oc_arena *arena);
    /* Takes out of a copy what has no meaning. */
    void (*before_digest)(oc_manifest *copy, oc_arena *arena);
    /* Shortens a copy, and sets the defaults that depend on other fields. */
    void (*before_print)(oc_manifest *copy, oc_manifest *usual, oc_arena *arena);
} oc_spec_part;

/* A repository's manifests */

typedef struct {
    OC_VEC(oc_manifest) valid; /* Sorted by kind and name. A name used twice is valid nowhere. */
    oc_problems errors;
    struct oc_broken_files *broken;
} oc_manifests;

/* Reads every manifest at or below `paths`. A bad file or document adds to out->errors and stops no
 * other; this fails only if the tree cannot be listed or read. */
int oc_manifests_load(oc_manifests *out, oc_kind_table kinds, const oc_tree *tree, oc_texts paths,
                      oc_arena *arena, oc_error *err);
/* For the name of a match, it gives the pattern. */
const oc_manifest *oc_manifests_find(const oc_manifests *manifests, const oc_kind *kind,
                                     const char *name);
/* `manifests`, in which each namesake that the ledger knows, at the path that it knows, is valid
 * after all. So nobody can switch off another team's manifest by taking its name. */
const oc_manifests *oc_manifests_settle_names(const oc_manifests *manifests,
                                              const oc_ledger_view *ledger, oc_arena *arena);

/* What did not load */

/* Whether a resource that is not among the valid ones may only be broken rather than deleted: its
 * last known `file` has an error that could hide it, or another file with an error mentions it. */
bool oc_manifests_may_hide(const oc_manifests *manifests, const char *name, const char *file);
/* The first error that could hide a request whose name is not known; or NULL. */
const oc_problem *oc_manifests_obscuring_error(const oc_manifests *manifests);

typedef struct {
    const char *name;
    const oc_kind *kind;
    oc_position at;
    const char *group;  /* NULL if it could not be read. */
    oc_problem problem; /* All zeros if the error is its file's. */
} oc_broken_request;
typedef OC_VEC(oc_broken_request) oc_broken_requests;
/* The invalid documents of `kind` whose name could still be read. */
oc_broken_requests oc_manifests_invalid(const oc_manifests *manifests, const oc_kind *kind,
                                        oc_arena *arena);

/* The document that one of manifests->errors is about; NULL if its name could not be read. */
const oc_broken_request *oc_manifests_subject(const oc_manifests *manifests,
                                              const oc_problem *error);
/* The errors of the documents of that name, and of the broken files that mention it. */
oc_problems oc_manifests_errors_of(const oc_manifests *manifests, const char *name,
                                   oc_arena *arena);

/* Printing */

/* One YAML document that reads back as `manifest`, with defaults left out. */
void oc_manifest_print(FILE *out, const oc_manifest *manifest);
/* A text as YAML that reads back as that text, and is safe to show. NULL gives NULL. */
const char *oc_yaml_text(oc_arena *arena, const char *text);
/* The JSON Schema of all kinds, from the tables that the parser uses. */
void oc_manifest_print_schema(FILE *out, oc_kind_table kinds);

/* Files of offsets */

/* An offsets CSV, sorted by group. Without a column of groups it has one entry, with a NULL group.
 */
typedef struct {
    const char *group;
    oc_offsets offsets; /* Sorted, and without repeats. */
} oc_csv_group;
typedef OC_VEC(oc_csv_group) oc_csv;
/* `saved` has a NUL after it. *problem lives in `arena`, and borrows `file`. */
int oc_csv_parse(oc_csv *out, oc_bytes saved, const char *file, oc_arena *arena,
                 oc_problem *problem);
/* The rows that are for `group`; none if it has none. */
oc_offsets oc_csv_offsets(const oc_csv *csv, const char *group);
/* A name as a cell that reads back as that name, and that a spreadsheet takes for text. */
const char *oc_csv_cell(oc_arena *arena, const char *name);

/* Versions */

const char *oc_yaml_library_version(void);
