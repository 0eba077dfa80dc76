#include <string.h>

#include "reading.h"

typedef struct {
    git_oid id;
    git_filemode_t mode;
} node;

static oc_entry_type type_of(git_filemode_t mode) {
    if (mode == GIT_FILEMODE_LINK)
        return OC_ENTRY_SYMLINK;
    return mode == GIT_FILEMODE_COMMIT ? OC_ENTRY_SUBMODULE : OC_ENTRY_FILE;
}

static int refuse(oc_error *err, const char *path, size_t len, const char *why) {
    oc_error_set(err, OC_REASON_IO_FAILED, "%.*s %s", (int)len, path, why);
    return OC_READ_REFUSED;
}

static const char *what_it_is(git_filemode_t mode) {
    if (mode == GIT_FILEMODE_LINK)
        return "is a symlink, and symlinks are not followed";
    if (mode == GIT_FILEMODE_COMMIT)
        return "is a submodule, and submodules are not read";
    return mode == GIT_FILEMODE_TREE ? "is a folder, not a file" : "is a file, not a folder";
}

/* Leaves a mode of 0 if there is no such entry. */
static int step_down(node *at, git_repository *repo, const char *name) {
    git_tree *folder = NULL;
    int rc = git_tree_lookup(&folder, repo, &at->id);
    const git_tree_entry *entry = rc == 0 ? git_tree_entry_byname(folder, name) : NULL;
    *at = entry != NULL ? (node){*git_tree_entry_id(entry), git_tree_entry_filemode(entry)}
                        : (node){0};
    git_tree_free(folder);
    return rc;
}

/* A step at a time, to tell a file that is absent from an object that the cache has lost. */
static int find(node *out, git_repository *repo, const git_oid *commit, const char *path,
                oc_error *err) {
    git_tree *root = NULL;
    int rc = oc_git_tree_of(&root, repo, commit);
    if (rc < 0)
        return rc;
    *out = (node){*git_tree_id(root), GIT_FILEMODE_TREE};
    git_tree_free(root);
    for (const char *rest = path; rc == 0 && *rest != '\0'; rest += *rest == '/') {
        if (out->mode != GIT_FILEMODE_TREE)
            return refuse(err, path, (size_t)(rest - path - 1), what_it_is(out->mode));
        char name[4096];
        size_t len = strcspn(rest, "/");
        snprintf(name, sizeof name, "%.*s", (int)len, rest);
        rest += len;
        rc = step_down(out, repo, name);
        if (rc == 0 && out->mode == GIT_FILEMODE_UNREADABLE)
            return refuse(err, path, strlen(path), "does not exist in the repository");
    }
    return rc;
}

typedef struct {
    oc_tree_entries *entries;
    const char *folder;
    size_t bytes;
    oc_arena *arena;
    oc_error *err;
} listing;

static bool is_under_last_entry(const listing *list, const char *path) {
    const char *last = list->entries->len > 0 ? OC_LAST(*list->entries)->path : NULL;
    return last != NULL && oc_starts_with(path, last) && path[strlen(last)] == '/';
}

static int add_entry(void *context, const char *path, const git_tree_entry *entry) {
    listing *list = context;
    path = oc_format(list->arena, "%s%s%s", list->folder, *list->folder != '\0' ? "/" : "", path);
    list->bytes += strlen(path) + 4 * sizeof(oc_tree_entry);
    if (list->bytes > OC_MOST_LISTING_BYTES) {
        oc_error_set(list->err, OC_REASON_SOURCE_FAILED,
                     "the repository has too many files to list: keep the manifests in a folder of "
                     "their own, and name it in source.path");
        return OC_READ_REFUSED;
    }
    oc_entry_type type =
        oc_path_is_too_deep(path) ? OC_ENTRY_TOO_DEEP : type_of(git_tree_entry_filemode(entry));
    bool is_listed = type == OC_ENTRY_TOO_DEEP ? !is_under_last_entry(list, path)
                                               : git_tree_entry_type(entry) != GIT_OBJECT_TREE;
    if (is_listed)
        OC_PUSH(list->arena, *list->entries, (oc_tree_entry){path, type});
    return 0;
}

/* Git keeps no empty folder, so only the history tells one that was emptied from a typo. */
static int accept_if_emptied(git_repository *repo, const git_oid *commit, const char *path,
                             oc_arena *arena) {
    oc_origin origin = {.file = path};
    int rc = oc_commit_origins(repo, commit, (oc_origins){&origin, 1, 1}, arena);
    return rc == 0 && origin.commit == NULL ? OC_READ_REFUSED : rc;
}

int oc_commit_list(oc_tree_entries *out, git_repository *repo, const git_oid *commit,
                   const char *path, oc_arena *arena, oc_error *err) {
    node found = {0};
    git_tree *folder = NULL;
    *out = (oc_tree_entries){0};
    int rc = find(&found, repo, commit, path, err);
    if (rc == OC_READ_REFUSED && found.mode == GIT_FILEMODE_UNREADABLE)
        return accept_if_emptied(repo, commit, path, arena);
    if (rc == 0 && found.mode != GIT_FILEMODE_TREE)
        OC_PUSH(arena, *out, (oc_tree_entry){oc_text_copy(arena, path), type_of(found.mode)});
    else if (rc == 0)
        rc = git_tree_lookup(&folder, repo, &found.id);
    if (folder != NULL)
        rc = oc_git_changes(repo, NULL, folder, add_entry, &(listing){out, path, 0, arena, err});
    git_tree_free(folder);
    OC_SORT(*out, oc_by_name);
    return rc;
}

int oc_commit_read(oc_bytes *out, git_repository *repo, const git_oid *commit, const char *path,
                   size_t max_bytes, oc_arena *arena, oc_error *err) {
    node found;
    size_t size = 0;
    int rc = find(&found, repo, commit, path, err);
    if (rc != 0)
        return rc;
    if (found.mode != GIT_FILEMODE_BLOB && found.mode != GIT_FILEMODE_BLOB_EXECUTABLE)
        return refuse(err, path, strlen(path), what_it_is(found.mode));
    rc = oc_git_size_of(&size, repo, &found.id);
    if (rc == 0 && size > max_bytes)
        return refuse(err, path, strlen(path),
                      oc_format(arena, "is larger than the limit of %s bytes",
                                oc_thousands(arena, (int64_t)max_bytes)));
    git_blob *blob = NULL;
    if (rc == 0)
        rc = git_blob_lookup(&blob, repo, &found.id);
    if (rc == 0)
        *out = (oc_bytes){oc_text_slice(arena, git_blob_rawcontent(blob), size), size};
    git_blob_free(blob);
    return rc;
}

int oc_commit_as_of(oc_origin *out, git_repository *repo, git_oid at, oc_time then,
                    oc_arena *arena) {
    for (;;) {
        git_commit *commit = NULL;
        int rc = git_commit_lookup(&commit, repo, &at);
        if (rc < 0)
            return rc;
        out->time = OC_MIN(OC_MAX(git_commit_time(commit), 1), UINT32_MAX) * OC_SECOND;
        git_oid parent =
            git_commit_parentcount(commit) > 0 ? *git_commit_parent_id(commit, 0) : (git_oid){0};
        git_commit_free(commit);
        if (out->time <= then)
            break;
        if (git_oid_is_zero(&parent))
            return 0;
        at = parent;
    }
    oc_error absent;
    int rc = find(&(node){0}, repo, &at, out->file, &absent);
    if (rc == 0)
        out->commit = oc_git_id_text(arena, &at);
    return rc == OC_READ_REFUSED ? 0 : rc;
}
