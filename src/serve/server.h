/* An HTTP server on a thread of its own, which takes one whole request at a time. */
#pragma once

#include "offsetctl/base/error.h"
#include "offsetctl/base/text.h"
#include "offsetctl/net.h"

#define OC_PLAIN_TEXT "text/plain; charset=utf-8"
enum { OC_LARGEST_BODY = 4 << 20 };

typedef struct {
    const char *method, *path;
    oc_properties headers, query;
    oc_bytes body;
} oc_request;

typedef struct {
    unsigned status;
    const char *content_type;
    oc_properties headers; /* To send as well: Content-Security-Policy and the like. */
    oc_bytes body;
} oc_response;

/* `arena` lasts until the reply has been sent. */
typedef oc_response oc_handler(void *context, const oc_request *request, oc_arena *arena);

typedef struct oc_server oc_server;

/* `address` is HOST:PORT, [IPV6]:PORT, or :PORT for every interface. Port 0 takes a free one.
 * The log says "DOING on URL". */
int oc_server_start(oc_server **out, const char *address, const char *doing, oc_handler *handler,
                    void *context, oc_error *err);
/* Returns once the handler has. */
void oc_server_stop(oc_server *server);

/* listen.c opens the server's socket. */

/* Gives a listening socket, and logs "DOING on URL". A bad address is Usage, and one that cannot be
 * had is IoFailed. */
int oc_listen(int *out, const char *address, const char *doing, oc_arena *arena, oc_error *err);

/* host.c checks the Host header. A web page can point its own domain at our address, and then read
 * our answers through its visitor's browser. That header gives it away. */

/* True for an IP address, for a name that no stranger can own, and for one that matches a glob of
 * `allowed`. `header` may have a port. */
bool oc_host_is_allowed(const char *header, oc_texts allowed, oc_arena *arena);
