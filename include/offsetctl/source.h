/* The manifest repository in git. The simulation links its own version of this module. One thread
 * at a time. Errors are SourceFailed, or InvalidConfig. */
#pragma once

#include "offsetctl/config.h"

typedef struct oc_source oc_source;

/* config->source, through the cache. Touches no network, and borrows `config` until it is freed. */
int oc_source_open(oc_source **out, const oc_config *config, oc_error *err);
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

const char *oc_git_library_version(void);
