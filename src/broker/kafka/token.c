#include "token.h"

#include <string.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/base/crypto.h"
#include "offsetctl/base/json.h"
#include "offsetctl/base/log.h"
#include "offsetctl/base/secret.h"
#include "offsetctl/base/system.h"
#include "offsetctl/net.h"
#include "settings.h"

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

static int run_command(oc_kafka_token *token, const oc_process *command, oc_error *err) {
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
    return *text == '{' ? parse_response(token, result.out, err) : parse_words(token, text, err);
}

/* The client-credentials flow, with the request that librdkafka sends for its own token. */
static int ask_endpoint(oc_kafka_token *token, oc_properties settings, oc_duration timeout,
                        oc_error *err) {
    oc_arena *arena = token->arena;
    const char *scope = oc_properties_get(settings, "sasl.oauthbearer.scope");
    const char *client =
        oc_format(arena, "%s:%s", oc_kafka_setting_or(settings, "sasl.oauthbearer.client.id", ""),
                  oc_kafka_setting_or(settings, "sasl.oauthbearer.client.secret", ""));
    oc_property headers[] = {
        {"Authorization", oc_format(arena, "Basic %s", oc_base64(arena, oc_bytes_of(client)))},
        {"Content-Type", "application/x-www-form-urlencoded"},
        {"Accept", "application/json"}};
    oc_http_request request = {
        .method = "POST",
        .url = oc_kafka_setting_or(settings, "sasl.oauthbearer.token.endpoint.url", ""),
        .headers = {headers, OC_COUNT(headers), OC_COUNT(headers)},
        .body = oc_bytes_of(oc_format(arena, "grant_type=client_credentials%s%s",
                                      scope != NULL ? "&scope=" : "", scope != NULL ? scope : "")),
        .ca_file = oc_properties_get(settings, "https.ca.location"),
        .timeout = timeout};
    oc_http_response response;
    oc_http *http = oc_http_new();
    int rc = oc_http_send(&response, http, &request, arena, err);
    oc_http_free(http);
    if (rc == 0 && response.status != 200)
        return oc_fail(err, OC_REASON_NOT_AUTHORIZED, "HTTP %d", response.status);
    return rc < 0 ? -1 : parse_response(token, response.body, err);
}

int oc_kafka_token_renew(oc_kafka_token *token, const oc_process *command, oc_properties settings,
                         oc_error *err) {
    oc_time now = oc_clock_now();
    oc_duration uptime = oc_clock_uptime();
    /* The broker goes by real time and librdkafka by our wall clock, so the greater age counts. */
    oc_duration age = OC_MAX(now - token->fetched, uptime - token->fetched_uptime);
    if (token->value != NULL && age < (token->expires - token->fetched) / 2)
        return 0;
    oc_kafka_token_forget(token);
    *token = (oc_kafka_token){.arena = oc_arena_new(), .fetched = now, .fetched_uptime = uptime};
    int rc = command->argv.len > 0 ? run_command(token, command, err)
                                   : ask_endpoint(token, settings, command->timeout / 3, err);
    if (rc == 0) {
        oc_secret_declare_rotating(token->value);
        if (token->expires > oc_clock_now())
            return 0;
        oc_error_set(err, OC_REASON_NOT_AUTHORIZED, "its token expired at %s",
                     oc_time_text(token->arena, token->expires));
    }
    oc_kafka_token_forget(token);
    err->reason = OC_REASON_NOT_AUTHORIZED;
    return command->argv.len > 0 ? oc_wrap(err, "oauth.exec %s", command->argv.items[0])
                                 : oc_wrap(err, "the token endpoint");
}

void oc_kafka_token_forget(oc_kafka_token *token) {
    oc_arena_free(token->arena);
    *token = (oc_kafka_token){0};
}
