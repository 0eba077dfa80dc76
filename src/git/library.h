/* libgit2, set up for a process that runs for months, and what every user of it here needs. */
#pragma once

#include <git2.h>

#include "offsetctl/base/error.h"
#include "offsetctl/base/text.h"

/* Call before anything else of libgit2. Safe on any thread, any number of times. */
void oc_git_start(void);
/* Those that oc_git_start_early() has left out, if it was called. One thread at a time. */
void oc_git_load_default_cas(void);
/* Why this thread's last call failed. */
const char *oc_git_message(void);

const char *oc_git_id_text(oc_arena *arena, const git_oid *id);
/* Only a whole id. */
bool oc_git_id_parse(git_oid *out, const char *text);

/* A repository of someone else's. With `search`, `path` may be anywhere inside it. */
int oc_git_open(git_repository **out, const char *path, bool search, oc_error *err);

/* These return libgit2's codes. */

int oc_git_tree_of(git_tree **out, git_repository *repo, const git_oid *commit);
int oc_git_size_of(size_t *out, git_repository *repo, const git_oid *object);
/* Whether `wanted` is `tip` or one of its ancestors. `wanted` need not be in the repository, and an
 * unreadable history is an error, never a "no". */
int oc_git_history_has(bool *out, git_repository *repo, const git_oid *tip, const git_oid *wanted);

/* `entry` is NULL for a file that is gone. A result other than 0 ends the walk and is returned. */
typedef int oc_git_change(void *context, const char *path, const git_tree_entry *entry);
/* Visits the files that differ, and the folders that are new or changed. NULL is an empty tree.
 * It does not enter a folder whose path is too deep. */
int oc_git_changes(git_repository *repo, const git_tree *from, const git_tree *to,
                   oc_git_change *visit, void *context);
