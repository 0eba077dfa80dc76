/* Which groups a cluster has. Each broker lists the groups that it coordinates. */
#include "kafka.h"

/* Without a time-out of its own, one broker that is out of reach would hold back the lists of all
 * the others. It is safe here, because a listing looks for no coordinator. */
static void send_listing(oc_kafka_call *call, oc_kafka_client *client,
                         rd_kafka_AdminOptions_t *options) {
    oc_duration patience = client->cluster->timeout / (call->attempts == 0 ? 4 : 2);
    rd_kafka_AdminOptions_set_request_timeout(options, (int)OC_MIN(patience, OC_HOUR), NULL, 0);
    rd_kafka_ListConsumerGroups(client->handle, options, client->events);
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
        oc_map_put(&listing->empty, name, name, listing->arena);
        if (!rd_kafka_ConsumerGroupListing_is_simple_consumer_group(groups[i]) &&
            rd_kafka_ConsumerGroupListing_type(groups[i]) != RD_KAFKA_CONSUMER_GROUP_TYPE_CONSUMER)
            oc_map_put(&listing->left_classic, name, name, listing->arena);
    }
    const rd_kafka_error_t **errors = rd_kafka_ListConsumerGroups_result_errors(result, &count);
    return count > 0 ? rd_kafka_error_code(errors[0]) : RD_KAFKA_RESP_ERR_NO_ERROR;
}

int oc_kafka_list_groups(oc_texts *out, oc_broker *broker, oc_arena *arena, oc_error *err) {
    static const oc_kafka_request request = {send_listing, receive_listing, 0};
    oc_kafka_listing listing = {.arena = arena};
    oc_kafka_call call = {.request = &request, .subject = &listing};
    int rc = oc_kafka_run_one(oc_kafka_admin(broker), call, "list the groups", err);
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
oc_texts oc_kafka_list_other_types(oc_kafka_client *client, const char *only, oc_arena *arena) {
    oc_texts names = {0};
    const struct rd_kafka_group_list *list = NULL;
    int patience = (int)OC_MIN(client->cluster->timeout / 4, OC_HOUR);
    if (client->handle != NULL)
        rd_kafka_list_groups(client->handle, only, &list, patience);
    if (list == NULL)
        return names;
    for (int i = 0; i < list->group_cnt; i++)
        if (oc_text_equal(list->groups[i].state, "Dead"))
            OC_PUSH(arena, names, oc_text_copy(arena, list->groups[i].group));
    rd_kafka_group_list_destroy(list);
    oc_texts_sort_unique(&names);
    return names;
}
