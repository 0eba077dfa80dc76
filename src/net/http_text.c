/* The parts of the HTTP client that only handle text. */
#include <string.h>
#include <strings.h>

#include "curl_setup.h"
#include "offsetctl/base/secret.h"
#include "offsetctl/net.h"

enum { SHORTEST_SECRET = 8 };

const char *oc_http_header(const oc_http_response *response, const char *name) {
    OC_EACH (header, response->headers)
        if (strcasecmp(header->key, name) == 0)
            return header->value;
    return NULL;
}

const char *oc_http_describe(oc_arena *arena, const oc_http_response *response) {
    if (response->status == 0)
        return "no answer";
    /* Masked before it is cut: half a secret would no longer be recognised. */
    char *body = oc_format(arena, "%s", response->body.data != NULL ? response->body.data : "");
    oc_secret_mask(body);
    const char *start = oc_text_clean(arena, body, 200);
    return oc_format(arena, "HTTP %d%s%s", response->status, *start != '\0' ? ": " : "", start);
}

const char *oc_http_describe_for(oc_arena *arena, const oc_http_response *response,
                                 const char *url) {
    char *body = oc_format(arena, "%s", response->body.data != NULL ? response->body.data : "");
    char *rest = oc_format(arena, "%s", url);
    oc_secret_mask(body);
    for (const char *part; (part = strsep(&rest, "/?&=")) != NULL;) {
        size_t len = strlen(part);
        for (char *at = body; len >= SHORTEST_SECRET && (at = strstr(at, part)) != NULL; at += len)
            memset(at, '*', len);
    }
    return oc_http_describe(
        arena, &(oc_http_response){.status = response->status, .body = oc_bytes_of(body)});
}

const char *oc_url_escape(oc_arena *arena, oc_bytes text) {
    if (text.len == 0)
        return "";
    char *escaped = curl_easy_escape(NULL, text.data, (int)text.len);
    OC_ASSERT(escaped != NULL);
    const char *copy = oc_text_copy(arena, escaped);
    curl_free(escaped);
    return copy;
}

static const char *url_part(oc_arena *arena, CURLU *url, CURLUPart part, unsigned flags) {
    char *text = NULL;
    curl_url_get(url, part, &text, flags);
    const char *copy = oc_text_copy(arena, text);
    curl_free(text);
    return copy;
}

const char *oc_url_origin(oc_arena *arena, const char *text) {
    CURLU *url = curl_url();
    OC_ASSERT(url != NULL);
    const char *origin = NULL;
    if (text != NULL && curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK) {
        const char *scheme = url_part(arena, url, CURLUPART_SCHEME, 0);
        const char *host = url_part(arena, url, CURLUPART_HOST, 0);
        const char *port = url_part(arena, url, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
        if (oc_text_equal(scheme, "http") || oc_text_equal(scheme, "https"))
            origin = oc_format(arena, "%s://%s%s%s", scheme, host, port != NULL ? ":" : "",
                               port != NULL ? port : "");
    }
    curl_url_cleanup(url);
    return origin;
}

const char *oc_http_library_version(void) {
    oc_curl_setup();
    return curl_version_info(CURLVERSION_NOW)->version;
}
