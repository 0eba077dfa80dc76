/* Where a forge's API is, and so where its token goes. */
#include <string.h>
#include <strings.h>

#include "api.h"

static const struct {
    const char *public_host, *public_ssh_host, *public_api; /* NULL if there is no such service. */
    const char *path;                                       /* Of the API, on any other server. */
} services[] = {
    [OC_FORGE_GITHUB] = {"github.com", "ssh.github.com", "https://api.github.com", "/api/v3"},
    [OC_FORGE_GITLAB] = {"gitlab.com", "altssh.gitlab.com", "https://gitlab.com/api/v4", "/api/v4"},
    [OC_FORGE_GITEA] = {.path = "/api/v1"}};

/* The host in "scheme://user@host:port/path" or "user@host:path", and "" for a local path. */
static const char *git_host(const char *url, oc_arena *arena) {
    const char *scheme_end = strstr(url, "://");
    if (scheme_end == NULL && url[strcspn(url, ":/")] != ':')
        return "";
    const char *start = scheme_end != NULL ? scheme_end + 3 : url;
    const char *authority =
        oc_text_slice(arena, start, strcspn(start, scheme_end != NULL ? "/?#" : ":"));
    const char *user_end = strrchr(authority, '@');
    const char *host = user_end != NULL ? user_end + 1 : authority;
    return oc_text_slice(arena, host, strcspn(host, ":"));
}

static bool source_is_public(const oc_forge_config *config, oc_arena *arena) {
    if (config->source_url == NULL || services[config->kind].public_host == NULL)
        return false;
    const char *host = git_host(config->source_url, arena);
    return strcasecmp(host, services[config->kind].public_host) == 0 ||
           strcasecmp(host, services[config->kind].public_ssh_host) == 0;
}

/* GitHub's API has no path on a host of its own, such as api.github.com, or behind a proxy. */
static bool is_enterprise_server(const char *url) {
    return oc_starts_with(url, "https://") && !oc_starts_with(url, "https://api.") &&
           strchr(url + strlen("https://"), '/') == NULL;
}

int oc_forge_api_url(const char **out, const oc_forge_config *config, oc_arena *arena,
                     oc_error *err) {
    if (config->api == NULL && !source_is_public(config, arena))
        return oc_fail(err, OC_REASON_INVALID_CONFIG,
                       "set forge.api to the URL of your %s server: it may be left out only when "
                       "source.url is on github.com or gitlab.com, and forge.type is that service",
                       oc_forge_name(config->kind));
    const char *url = config->api != NULL ? config->api : services[config->kind].public_api;
    if (oc_url_origin(arena, url) == NULL)
        return oc_fail(err, OC_REASON_INVALID_CONFIG,
                       "forge.api must be the server's http:// or https:// URL");
    url = oc_text_slice(arena, url, strlen(url) - oc_ends_with(url, "/"));
    const char *path = services[config->kind].path;
    bool lacks_path =
        config->kind == OC_FORGE_GITHUB ? is_enterprise_server(url) : !oc_ends_with(url, path);
    *out = lacks_path ? oc_format(arena, "%s%s", url, path) : url;
    return 0;
}
