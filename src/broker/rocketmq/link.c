#include "link.h"

#include "offsetctl/base/clock.h"

enum {
    MOST_IN_FLIGHT = 256, /* Well within the queues of a broker's thread pools. */
    MOST_STRAY_FRAMES = 16
};

/* A call's place in `calls` is its opaque. That is safe because a connection with an unanswered
 * call is never used again. */
typedef struct {
    oc_stream *stream;
    const oc_rmq_client *client;
    oc_rmq_queue calls;
    oc_arena *arena;
    size_t started, answered, strays;
    oc_bytes unsent; /* Of the last call that was started. */
    char length[OC_RMQ_LENGTH_BYTES];
    char *frame; /* NULL while its length is still coming. */
    size_t frame_len, received;
} pipeline;

static bool may_send(const pipeline *p) {
    bool has_more = p->started < p->calls.len && p->started - p->answered < MOST_IN_FLIGHT;
    return (p->unsent.len > 0 || has_more) && oc_clock_uptime() < p->client->deadline.send_by;
}

static int send_some(pipeline *p, oc_error *err) {
    size_t count = 1;
    while (count > 0 && may_send(p)) {
        if (p->unsent.len == 0) {
            oc_rmq_call *call = p->calls.items[p->started];
            p->unsent = oc_rmq_frame_encode(p->arena, &call->request, (int32_t)p->started++,
                                            p->client->config);
            call->sent = true;
        }
        if (oc_stream_send(&count, p->stream, p->unsent, err) < 0)
            return -1;
        p->unsent = (oc_bytes){p->unsent.data + count, p->unsent.len - count};
    }
    return 0;
}

static int accept_frame(pipeline *p, oc_error *err) {
    oc_rmq_reply reply;
    if (oc_rmq_frame_decode(&reply, (oc_bytes){p->frame, p->frame_len}, p->arena, err) < 0)
        return -1;
    p->frame = NULL;
    if (!reply.is_reply && ++p->strays <= MOST_STRAY_FRAMES)
        return 0;
    if (!reply.is_reply || reply.opaque < 0 || (size_t)reply.opaque >= p->started ||
        p->calls.items[reply.opaque]->reply.is_reply)
        return oc_fail(err, OC_REASON_CLUSTER_UNREACHABLE,
                       "malformed reply: it answers no request");
    p->calls.items[reply.opaque]->reply = reply;
    p->answered++;
    return 0;
}

/* Reads no further than the end of the current length or frame. */
static int receive_some(size_t *count, pipeline *p, oc_error *err) {
    char *buffer = p->frame != NULL ? p->frame : p->length;
    size_t wanted = p->frame != NULL ? p->frame_len : sizeof p->length;
    if (oc_stream_receive(count, p->stream, buffer + p->received, wanted - p->received, err) < 0) {
        if (p->frame != NULL || p->received > 0)
            return oc_wrap(err, "a reply was cut short");
        if (p->answered == 0 && !p->client->config->tls.enabled)
            return oc_wrap(err, "no reply (does it need tls?)");
        return -1;
    }
    p->received += *count;
    if (p->received < wanted)
        return 0;
    p->received = 0;
    if (p->frame != NULL)
        return accept_frame(p, err);
    if (oc_rmq_frame_length(&p->frame_len, p->length, err) < 0)
        return -1;
    p->frame = oc_alloc(p->arena, p->frame_len, 1);
    return 0;
}

static int pump(pipeline *p, oc_error *err) {
    while (p->answered < p->calls.len) {
        oc_duration left = p->client->deadline.answer_by - oc_clock_uptime();
        if (left <= 0)
            return oc_fail(err, OC_REASON_CLUSTER_UNREACHABLE, "no answer in time");
        if (p->answered == p->started && !may_send(p))
            return oc_fail(err, OC_REASON_CLUSTER_UNREACHABLE, "the time to send has passed");
        size_t count = 0;
        if (send_some(p, err) < 0 || receive_some(&count, p, err) < 0)
            return -1;
        if (count == 0)
            oc_stream_wait(p->stream, may_send(p), left);
    }
    return 0;
}

/* Nothing is due between two exchanges, so anything to read means that the server has left. */
static bool is_stale(oc_stream *stream) {
    char byte = 0;
    size_t count = 0;
    oc_error ignored;
    return oc_stream_receive(&count, stream, &byte, 1, &ignored) < 0 || count > 0;
}

static int ensure_open(oc_rmq_link *link, const oc_rmq_client *client, oc_error *err) {
    if (link->stream != NULL && !is_stale(link->stream))
        return 0;
    oc_rmq_link_close(link);
    return oc_stream_open(&link->stream, link->address, &client->config->tls,
                          client->deadline.answer_by - oc_clock_uptime(), err);
}

void oc_rmq_link_run(oc_rmq_link *link, oc_rmq_queue calls, const oc_rmq_client *client,
                     oc_arena *arena) {
    oc_error err;
    int rc = ensure_open(link, client, &err);
    if (rc == 0) {
        pipeline p = {.stream = link->stream, .client = client, .calls = calls, .arena = arena};
        rc = pump(&p, &err);
    }
    link->used_at = oc_clock_uptime();
    if (rc == 0)
        return;
    oc_rmq_link_close(link);
    oc_fault fault = {OC_REASON_CLUSTER_UNREACHABLE,
                      oc_format(arena, "%s: %s", link->address, err.message)};
    OC_EACH (call, calls)
        if (!(*call)->reply.is_reply)
            (*call)->fault = fault;
}

void oc_rmq_link_close(oc_rmq_link *link) {
    oc_stream_free(link->stream);
    link->stream = NULL;
}
