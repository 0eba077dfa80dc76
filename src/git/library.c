#include "library.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "offsetctl/base/crypto.h"
#include "offsetctl/git.h"

#define MIB ((size_t)1024 * 1024)

static void start_once(void) {
    int users = git_libgit2_init();
    OC_ASSERT(users > 0);
    /* The user's own settings, such as url.*.insteadOf, must not redirect the ledger. */
    git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_SYSTEM, "");
    git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_XDG, "");
    git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_GLOBAL, "");
    /* Nothing that a repository's config names is ever run, and a CI checkout often belongs to
     * another user. */
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 1);
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_FILE_LIMIT, (size_t)64);
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_SIZE, 2 * MIB);
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, 16 * MIB);
    git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, (ssize_t)(4 * MIB));
    /* Or a large folder would be parsed again for each file that is read from it. */
    git_libgit2_opts(GIT_OPT_SET_CACHE_OBJECT_LIMIT, GIT_OBJECT_TREE, 4 * MIB);
}

void oc_git_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
}

static bool lacks_default_cas;

/* libgit2 would parse OpenSSL's default bundle of CAs, which takes a quarter of a small plan. */
void oc_git_start_early(void) {
    static const char name[] = "SSL_CERT_FILE";
    oc_arena *scratch = oc_arena_new();
    const char *chosen = oc_text_copy(scratch, getenv(name));
    setenv(name, "/dev/null", true);
    oc_git_start();
    lacks_default_cas = true;
    if (chosen != NULL)
        setenv(name, chosen, true);
    else
        unsetenv(name);
    oc_arena_free(scratch);
}

void oc_git_load_default_cas(void) {
    if (lacks_default_cas && access(oc_openssl_ca_file(), R_OK) == 0)
        git_libgit2_opts(GIT_OPT_SET_SSL_CERT_LOCATIONS, oc_openssl_ca_file(), NULL);
    lacks_default_cas = false;
}

const char *oc_git_message(void) {
    return git_error_last()->message;
}

const char *oc_git_library_version(void) {
    static _Thread_local char text[40];
    int major = 0, minor = 0, patch = 0;
    git_libgit2_version(&major, &minor, &patch);
    snprintf(text, sizeof text, "%d.%d.%d", major, minor, patch);
    return text;
}

const char *oc_git_id_text(oc_arena *arena, const git_oid *id) {
    return oc_text_copy(arena, git_oid_tostr_s(id));
}

bool oc_git_id_parse(git_oid *out, const char *text) {
    return strlen(text) == GIT_OID_SHA1_HEXSIZE && git_oid_fromstr(out, text) == 0;
}

int oc_git_open(git_repository **out, const char *path, bool search, oc_error *err) {
    unsigned flags = search ? GIT_REPOSITORY_OPEN_CROSS_FS : GIT_REPOSITORY_OPEN_NO_SEARCH;
    int rc = git_repository_open_ext(out, path, flags, NULL);
    if (rc == 0)
        return 0;
    const char *why = oc_git_message();
    if (rc == GIT_ENOTFOUND)
        why = search ? "it is not inside a git repository" : "there is no git repository there";
    else if (strstr(why, "sha256") != NULL)
        why = "SHA-256 repositories are not supported; use one made with --object-format=sha1";
    else if (strstr(why, "refstorage") != NULL)
        why = "reftable is not supported; run `git refs migrate --ref-format=files` in it";
    return oc_fail(err, OC_REASON_SOURCE_FAILED, "cannot open %s: %s", path, why);
}

int oc_git_tree_of(git_tree **out, git_repository *repo, const git_oid *commit) {
    git_commit *found = NULL;
    int rc = git_commit_lookup(&found, repo, commit);
    if (rc == 0)
        rc = git_commit_tree(out, found);
    git_commit_free(found);
    return rc;
}

int oc_git_size_of(size_t *out, git_repository *repo, const git_oid *object) {
    git_odb *odb = NULL;
    git_object_t type;
    int rc = git_repository_odb(&odb, repo);
    if (rc == 0)
        rc = git_odb_read_header(out, &type, odb, object);
    git_odb_free(odb);
    return rc;
}

int oc_git_history_has(bool *out, git_repository *repo, const git_oid *tip, const git_oid *wanted) {
    git_revwalk *walk = NULL;
    git_oid at;
    *out = false;
    int rc = git_revwalk_new(&walk, repo);
    if (rc == 0)
        rc = git_revwalk_push(walk, tip);
    while (rc == 0 && !*out && (rc = git_revwalk_next(&at, walk)) == 0)
        *out = git_oid_equal(&at, wanted);
    git_revwalk_free(walk);
    return rc == GIT_ITEROVER ? 0 : rc;
}
