#include "routes.h"

#include <string.h>
#include <strings.h>

#include "bell.h"
#include "host.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"

#define BETWEEN_REFUSAL_LOGS (10 * OC_MINUTE)
enum { LONGEST_HOST = 260 };

enum {
    OK = 200,
    UNAUTHORIZED = 401,
    FORBIDDEN = 403,
    NOT_FOUND = 404,
    WRONG_METHOD = 405,
    UNAVAILABLE = 503
};

static oc_page_reply say(unsigned status, const char *text, oc_arena *arena) {
    return (oc_page_reply){.status = status,
                           .content_type = OC_PLAIN_TEXT,
                           .body = oc_bytes_of(oc_format(arena, "%s\n", text))};
}

static oc_page_reply allow_only(const char *methods, oc_arena *arena) {
    oc_page_reply reply = say(WRONG_METHOD, oc_format(arena, "use %s", methods), arena);
    OC_PUSH(arena, reply.headers, (oc_property){"Allow", methods});
    return reply;
}

static oc_page_reply health(oc_board *board, oc_arena *arena) {
    pthread_mutex_lock(&board->lock);
    bool stuck = board->stuck_at != 0 && oc_clock_uptime() > board->stuck_at;
    pthread_mutex_unlock(&board->lock);
    return stuck ? say(UNAVAILABLE, "a pass is stuck", arena) : say(OK, "ok", arena);
}

/* Only reasons: the messages are for the log. */
static const char *why_not_ready(const oc_run_tally *tally, oc_arena *arena) {
    oc_texts reasons = {0};
    for (oc_reason reason = OC_REASON_NONE + 1; reason < OC_REASON_COUNT; reason++)
        if (tally->errors[reason] > 0)
            OC_PUSH(arena, reasons, oc_reason_name(reason));
    return reasons.len > 0 ? oc_texts_join(arena, reasons, SIZE_MAX) : "starting";
}

static oc_page_reply readiness(oc_board *board, oc_arena *arena) {
    pthread_mutex_lock(&board->lock);
    const char *why = board->tally.ready ? NULL : why_not_ready(&board->tally, arena);
    pthread_mutex_unlock(&board->lock);
    if (oc_stop_requested())
        why = "stopping";
    return why == NULL ? say(OK, "ok", arena)
                       : say(UNAVAILABLE, oc_format(arena, "not ready: %s", why), arena);
}

static oc_page_reply metrics(oc_board *board, oc_arena *arena) {
    oc_capture capture;
    FILE *out = oc_capture_begin(&capture);
    pthread_mutex_lock(&board->lock);
    oc_tally_print(out, &board->tally);
    pthread_mutex_unlock(&board->lock);
    oc_monitor_print_metrics(out, board->monitor);
    return (oc_page_reply){.status = OK,
                           .content_type = OC_METRICS_CONTENT_TYPE,
                           .body = oc_capture_end(&capture, arena)};
}

/* Strangers must not be able to fill the log. */
static void log_refusal(oc_board *board, oc_duration *logged_at, const char *what,
                        const char *why) {
    oc_duration now = oc_clock_uptime();
    pthread_mutex_lock(&board->lock);
    bool due = *logged_at == 0 || now - *logged_at > BETWEEN_REFUSAL_LOGS;
    if (due)
        *logged_at = now;
    pthread_mutex_unlock(&board->lock);
    if (due)
        oc_log(OC_LOG_WARNING, "refused a %s: %s", what, why);
}

static oc_page_reply refuse(oc_board *board, bool has_secret, oc_arena *arena) {
    const char *why = has_secret ? "the signature does not match forge.webhookSecret"
                                 : "the config has no forge.webhookSecret";
    log_refusal(board, &board->webhook_refused_at, "webhook", why);
    return say(has_secret ? UNAUTHORIZED : FORBIDDEN, why, arena);
}

/* The name that the request asked for, unless that is allowed. */
static const char *foreign_host(oc_board *board, const oc_request *request, oc_arena *arena) {
    const char *foreign = NULL;
    pthread_mutex_lock(&board->lock);
    OC_EACH (header, request->headers)
        if (strcasecmp(header->key, "Host") == 0 &&
            !oc_host_is_allowed(header->value, board->allow_hosts, arena))
            foreign = header->value;
    pthread_mutex_unlock(&board->lock);
    return foreign;
}

static oc_page_reply refuse_host(oc_board *board, const char *host, oc_arena *arena) {
    const char *why = oc_format(arena, "the config's allowHosts does not have the name in \"%s\"",
                                oc_text_clean(arena, host, LONGEST_HOST));
    log_refusal(board, &board->host_refused_at, "request", why);
    return say(FORBIDDEN, why, arena);
}

static oc_page_reply webhook(oc_board *board, const oc_request *request, oc_arena *arena) {
    pthread_mutex_lock(&board->lock);
    oc_webhook_verdict verdict =
        oc_webhook_judge(&board->webhook, request->headers, request->body, oc_clock_now(), arena);
    bool has_secret = board->webhook.secret != NULL;
    board->tally.webhooks[verdict]++;
    pthread_mutex_unlock(&board->lock);
    if (verdict == OC_WEBHOOK_REFUSE)
        return refuse(board, has_secret, arena);
    if (verdict == OC_WEBHOOK_IGNORE)
        return say(OK, "ignored: not a push to the source branch", arena);
    oc_bell_ring(OC_BELL_PUSH);
    return say(OK, "accepted", arena);
}

oc_page_reply oc_routes_answer_webhook(void *board, const oc_request *request, oc_arena *arena) {
    if (strcmp(request->path, "/webhook") != 0)
        return say(NOT_FOUND, "not found", arena);
    return strcmp(request->method, "POST") == 0 ? webhook(board, request, arena)
                                                : allow_only("POST", arena);
}

/* The webhook and the probes give nothing away, so they answer to any name. */
oc_page_reply oc_routes_answer(void *context, const oc_request *request, oc_arena *arena) {
    oc_board *board = context;
    const char *method = request->method, *path = request->path;
    if (strcmp(path, "/webhook") == 0)
        return oc_routes_answer_webhook(board, request, arena);
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return allow_only("GET, HEAD", arena);
    if (strcmp(path, "/healthz") == 0)
        return health(board, arena);
    if (strcmp(path, "/readyz") == 0)
        return readiness(board, arena);
    const char *host = foreign_host(board, request, arena);
    if (host != NULL)
        return refuse_host(board, host, arena);
    if (strcmp(path, "/metrics") == 0)
        return metrics(board, arena);
    oc_page_reply page;
    if (oc_monitor_answer(&page, board->monitor, path, request->query, arena))
        return page;
    return say(NOT_FOUND, "not found", arena);
}
