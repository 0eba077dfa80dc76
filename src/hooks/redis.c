/* hiredis writes and reads the protocol. The connection is a stream of ours, because hiredis's TLS
 * is a separate library that not every distribution builds, and it checks no host name. */
#include <hiredis/hiredis.h>
#include <stdlib.h>
#include <string.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"
#include "offsetctl/hooks.h"

enum { MOST_ARGUMENTS = 3, LONGEST_REPLY = 64 * 1024 };
#define PLACEHOLDER "{key}"

struct oc_redis {
    const oc_redis_config *config;
    oc_duration timeout, deadline;
    oc_stream *stream;
    redisReader *reader;
};

oc_redis *oc_redis_new(const oc_redis_config *config, oc_duration timeout) {
    oc_redis *redis = malloc(sizeof *redis);
    OC_ASSERT(redis != NULL);
    *redis = (oc_redis){.config = config, .timeout = timeout};
    return redis;
}

static void disconnect(oc_redis *redis) {
    oc_stream_free(redis->stream);
    redisReaderFree(redis->reader);
    redis->stream = NULL;
    redis->reader = NULL;
}

void oc_redis_free(oc_redis *redis) {
    if (redis != NULL)
        disconnect(redis);
    free(redis);
}

static int exchange(void **reply, oc_redis *redis, oc_bytes request, oc_error *err) {
    for (size_t total = 0; *reply == NULL;) {
        char buffer[1024];
        size_t sent = 0, received = 0;
        if ((request.len > 0 && oc_stream_send(&sent, redis->stream, request, err) < 0) ||
            oc_stream_receive(&received, redis->stream, buffer, sizeof buffer, err) < 0)
            return -1;
        request = (oc_bytes){request.data + sent, request.len - sent};
        total += received;
        if (total > LONGEST_REPLY || redisReaderFeed(redis->reader, buffer, received) != REDIS_OK ||
            redisReaderGetReply(redis->reader, reply) != REDIS_OK)
            return oc_fail(err, OC_REASON_HOOK_FAILED, "the answer is not Redis's");
        oc_duration left = redis->deadline - oc_clock_uptime();
        if (*reply == NULL && left <= 0)
            return oc_fail(err, OC_REASON_TIMED_OUT, "Redis did not answer in time");
        if (*reply == NULL && received == 0)
            oc_stream_wait(redis->stream, request.len > 0, left);
    }
    return 0;
}

/* The text of an error may quote the key, so only the log gets it. */
static int refusal(const char *verb, const redisReply *reply, oc_error *err) {
    static const char *const codes[] = {"NOAUTH", "WRONGPASS", "NOPERM", "WRONGTYPE", "READONLY",
                                        "MOVED",  "LOADING",   "OOM",    "BUSY"};
    if (reply->type != REDIS_REPLY_ERROR)
        return oc_fail(err, OC_REASON_HOOK_FAILED, "Redis answered %s with something unexpected",
                       verb);
    oc_log(OC_LOG_WARNING, "Redis answered %s with: %s", verb, reply->str);
    const char *code = "an error";
    for (size_t i = 0; i < OC_COUNT(codes); i++)
        if (oc_starts_with(reply->str, codes[i]))
            code = codes[i];
    return oc_fail(err, OC_REASON_HOOK_FAILED, "Redis answered %s with %s; the log has the rest",
                   verb, code);
}

/* Each argument travels with its length, so no key can become a command. One that has no value is
 * left out. */
static int command(oc_redis *redis, const char *verb, oc_bytes first, oc_bytes second, int expected,
                   oc_error *err) {
    const oc_bytes given[MOST_ARGUMENTS] = {oc_bytes_of(verb), first, second};
    const char *words[MOST_ARGUMENTS];
    size_t lengths[MOST_ARGUMENTS];
    int count = 0;
    for (size_t i = 0; i < MOST_ARGUMENTS; i++) {
        words[count] = given[i].data;
        lengths[count] = given[i].len;
        count += given[i].data != NULL;
    }
    char *request = NULL;
    long long len = redisFormatCommandArgv(&request, count, words, lengths);
    OC_ASSERT(len > 0);
    void *answer = NULL;
    int rc = exchange(&answer, redis, (oc_bytes){request, (size_t)len}, err);
    const redisReply *reply = answer;
    if (rc == 0 && reply->type != expected)
        rc = refusal(verb, reply, err);
    freeReplyObject(answer);
    redisFreeCommand(request);
    return rc;
}

