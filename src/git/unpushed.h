/* A commit that is not in the cache yet. Its packs wait in a folder of their own, so that a push
 * that fails leaves nothing behind. Functions that return an int give libgit2's codes. */
#pragma once

#include "offsetctl/git.h"
#include "pack.h"

typedef struct {
    const char *cache;  /* The repository that it is built on. */
    const char *folder; /* Laid out like that repository's objects/. */
    git_oid parent;     /* All zeros for the first commit. */
    bool replaces; /* It has the files of `parent`, but takes its place instead of following it. */
    const oc_commit_settings *settings;
    git_oid id;
    git_repository *repo;  /* Sees both the cache and this commit. */
    oc_object_ids objects; /* All that it adds to its parent. */
    oc_texts packs;        /* Their paths without an extension. The commit is in the last. */
} oc_unpushed;

/* Set all up to `settings` first, and call oc_unpushed_discard() whatever the result. It gives
 * GIT_EUSER, and fills in `err`, if `next` has failed or the signing key cannot be read. */
int oc_unpushed_write(oc_unpushed *unpushed, const char *message, oc_store_next *next,
                      void *context, oc_arena *arena, oc_error *err);
/* Opens the repository `cache` so that it also sees such a commit's `folder`, unless that is NULL.
 */
int oc_unpushed_open(git_repository **out, const char *cache, const char *folder);
/* Adds the objects to another repository, which must have the parent. */
int oc_unpushed_copy(const oc_unpushed *unpushed, git_repository *to, oc_arena *arena);
/* Moves the objects into the cache. */
bool oc_unpushed_keep(const oc_unpushed *unpushed, oc_arena *arena);
void oc_unpushed_discard(oc_unpushed *unpushed);
