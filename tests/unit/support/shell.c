#include "shell.h"

#include <stdlib.h>

#include "offsetctl/base/system.h"

const char *test_folder;

int test_folder_open(void **state) {
    test_arena_open(state);
    const char *parent = getenv("TMPDIR");
    test_folder =
        mkdtemp(oc_format(test_arena, "%s/offsetctl-XXXXXX", parent != NULL ? parent : "/tmp"));
    return test_folder != NULL ? 0 : -1;
}

int test_folder_close(void **state) {
    shell("rm -rf '%s'", test_folder);
    return test_arena_close(state);
}

const char *shell(const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *script = oc_vformat(test_arena, format, args);
    va_end(args);
    const char *argv[] = {"bash", "-ec",
                          oc_format(test_arena, "PROJECT=$PWD; cd '%s'; %s", test_folder, script)};
    const char *env[] = {"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
                         "GIT_AUTHOR_NAME=Team",        "GIT_AUTHOR_EMAIL=team@example.com",
                         "GIT_COMMITTER_NAME=Team",     "GIT_COMMITTER_EMAIL=team@example.com"};
    oc_process process = {.argv = {argv, OC_COUNT(argv), 0},
                          .env = {env, OC_COUNT(env), 0},
                          .timeout = 2 * OC_MINUTE};
    oc_process_result result;
    oc_error err;
    assert_succeeds(oc_process_run(&result, &process, test_arena, &err), &err);
    if (result.status != 0)
        fail_msg("%s: %s", script, result.errors.data);
    size_t len = result.out.len;
    return oc_text_slice(test_arena, result.out.data,
                         len - (len > 0 && result.out.data[len - 1] == '\n'));
}

oc_config *config_for_remote(const char *remote, const char *cache) {
    oc_config *config = OC_NEW(test_arena, oc_config);
    config->source.url = oc_format(test_arena, "%s/%s", test_folder, remote);
    config->state = (oc_remote_config){.url = config->source.url, .branch = "offsetctl/state"};
    config->cache_dir = oc_format(test_arena, "%s/%s", test_folder, cache);
    config->timeout = OC_MINUTE;
    return config;
}

void assert_succeeds(int rc, const oc_error *err) {
    if (rc != 0)
        fail_msg("%s", err->message);
}

void assert_fails(int rc, const oc_error *err, oc_reason reason, const char *part) {
    if (rc == 0)
        fail_msg("it succeeded, and should have said \"%s\"", part);
    assert_contains(err->message, part);
    assert_string_equal(oc_reason_name(err->reason), oc_reason_name(reason));
}
