/* Compares two trees without building a list, so that its cost follows what changed. */
#include <string.h>

#include "library.h"
#include "offsetctl/base/tree.h"

typedef struct {
    git_repository *repo;
    oc_git_change *visit;
    void *context;
    char path[2 * OC_LONGEST_PATH];
} comparison;

static int compare_trees(comparison *c, const git_tree *from, const git_tree *to);

static int compare_folders(comparison *c, const git_tree_entry *old, const git_tree_entry *new) {
    git_tree *from = NULL, *to = NULL;
    int rc = old != NULL ? git_tree_lookup(&from, c->repo, git_tree_entry_id(old)) : 0;
    if (rc == 0 && new != NULL)
        rc = git_tree_lookup(&to, c->repo, git_tree_entry_id(new));
    if (rc == 0)
        rc = compare_trees(c, from, to);
    git_tree_free(from);
    git_tree_free(to);
    return rc;
}

/* Two entries of one name, both folders or both not; one of them may be NULL. */
static int compare_entries(comparison *c, const git_tree_entry *old, const git_tree_entry *new) {
    if (old != NULL && new != NULL &&
        git_tree_entry_filemode(old) == git_tree_entry_filemode(new) &&
        git_oid_equal(git_tree_entry_id(old), git_tree_entry_id(new)))
        return 0;
    const git_tree_entry *either = new != NULL ? new : old;
    bool is_folder = git_tree_entry_type(either) == GIT_OBJECT_TREE;
    size_t len = strlen(c->path), room = sizeof c->path - len;
    snprintf(c->path + len, room, "%s%s", len > 0 ? "/" : "", git_tree_entry_name(either));
    int rc = new != NULL || !is_folder ? c->visit(c->context, c->path, new) : 0;
    if (rc == 0 && is_folder && !oc_path_is_too_deep(c->path))
        rc = compare_folders(c, old, new);
    c->path[len] = '\0';
    return rc;
}

static const git_tree_entry *entry_at(const git_tree *tree, size_t index) {
    return tree != NULL ? git_tree_entry_byindex(tree, index) : NULL;
}

static int compare_trees(comparison *c, const git_tree *from, const git_tree *to) {
    int rc = 0;
    for (size_t i = 0, j = 0; rc == 0;) {
        const git_tree_entry *old = entry_at(from, i), *new = entry_at(to, j);
        if (old == NULL && new == NULL)
            break;
        int order = old == NULL ? 1 : new == NULL ? -1 : git_tree_entry_cmp(old, new);
        rc = compare_entries(c, order <= 0 ? old : NULL, order >= 0 ? new : NULL);
        i += order <= 0;
        j += order >= 0;
    }
    return rc;
}

int oc_git_changes(git_repository *repo, const git_tree *from, const git_tree *to,
                   oc_git_change *visit, void *context) {
    comparison c = {.repo = repo, .visit = visit, .context = context};
    return compare_trees(&c, from, to);
}
