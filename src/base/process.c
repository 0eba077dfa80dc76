/* Runs the operator's commands. A command gets three streams and no secret of ours that it has not
 * asked for. It cannot fill our memory, and it does not outlive us. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/base/system.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static oc_arena *names_arena; /* It lasts as long as the process. */
static oc_texts withheld;

/* A config may well use these in a path. They hold no secret, and most programs need them. */
static const char *ordinary[] = {"HOME", "PATH", "USER", "LOGNAME", "HOSTNAME", "PWD", "TMPDIR"};
/* offsetctl reads these without the config naming them. */
static const char *forge_tokens[] = {"GITHUB_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN"};

void oc_process_withhold(const char *variable) {
    if (oc_texts_have((oc_texts){ordinary, OC_COUNT(ordinary), 0}, variable))
        return;
    pthread_mutex_lock(&lock);
    if (names_arena == NULL)
        names_arena = oc_arena_new();
    if (!oc_texts_have(withheld, variable))
        OC_PUSH(names_arena, withheld, oc_text_copy(names_arena, variable));
    pthread_mutex_unlock(&lock);
}

/* `names` may be bare, or NAME=value as `variable` is. */
static bool is_among(const char *variable, oc_texts names) {
    size_t len = strcspn(variable, "=");
    return OC_ANY(name, names, strcspn(*name, "=") == len && strncmp(*name, variable, len) == 0);
}

static bool is_withheld(const char *variable) {
    pthread_mutex_lock(&lock);
    bool found = is_among(variable, withheld);
    pthread_mutex_unlock(&lock);
    return found || is_among(variable, (oc_texts){forge_tokens, OC_COUNT(forge_tokens), 0});
}

/* The variables that a child gets, with a NULL after them. */
static char **environment_for(const oc_process *process, oc_arena *arena) {
    oc_texts env = process->env;
    OC_UNSHARE(arena, env);
    for (char **variable = environ; *variable != NULL; variable++)
        if (!is_among(*variable, process->env) &&
            (!is_withheld(*variable) || is_among(*variable, process->pass_env)))
            OC_PUSH(arena, env, *variable);
    OC_PUSH(arena, env, NULL);
    return (char **)env.items;
}

enum { STREAMS = 3, OUTPUTS = 2, KEPT_OUTPUT = 64 * 1024, READ_END = 0, WRITE_END = 1 };
/* Other threads may open descriptors between our look at them and the spawn. */
enum { SPARE_DESCRIPTORS = 128 };

typedef struct {
    int pipe[2];
    char *kept;
    size_t len;
} output;

typedef struct {
    pid_t pid;
    int input;
    output outputs[OUTPUTS];
    int lifeline[2];
} child;

static void close_once(int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static int highest_descriptor(void) {
    int64_t highest = 0, number;
    DIR *open = opendir("/proc/self/fd");
    if (open == NULL)
        return (int)sysconf(_SC_OPEN_MAX);
    for (const struct dirent *entry; (entry = readdir(open)) != NULL;)
        if (oc_parse_int(&number, entry->d_name))
            highest = OC_MAX(highest, number);
    closedir(open);
    return (int)highest + SPARE_DESCRIPTORS;
}

/* The child gets a process group of its own, and none of our signal settings. Libraries open
 * descriptors without close-on-exec, so each is closed by name. Returns an errno. */
static int spawn(pid_t *pid, const oc_process *process, const int *streams, oc_arena *arena) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    for (int i = highest_descriptor(); i >= STREAMS; i--)
        posix_spawn_file_actions_addclose(&actions, i);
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
                               environment_for(process, arena));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* When one end of a pipe closes, the kernel signals the owner of the other. So however we die, it
 * kills this process group for us, whichever end it closes first. A group of 0 calls that off. */
static void kill_when_we_die(const int *lifeline, pid_t group) {
    for (int end = READ_END; end <= WRITE_END; end++) {
        fcntl(lifeline[end], F_SETOWN, -group);
        fcntl(lifeline[end], F_SETSIG, SIGKILL);
        fcntl(lifeline[end], F_SETFL, O_ASYNC);
    }
}

/* The input is a file in memory, so that a child that never reads it blocks nobody. Returns an
 * errno. */
