/* Which groups a cluster has. Each broker lists the groups that it coordinates. */
#include "descriptions.h"
#include "direct.h"
#include "offsetctl/base/clock.h"

/* Without a time-out of its own, one broker that is out of reach would hold back the lists of all
 * the others. It is safe here, because a listing looks for no coordinator. */
static void send_listing(oc_kafka_call *call, oc_kafka_client *client,
                         rd_kafka_AdminOptions_t *options) {
    oc_duration patience = client->cluster->timeout / (call->attempts == 0 ? 4 : 2);
    rd_kafka_AdminOptions_set_request_timeout(options, (int)OC_MIN(patience, OC_HOUR), NULL, 0);
    rd_kafka_ListConsumerGroups(client->handle, options, client->events);
}

oc_group_type oc_kafka_type_of(rd_kafka_consumer_group_type_t type) {
    return type == RD_KAFKA_CONSUMER_GROUP_TYPE_CONSUMER ? OC_GROUP_CONSUMER : OC_GROUP_CLASSIC;
}

static rd_kafka_resp_err_t receive_listing(oc_kafka_call *call, rd_kafka_event_t *event) {
    oc_kafka_listing *listing = call->subject;
    const rd_kafka_ListConsumerGroups_result_t *result =
        rd_kafka_event_ListConsumerGroups_result(event);
    size_t count = 0;
    const rd_kafka_ConsumerGroupListing_t **groups =
        rd_kafka_ListConsumerGroups_result_valid(result, &count);
    listing->names.len = 0;
    OC_RESERVE(listing->arena, listing->names, count);
    for (size_t i = 0; i < count; i++) {
        const char *name =
            oc_text_copy(listing->arena, rd_kafka_ConsumerGroupListing_group_id(groups[i]));
        OC_PUSH(listing->arena, listing->names, name);
        if (rd_kafka_ConsumerGroupListing_state(groups[i]) != RD_KAFKA_CONSUMER_GROUP_STATE_EMPTY)
            continue;
        oc_group *group = OC_NEW(listing->arena, oc_group);
        group->type = oc_kafka_type_of(rd_kafka_ConsumerGroupListing_type(groups[i]));
        group->expires_since_empty =
            group->type == OC_GROUP_CLASSIC &&
            !rd_kafka_ConsumerGroupListing_is_simple_consumer_group(groups[i]);
        oc_map_put(&listing->empty, name, group, listing->arena);
    }
    const rd_kafka_error_t **errors = rd_kafka_ListConsumerGroups_result_errors(result, &count);
    return count > 0 ? rd_kafka_error_code(errors[0]) : RD_KAFKA_RESP_ERR_NO_ERROR;
}

/* One broker's part of the list. */
typedef struct {
    oc_wire_connection *connection;
    oc_duration until;
    oc_wire_listing listing;
    rd_kafka_resp_err_t error;
} part;

static void list_part(void *item, oc_arena *arena) {
    part *p = item;
    oc_error err = {.reason = OC_REASON_UNSUPPORTED};
    if (oc_wire_open(p->connection, p->until, &err) == 0 && oc_kafka_can_batch(p->connection) &&
        oc_wire_ask(&p->listing, p->connection, OC_API_LIST_GROUPS, NULL, p->until, arena, &err) ==
            0)
        p->error = p->listing.error;
    else
        *p = (part){.connection = p->connection, .error = oc_kafka_code_of(&err)};
}

void oc_kafka_forget_listing(oc_kafka *kafka) {
    oc_arena_free(kafka->listed_arena);
    kafka->listed_arena = NULL;
    kafka->listed = (oc_map){0};
}

