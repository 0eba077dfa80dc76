/* Paths inside a repository. */
#include <string.h>

#include "offsetctl/base/tree.h"

bool oc_path_within(const char **out, const char *folder, const char *relative, oc_arena *arena) {
    if (*relative == '/')
        return false;
    char *rest = oc_format(arena, "%s/%s", folder, relative);
    char *path = oc_alloc(arena, strlen(rest) + 1, 1), *end = path;
    for (const char *part; (part = strsep(&rest, "/")) != NULL;) {
        if (strcmp(part, "..") == 0) {
            if (end == path)
                return false;
            char *slash = strrchr(path, '/');
            end = slash != NULL ? slash : path;
            *end = '\0';
        } else if (*part != '\0' && strcmp(part, ".") != 0) {
            end = stpcpy(stpcpy(end, end > path ? "/" : ""), part);
        }
    }
    *out = path;
    return true;
}

const char *oc_path_folder(oc_arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    return oc_text_slice(arena, path, slash != NULL ? (size_t)(slash - path) : 0);
}

bool oc_path_is_too_deep(const char *path) {
    size_t folders = 0;
    for (const char *at = path; *at != '\0'; at++)
        folders += *at == '/';
    return folders > OC_MOST_FOLDERS || strlen(path) > OC_LONGEST_PATH;
}
