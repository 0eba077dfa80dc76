#include <curl/curl.h>

#include "offsetctl/net.h"

/* Moves what libcurl has allocated into the arena. */
static const char *take(oc_arena *arena, char *text) {
    const char *copy = oc_text_copy(arena, text);
    curl_free(text);
    return copy;
}

static const char *part_of(CURLU *url, CURLUPart part, oc_arena *arena) {
    char *text = NULL;
    curl_url_get(url, part, &text, CURLU_NO_DEFAULT_PORT);
    return take(arena, text);
}

bool oc_url_parse(oc_url *out, const char *text, oc_arena *arena) {
    CURLU *url = curl_url();
    OC_ASSERT(url != NULL);
    bool is_valid =
        text != NULL && curl_url_set(url, CURLUPART_URL, text,
                                     CURLU_NON_SUPPORT_SCHEME | CURLU_PATH_AS_IS) == CURLUE_OK;
    *out = (oc_url){.scheme = part_of(url, CURLUPART_SCHEME, arena),
                    .user = part_of(url, CURLUPART_USER, arena),
                    .password = part_of(url, CURLUPART_PASSWORD, arena),
                    .host = part_of(url, CURLUPART_HOST, arena),
                    .port = part_of(url, CURLUPART_PORT, arena),
                    .path = part_of(url, CURLUPART_PATH, arena),
                    .query = part_of(url, CURLUPART_QUERY, arena)};
    curl_url_cleanup(url);
    return is_valid;
}

const char *oc_url_origin(oc_arena *arena, const char *text) {
    oc_url url;
    if (!oc_url_parse(&url, text, arena) ||
        (!oc_text_equal(url.scheme, "http") && !oc_text_equal(url.scheme, "https")))
        return NULL;
    return oc_format(arena, "%s://%s%s%s", url.scheme, url.host, url.port != NULL ? ":" : "",
                     url.port != NULL ? url.port : "");
}

const char *oc_url_escape(oc_arena *arena, oc_bytes text) {
    return text.len > 0 ? take(arena, curl_easy_escape(NULL, text.data, (int)text.len)) : "";
}

const char *oc_url_unescape(oc_arena *arena, const char *text) {
    return text != NULL ? take(arena, curl_easy_unescape(NULL, text, 0, NULL)) : NULL;
}
