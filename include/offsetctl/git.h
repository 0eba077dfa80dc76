/* This module reads and writes three branches through libgit2. The source is the branch that holds
 * the manifests, and is only read. The store is the ledger's branch, seen as files, and moves only
 * by compare-and-swap: a commit lands if the branch is still where the caller last saw it. The
 * flat branch holds the snapshots, and moves in the same way, but keeps no history. Each
 * branch is copied into a cache on disk, which several processes may share. A handle serves one
 * thread at a time. The simulation links its own version of this module. */
#pragma once

#include "offsetctl/base/time.h"
#include "offsetctl/base/tree.h"
#include "offsetctl/net/token.h"

/* Starts libgit2 faster than its first use would. It changes the environment for a moment, so it
 * must come before any second thread. */
void oc_git_start_early(void);

/* Settings */

typedef struct {
    const char *url; /* NULL if not given. */
    const char *branch;
    const char *username;
    oc_token_source token;
    const char *ssh_key_file, *ssh_key_passphrase, *known_hosts_file;
    const char *ca_file;
    oc_fault unresolved; /* Why these settings could not be read. Opening the remote then fails. */
} oc_remote_config;

/* What a server's push rules may ask of the commits that we make. Each may be NULL. */
typedef struct {
    const char *author_name, *author_email; /* Also the committer's. */
    const char *trailer;                    /* Ends each message, and has no line break after it. */
    const char *signing_key_file;           /* Read for each commit. */
} oc_commit_settings;

/* Each side needs to know the other: they must not be one branch, and libgit2 has one list of SSH
 * host keys for both. A handle borrows what the pointers lead to until it is freed. */
typedef struct {
    const oc_remote_config *source, *state;
    const char *cache_dir;
    oc_duration timeout;
    const oc_remote_config *snapshots; /* It may be NULL, except for a flat branch. */
    oc_commit_settings commits;
} oc_git_settings;

/* The scheme, host and port to which a remote's credentials would go. Git's short form, host:path,
 * means SSH. NULL, a local path and a malformed URL have no host. */
oc_url oc_git_server_of(const char *url, oc_arena *arena);

/* The source, whose errors are SourceFailed or InvalidConfig */

typedef struct oc_source oc_source;

/* Touches no network. */
int oc_source_open(oc_source **out, oc_git_settings settings, oc_error *err);
/* The repository whose work tree holds `path`, read in place. It cannot be fetched. */
int oc_source_open_work_tree(oc_source **out, const char *path, oc_error *err);
void oc_source_free(oc_source *source);

/* Gives the commit at the tip of the branch. */
int oc_source_fetch(const char **revision, oc_source *source, oc_arena *arena, oc_error *err);
/* Gives the commit that `name` stands for: a branch, a tag, an id, HEAD~1. */
int oc_source_resolve(const char **revision, oc_source *source, const char *name, oc_arena *arena,
                      oc_error *err);
int oc_source_merge_base(const char **revision, oc_source *source, const char *a, const char *b,
                         oc_arena *arena, oc_error *err);
/* Whether `commit` is `revision` or one of its ancestors. */
int oc_source_history_has(bool *out, oc_source *source, const char *revision, const char *commit,
                          oc_error *err);
/* Its URL without credentials, the same for the usual spellings. */
const char *oc_source_identity(const oc_source *source);
/* The files of one commit. *out lives in `arena`, and works until the next fetch. */
int oc_source_tree(const oc_tree **out, oc_source *source, const char *revision, oc_arena *arena,
                   oc_error *err);

typedef struct {
    const char *file;
    /* Filled in: the newest commit on the first-parent line that changed it, and "Name <email>" of
     * the author of that change, which for a merge is not the one who merged. */
    const char *commit, *author;
    oc_time time; /* When that commit was made. */
} oc_origin;
typedef OC_VEC(oc_origin) oc_origins;
int oc_source_origins(oc_source *source, const char *revision, oc_origins origins, oc_arena *arena,
                      oc_error *err);
