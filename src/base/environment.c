/* Which of our environment variables a command gets. */
#include "environment.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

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
    OC_EACH (name, names)
        if (strcspn(*name, "=") == len && strncmp(*name, variable, len) == 0)
            return true;
    return false;
}

static bool is_withheld(const char *variable) {
    pthread_mutex_lock(&lock);
    bool found = is_among(variable, withheld);
    pthread_mutex_unlock(&lock);
    return found || is_among(variable, (oc_texts){forge_tokens, OC_COUNT(forge_tokens), 0});
}

char **oc_environment_for(const oc_process *process, oc_arena *arena) {
    oc_texts env = process->env;
    OC_UNSHARE(arena, env);
    for (char **variable = environ; *variable != NULL; variable++)
        if (!is_among(*variable, process->env) &&
            (!is_withheld(*variable) || is_among(*variable, process->pass_env)))
            OC_PUSH(arena, env, *variable);
    OC_PUSH(arena, env, NULL);
    return (char **)env.items;
}
