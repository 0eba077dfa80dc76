/* Any bytes as a webhook: header lines, an empty line, a body. Only a signature gets it taken. */
#include <string.h>

#include "offsetctl/base/crypto.h"
#include "serve/incoming_webhook.h"

#define SECRET "whsec_bm90IGluIGFueSBzZWVk"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    oc_arena *arena = oc_arena_new();
    char *start = oc_text_slice(arena, (const char *)data, size), *rest = start;
    oc_properties headers = {0};
    for (char *line; (line = strsep(&rest, "\n")) != NULL && *line != '\0';) {
        const char *name = strsep(&line, ":");
        OC_PUSH(arena, headers, (oc_property){name, line != NULL ? line : ""});
    }
    size_t at = rest != NULL ? (size_t)(rest - start) : size;
    oc_bytes body = {(const char *)data + at, size - at};
    oc_webhook_rules rules = {SECRET, size % 2 == 0 ? "main" : NULL, "offsetctl/state"};
    oc_time now = (oc_time)1700000000 * OC_SECOND;
    if (memmem(data, size, SECRET, strlen(SECRET)) == NULL)
        OC_ASSERT(oc_webhook_judge(&rules, headers, body, now, arena) == OC_WEBHOOK_REFUSE);

    oc_properties genuine = {0};
    const char *signature = oc_hex(arena, oc_hmac_sha256(arena, oc_bytes_of(SECRET), body));
    OC_PUSH(arena, genuine, (oc_property){"X-Gitea-Signature", signature});
    OC_EACH (header, headers)
        OC_PUSH(arena, genuine, *header);
    OC_ASSERT(oc_webhook_judge(&rules, genuine, body, now, arena) != OC_WEBHOOK_REFUSE);
    oc_arena_free(arena);
    return 0;
}
