#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "offsetctl/base/secret.h"
#include "offsetctl/net.h"
#include "redis.h"

/* NULL for an empty text. */
static const char *percent_decode(char *text) {
    char *to = text;
    for (const char *from = text; *from != '\0'; to++) {
        if (*from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2])) {
            *to = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 3;
        } else {
            *to = *from++;
        }
    }
    *to = '\0';
    return *text != '\0' ? text : NULL;
}

/* Returns what follows the login. As for redis-cli, a lone word is a password. */
static char *take_login(oc_redis_target *out, char *rest) {
    char *at = strrchr(rest, '@');
    if (at == NULL)
        return rest;
    *at = '\0';
    if (strchr(rest, ':') != NULL)
        out->username = percent_decode(strsep(&rest, ":"));
    out->password = percent_decode(rest);
    oc_secret_declare(out->password);
    return at + 1;
}

int oc_redis_parse(oc_redis_target *out, const oc_redis_config *config, oc_arena *arena,
                   oc_error *err) {
    *out = (oc_redis_target){.tls = oc_starts_with(config->url, "rediss://")};
    if (!out->tls && !oc_starts_with(config->url, "redis://"))
        return oc_fail(err, OC_REASON_HOOK_FAILED, "its url must start with redis:// or rediss://");
    char *rest = take_login(out, oc_format(arena, "%s", strchr(config->url, '/') + 2));
    const char *host = strsep(&rest, "/");
    bool has_port = strchr(host, ':') != NULL && !oc_ends_with(host, "]");
    out->address = has_port ? host : oc_format(arena, "%s:6379", host);
    out->database = rest != NULL && *rest != '\0' ? rest : NULL;
    out->username = config->username != NULL ? config->username : out->username;
    out->password = config->password != NULL ? config->password : out->password;
    int64_t number = 0;
    if (!oc_stream_is_address(out->address) ||
        (out->database != NULL && !oc_parse_int(&number, out->database)))
        return oc_fail(err, OC_REASON_HOOK_FAILED,
                       "its url must look like redis://HOST:PORT/DATABASE");
    return 0;
}