/* Fills in the newest commit on the first-parent line that was made by then, and its time. There is
 * none if the history is younger, or if out->file, which may be a folder, was not in it. */
int oc_source_as_of(oc_origin *out, oc_source *source, const char *revision, oc_time then,
                    oc_arena *arena, oc_error *err);

/* The store */

typedef struct oc_store oc_store;

typedef enum {
    OC_SWAP_WON,
    OC_SWAP_LOST,    /* Someone else moved the branch first: fetch, and decide again. */
    OC_SWAP_FAILED,  /* It certainly did not land; see the error. */
    OC_SWAP_UNKNOWN, /* No clear answer, and a fetch did not find the commit. It may still land. */
} oc_swap;

/* Decides from the branch as it stands, and pushes. If `again`, the try before it was lost. */
typedef oc_swap oc_swap_try(void *context, bool again, oc_error *err);
/* The compare-and-swap loop, for the store and the flat branch alike. It gives up with OC_SWAP_LOST
 * after many lost tries. */
oc_swap oc_swap_until_decided(oc_swap_try *try_once, void *context, oc_error *err);

int oc_store_open(oc_store **out, oc_git_settings settings, oc_error *err);
void oc_store_free(oc_store *store);

/* Gives the remote's tip. A branch that is gone is LedgerMissing, and one that no longer descends
 * from the last tip that this cache saw is LedgerRewound. */
int oc_store_fetch(const char **tip, oc_store *store, oc_arena *arena, oc_error *err);
/* The last tip that this cache saw; LedgerMissing if there is none. */
int oc_store_cached_tip(const char **tip, oc_store *store, oc_arena *arena, oc_error *err);

/* A larger file is read as empty. */
#define OC_STORE_LARGEST_FILE ((size_t)64 * 1024 * 1024)

/* content.data is NULL for a deletion. */
typedef struct {
    const char *path;
    oc_bytes content;
} oc_store_file;

/* Visits each file that differs between `from` (NULL: an empty tree) and `to`. It is lent. */
typedef int oc_store_visit(void *context, const oc_store_file *file, oc_error *err);
int oc_store_diff(oc_store *store, const char *from, const char *to, oc_store_visit *visit,
                  void *context, oc_error *err);

/* Visits what each commit up to `tip` has changed in a folder, such as "groups/", newest first. */
int oc_store_versions(oc_store *store, const char *tip, const char *folder, oc_store_visit *visit,
                      void *context, oc_error *err);

/* Gives the commit's next file, lent until the next call, so that few are in memory at a time.
 * After the last, the path is NULL. If it fails, no commit is made. */
typedef int oc_store_next(oc_store_file *out, void *context, oc_error *err);
/* Moves the branch from `parent` (NULL: it must not exist) to a new commit, and never rebases. */
oc_swap oc_store_commit(const char **tip, oc_store *store, const char *parent, const char *message,
                        oc_store_next *next, void *context, oc_arena *arena, oc_error *err);

/* The flat branch, whose errors are SnapshotFailed or InvalidConfig */

typedef struct oc_flat_branch oc_flat_branch;

/* Touches no network. */
int oc_flat_branch_open(oc_flat_branch **out, oc_git_settings settings, oc_error *err);
void oc_flat_branch_free(oc_flat_branch *branch);

/* Gives the remote's tip, which is NULL if there is no such branch, and the paths of its files. */
int oc_flat_branch_fetch(const char **tip, oc_texts *paths, oc_flat_branch *branch, oc_arena *arena,
                         oc_error *err);
/* A file of the tip that was fetched last. */
int oc_flat_branch_read(oc_bytes *out, oc_flat_branch *branch, const char *tip, const char *path,
                        oc_arena *arena, oc_error *err);
/* Moves the branch from `tip` (NULL: it must not exist) to a commit that has no parent, and has the
 * tip's files with these changes. A swap that is lost may yet have landed before the winner's. */
oc_swap oc_flat_branch_replace(oc_flat_branch *branch, const char *tip, const char *message,
                               oc_store_next *next, void *context, oc_error *err);

const char *oc_git_library_version(void);
