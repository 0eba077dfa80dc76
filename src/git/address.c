#include "address.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "offsetctl/base/secret.h"
#include "offsetctl/git.h"

static const struct {
    const char *prefix;
    oc_transport transport;
} schemes[] = {{"https://", OC_VIA_TLS}, {"http://", OC_VIA_PLAIN},  {"git://", OC_VIA_PLAIN},
               {"ssh://", OC_VIA_SSH},   {"git+ssh://", OC_VIA_SSH}, {"ssh+git://", OC_VIA_SSH}};

/* By its spelling alone, so that the cache is still found while the remote is away. */
static const char *absolute_path(oc_arena *arena, const char *path) {
    char *here = *path != '/' ? getcwd(NULL, 0) : NULL;
    char *rest = oc_format(arena, "%s/%s", here != NULL ? here : "", path);
    free(here);
    const char *tidy = "";
    for (const char *part; (part = strsep(&rest, "/")) != NULL;)
        if (*part != '\0' && strcmp(part, ".") != 0)
            tidy = oc_format(arena, "%s/%s", tidy, part);
    return *tidy != '\0' ? tidy : "/";
}

static oc_address local_address(oc_arena *arena, const char *path) {
    path = absolute_path(arena, path);
    return (oc_address){OC_VIA_PATH, path, path, path};
}

/* The "@" that ends the credentials, or NULL. One in the path is the path's, unless no host and
 * port come before it: then a password has an unescaped slash in it. */
static const char *end_of_credentials(const char *authority, oc_arena *arena) {
    const char *path = strchrnul(authority, '/');
    const char *at = memrchr(authority, '@', (size_t)(path - authority));
    const char *host = at != NULL ? at + 1 : authority;
    const char *server = oc_format(arena, "ssh://%.*s", (int)(path - host), host);
    bool is_host = strpbrk(server, "?#") == NULL && !oc_ends_with(server, ":") &&
                   oc_url_parse(&(oc_url){0}, server, arena);
    return is_host ? at : strrchr(authority, '@');
}

/* It cuts the text and does not rebuild it from its parts, because ledgers pin the spelling. */
static const char *without_credentials(oc_arena *arena, const char *url, oc_transport transport) {
    const char *user = strstr(url, "://") + 3, *end = end_of_credentials(user, arena);
    if (end == NULL)
        return url;
    const char *colon = memchr(user, ':', (size_t)(end - user));
    if (colon == NULL && (transport == OC_VIA_SSH || strchrnul(user, '/') < end))
        return url;
    if (colon != NULL) {
        const char *password = oc_text_slice(arena, colon + 1, (size_t)(end - colon - 1));
        oc_secret_declare(password);
        oc_secret_declare(oc_url_unescape(arena, password));
    }
    return oc_format(arena, "%.*s%s", (int)(user - url), url, end + 1);
}

static oc_address network_address(oc_arena *arena, oc_transport transport, const char *url,
                                  const char *shown) {
    size_t len = strcspn(shown, "?");
    shown = oc_text_slice(arena, shown, len);
    while (len > 0 && shown[len - 1] == '/')
        len--;
    if (len > 4 && strncmp(shown + len - 4, ".git", 4) == 0)
        len -= 4;
    return (oc_address){transport, url, shown, oc_text_slice(arena, shown, len)};
}

int oc_address_parse(oc_address *out, const char *url, oc_arena *arena, oc_error *err) {
    for (size_t i = 0; i < OC_COUNT(schemes); i++) {
        if (oc_starts_with(url, schemes[i].prefix)) {
            oc_transport transport = schemes[i].transport;
            *out =
                network_address(arena, transport, url, without_credentials(arena, url, transport));
            return 0;
        }
    }
    if (oc_starts_with(url, "file://")) {
        url += strlen(oc_starts_with(url, "file://localhost/") ? "file://localhost" : "file://");
        *out = local_address(arena, oc_url_unescape(arena, url));
    } else if (url[strcspn(url, ":/")] != ':') {
        *out = local_address(arena, url);
    } else if (strstr(url, "://") == NULL) {
        *out = network_address(arena, OC_VIA_SSH, url, url);
    } else {
        return oc_fail(err, OC_REASON_INVALID_CONFIG,
                       "\"%.*s:\" is not a kind of git URL: use https://, ssh://, "
                       "user@host:path or a local path",
                       (int)strcspn(url, ":"), url);
    }
    return 0;
}

/* The credentials are left out, since libcurl refuses some that libgit2 takes. */
oc_url oc_git_server_of(const char *url, oc_arena *arena) {
    if (url == NULL || url[strcspn(url, ":/")] != ':')
        return (oc_url){0};
    if (strstr(url, "://") == NULL)
        url = oc_format(arena, "ssh://%.*s", (int)strcspn(url, ":"), url);
    const char *start = strstr(url, "://") + 3, *end = start + strcspn(start, "/?#");
    const char *at = memrchr(start, '@', (size_t)(end - start)),
               *host = at != NULL ? at + 1 : start;
    url = oc_format(arena, "%.*s%.*s", (int)(start - url), url, (int)(end - host), host);
    oc_url server;
    return oc_url_parse(&server, url, arena) ? server : (oc_url){0};
}
