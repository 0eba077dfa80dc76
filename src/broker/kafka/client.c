#include "client.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"

/* One outage is not enough: a name may have several addresses, of which only the last listens. */
enum { MOST_OUTAGES = 4 };
#define BETWEEN_TICKET_CHECKS (30 * OC_SECOND)

enum {
    API_OFFSET_COMMIT = 8,
    API_DELETE_GROUPS = 42,
    API_OFFSET_DELETE = 47,
    API_CONSUMER_GROUP_DESCRIBE = 69
};

static const oc_property common_defaults[] = {
    {"client.id", "offsetctl"},       {"client.software.name", "offsetctl"},
    {"socket.nagle.disable", "true"}, {"socket.keepalive.enable", "true"},
    {"reconnect.backoff.ms", "20"},   {"reconnect.backoff.max.ms", "1000"},
    {"enable.metrics.push", "false"}, {NULL, NULL}};

static const oc_property common_fixed[] = {{"allow.auto.create.topics", "false"},
                                           {"statistics.interval.ms", "0"},
                                           {"log.queue", "false"},
                                           {NULL, NULL}};

static void log_line(const rd_kafka_t *handle, int level, const char *facility, const char *line) {
    (void)handle, (void)level;
    oc_log(OC_LOG_DEBUG, "librdkafka %s: %s", facility, line);
}

static int close_socket(int socket, void *opaque) {
    oc_kafka_client *client = opaque;
    struct linger discard = {.l_onoff = 1};
    if (client->abandoning)
        setsockopt(socket, SOL_SOCKET, SO_LINGER, &discard, sizeof discard);
    return close(socket);
}

static rd_kafka_resp_err_t note_request(rd_kafka_t *handle, int socket, const char *broker,
                                        int32_t broker_id, int16_t api, int16_t version,
                                        int32_t correlation, size_t size, void *opaque) {
    (void)handle, (void)socket, (void)broker, (void)broker_id;
    (void)version, (void)correlation, (void)size;
    oc_kafka_client *client = opaque;
    if (api == API_OFFSET_COMMIT || api == API_OFFSET_DELETE || api == API_DELETE_GROUPS)
        client->writes++;
    /* The library sends it only to a broker that offers it, and it came with the types of group. */
    if (api == API_CONSUMER_GROUP_DESCRIBE)
        client->has_group_types = true;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t use_tickets(rd_kafka_t *handle, rd_kafka_thread_type_t type,
                                       const char *name, void *opaque) {
    (void)handle, (void)type, (void)name;
    oc_kerberos_use(&((const oc_kafka_client *)opaque)->cluster->login.kerberos);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

// NOLINTBEGIN(readability-non-const-parameter): the library's signature
static rd_kafka_resp_err_t intercept(rd_kafka_t *handle, const rd_kafka_conf_t *conf, void *opaque,
                                     char *why, size_t why_size) {
    (void)conf, (void)why, (void)why_size;
    if (((const oc_kafka_client *)opaque)->cluster->login.kerberos.cache != NULL)
        rd_kafka_interceptor_add_on_thread_start(handle, "offsetctl", use_tickets, opaque);
    return rd_kafka_interceptor_add_on_request_sent(handle, "offsetctl", note_request, opaque);
}
// NOLINTEND(readability-non-const-parameter)

static int set(rd_kafka_conf_t *conf, const oc_property *property, oc_error *err) {
    char why[512];
    if (rd_kafka_conf_set(conf, property->key, property->value, why, sizeof why) !=
        RD_KAFKA_CONF_OK)
        return oc_fail(err, OC_REASON_INVALID_CONFIG, "Kafka setting %s: %s", property->key, why);
    return 0;
}

static int set_list(rd_kafka_conf_t *conf, const oc_property *list, oc_error *err) {
    for (; list != NULL && list->key != NULL; list++)
        if (set(conf, list, err) < 0)
            return -1;
    return 0;
}

static int configure(rd_kafka_conf_t *conf, oc_kafka_client *client, oc_error *err) {
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, log_line);
    rd_kafka_conf_set_closesocket_cb(conf, close_socket);
    rd_kafka_conf_interceptor_add_on_new(conf, "offsetctl", intercept, client);
    if (set_list(conf, common_defaults, err) < 0 || set_list(conf, client->role->defaults, err) < 0)
        return -1;
    OC_EACH (property, client->cluster->settings)
        if (set(conf, property, err) < 0)
            return -1;
    rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_ERROR | RD_KAFKA_EVENT_DR |
                                       RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH);
    return set_list(conf, common_fixed, err) < 0 ? -1 : set_list(conf, client->role->fixed, err);
}

