#include "server.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/serve.h"

/* Anyone who can reach the port can send bodies, so together they have a limit too. */
enum { MOST_BUFFERED = 4 * OC_LARGEST_BODY, MOST_CONNECTIONS = 256, IDLE_SECONDS = 10 };
/* Fewer than the server takes, so that there is always room for a probe. */
enum { MOST_KEPT_OPEN = MOST_CONNECTIONS - 32 };
/* Forges give up on a delivery after this long. */
#define LONGEST_UPLOAD (10 * OC_SECOND)

typedef struct client {
    int socket;
    bool closing; /* It is no longer in the server's list. */
    TAILQ_ENTRY(client) link;
} client;

struct oc_server {
    oc_arena *arena;
    struct MHD_Daemon *daemon;
    oc_handler *handler;
    void *context;
    size_t buffered;
    TAILQ_HEAD(, client) clients; /* The one that has gone longest without an answer is first. */
    size_t client_count;
};

typedef struct {
    oc_arena *arena;
    OC_VEC(char) body;
    oc_duration began;
    size_t received;
    unsigned refusal; /* The status for a body that was not kept, or 0. */
} exchange;

typedef struct {
    oc_properties pairs;
    oc_arena *arena;
} collection;

static enum MHD_Result collect_pair(void *context, enum MHD_ValueKind kind, const char *key,
                                    const char *value) {
    (void)kind;
    collection *found = context;
    OC_PUSH(found->arena, found->pairs, (oc_property){key, value != NULL ? value : ""});
    return MHD_YES;
}

