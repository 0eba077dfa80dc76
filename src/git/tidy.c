/* libgit2 has no gc, and each fetch or commit adds a pack. */
#include <git2/sys/odb_backend.h>
#include <malloc.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "files.h"
#include "mirror.h"
#include "offsetctl/base/log.h"

enum {
    MOST_SMALL_PACKS = 24,
    LARGE_PACK = 2 * 1024 * 1024, /* Never merged again, so a merge stays quick as history grows. */
    ABANDONED_SECONDS = 6 * 3600
};

typedef struct {
    const char *stem; /* Its path without an extension. */
    int64_t size;
} pack;
typedef OC_VEC(pack) packs;

static void remove_if_abandoned(const char *path) {
    struct stat info;
    if (lstat(path, &info) == 0 && info.st_mtime < time(NULL) - ABANDONED_SECONDS)
        oc_path_remove(path);
}

static packs list_small_packs(oc_arena *arena, const char *folder) {
    packs small = {0};
    oc_texts names = oc_folder_list(arena, folder);
    OC_EACH (name, names) {
        const char *path = oc_format(arena, "%s/%s", folder, *name);
        const char *stem = oc_format(arena, "%s/%.*s", folder, (int)strcspn(*name, "."), *name);
        struct stat info;
        if (access(oc_format(arena, "%s.idx", stem), F_OK) < 0)
            remove_if_abandoned(path);
        else if (oc_ends_with(path, ".pack") && stat(path, &info) == 0 && info.st_size < LARGE_PACK)
            OC_PUSH(arena, small, (pack){stem, info.st_size});
    }
    return small;
}

static int by_size(const void *a, const void *b) {
    int64_t left = ((const pack *)a)->size, right = ((const pack *)b)->size;
    return (left > right) - (left < right);
}

/* Leaves out each pack that outweighs all smaller ones, so an object is rewritten few times. */
static packs worth_merging(packs small) {
    OC_SORT(small, by_size);
    int64_t total = 0;
    size_t count = 0;
    for (size_t i = 0; i < small.len && total < 2 * LARGE_PACK; total += small.items[i++].size)
        if (small.items[i].size <= total)
            count = i + 1;
    small.len = count;
    return small;
}

static int open_packs(git_odb **out, packs chosen, oc_arena *arena) {
    int rc = git_odb_new(out);
    for (size_t i = 0; rc == 0 && i < chosen.len; i++) {
        git_odb_backend *backend = NULL;
        rc = git_odb_backend_one_pack(&backend, oc_format(arena, "%s.idx", chosen.items[i].stem));
        if (rc == 0)
            rc = git_odb_add_backend(*out, backend, 1);
    }
    return rc;
}

static int insert_object(const git_oid *id, void *builder) {
    return git_packbuilder_insert(builder, id, NULL);
}

/* The stem of the new pack, or NULL. */
static const char *merge(packs chosen, const char *folder, oc_arena *arena) {
    git_odb *odb = NULL;
    git_repository *repo = NULL;
    git_packbuilder *builder = NULL;
    const char *stem = NULL;
    if (open_packs(&odb, chosen, arena) == 0 && git_repository_wrap_odb(&repo, odb) == 0 &&
        git_packbuilder_new(&builder, repo) == 0 &&
        git_odb_foreach(odb, insert_object, builder) == 0 &&
        git_packbuilder_write(builder, folder, 0, NULL, NULL) == 0)
        stem = oc_format(arena, "%s/pack-%s", folder, git_packbuilder_name(builder));
    else /* Most likely another process has merged them meanwhile. */
        oc_log(OC_LOG_DEBUG, "cannot merge the packs in %s: %s", folder, oc_git_message());
    git_packbuilder_free(builder);
    git_repository_free(repo);
    git_odb_free(odb);
    malloc_trim(0);
    return stem;
}

static void replace_packs(packs chosen, const char *folder, oc_arena *arena) {
    const char *merged = merge(chosen, folder, arena);
    OC_EACH (old, chosen) {
        if (merged != NULL && strcmp(old->stem, merged) != 0) {
            unlink(oc_format(arena, "%s.idx", old->stem));
            unlink(oc_format(arena, "%s.pack", old->stem));
        }
    }
}

void oc_mirror_tidy(const oc_mirror *mirror) {
    oc_arena *arena = oc_arena_new();
    oc_texts leftovers = oc_folder_list(arena, mirror->scratch);
    OC_EACH (name, leftovers)
        remove_if_abandoned(oc_format(arena, "%s/%s", mirror->scratch, *name));
    const char *folder = oc_format(arena, "%s/objects/pack", mirror->path);
    packs small = list_small_packs(arena, folder);
    if (small.len > MOST_SMALL_PACKS)
        replace_packs(worth_merging(small), folder, arena);
    oc_arena_free(arena);
}