static int connect_and_log_in(oc_redis *redis, oc_arena *arena, oc_error *err) {
    oc_redis_target target;
    if (oc_redis_parse(&target, redis->config, arena, err) < 0)
        return -1;
    oc_tls_config tls = {.enabled = target.tls, .ca_file = redis->config->ca_file};
    if (oc_stream_open(&redis->stream, target.address, &tls, redis->timeout, err) < 0)
        return -1;
    redis->reader = redisReaderCreate();
    OC_ASSERT(redis->reader != NULL);
    redis->reader->maxelements = 1; /* No answer that we expect is an array. */
    if (target.password != NULL &&
        command(redis, "AUTH", oc_bytes_of(target.username), oc_bytes_of(target.password),
                REDIS_REPLY_STATUS, err) < 0)
        return -1;
    if (target.database == NULL)
        return 0;
    return command(redis, "SELECT", oc_bytes_of(target.database), (oc_bytes){0}, REDIS_REPLY_STATUS,
                   err);
}

static oc_bytes flag_name(const char *pattern, oc_bytes key, oc_arena *arena) {
    oc_capture capture;
    FILE *out = oc_capture_begin(&capture);
    for (const char *at; (at = strstr(pattern, PLACEHOLDER)) != NULL;) {
        fwrite(pattern, 1, (size_t)(at - pattern), out);
        fwrite(key.data, 1, key.len, out);
        pattern = at + strlen(PLACEHOLDER);
    }
    fputs(pattern, out);
    return oc_capture_end(&capture, arena);
}

static int clear_flag(oc_redis *redis, oc_bytes key, int expected, oc_arena *arena, oc_error *err) {
    const oc_redis_config *config = redis->config;
    if (config->srem != NULL)
        return command(redis, "SREM", oc_bytes_of(config->srem), key, expected, err);
    return command(redis, "DEL", flag_name(config->del, key, arena), (oc_bytes){0}, expected, err);
}

int oc_redis_unblock(oc_redis *redis, oc_bytes key, oc_arena *arena, oc_error *err) {
    redis->deadline = oc_clock_uptime() + redis->timeout;
    if ((redis->stream != NULL || connect_and_log_in(redis, arena, err) == 0) &&
        clear_flag(redis, key, REDIS_REPLY_INTEGER, arena, err) == 0)
        return 0;
    disconnect(redis);
    return -1;
}

int oc_redis_rehearse(bool *is_queued, const oc_redis_config *config, oc_duration timeout,
                      oc_arena *arena, oc_error *err) {
    oc_redis redis = {
        .config = config, .timeout = timeout, .deadline = oc_clock_uptime() + timeout};
    void *answer = NULL;
    int rc = connect_and_log_in(&redis, arena, err);
    if (rc == 0)
        rc = exchange(&answer, &redis, oc_bytes_of("*1\r\n$5\r\nMULTI\r\n"), err);
    const redisReply *reply = answer;
    *is_queued = rc == 0 && reply->type == REDIS_REPLY_STATUS;
    if (*is_queued)
        rc = clear_flag(&redis, oc_bytes_of("offsetctl-doctor"), REDIS_REPLY_STATUS, arena, err);
    else if (rc == 0 && (reply->type != REDIS_REPLY_ERROR || oc_starts_with(reply->str, "NOAUTH")))
        rc = refusal("MULTI", reply, err);
    freeReplyObject(answer);
    disconnect(&redis);
    return rc;
}

const char *oc_redis_library_version(void) {
    static _Thread_local char text[40];
    snprintf(text, sizeof text, "%d.%d.%d", HIREDIS_MAJOR, HIREDIS_MINOR, HIREDIS_PATCH);
    return text;
}