/* Adds what the brokers list, and returns the error of one that did not list all. */
static rd_kafka_resp_err_t list_directly(oc_texts *names, oc_kafka *kafka, oc_wire_connection *any,
                                         oc_duration until, oc_arena *arena) {
    oc_arena *scratch = kafka->listed_arena = oc_arena_new();
    oc_wire_cluster cluster;
    OC_VEC(part) parts = {0};
    oc_error err;
    rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR__TRANSPORT;
    if (oc_wire_ask(&cluster, any, OC_API_METADATA, NULL, until, scratch, &err) == 0 &&
        cluster.brokers.len > 0) {
        error = RD_KAFKA_RESP_ERR_NO_ERROR;
        oc_map seen = {0}; /* Two threads must never share a connection. */
        OC_EACH (broker, cluster.brokers) {
            oc_wire_connection *connection = oc_wire_to(&kafka->wire, broker);
            if (oc_map_get(&seen, connection->address) == NULL)
                OC_PUSH(scratch, parts, (part){.connection = connection, .until = until});
            oc_map_put(&seen, connection->address, connection, scratch);
        }
    }
    oc_kafka_each_broker(list_part, parts.items, parts.len, sizeof *parts.items, scratch);
    OC_EACH (p, parts) {
        error = p->error != RD_KAFKA_RESP_ERR_NO_ERROR ? p->error : error;
        if (p->connection->stream != NULL && !oc_kafka_can_batch(p->connection))
            oc_kafka_note_old_broker(kafka);
        OC_EACH (group, p->listing.groups) {
            if (!oc_kafka_is_consumer_protocol(group->protocol))
                continue;
            OC_PUSH(arena, *names, oc_text_copy(arena, group->name));
            oc_kafka_listed listed = {group, p->connection};
            oc_map_put(&kafka->listed, group->name, oc_copy(scratch, &listed, 1, sizeof listed),
                       scratch);
        }
    }
    return error;
}

static int list_groups(oc_kafka_listing *listing, oc_kafka *kafka, oc_error *err) {
    static const oc_kafka_request request = {send_listing, receive_listing, 0};
    oc_kafka_client *admin = oc_kafka_admin(&kafka->broker);
    oc_kafka_forget_listing(kafka);
    for (int attempt = 0;; attempt++) {
        oc_wire_connection *any = NULL;
        if (oc_kafka_reach(&any, kafka, attempt, err) < 0)
            return -1;
        if (any == NULL)
            break;
        oc_duration until = oc_clock_uptime() + oc_kafka_patience(kafka, attempt);
        rd_kafka_resp_err_t error =
            list_directly(&listing->names, kafka, any, until, listing->arena);
        if (error == RD_KAFKA_RESP_ERR_NO_ERROR)
            return 0;
        oc_kafka_forget_listing(kafka);
        oc_kafka_back_off(attempt + 1, admin->deadline);
        if (kafka->obstacle == NULL &&
            (!oc_kafka_is_passing(error) || oc_clock_uptime() >= admin->deadline))
            return oc_kafka_fail_to(admin, "list the groups", error, err);
    }
    oc_kafka_call call = {.request = &request, .subject = listing};
    return oc_kafka_run_one(admin, call, "list the groups", err);
}

int oc_kafka_list_groups(oc_texts *out, oc_broker *broker, oc_arena *arena, oc_error *err) {
    oc_kafka_listing listing = {.arena = arena};
    int rc = list_groups(&listing, (oc_kafka *)broker, err);
    oc_texts_sort_unique(&listing.names);
    *out = listing.names;
    return rc;
}

int oc_kafka_list_once(oc_kafka_client *client, oc_kafka_listing *listing, oc_error *err) {
    static const oc_kafka_request request = {send_listing, receive_listing, 1};
    oc_kafka_call call = {.request = &request, .subject = listing};
    return oc_kafka_run(client, (oc_kafka_calls){.items = &call, .len = 1}, err);
}

/* The library's newer call drops these groups. Its older one lists them, and calls them dead. */
rd_kafka_resp_err_t oc_kafka_list_other_types(oc_texts *out, oc_kafka_client *client,
                                              const char *only, oc_arena *arena) {
    if (client->handle == NULL)
        return RD_KAFKA_RESP_ERR__TRANSPORT;
    const struct rd_kafka_group_list *list = NULL;
    int patience = (int)OC_MIN(client->cluster->timeout / 4, OC_HOUR);
    rd_kafka_resp_err_t error = rd_kafka_list_groups(client->handle, only, &list, patience);
    if (list == NULL)
        return error;
    for (int i = 0; i < list->group_cnt; i++)
        if (oc_text_equal(list->groups[i].state, "Dead"))
            OC_PUSH(arena, *out, oc_text_copy(arena, list->groups[i].group));
    rd_kafka_group_list_destroy(list);
    oc_texts_sort_unique(out);
    return error;
}
