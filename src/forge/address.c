/* Where a forge's API is, and so where its token goes. */
#include <string.h>
#include <strings.h>

#include "api.h"

static bool source_is_public(const char *url, const oc_forge_service *service, oc_arena *arena) {
    const char *host = oc_git_server_of(url, arena).host;
    if (host == NULL || service->public_host == NULL)
        return false;
    return strcasecmp(host, service->public_host) == 0 ||
           strcasecmp(host, service->public_ssh_host) == 0;
}

/* GitHub's API has no path on a host of its own, such as api.github.com, or behind a proxy. */
static bool is_enterprise_server(const char *url) {
    return oc_starts_with(url, "https://") && !oc_starts_with(url, "https://api.") &&
           strchr(url + strlen("https://"), '/') == NULL;
}

int oc_forge_api_url(const char **out, const oc_forge_config *config, oc_arena *arena,
                     oc_error *err) {
    const oc_forge_service *service = oc_forge_service_of(config->kind);
    if (config->api == NULL && !source_is_public(config->source_url, service, arena))
        return oc_fail(err, OC_REASON_INVALID_CONFIG,
                       "set forge.api to the URL of your %s server: it may be left out only when "
                       "source.url is on github.com or gitlab.com, and forge.type is that service",
                       service->name);
    const char *url = config->api != NULL ? config->api : service->public_api;
    if (oc_url_origin(arena, url) == NULL)
        return oc_fail(err, OC_REASON_INVALID_CONFIG,
                       "forge.api must be the server's http:// or https:// URL");
    url = oc_text_slice(arena, url, strlen(url) - oc_ends_with(url, "/"));
    const char *path = service->api_path;
    bool lacks_path =
        service->api_may_have_own_host ? is_enterprise_server(url) : !oc_ends_with(url, path);
    *out = lacks_path ? oc_format(arena, "%s%s", url, path) : url;
    return 0;
}
