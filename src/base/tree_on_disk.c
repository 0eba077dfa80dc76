/* A folder, seen as the controller would see it once committed: no symlink is followed. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "offsetctl/base/tree.h"

typedef struct {
    oc_tree tree;
    const char *root; /* With a slash at its end. */
} disk_tree;

static const char *on_disk(const oc_tree *tree, const char *path, oc_arena *arena) {
    return oc_format(arena, "%s%s", ((const disk_tree *)tree)->root, path);
}

static int fail_to_read(oc_error *err, const char *path) {
    return oc_fail(err, OC_REASON_SOURCE_FAILED, "cannot read %s: %s", *path != '\0' ? path : ".",
                   strerror(errno));
}

static bool has_git(const char *folder, oc_arena *arena) {
    return access(oc_format(arena, "%s/.git", folder), F_OK) == 0;
}

static int add_entry(oc_tree_entries *out, const oc_tree *tree, const char *path, oc_arena *arena,
                     oc_error *err);

static int add_children(oc_tree_entries *out, const oc_tree *tree, const char *path,
                        oc_arena *arena, oc_error *err) {
    DIR *folder = opendir(on_disk(tree, path, arena));
    if (folder == NULL)
        return fail_to_read(err, path);
    oc_texts children = {0};
    for (const struct dirent *child; (child = readdir(folder)) != NULL;) {
        const char *name = child->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, ".git") != 0)
            OC_PUSH(arena, children,
                    oc_format(arena, "%s%s%s", path, *path != '\0' ? "/" : "", name));
    }
    closedir(folder);
    OC_EACH (child, children)
        if (add_entry(out, tree, *child, arena, err) < 0)
            return -1;
    return 0;
}

static int add_entry(oc_tree_entries *out, const oc_tree *tree, const char *path, oc_arena *arena,
                     oc_error *err) {
    if (oc_path_is_too_deep(path)) {
        OC_PUSH(arena, *out, (oc_tree_entry){path, OC_ENTRY_TOO_DEEP});
        return 0;
    }
    const char *full = on_disk(tree, path, arena);
    struct stat info;
    if (lstat(full, &info) < 0)
        return fail_to_read(err, path);
    if (S_ISDIR(info.st_mode) && (*path == '\0' || !has_git(full, arena)))
        return add_children(out, tree, path, arena, err);
    if (S_ISDIR(info.st_mode))
        OC_PUSH(arena, *out, (oc_tree_entry){path, OC_ENTRY_SUBMODULE});
    else if (S_ISLNK(info.st_mode) || S_ISREG(info.st_mode))
        OC_PUSH(arena, *out,
                (oc_tree_entry){path, S_ISLNK(info.st_mode) ? OC_ENTRY_SYMLINK : OC_ENTRY_FILE});
    return 0;
}

static int list_files(oc_tree_entries *out, const oc_tree *tree, const char *path, oc_arena *arena,
                      oc_error *err) {
    *out = (oc_tree_entries){0};
    int rc = add_entry(out, tree, oc_text_copy(arena, path), arena, err);
    OC_SORT(*out, oc_by_name);
    return rc;
}

/* Opens one part at a time, since O_NOFOLLOW guards only the last. O_NONBLOCK is for a pipe. */
static int open_without_links(const oc_tree *tree, const char *path, oc_arena *arena) {
    int fd = open(((const disk_tree *)tree)->root, O_RDONLY | O_CLOEXEC);
    char *rest = oc_text_slice(arena, path, strlen(path));
    for (const char *part; fd >= 0 && (part = strsep(&rest, "/")) != NULL;) {
        int inner = openat(fd, part, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK),
            failure = errno;
        close(fd);
        fd = inner;
        errno = failure;
    }
    return fd;
}

static int refuse_file(oc_error *err, const char *path) {
    return oc_fail(err, OC_REASON_IO_FAILED, "cannot read %s: %s", path, strerror(errno));
}

static int read_open_file(oc_bytes *out, int fd, const char *path, size_t max_bytes,
                          oc_arena *arena, oc_error *err) {
    struct stat info;
    if (fstat(fd, &info) < 0)
        return refuse_file(err, path);
    if (!S_ISREG(info.st_mode))
        return oc_fail(err, OC_REASON_IO_FAILED, "%s is not a file", path);
    size_t size = (size_t)info.st_size, len = 0;
    if (size > max_bytes)
        return oc_fail(err, OC_REASON_IO_FAILED, "%s is larger than the limit of %s bytes", path,
                       oc_thousands(arena, (int64_t)max_bytes));
    char *data = oc_alloc(arena, size + 1, 1);
    for (ssize_t got = 1; got > 0 && len < size; len += (size_t)got) {
        got = read(fd, data + len, size - len);
        if (got < 0)
            return refuse_file(err, path);
    }
    *out = (oc_bytes){data, len};
    return 0;
}

static int read_file(oc_bytes *out, const oc_tree *tree, const char *path, size_t max_bytes,
                     oc_arena *arena, oc_error *err) {
    int fd = open_without_links(tree, path, arena);
    if (fd < 0 && errno == ELOOP)
        return oc_fail(err, OC_REASON_IO_FAILED,
                       "%s is a symlink, or lies behind one, and symlinks are never followed",
                       path);
    if (fd < 0)
        return refuse_file(err, path);
    int rc = read_open_file(out, fd, path, max_bytes, arena, err);
    close(fd);
    return rc;
}

/* The user's own folders may be symlinks; a file is left as it is, to be judged like any other. */
static int locate(const char **folder, const char **name, const char *path, oc_arena *arena,
                  oc_error *err) {
    struct stat info;
    if (stat(path, &info) < 0)
        return fail_to_read(err, path);
    const char *slash = strrchr(path, '/');
    *name = S_ISDIR(info.st_mode) ? "" : slash != NULL ? slash + 1 : path;
    const char *before = oc_text_slice(arena, path, strlen(path) - strlen(*name));
    char *real = realpath(*before != '\0' ? before : ".", NULL);
    if (real == NULL)
        return fail_to_read(err, path);
    *folder = oc_text_copy(arena, real);
    free(real);
    return 0;
}

int oc_tree_on_disk(const oc_tree **out, const char **root, const char **inside, const char *path,
                    oc_arena *arena, oc_error *err) {
    const char *folder = NULL, *name = NULL;
    if (locate(&folder, &name, path, arena, err) < 0)
        return -1;
    *root = folder;
    while (**root != '\0' && !has_git(*root, arena))
        *root = oc_path_folder(arena, *root);
    if (**root == '\0')
        *root = folder;
    oc_path_within(inside, folder + strlen(*root), name, arena);
    disk_tree *tree = OC_NEW(arena, disk_tree);
    *tree = (disk_tree){{list_files, read_file}, oc_format(arena, "%s/", *root)};
    *out = &tree->tree;
    return 0;
}