static int start(child *c, const oc_process *process, oc_arena *arena) {
    c->input = memfd_create("offsetctl-input", MFD_CLOEXEC);
    if (c->input < 0 || pipe2(c->lifeline, O_CLOEXEC) < 0 ||
        pipe2(c->outputs[0].pipe, O_CLOEXEC) < 0 || pipe2(c->outputs[1].pipe, O_CLOEXEC) < 0)
        return errno;
    oc_bytes input = process->input;
    if (input.len > 0 && pwrite(c->input, input.data, input.len, 0) != (ssize_t)input.len)
        return ENOSPC;
    int streams[STREAMS] = {c->input, c->outputs[0].pipe[WRITE_END], c->outputs[1].pipe[WRITE_END]};
    int failure = spawn(&c->pid, process, streams, arena);
    if (failure == 0)
        kill_when_we_die(c->lifeline, c->pid);
    for (int i = 0; i < OUTPUTS; i++)
        close_once(&c->outputs[i].pipe[WRITE_END]);
    return failure;
}

/* Takes what each pipe holds, once one has something or `patience` has passed. */
static void read_outputs(child *c, oc_duration patience, oc_arena *arena) {
    struct pollfd ready[OUTPUTS];
    for (int i = 0; i < OUTPUTS; i++)
        ready[i] = (struct pollfd){.fd = c->outputs[i].pipe[READ_END], .events = POLLIN};
    poll(ready, OUTPUTS, (int)patience);
    for (int i = 0; i < OUTPUTS; i++) {
        output *out = &c->outputs[i];
        char piece[KEPT_OUTPUT];
        ssize_t got = ready[i].revents != 0 ? read(ready[i].fd, piece, sizeof piece) : -1;
        if (got == 0)
            close_once(&out->pipe[READ_END]);
        if (got <= 0)
            continue;
        if (out->kept == NULL)
            out->kept = oc_alloc(arena, KEPT_OUTPUT + 1, 1);
        size_t used = OC_MIN((size_t)got, KEPT_OUTPUT - out->len);
        memcpy(out->kept + out->len, piece, used);
        out->len += used;
    }
}

/* Returns an errno, which is ETIMEDOUT if the child had to be killed. */
static int await_exit(int *status, child *c, oc_duration timeout, oc_arena *arena) {
    oc_duration started = oc_clock_uptime();
    for (pid_t ended; (ended = waitpid(c->pid, status, WNOHANG)) != c->pid;) {
        if (ended < 0)
            return errno;
        oc_duration waited = oc_clock_uptime() - started;
        if (waited >= timeout) {
            kill(-c->pid, SIGKILL);
            waitpid(c->pid, status, 0);
            return ETIMEDOUT;
        }
        read_outputs(c, OC_MIN(1 + waited / 10, 50), arena);
    }
    read_outputs(c, 0, arena); /* Its last words... */
    read_outputs(c, 0, arena); /* ...and the ends of the pipes. */
    return 0;
}

/* A daemon that the child has left behind would die of its next write to a pipe with no reader.
 * This reader lasts as long as the daemon does, even after we have gone. */
static void discard_the_rest(int pipe, oc_arena *arena) {
    const char *argv[] = {"/bin/sh", "-c", "exec 3<&0 >/dev/null 2>&1; cat <&3 &"};
    oc_process reader = {.argv = {argv, OC_COUNT(argv), 0}};
    pid_t pid;
    if (spawn(&pid, &reader, (int[STREAMS]){pipe, pipe, pipe}, arena) == 0)
        waitpid(pid, NULL, 0);
}

static oc_bytes kept(const output *out) {
    return (oc_bytes){out->kept != NULL ? out->kept : "", out->len};
}

int oc_process_run(oc_process_result *out, const oc_process *process, oc_arena *arena,
                   oc_error *err) {
    OC_ASSERT(process->argv.len > 0);
    child c = {.lifeline = {-1, -1}, .outputs = {{.pipe = {-1, -1}}, {.pipe = {-1, -1}}}};
    int status = 0, failure = start(&c, process, arena);
    if (failure == 0) {
        failure = await_exit(&status, &c, process->timeout, arena);
        kill_when_we_die(c.lifeline, 0);
    }
    for (int i = 0; i < OUTPUTS; i++) {
        if (failure == 0 && c.outputs[i].pipe[READ_END] >= 0)
            discard_the_rest(c.outputs[i].pipe[READ_END], arena);
        close_once(&c.outputs[i].pipe[READ_END]);
        close_once(&c.outputs[i].pipe[WRITE_END]);
    }
    close_once(&c.lifeline[READ_END]);
    close_once(&c.lifeline[WRITE_END]);
    close_once(&c.input);
    const char *program = process->argv.items[0];
    if (failure == ETIMEDOUT)
        return oc_fail(err, OC_REASON_TIMED_OUT, "%s did not finish within %s", program,
                       oc_duration_text(arena, process->timeout));
    if (failure != 0)
        return oc_fail(err, OC_REASON_IO_FAILED, "cannot run %s: %s", program, strerror(failure));
    *out = (oc_process_result){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                               kept(&c.outputs[0]), kept(&c.outputs[1])};
    return 0;
}
