#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

#include "offsetctl/base/log.h"
#include "server.h"

static int resolve(struct addrinfo **out, const char *address, oc_arena *arena, oc_error *err) {
    const char *colon = strrchr(address, ':');
    int64_t port = 0;
    if (colon == NULL || !oc_parse_int(&port, colon + 1) || port < 0 || port > UINT16_MAX)
        return oc_fail(err, OC_REASON_USAGE,
                       "cannot listen on \"%s\": write HOST:PORT, or :PORT for every interface",
                       address);
    size_t len = (size_t)(colon - address), bracket = len > 2 && address[0] == '[';
    const char *host = oc_text_slice(arena, address + bracket, len - 2 * bracket);
    struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int failure = getaddrinfo(len > 0 ? host : NULL, colon + 1, &hints, out);
    if (failure != 0)
        return oc_fail(err, OC_REASON_USAGE, "cannot listen on %s: %s", address,
                       gai_strerror(failure));
    return 0;
}

/* Gives -1 and sets errno if it cannot. */
static int open_socket(const struct addrinfo *at) {
    int fd = socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (at->ai_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(fd, at->ai_addr, at->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int failure = errno;
    close(fd);
    errno = failure;
    return -1;
}

/* Takes the first address of that family, or of any, that the machine has. */
static int open_first(const struct addrinfo *found, int family) {
    int fd = -1;
    errno = 0;
    for (const struct addrinfo *at = found; at != NULL && fd < 0 && errno != EADDRINUSE;
         at = at->ai_next)
        if (family == AF_UNSPEC || at->ai_family == family)
            fd = open_socket(at);
    return fd;
}

int oc_listen(int *out, const char *address, const char *doing, oc_arena *arena, oc_error *err) {
    struct addrinfo *found = NULL;
    if (resolve(&found, address, arena, err) < 0)
        return -1;
    /* For every interface, one IPv6 socket serves both families. */
    *out = open_first(found, *address == ':' ? AF_INET6 : AF_UNSPEC);
    if (*out < 0 && *address == ':' && errno != EADDRINUSE)
        *out = open_first(found, AF_INET);
    int failure = errno;
    freeaddrinfo(found);
    if (*out < 0)
        return oc_fail(err, OC_REASON_IO_FAILED, "cannot listen on %s: %s; choose another address",
                       address, strerror(failure));
    struct sockaddr_storage bound = {0};
    socklen_t len = sizeof bound;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(*out, (struct sockaddr *)&bound, &len);
    getnameinfo((struct sockaddr *)&bound, len, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    bool v6 = bound.ss_family == AF_INET6;
    oc_log(OC_LOG_INFO, "%s on http://%s%s%s:%s", doing, v6 ? "[" : "", host, v6 ? "]" : "", port);
    return 0;
}