static oc_properties pairs_of(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                              oc_arena *arena) {
    collection found = {.arena = arena};
    MHD_get_connection_values(connection, kind, collect_pair, &found);
    return found.pairs;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, oc_response reply) {
    struct MHD_Response *response =
        MHD_create_response_from_buffer_static(reply.body.len, reply.body.data);
    if (response == NULL)
        return MHD_NO;
    OC_EACH (header, reply.headers)
        MHD_add_response_header(response, header->key, header->value);
    const oc_property defaults[] = {{"Content-Type", reply.content_type},
                                    {"Cache-Control", "no-store"},
                                    {"X-Content-Type-Options", "nosniff"}};
    for (size_t i = 0; i < OC_COUNT(defaults); i++)
        if (MHD_get_response_header(response, defaults[i].key) == NULL)
            MHD_add_response_header(response, defaults[i].key, defaults[i].value);
    enum MHD_Result result = MHD_queue_response(connection, reply.status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse_body(struct MHD_Connection *connection, unsigned status) {
    const char *why = status == MHD_HTTP_CONTENT_TOO_LARGE ? "the body is larger than 4 MiB\n"
                                                           : "too many uploads at once\n";
    return send_reply(
        connection,
        (oc_response){.status = status, .content_type = OC_PLAIN_TEXT, .body = oc_bytes_of(why)});
}

/* A client that waits for leave to send can be refused at once. Any other would lose an early
 * answer to a connection reset, so its body is read and dropped first. */
static bool offers_too_much(struct MHD_Connection *connection) {
    const char *length = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Length");
    unsigned long long size = length != NULL ? strtoull(length, NULL, 10) : 0;
    bool waits = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Expect") != NULL;
    return size > OC_LARGEST_BODY && waits;
}

static void take_part(oc_server *server, exchange *current, const char *part, size_t len) {
    current->received += len;
    if (current->received > OC_LARGEST_BODY)
        current->refusal = MHD_HTTP_CONTENT_TOO_LARGE;
    else if (server->buffered + len > MOST_BUFFERED)
        current->refusal = MHD_HTTP_SERVICE_UNAVAILABLE;
    if (current->refusal != 0)
        return;
    OC_RESERVE(current->arena, current->body, len);
    memcpy(current->body.items + current->body.len, part, len);
    current->body.len += len;
    server->buffered += len;
}

static void remove_client(oc_server *server, client *gone) {
    TAILQ_REMOVE(&server->clients, gone, link);
    server->client_count--;
    gone->closing = true;
}

/* Clients that never finish a request would otherwise take every connection. */
static void track_client(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_ConnectionNotificationCode event) {
    oc_server *server = context;
    client *current = *state;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        if (!current->closing)
            remove_client(server, current);
        free(current);
        return;
    }
    *state = current = calloc(1, sizeof *current);
    OC_ASSERT(current != NULL);
    current->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    TAILQ_INSERT_TAIL(&server->clients, current, link);
    if (++server->client_count > MOST_KEPT_OPEN) {
        client *oldest = TAILQ_FIRST(&server->clients);
        shutdown(oldest->socket, SHUT_RDWR);
        remove_client(server, oldest);
    }
}

static void note_answered(oc_server *server, struct MHD_Connection *connection) {
    client *current =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (current->closing)
        return;
    TAILQ_REMOVE(&server->clients, current, link);
    TAILQ_INSERT_TAIL(&server->clients, current, link);
}

/* Called once for the headers, once for each part of the body, and once at its end. */
static enum MHD_Result advance(void *context, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *part,
                               size_t *part_len, void **state) {
    (void)version;
    oc_server *server = context;
    exchange *current = *state;
    if (current == NULL) {
        oc_arena *arena = oc_arena_new();
        *state = oc_copy(arena, &(exchange){.arena = arena, .began = oc_clock_uptime()}, 1,
                         sizeof(exchange));
        return offers_too_much(connection) ? refuse_body(connection, MHD_HTTP_CONTENT_TOO_LARGE)
                                           : MHD_YES;
    }
    if (*part_len > 0) {
        take_part(server, current, part, *part_len);
        *part_len = 0;
        bool in_time = oc_clock_uptime() - current->began <= LONGEST_UPLOAD;
        return in_time && current->received <= (size_t)16 * OC_LARGEST_BODY ? MHD_YES : MHD_NO;
    }
    if (current->refusal != 0)
        return refuse_body(connection, current->refusal);
    note_answered(server, connection);
    oc_request request = {
        .method = method,
        .path = path,
        .headers = pairs_of(connection, MHD_HEADER_KIND, current->arena),
        .query = pairs_of(connection, MHD_GET_ARGUMENT_KIND, current->arena),
        .body = {current->body.len > 0 ? current->body.items : "", current->body.len}};
    return send_reply(connection, server->handler(server->context, &request, current->arena));
}

static void complete(void *context, struct MHD_Connection *connection, void **state,
                     enum MHD_RequestTerminationCode why) {
    (void)connection;
    (void)why;
    exchange *current = *state;
    if (current == NULL)
        return;
    ((oc_server *)context)->buffered -= current->body.len;
    oc_arena_free(current->arena);
    *state = NULL;
}

static int start_daemon(oc_server *server, const char *address, const char *doing, oc_error *err) {
    int listener = -1;
    if (oc_listen(&listener, address, doing, server->arena, err) < 0)
        return -1;
    server->daemon =
        MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, advance, server,
                         MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED, complete,
                         server, MHD_OPTION_NOTIFY_CONNECTION, track_client, server,
                         MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
                         MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (server->daemon == NULL)
        return oc_fail(err, OC_REASON_IO_FAILED, "cannot start the server on %s", address);
    return 0;
}

int oc_server_start(oc_server **out, const char *address, const char *doing, oc_handler *handler,
                    void *context, oc_error *err) {
    oc_arena *arena = oc_arena_new();
    *out = OC_NEW(arena, oc_server);
    **out = (oc_server){.arena = arena, .handler = handler, .context = context};
    TAILQ_INIT(&(*out)->clients);
    if (start_daemon(*out, address, doing, err) == 0)
        return 0;
    oc_arena_free(arena);
    *out = NULL;
    return -1;
}

void oc_server_stop(oc_server *server) {
    if (server == NULL)
        return;
    MHD_stop_daemon(server->daemon);
    oc_arena_free(server->arena);
}

const char *oc_server_library_version(void) {
    return MHD_get_version();
}