int oc_kafka_check(oc_kafka_client *client, oc_error *err) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    int rc = configure(conf, client, err);
    rd_kafka_conf_destroy(conf);
    return rc;
}

static int set_stores(rd_kafka_conf_t *conf, const oc_keystores *stores, oc_error *err) {
    oc_arena *scratch = oc_arena_new();
    oc_properties pems = {0};
    int rc = oc_keystores_add(&pems, stores, scratch, err);
    OC_EACH (pem, pems)
        rc = rc < 0 ? rc : set(conf, pem, err);
    oc_arena_free(scratch);
    return rc;
}

/* Open connections need no ticket, so a failure matters only once one has to be made again. */
static void keep_ticket(oc_kafka_client *client) {
    const oc_kerberos *kerberos = &client->cluster->login.kerberos;
    if (kerberos->from != OC_TICKETS_KEYTAB || oc_clock_uptime() < client->ticket_due)
        return;
    oc_error why;
    if (oc_kerberos_renew(kerberos, &why) < 0)
        oc_log(OC_LOG_WARNING, "%s", why.message);
    client->ticket_due = oc_clock_uptime() + BETWEEN_TICKET_CHECKS;
}

int oc_kafka_connect(oc_kafka_client *client, oc_error *err) {
    if (client->handle != NULL)
        return 0;
    if (oc_kerberos_renew(&client->cluster->login.kerberos, &client->trouble) < 0)
        return oc_kafka_fail(client, err);
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    char why[512];
    if (configure(conf, client, err) == 0 &&
        set_stores(conf, &client->cluster->login.stores, err) == 0) {
        client->handle = rd_kafka_new(client->role->type, conf, why, sizeof why);
        if (client->handle == NULL)
            oc_error_set(err, OC_REASON_INVALID_CONFIG, "Kafka settings: %s", why);
    }
    if (client->handle == NULL) {
        rd_kafka_conf_destroy(conf);
        return -1;
    }
    client->events = rd_kafka_queue_get_main(client->handle);
    return 0;
}

