#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files.h"
#include "offsetctl/base/crypto.h"
#include "offsetctl/base/system.h"
#include "remote.h"

enum { LARGEST_KNOWN_HOSTS = 16 * 1024 * 1024, SHORTEST_KEY = 20 };

static pthread_mutex_t settings_lock = PTHREAD_MUTEX_INITIALIZER;

static int load_ca_file(oc_remote *remote, oc_error *err) {
    const char *path = remote->settings->ca_file;
    if (path == NULL)
        path = oc_system_ca_file();
    if (path == NULL)
        return 0;
    struct stat info;
    int64_t stamp = stat(path, &info) == 0 ? info.st_ctime + info.st_size + 1 : -1;
    if (stamp != remote->ca_stamp &&
        git_libgit2_opts(GIT_OPT_SET_SSL_CERT_LOCATIONS, path, NULL) < 0)
        return oc_fail(err, remote->role.failure, "cannot load CA certificates from %s: %s", path,
                       stamp < 0 ? "there is no such file" : "it must be a readable PEM file");
    remote->ca_stamp = stamp;
    return 0;
}

typedef struct {
    const char *hosts, *type, *key;
} host_key;

typedef struct {
    OC_VEC(host_key) keys;
    oc_texts revoked;
} known_hosts;

static void read_line(known_hosts *known, char *line, oc_arena *arena) {
    const char *words[4] = {0};
    char *rest = NULL;
    for (size_t i = 0; i < OC_COUNT(words); i++)
        words[i] = strtok_r(i == 0 ? line : NULL, " \t\r", &rest);
    if (words[0] == NULL || words[2] == NULL || *words[0] == '#')
        return;
    if (strcmp(words[0], "@revoked") == 0)
        OC_PUSH(arena, known->revoked, words[3]);
    else if (*words[0] != '@' && strlen(words[2]) >= SHORTEST_KEY)
        OC_PUSH(arena, known->keys, (host_key){words[0], words[1], words[2]});
}

static int read_known_hosts(known_hosts *known, const char *path, oc_arena *arena, oc_error *err) {
    oc_bytes content;
    if (oc_file_read_text(&content, path, LARGEST_KNOWN_HOSTS, arena, err) < 0)
        return -1;
    char *rest = (char *)content.data;
    for (char *line; (line = strsep(&rest, "\n")) != NULL;)
        read_line(known, line, arena);
    return 0;
}

/* libssh2 accepts a revoked key that is also listed plainly, and fails on one malformed line. */
static const char *usable_lines(const known_hosts *known, oc_arena *arena) {
    oc_capture capture;
    FILE *out = oc_capture_begin(&capture);
    OC_EACH (entry, known->keys)
        if (!oc_texts_have(known->revoked, entry->key))
            fprintf(out, "%s %s %s\n", entry->hosts, entry->type, entry->key);
    return oc_capture_end(&capture, arena).data;
}

static void add_known_hosts_files(oc_texts *paths, const oc_remote_config *settings,
                                  oc_arena *arena) {
    oc_address address;
    oc_error ignored;
    if (settings->url == NULL || oc_address_parse(&address, settings->url, arena, &ignored) < 0 ||
        address.transport != OC_VIA_SSH)
        return;
    if (settings->known_hosts_file != NULL) {
        oc_texts_add(paths, settings->known_hosts_file, arena);
        return;
    }
    const char *home = getenv("HOME");
    const char *usual[] = {oc_format(arena, "%s/.ssh/known_hosts", home != NULL ? home : ""),
                           "/etc/ssh/ssh_known_hosts"};
    for (size_t i = 0; i < OC_COUNT(usual); i++)
        if (access(usual[i], R_OK) == 0)
            oc_texts_add(paths, usual[i], arena);
}

/* libgit2 reads only HOME/.ssh/known_hosts, so it gets a home in the cache. */
static int load_known_hosts(const oc_git_settings *git, oc_arena *arena, oc_error *err) {
    oc_texts paths = {0};
    add_known_hosts_files(&paths, git->source, arena);
    add_known_hosts_files(&paths, git->state, arena);
    if (git->snapshots != NULL)
        add_known_hosts_files(&paths, git->snapshots, arena);
    known_hosts known = {0};
    OC_EACH (path, paths)
        if (read_known_hosts(&known, *path, arena, err) < 0)
            return -1;
    oc_bytes names = oc_bytes_of(oc_texts_join(arena, paths, paths.len));
    const char *home =
        oc_format(arena, "%s/ssh-%.16s", git->cache_dir, oc_hex(arena, oc_sha256(arena, names)));
    const char *folder = oc_format(arena, "%s/.ssh", home);
    /* It is set only when it changes, since a connection on another thread may be reading it. */
    git_buf current = {0};
    git_libgit2_opts(GIT_OPT_GET_HOMEDIR, &current);
    if (!oc_text_equal(current.ptr, home))
        git_libgit2_opts(GIT_OPT_SET_HOMEDIR, home);
    git_buf_dispose(&current);
    return oc_file_replace(oc_format(arena, "%s/known_hosts", folder), usable_lines(&known, arena),
                           folder, err);
}

int oc_trust_prepare(oc_remote *remote, oc_arena *arena, oc_error *err) {
    /* The task's deadline comes first; these end a thread that it has left behind. */
    int millis = (int)OC_MIN(remote->git.timeout + OC_SECOND, OC_DAY), rc = 0;
    pthread_mutex_lock(&settings_lock);
    int current = 0;
    git_libgit2_opts(GIT_OPT_GET_SERVER_TIMEOUT, &current);
    if (current != millis) {
        git_libgit2_opts(GIT_OPT_SET_SERVER_CONNECT_TIMEOUT, millis);
        git_libgit2_opts(GIT_OPT_SET_SERVER_TIMEOUT, millis);
    }
    oc_transport via = remote->address.transport;
    if (via == OC_VIA_TLS || via == OC_VIA_PLAIN) /* http may redirect to https. */
        oc_git_load_default_cas();
    if (via == OC_VIA_TLS)
        rc = load_ca_file(remote, err);
    else if (via == OC_VIA_SSH)
        rc = load_known_hosts(&remote->git, arena, err);
    pthread_mutex_unlock(&settings_lock);
    if (rc < 0)
        err->reason = remote->role.failure;
    return rc;
}
