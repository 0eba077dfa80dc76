/* A tree gives the files of a manifest repository, whether they come from a git commit, a folder on
 * disk or memory. A path is relative to the repository's root and has no "." or ".." in it. The
 * root itself is "". */
#pragma once

#include "offsetctl/base/error.h"
#include "offsetctl/base/text.h"

typedef enum {
    OC_ENTRY_FILE,
    OC_ENTRY_SYMLINK,
    OC_ENTRY_SUBMODULE,
    OC_ENTRY_TOO_DEEP /* A file or folder past the limits below. Nothing under it is listed. */
} oc_entry_type;

/* docs/manifests.md states these. */
enum { OC_MOST_FOLDERS = 256, OC_LONGEST_PATH = 2048, OC_MOST_LISTING_BYTES = 24 * 1024 * 1024 };
bool oc_path_is_too_deep(const char *path);

typedef struct {
    const char *path;
    oc_entry_type type;
} oc_tree_entry;
typedef OC_VEC(oc_tree_entry) oc_tree_entries;

typedef struct oc_tree oc_tree;
struct oc_tree {
    /* Everything at or below `path`, sorted. A path that does not exist is an error,
     * unless git shows that it once did: a folder goes with its last file. */
    int (*list)(oc_tree_entries *out, const oc_tree *tree, const char *path, oc_arena *arena,
                oc_error *err);
    /* One regular file, with a NUL after it. Follows no symlink, in any part of the path, and
     * refuses a file over `max_bytes` before loading it. IoFailed is about that file, and any
     * other reason means that the tree itself could not be read. */
    int (*read)(oc_bytes *out, const oc_tree *tree, const char *path, size_t max_bytes,
                oc_arena *arena, oc_error *err);
};

/* The tree on disk that holds `path`, a file or folder. Its root is the enclosing git work tree,
 * else that folder; *inside is `path` within it. */
int oc_tree_on_disk(const oc_tree **out, const char **root, const char **inside, const char *path,
                    oc_arena *arena, oc_error *err);

typedef struct {
    const char *path;
    oc_bytes content;
} oc_memory_file;
/* A tree that borrows `files`. */
const oc_tree *oc_tree_in_memory(const oc_memory_file *files, size_t count, oc_arena *arena);

/* `relative` as seen from `folder`, without "." and "..". False if it leaves the repository. */
bool oc_path_within(const char **out, const char *folder, const char *relative, oc_arena *arena);
/* All before the last slash; "" if there is none. */
const char *oc_path_folder(oc_arena *arena, const char *path);
