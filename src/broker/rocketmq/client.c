#include "client.h"

#include <inttypes.h>
#include <string.h>

#include "link.h"
#include "offsetctl/base/clock.h"
#include "offsetctl/base/secret.h"
#include "offsetctl/base/thread.h"

#define LONGEST_IDLE OC_MINUTE /* A server closes a connection after two. */
enum { FIRST_PAUSE_MS = 25, LONGEST_REMARK = 300 };

oc_rmq_client *oc_rmq_client_new(const oc_rocketmq_config *config, oc_duration timeout) {
    oc_arena *arena = oc_arena_new();
    oc_rmq_client *client = OC_NEW(arena, oc_rmq_client);
    *client = (oc_rmq_client){.config = config, .timeout = timeout, .arena = arena};
    return client;
}

void oc_rmq_client_free(oc_rmq_client *client) {
    if (client == NULL)
        return;
    OC_EACH (link, client->links)
        oc_rmq_link_close(*link);
    oc_arena_free(client->arena);
}

void oc_rmq_begin(oc_rmq_client *client) {
    oc_duration now = oc_clock_uptime();
    client->deadline = (oc_rmq_deadline){now + client->timeout, now + client->timeout};
    OC_EACH (link, client->links)
        if (now - (*link)->used_at > LONGEST_IDLE)
            oc_rmq_link_close(*link);
}

oc_rmq_call *oc_rmq_add(oc_rmq_calls *calls, const char *address, oc_rmq_request_code code,
                        const oc_property *fields, oc_arena *arena) {
    oc_rmq_request request = {.code = code};
    for (; fields != NULL && fields->key != NULL; fields++)
        OC_PUSH(arena, request.fields, *fields);
    OC_PUSH(arena, *calls, (oc_rmq_call){.address = address, .request = request});
    return OC_LAST(*calls);
}

const char *oc_rmq_number(oc_arena *arena, int64_t number) {
    return oc_format(arena, "%" PRId64, number);
}

static oc_rmq_link *link_to(oc_rmq_client *client, const char *address) {
    OC_EACH (link, client->links)
        if (strcmp((*link)->address, address) == 0)
            return *link;
    oc_rmq_link *link = OC_NEW(client->arena, oc_rmq_link);
    link->address = oc_text_copy(client->arena, address);
    OC_PUSH(client->arena, client->links, link);
    return link;
}

/* One server's share of a batch. */
typedef struct {
    const oc_rmq_client *client;
    oc_rmq_link *link;
    oc_rmq_queue calls;
} share;

static oc_rmq_queue turned_away(oc_rmq_queue calls, oc_arena *arena) {
    oc_rmq_queue again = {0};
    OC_EACH (call, calls)
        if (oc_rmq_answered(*call, OC_RMQ_BUSY))
            OC_PUSH(arena, again, *call);
    return again;
}

static void run_share(void *item, oc_arena *arena) {
    const share *mine = item;
    oc_rmq_queue calls = mine->calls;
    for (oc_duration pause = FIRST_PAUSE_MS;; pause *= 2) {
        oc_rmq_link_run(mine->link, calls, mine->client, arena);
        calls = turned_away(calls, arena);
        if (calls.len == 0 || oc_clock_uptime() + 2 * pause >= mine->client->deadline.send_by)
            return;
        oc_clock_sleep(pause);
        OC_EACH (call, calls) {
            (*call)->sent = false;
            (*call)->reply = (oc_rmq_reply){0};
        }
    }
}

void oc_rmq_exchange(oc_rmq_client *client, oc_rmq_calls calls, oc_arena *arena) {
    OC_VEC(share) shares = {0};
    OC_RESERVE(arena, shares, calls.len); /* The map points into it. */
    oc_map by_address = {0};
    OC_EACH (call, calls) {
        share *found = oc_map_get(&by_address, call->address);
        if (found == NULL) {
            OC_PUSH(arena, shares,
                    (share){.client = client, .link = link_to(client, call->address)});
            found = OC_LAST(shares);
            oc_map_put(&by_address, call->address, found, arena);
        }
        OC_PUSH(arena, found->calls, call);
    }
    OC_PARALLEL(run_share, shares, arena);
}

bool oc_rmq_answered(const oc_rmq_call *call, int64_t code) {
    return call->reply.is_reply && call->reply.code == code;
}

/* A Java exception comes with its stack, and a remark may end in a link to a FAQ. */
static const char *gist_of(oc_arena *arena, const char *remark) {
    const char *stack = strstr(remark, ", org.apache.");
    size_t len = OC_MIN(strcspn(remark, "\n"), stack != NULL ? (size_t)(stack - remark) : SIZE_MAX);
    return oc_secret_quote(arena, oc_text_slice(arena, remark, len), LONGEST_REMARK);
}

int oc_rmq_check(const oc_rmq_call *call, oc_error *err) {
    if (!call->reply.is_reply)
        return oc_fail(err, call->fault.reason, "%s", call->fault.message);
    const oc_rmq_reply *reply = &call->reply;
    if (reply->code == OC_RMQ_OK)
        return 0;
    bool denied = reply->code == OC_RMQ_DENIED || strstr(reply->remark, "AclException") != NULL;
    oc_arena *scratch = oc_arena_new();
    oc_error_set(err, denied ? OC_REASON_NOT_AUTHORIZED : OC_REASON_CLUSTER_UNREACHABLE,
                 "%s refused request %d with code %" PRId64 ": %s", call->address,
                 (int)call->request.code, reply->code, gist_of(scratch, reply->remark));
    oc_arena_free(scratch);
    return -1;
}

int oc_rmq_table(oc_rmq_value *out, const oc_rmq_call *call, const char *name, oc_error *err) {
    *out = (oc_rmq_value){0};
    if (oc_rmq_check(call, err) < 0)
        return -1;
    if (oc_rmq_body_parse(out, call->reply.body, err) < 0)
        return oc_wrap(err, "%s", call->address);
    if (name != NULL)
        *out = oc_rmq_get(*out, name);
    if (!oc_rmq_is_object(*out) && !oc_rmq_is_array(*out))
        return oc_rmq_malformed(call, name != NULL ? name : "its body", err);
    return 0;
}

/* The config comes as key=value lines. */
const char *oc_rmq_setting(const oc_rmq_call *call, const char *name, oc_arena *arena) {
    if (!oc_rmq_answered(call, OC_RMQ_OK))
        return NULL;
    const char *lines = oc_format(arena, "\n%s", oc_bytes_copy(arena, call->reply.body).data);
    const char *key = oc_format(arena, "\n%s=", name), *line = strstr(lines, key);
    if (line == NULL)
        return NULL;
    const char *value = line + strlen(key);
    return oc_text_slice(arena, value, strcspn(value, "\r\n"));
}

oc_fault oc_rmq_queue_fault(oc_arena *arena, const oc_error *err) {
    oc_fault fault = oc_fault_of(arena, err);
    if (fault.reason == OC_REASON_CLUSTER_UNREACHABLE)
        fault.reason = OC_REASON_PARTITION_UNAVAILABLE;
    return fault;
}

oc_rmq_client *oc_rmq_start(oc_broker *broker) {
    oc_rmq_client *client = ((oc_rmq_handle *)broker)->client;
    oc_rmq_begin(client);
    return client;
}

oc_rmq_client *oc_rmq_fork(const oc_broker *broker) {
    const oc_rmq_client *client = ((const oc_rmq_handle *)broker)->client;
    return oc_rmq_client_new(client->config, client->timeout);
}