void oc_kafka_disconnect(oc_kafka_client *client) {
    if (client->handle == NULL)
        return;
    rd_kafka_queue_destroy(client->events);
    rd_kafka_destroy_flags(client->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    client->handle = NULL;
    client->events = NULL;
}

void oc_kafka_abandon(oc_kafka_client *client) {
    client->abandoning = true;
    oc_kafka_disconnect(client);
    client->abandoning = false;
}

void oc_kafka_release(oc_kafka_client *client) {
    oc_kafka_disconnect(client);
    oc_kafka_token_forget(&client->token);
}

static void give_token(oc_kafka_client *client) {
    const oc_oauth_source *source = &client->cluster->login.tokens;
    oc_kafka_token *token = &client->token;
    if (source->from == OC_TOKENS_NONE ||
        oc_kafka_token_renew(token, source, client->cluster->timeout, &client->trouble) < 0)
        return;
    oc_texts extensions = {0};
    OC_EACH (extension, source->extensions) {
        OC_PUSH(token->arena, extensions, extension->key);
        OC_PUSH(token->arena, extensions, extension->value);
    }
    char why[512];
    if (rd_kafka_oauthbearer_set_token(client->handle, token->value, token->expires, "offsetctl",
                                       extensions.items, extensions.len, why,
                                       sizeof why) != RD_KAFKA_RESP_ERR_NO_ERROR)
        oc_error_set(&client->trouble, OC_REASON_NOT_AUTHORIZED, "the token: %s", why);
}

static void note_error(oc_kafka_client *client, rd_kafka_event_t *event) {
    rd_kafka_resp_err_t error = rd_kafka_event_error(event);
    const char *text = rd_kafka_event_error_string(event);
    oc_log(OC_LOG_DEBUG, "librdkafka %s: %s", rd_kafka_err2name(error), text);
    oc_kafka_trouble trouble = oc_kafka_trouble_of(error, text);
    int len = oc_kafka_untimed_length(text);
    if (error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        client->outages++;
    else if (trouble == OC_KAFKA_LOGIN_REFUSED)
        oc_error_set(&client->trouble, OC_REASON_NOT_AUTHORIZED, "%.*s", len, text);
    else if (trouble == OC_KAFKA_CONNECTION_FAILED || client->trouble.reason == OC_REASON_NONE)
        oc_error_set(&client->trouble, OC_REASON_CLUSTER_UNREACHABLE, "%.*s", len, text);
}

bool oc_kafka_is_cut_off(const oc_kafka_client *client) {
    return client->outages >= MOST_OUTAGES || client->trouble.reason == OC_REASON_NOT_AUTHORIZED;
}

/* Returns whether the event was about the connection, and so is dealt with. */
static bool absorb(oc_kafka_client *client, rd_kafka_event_t *event) {
    if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH) {
        give_token(client);
        return true;
    }
    if (rd_kafka_event_type(event) != RD_KAFKA_EVENT_ERROR)
        return false;
    rd_kafka_topic_partition_t *partition = rd_kafka_event_topic_partition(event);
    if (partition == NULL) {
        note_error(client, event);
        return true;
    }
    rd_kafka_topic_partition_destroy(partition);
    return false;
}

rd_kafka_event_t *oc_kafka_await(oc_kafka_client *client, oc_duration until) {
    keep_ticket(client);
    while (!oc_kafka_is_cut_off(client)) {
        /* In short steps, because the library's clock stands still while the machine sleeps. */
        oc_duration left = until > 0 ? until - oc_clock_uptime() : 0;
        int wait = (int)OC_MAX(0, OC_MIN(left, 100));
        rd_kafka_event_t *event = rd_kafka_queue_poll(client->events, wait);
        if (event == NULL && left <= 0)
            break;
        if (event != NULL && !absorb(client, event))
            return event;
        rd_kafka_event_destroy(event);
    }
    return NULL;
}

void oc_kafka_note_progress(oc_kafka_client *client) {
    client->deadline = oc_clock_uptime() + client->cluster->timeout;
    client->answered = true;
    client->outages = 0;
}

void oc_kafka_begin(oc_kafka_client *client) {
    /* What went wrong while the handle was idle is no news about the cluster now. */
    if (client->handle != NULL)
        rd_kafka_event_destroy(oc_kafka_await(client, 0));
    if (client->outages > 0 || oc_kafka_is_cut_off(client))
        oc_kafka_disconnect(client);
    if (client->trouble.reason == OC_REASON_NOT_AUTHORIZED)
        oc_kafka_token_forget(&client->token);
    oc_kafka_note_progress(client);
    client->answered = false;
    client->trouble.reason = OC_REASON_NONE;
}

int oc_kafka_fail(const oc_kafka_client *client, oc_error *err) {
    const char *servers = client->cluster->servers, *trouble = client->trouble.message;
    if (client->trouble.reason == OC_REASON_NOT_AUTHORIZED)
        return oc_fail(err, OC_REASON_NOT_AUTHORIZED, "cannot sign in to Kafka at %s: %s", servers,
                       trouble);
    if (client->trouble.reason != OC_REASON_NONE)
        return oc_fail(err, OC_REASON_CLUSTER_UNREACHABLE, "cannot reach Kafka at %s: %s%s",
                       servers, trouble, oc_kafka_hint_for(trouble));
    if (client->outages > 0)
        return oc_fail(err, OC_REASON_CLUSTER_UNREACHABLE,
                       "Kafka at %s closes the connection; check that security.protocol is what "
                       "this listener expects",
                       servers);
    oc_arena *scratch = oc_arena_new();
    oc_error_set(err, OC_REASON_CLUSTER_UNREACHABLE, "Kafka at %s did not answer within %s",
                 servers, oc_duration_text(scratch, client->cluster->timeout));
    oc_arena_free(scratch);
    return -1;
}
