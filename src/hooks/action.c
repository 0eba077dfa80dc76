#include "offsetctl/hooks.h"

#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "offsetctl/base/log.h"
#include "offsetctl/base/secret.h"
#include "offsetctl/base/system.h"

enum { LONGEST_QUOTE = 300 };

#define SEE_THE_LOG "; the log has its answer"

/* What it printed. Masked before it is cut, so that no half of a secret is left. */
static const char *quote_output(const oc_process_result *result, oc_arena *arena) {
    oc_bytes said = result->errors.len > 0 ? result->errors : result->out;
    while (said.len > 0 && strchr(" \r\n", said.data[said.len - 1]) != NULL)
        said.len--;
    char *text = oc_text_slice(arena, said.data, said.len);
    oc_secret_mask(text);
    return oc_text_clean(arena, text, LONGEST_QUOTE);
}

static int run_command(oc_action_failure *failure, const oc_action *action, oc_arena *arena,
                       oc_error *err) {
    oc_process process = {.argv = action->config->exec,
                          .pass_env = action->config->pass_env,
                          .input = action->body,
                          .timeout = action->timeout};
    OC_EACH (variable, action->variables)
        OC_PUSH(arena, process.env, oc_format(arena, "%s=%s", variable->key, variable->value));
    oc_process_result result;
    if (oc_process_run(&result, &process, arena, err) < 0) {
        failure->worth_retrying = err->reason == OC_REASON_TIMED_OUT;
        return -1;
    }
    if (result.status == 0)
        return 0;
    failure->worth_retrying = result.status == EX_TEMPFAIL;
    const char *program = process.argv.items[0], *said = quote_output(&result, arena);
    if (*said != '\0')
        oc_log(OC_LOG_WARNING, "%s exited with status %d: %s", program, result.status, said);
    return oc_fail(err, OC_REASON_HOOK_FAILED, "%s exited with status %d%s", program, result.status,
                   *said != '\0' ? SEE_THE_LOG : "");
}

static int post(oc_action_failure *failure, const oc_action *action, oc_http *http, oc_arena *arena,
                oc_error *err) {
    const oc_action_config *config = action->config;
    oc_http_request request = {.method = "POST",
                               .url = config->url,
                               .headers = config->headers,
                               .body = action->body,
                               .ca_file = config->ca_file,
                               .timeout = action->timeout};
    OC_UNSHARE(arena, request.headers);
    OC_EACH (header, action->headers)
        if (oc_http_header(config->headers, header->key) == NULL)
            OC_PUSH(arena, request.headers, *header);
    oc_http_response response;
    int rc = oc_http_send(&response, http, &request, arena, err);
    *failure = (oc_action_failure){response.worth_retrying, response.retry_after};
    if (rc < 0 || response.status / 100 == 2)
        return rc;
    if (response.body.len > 0)
        oc_log(OC_LOG_WARNING, "%s answered %s", oc_url_origin(arena, config->url),
               oc_http_describe_for(arena, &response, config->url));
    return oc_fail(err, OC_REASON_HOOK_FAILED, "HTTP %d%s", response.status,
                   response.body.len > 0 ? SEE_THE_LOG : "");
}

int oc_action_run(oc_action_failure *failure, const oc_action *action, oc_http *http,
                  oc_arena *arena, oc_error *err) {
    oc_action_failure found = {0};
    int rc = action->config->url != NULL ? post(&found, action, http, arena, err)
                                         : run_command(&found, action, arena, err);
    if (rc < 0)
        err->reason = OC_REASON_HOOK_FAILED;
    if (failure != NULL)
        *failure = found;
    return rc;
}

static bool is_on_path(const char *program, oc_arena *arena) {
    const char *path = getenv("PATH");
    char *rest = oc_format(arena, "%s", path != NULL ? path : "/bin:/usr/bin");
    for (const char *folder; (folder = strsep(&rest, ":")) != NULL;)
        if (access(oc_format(arena, "%s/%s", *folder != '\0' ? folder : ".", program), X_OK) == 0)
            return true;
    return false;
}

int oc_action_check(const oc_action_config *config, oc_arena *arena, oc_error *err) {
    if (config->url != NULL)
        return 0;
    const char *program = config->exec.items[0];
    if (strchr(program, '/') != NULL ? access(program, X_OK) == 0 : is_on_path(program, arena))
        return 0;
    return oc_fail(err, OC_REASON_HOOK_FAILED, "%s is not found, or not executable", program);
}
