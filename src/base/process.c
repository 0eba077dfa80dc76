#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "offsetctl/clock.h"
#include "offsetctl/system.h"

enum { STREAMS = 3, KEPT_OUTPUT = 64 * 1024 };

static bool is_overridden(const char *variable, oc_texts env) {
    OC_EACH (added, env)
        if (strncmp(*added, variable, strcspn(*added, "=") + 1) == 0)
            return true;
    return false;
}

static char **environment(oc_texts env, oc_arena *arena) {
    OC_UNSHARE(arena, env);
    oc_texts added = env;
    for (char **variable = environ; *variable != NULL; variable++)
        if (!is_overridden(*variable, added))
            OC_PUSH(arena, env, *variable);
    OC_PUSH(arena, env, NULL);
    return (char **)env.items;
}

/* The child gets a process group of its own, and none of our signal settings. Returns an errno. */
static int spawn(pid_t *pid, const oc_process *process, const int *streams, oc_arena *arena) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    oc_texts argv = process->argv;
    OC_UNSHARE(arena, argv);
    OC_PUSH(arena, argv, NULL);
    int failure = posix_spawnp(pid, argv.items[0], &actions, &attributes, (char **)argv.items,
                               environment(process->env, arena));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static bool await_exit(int *status, pid_t pid, oc_duration timeout) {
    oc_duration started = oc_clock_uptime();
    while (waitpid(pid, status, WNOHANG) == 0) {
        oc_duration waited = oc_clock_uptime() - started;
        if (waited >= timeout) {
            kill(-pid, SIGKILL);
            waitpid(pid, status, 0);
            return false;
        }
        oc_clock_sleep(OC_MIN(1 + waited / 10, 50));
    }
    return true;
}

static oc_bytes read_start(int stream, oc_arena *arena) {
    OC_ASSERT(stream >= 0);
    off_t size = lseek(stream, 0, SEEK_END);
    size_t len = (size_t)OC_MIN(OC_MAX(size, 0), KEPT_OUTPUT);
    char *data = oc_alloc(arena, len + 1, 1);
    ssize_t got = pread(stream, data, len, 0);
    return (oc_bytes){data, (size_t)OC_MAX(got, 0)};
}

/* Files in memory rather than pipes: nothing can fill up and block, and a daemon that the child
 * leaves behind can go on writing after we have gone. Returns an errno. */
static int open_streams(int *streams, oc_bytes input) {
    for (int i = 0; i < STREAMS; i++) {
        streams[i] = memfd_create("offsetctl-child", MFD_CLOEXEC);
        if (streams[i] < 0)
            return errno;
    }
    if (input.len > 0 && pwrite(streams[0], input.data, input.len, 0) != (ssize_t)input.len)
        return ENOSPC;
    return 0;
}

int oc_process_run(oc_process_result *out, const oc_process *process, oc_arena *arena,
                   oc_error *err) {
    OC_ASSERT(process->argv.len > 0);
    const char *program = process->argv.items[0];
    int streams[STREAMS] = {-1, -1, -1}, status = 0, rc = 0;
    pid_t pid = 0;
    int failure = open_streams(streams, process->input);
    if (failure == 0)
        failure = spawn(&pid, process, streams, arena);
    if (failure != 0)
        rc = oc_fail(err, OC_REASON_IO_FAILED, "cannot run %s: %s", program, strerror(failure));
    else if (!await_exit(&status, pid, process->timeout))
        rc = oc_fail(err, OC_REASON_TIMED_OUT, "%s did not finish within %s", program,
                     oc_duration_text(arena, process->timeout));
    else
        *out = (oc_process_result){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                                   read_start(streams[1], arena), read_start(streams[2], arena)};
    for (int i = 0; i < STREAMS; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return rc;
}
