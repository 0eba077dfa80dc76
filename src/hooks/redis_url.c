#include <string.h>

#include "offsetctl/base/secret.h"
#include "offsetctl/hooks.h"

static const char *unescape(const char *text, oc_arena *arena) {
    return *text != '\0' ? oc_url_unescape(arena, text) : NULL;
}

/* Gives what follows the login. A URL parser would refuse a password with a raw "/" or "@".
 * As for redis-cli, a lone word is a password. */
static const char *take_login(oc_redis_target *out, char *rest, oc_arena *arena) {
    char *at = strrchr(rest, '@');
    if (at == NULL)
        return rest;
    *at = '\0';
    if (strchr(rest, ':') != NULL)
        out->username = unescape(strsep(&rest, ":"), arena);
    out->password = unescape(rest, arena);
    oc_secret_declare(out->password);
    return at + 1;
}

int oc_redis_parse(oc_redis_target *out, const oc_redis_config *config, oc_arena *arena,
                   oc_error *err) {
    *out = (oc_redis_target){.tls = oc_starts_with(config->url, "rediss://")};
    if (!out->tls && !oc_starts_with(config->url, "redis://"))
        return oc_fail(err, OC_REASON_HOOK_FAILED, "its url must start with redis:// or rediss://");
    const char *rest = take_login(out, oc_format(arena, "%s", strchr(config->url, '/') + 2), arena);
    oc_url url = {0};
    int64_t number = 0;
    if (*rest != '/' && oc_url_parse(&url, oc_format(arena, "redis://%s", rest), arena)) {
        out->address = oc_format(arena, "%s:%s", url.host, url.port != NULL ? url.port : "6379");
        out->database = url.path[1] != '\0' ? url.path + 1 : NULL;
    }
    if (out->address == NULL || !oc_stream_is_address(out->address) || url.query != NULL ||
        (out->database != NULL && !oc_parse_int(&number, out->database)))
        return oc_fail(err, OC_REASON_HOOK_FAILED,
                       "its url must look like redis://HOST:PORT/DATABASE");
    out->username = config->username != NULL ? config->username : out->username;
    out->password = config->password != NULL ? config->password : out->password;
    return 0;
}
