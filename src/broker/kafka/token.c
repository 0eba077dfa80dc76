#include "token.h"

#include <string.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/base/json.h"
#include "offsetctl/base/log.h"
#include "offsetctl/base/secret.h"
#include "offsetctl/base/system.h"

#define LIFE_IF_NOT_SAID (5 * OC_MINUTE)
#define BLANKS " \t\r\n"

/* No message quotes the output, since any part of it may be the token. */
static int refuse_output(oc_error *err) {
    return oc_fail(err, OC_REASON_NOT_AUTHORIZED,
                   "it must print a token, then its expiry in RFC 3339 or epoch milliseconds; or "
                   "JSON with access_token and expires_in");
}

static int parse_response(oc_kafka_token *token, oc_bytes output, oc_error *err) {
    oc_json *json = NULL;
    if (oc_json_parse(&json, output, err) < 0)
        return refuse_output(err);
    token->value = oc_text_copy(token->arena, oc_json_text(oc_json_get(json, "access_token")));
    int64_t seconds = oc_json_int(oc_json_get(json, "expires_in"), LIFE_IF_NOT_SAID / OC_SECOND);
    token->expires = token->fetched + OC_MAX(0, OC_MIN(seconds, INT32_MAX)) * OC_SECOND;
    oc_json_free(json);
    return token->value != NULL ? 0 : refuse_output(err);
}

static int parse_words(oc_kafka_token *token, const char *text, oc_error *err) {
    size_t len = strcspn(text, BLANKS);
    token->value = oc_text_slice(token->arena, text, len);
    const char *expiry = text + len + strspn(text + len, BLANKS);
    expiry = oc_text_slice(token->arena, expiry, strcspn(expiry, "\r\n"));
    token->expires = token->fetched + LIFE_IF_NOT_SAID;
    if (len == 0 || (*expiry != '\0' && oc_time_parse(&token->expires, expiry, err) < 0))
        return refuse_output(err);
    return 0;
}

static int fetch(oc_kafka_token *token, const oc_process *command, oc_error *err) {
    oc_process_result result;
    if (oc_process_run(&result, command, token->arena, err) < 0)
        return -1;
    if (result.status != 0) {
        /* Our error may go into the ledger or a pull request, which its words must not. */
        oc_log(OC_LOG_WARNING, "oauth.exec %s ended with status %d: %s", command->argv.items[0],
               result.status, oc_text_slice(token->arena, result.errors.data, result.errors.len));
        return oc_fail(err, OC_REASON_NOT_AUTHORIZED,
                       "it ended with status %d; the log has its answer", result.status);
    }
    const char *text = oc_text_slice(token->arena, result.out.data, result.out.len);
    text += strspn(text, BLANKS);
    if ((*text == '{' ? parse_response(token, result.out, err) : parse_words(token, text, err)) < 0)
        return -1;
    oc_secret_declare_rotating(token->value);
    if (token->expires <= oc_clock_now())
        return oc_fail(err, OC_REASON_NOT_AUTHORIZED, "its token expired at %s",
                       oc_time_text(token->arena, token->expires));
    return 0;
}

int oc_kafka_token_renew(oc_kafka_token *token, const oc_process *command, oc_error *err) {
    oc_time now = oc_clock_now();
    oc_duration uptime = oc_clock_uptime();
    /* The broker goes by real time and librdkafka by our wall clock, so the greater age counts. */
    oc_duration age = OC_MAX(now - token->fetched, uptime - token->fetched_uptime);
    if (token->value != NULL && age < (token->expires - token->fetched) / 2)
        return 0;
    oc_kafka_token_forget(token);
    *token = (oc_kafka_token){.arena = oc_arena_new(), .fetched = now, .fetched_uptime = uptime};
    if (fetch(token, command, err) == 0)
        return 0;
    oc_kafka_token_forget(token);
    err->reason = OC_REASON_NOT_AUTHORIZED;
    return oc_wrap(err, "oauth.exec %s", command->argv.items[0]);
}

void oc_kafka_token_forget(oc_kafka_token *token) {
    oc_arena_free(token->arena);
    *token = (oc_kafka_token){0};
}
