#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#include "server.h"

/* No public domain ends like this. The last is the namespace of the shipped manifests. */
static const char *const private_endings[] = {".localhost", ".local", ".internal", ".svc",
                                              ".offsetctl"};

static char *lower_case(oc_arena *arena, const char *text, size_t len) {
    char *copy = oc_text_slice(arena, text, len);
    for (char *c = copy; *c != '\0'; c++)
        *c = (char)tolower((unsigned char)*c);
    return copy;
}

bool oc_host_is_allowed(const char *header, oc_texts allowed, oc_arena *arena) {
    struct in6_addr address;
    if (*header == '[')
        return inet_pton(AF_INET6, oc_text_slice(arena, header + 1, strcspn(header + 1, "%]")),
                         &address) == 1;
    size_t len = strcspn(header, ":");
    const char *name = lower_case(arena, header, len - (len > 0 && header[len - 1] == '.'));
    if (strchr(name, '.') == NULL || inet_pton(AF_INET, name, &address) == 1)
        return true;
    for (size_t i = 0; i < OC_COUNT(private_endings); i++)
        if (oc_ends_with(name, private_endings[i]))
            return true;
    return OC_ANY(glob, allowed, oc_glob_name(lower_case(arena, *glob, strlen(*glob)), name));
}
