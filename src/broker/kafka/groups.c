/* Groups: their members and commits. */
#include <string.h>

#include "kafka.h"
#include "offsetctl/base/thread.h"

/* From this many groups on, it pays to ask first which are empty and who coordinates them. */
enum { MANY_GROUPS = 20 };
/* And from this many, to open a second connection. A third was no faster. */
enum { VERY_MANY_GROUPS = 200 };

typedef struct {
    oc_arena *arena, *scratch;
    unsigned flags;
    oc_map topic_names; /* One copy of each, however many commits there are. */
    oc_kafka_listing listing;
    const oc_kafka_topic *offsets_topic; /* Its partitions' leaders are the coordinators. */
} survey;

/* Java's String.hashCode(), by which Kafka spreads groups over the offsets topic. */
static uint32_t java_hash(const char *text) {
    uint32_t hash = 0, code = 0;
    for (size_t left = strlen(text), len; left > 0 && (len = oc_utf8_next(&code, text, left)) > 0;
         text += len, left -= len) {
        if (code > 0xFFFF)
            hash = (hash * 31 + 0xD7C0 + (code >> 10)) * 31 + 0xDC00 + (code & 0x3FF);
        else
            hash = hash * 31 + code;
    }
    return hash;
}

/* The library asks for each group's coordinator in a request of its own. Naming the broker saves
 * those; a wrong one says NOT_COORDINATOR, and the next attempt leaves it to the library. */
static void aim(const oc_kafka_call *call, rd_kafka_AdminOptions_t *options) {
    const oc_kafka_topic *topic = ((const survey *)call->context)->offsets_topic;
    if (call->attempts > 0 || topic == NULL || topic->leaders.len == 0)
        return;
    uint32_t hash = java_hash(((const oc_group *)call->subject)->name);
    uint32_t magnitude = (hash > INT32_MAX ? -hash : hash) & INT32_MAX;
    int32_t leader = topic->leaders.items[magnitude % topic->leaders.len];
    if (leader >= 0)
        rd_kafka_AdminOptions_set_broker(options, leader, NULL, 0);
}

static oc_partition partition_of(const rd_kafka_topic_partition_t *from, survey *found) {
    const char *topic = oc_map_get(&found->topic_names, from->topic);
    if (topic == NULL) {
        topic = oc_text_copy(found->arena, from->topic);
        oc_map_put(&found->topic_names, topic, topic, found->scratch);
    }
    return (oc_partition){.topic = topic, .id = from->partition};
}

static void send_commits(oc_kafka_call *call, oc_kafka_client *client,
                         rd_kafka_AdminOptions_t *options) {
    const oc_group *group = call->subject;
    const survey *found = call->context;
    aim(call, options);
    rd_kafka_AdminOptions_set_require_stable_offsets(options, (found->flags & OC_READ_STABLE) != 0);
    rd_kafka_ListConsumerGroupOffsets_t *all =
        rd_kafka_ListConsumerGroupOffsets_new(group->name, NULL);
    rd_kafka_ListConsumerGroupOffsets(client->handle, &all, 1, options, client->events);
    rd_kafka_ListConsumerGroupOffsets_destroy(all);
}

static const oc_commit_data *data_of(const rd_kafka_topic_partition_t *commit, oc_arena *arena) {
    oc_commit_data data = {{commit->metadata, commit->metadata_size},
                           OC_MAX(rd_kafka_topic_partition_get_leader_epoch(commit), -1)};
    return data.metadata.len > 0 || data.leader_epoch >= 0 ? oc_commit_data_copy(arena, &data)
                                                           : NULL;
}

static rd_kafka_resp_err_t receive_commits(oc_kafka_call *call, rd_kafka_event_t *event) {
    oc_group *group = call->subject;
    survey *found = call->context;
    const rd_kafka_topic_partition_list_t *list = oc_kafka_commits_in(event);
    if (list == NULL)
        return RD_KAFKA_RESP_ERR__BAD_MSG;
    oc_offsets commits = {0};
    OC_RESERVE(found->arena, commits, (size_t)list->cnt);
    for (int i = 0; i < list->cnt; i++) {
        const rd_kafka_topic_partition_t *commit = &list->elems[i];
        if (commit->err != RD_KAFKA_RESP_ERR_NO_ERROR)
            return commit->err;
        if (commit->offset >= 0)
            commits.items[commits.len++] = (oc_offset){partition_of(commit, found), commit->offset,
                                                       data_of(commit, found->arena)};
    }
    OC_SORT(commits, oc_by_partition);
    group->commits = commits;
    group->exists |= commits.len > 0;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static void send_describe(oc_kafka_call *call, oc_kafka_client *client,
                          rd_kafka_AdminOptions_t *options) {
    oc_group *group = call->subject;
    aim(call, options);
    rd_kafka_DescribeConsumerGroups(client->handle, &group->name, 1, options, client->events);
}

static oc_member member_of(const rd_kafka_MemberDescription_t *from, survey *found) {
    oc_arena *arena = found->arena;
    const char *host = rd_kafka_MemberDescription_host(from);
    const char *instance = rd_kafka_MemberDescription_group_instance_id(from);
    oc_member member = {
        .id = oc_text_copy(arena, rd_kafka_MemberDescription_consumer_id(from)),
        .client_id = oc_text_copy(arena, rd_kafka_MemberDescription_client_id(from)),
        .host = oc_text_copy(arena, host != NULL && *host == '/' ? host + 1 : host),
        .instance_id =
            instance != NULL && *instance != '\0' ? oc_text_copy(arena, instance) : NULL};
    const rd_kafka_topic_partition_list_t *assigned =
        rd_kafka_MemberAssignment_partitions(rd_kafka_MemberDescription_assignment(from));
    size_t count = assigned != NULL ? (size_t)assigned->cnt : 0;
    OC_RESERVE(arena, member.assigned, count);
    for (size_t i = 0; i < count; i++)
        OC_PUSH(arena, member.assigned, partition_of(&assigned->elems[i], found));
    OC_SORT(member.assigned, oc_by_partition);
    return member;
}

static void take_state(oc_group *group, rd_kafka_consumer_group_state_t state) {
    bool dead = state == RD_KAFKA_CONSUMER_GROUP_STATE_DEAD;
    group->state = rd_kafka_consumer_group_state_name(state);
    group->active =
        group->members.len > 0 || !(dead || state == RD_KAFKA_CONSUMER_GROUP_STATE_EMPTY);
    group->exists |= group->active || !dead;
    /* The library has no name for the newer protocol's Assigning and Reconciling. */
    group->rebalancing = group->active && state != RD_KAFKA_CONSUMER_GROUP_STATE_STABLE;
}

static void take_foreign(oc_group *group, const char *refusal, oc_arena *arena) {
    group->exists = true;
    group->state = "Unknown";
    group->unsupported = oc_text_equal(oc_kafka_refused_protocol(refusal, arena), "connect")
                             ? "it is a Kafka Connect worker group; a sink connector's offsets are "
                               "in the group connect-NAME"
                             : oc_format(arena, "it is not a group of consumers: %s", refusal);
}

static rd_kafka_resp_err_t receive_description(oc_kafka_call *call, rd_kafka_event_t *event) {
    oc_group *group = call->subject;
    survey *found = call->context;
    size_t count = 0;
    const rd_kafka_ConsumerGroupDescription_t **results =
        rd_kafka_DescribeConsumerGroups_result_groups(
            rd_kafka_event_DescribeConsumerGroups_result(event), &count);
    if (count != 1)
        return RD_KAFKA_RESP_ERR__BAD_MSG;
    const rd_kafka_error_t *error = rd_kafka_ConsumerGroupDescription_error(results[0]);
    rd_kafka_resp_err_t code = rd_kafka_error_code(error);
    if (code == RD_KAFKA_RESP_ERR__INVALID_ARG) {
        take_foreign(group, rd_kafka_error_string(error), found->arena);
    } else if (code == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND) {
        take_state(group, RD_KAFKA_CONSUMER_GROUP_STATE_DEAD);
    } else if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        for (size_t i = 0; i < rd_kafka_ConsumerGroupDescription_member_count(results[0]); i++)
            OC_PUSH(found->arena, group->members,
                    member_of(rd_kafka_ConsumerGroupDescription_member(results[0], i), found));
        OC_SORT(group->members, oc_by_name);
        take_state(group, rd_kafka_ConsumerGroupDescription_state(results[0]));
        group->expires_since_empty =
            !group->active &&
            !rd_kafka_ConsumerGroupDescription_is_simple_consumer_group(results[0]) &&
            rd_kafka_ConsumerGroupDescription_type(results[0]) !=
                RD_KAFKA_CONSUMER_GROUP_TYPE_CONSUMER;
    } else {
        return code;
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static oc_fault group_fault(const char *name, rd_kafka_resp_err_t error, oc_arena *arena) {
    if (oc_kafka_is_denial(error))
        return (oc_fault){
            OC_REASON_NOT_AUTHORIZED,
            oc_format(arena, "not authorized for group \"%s\"; grant Describe on it", name)};
    if (error == RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT)
        return (oc_fault){
            OC_REASON_COMMITS_MOVING,
            oc_format(arena, "an open transaction holds commits of group \"%s\"", name)};
    return (oc_fault){OC_REASON_CLUSTER_UNREACHABLE,
                      oc_format(arena, "cannot read group \"%s\" from its coordinator: %s", name,
                                oc_kafka_error_text(error))};
}

static void take_faults(oc_kafka_calls calls, oc_arena *arena) {
    OC_EACH (call, calls) {
        oc_group *group = call->subject;
        if (call->error != RD_KAFKA_RESP_ERR_NO_ERROR && group->fault.reason == OC_REASON_NONE)
            group->fault = group_fault(group->name, call->error, arena);
    }
}

/* Both answers only save requests. A group that the listing lacks, perhaps because we may not
 * describe it, is asked about by name. */
static int look_ahead(oc_kafka_client *client, survey *found, oc_error *err) {
    oc_kafka_catalog catalog = {.arena = found->scratch};
    if (!client->spreads_groups_otherwise)
        found->offsets_topic = oc_kafka_catalog_add(&catalog, OC_KAFKA_OFFSETS_TOPIC);
    if (oc_kafka_describe(client, &catalog, err) < 0)
        return -1;
    if (found->flags & OC_READ_COMMITS_ONLY)
        return 0;
    found->listing.arena = found->scratch;
    return oc_kafka_list_once(client, &found->listing, err);
}

static bool looks_dead(const oc_group *group) {
    const char *dead = rd_kafka_consumer_group_state_name(RD_KAFKA_CONSUMER_GROUP_STATE_DEAD);
    return group->fault.reason == OC_REASON_NONE && oc_text_equal(group->state, dead);
}

static void take_other_type(oc_group *group, const char *why) {
    group->exists = group->active = true;
    group->state = "Unknown";
    group->unsupported = why;
}

/* Asked as the library asks, Kafka calls a Streams group or a share group dead, even while it runs.
 * A broker that has no such types, as Event Hubs, says that of a group that has merely stopped. */
static void find_other_types(oc_kafka_client *client, oc_groups groups, oc_arena *scratch) {
    if (!client->has_group_types)
        return;
    OC_VEC(oc_group *) unknown = {0};
    OC_EACH (group, groups) {
        if (looks_dead(group) && group->commits.len > 0)
            take_other_type(group, "it is a Streams group (group.protocol=streams), and offsetctl "
                                   "cannot see whether it is running; use kafka-streams-groups");
        else if (looks_dead(group))
            OC_PUSH(scratch, unknown, group);
    }
    if (unknown.len == 0)
        return;
    const char *only = unknown.len == 1 ? unknown.items[0]->name : NULL;
    oc_texts listed = oc_kafka_list_other_types(client, only, scratch);
    OC_EACH (group, unknown)
        if (OC_SEARCH(listed, &(*group)->name, oc_by_name) != NULL)
            take_other_type(
                *group, "it is a share group or a Streams group, and offsetctl cannot see "
                        "whether it is running; use kafka-share-groups or kafka-streams-groups");
}

static int read_each(oc_kafka_client *client, oc_groups groups, survey *found, oc_error *err) {
    static const oc_kafka_request commits = {send_commits, receive_commits, 0};
    static const oc_kafka_request describe = {send_describe, receive_description, 0};
    oc_kafka_calls calls = {0};
    OC_RESERVE(found->scratch, calls, groups.len);
    OC_EACH (group, groups) {
        *group = (oc_group){.name = group->name, .topics = group->topics};
        oc_kafka_call call = {.request = &commits, .subject = group, .context = found};
        OC_PUSH(found->scratch, calls, call);
        call.request = &describe;
        group->expires_since_empty = oc_map_get(&found->listing.left_classic, group->name) != NULL;
        if (oc_map_get(&found->listing.empty, group->name) != NULL)
            take_state(group, RD_KAFKA_CONSUMER_GROUP_STATE_EMPTY);
        else if (!(found->flags & OC_READ_COMMITS_ONLY))
            OC_PUSH(found->scratch, calls, call);
    }
    client->wrong_coordinators = 0;
    if (oc_kafka_run(client, calls, err) < 0)
        return -1;
    /* Redpanda has a hash of its own. A coordinator that moves on Kafka misleads far fewer calls.
     */
    if (found->offsets_topic != NULL && client->wrong_coordinators > calls.len / 3)
        client->spreads_groups_otherwise = true;
    take_faults(calls, found->arena);
    find_other_types(client, groups, found->scratch);
    return 0;
}

/* Some of the groups, on a handle of their own. */
typedef struct {
    oc_kafka_client *client;
    oc_groups groups;
    survey found;
    oc_error err;
} lane;

static void read_lane(void *item, oc_arena *arena) {
    lane *self = item;
    self->found.arena = arena;
    self->found.scratch = oc_arena_new();
    oc_kafka_begin(self->client);
    (void)read_each(self->client, self->groups, &self->found, &self->err);
    oc_arena_free(self->found.scratch);
}

/* The library asks about one group a request, and a broker takes one request at a time from a
 * connection. */
static int read_in_halves(oc_kafka *kafka, oc_groups groups, survey *found, oc_error *err) {
    size_t half = groups.len / 2, rest = groups.len - half;
    lane lanes[] = {{&kafka->admin, {groups.items, half, half}, *found, {0}},
                    {&kafka->spare, {groups.items + half, rest, rest}, *found, {0}}};
    oc_parallel(read_lane, lanes, OC_COUNT(lanes), sizeof *lanes, found->arena);
    if (lanes[0].err.reason != OC_REASON_NONE) {
        *err = lanes[0].err;
        return -1;
    }
    if (lanes[1].err.reason == OC_REASON_NONE)
        return 0;
    /* The broker may allow us no second connection. */
    return read_each(oc_kafka_admin(&kafka->broker), lanes[1].groups, found, err);
}

/* The broker leaves out the commits on a topic that we may not describe, and says nothing. */
static int find_denied(oc_kafka_client *client, oc_groups groups, survey *found, oc_error *err) {
    oc_kafka_catalog unseen = {.arena = found->scratch};
    OC_EACH (group, groups)
        OC_EACH (topic, group->topics)
            if (OC_SEARCH(group->commits, topic, oc_by_name) == NULL)
                oc_kafka_catalog_add(&unseen, *topic);
    oc_kafka_begin(client); /* A group whose coordinator is away has used up the time. */
    if (oc_kafka_describe(client, &unseen, err) < 0)
        return -1;
    OC_EACH (group, groups) {
        OC_EACH (name, group->topics) {
            const oc_kafka_topic *topic = oc_map_get(&unseen.by_name, *name);
            oc_fault fault = topic != NULL ? topic->fault : (oc_fault){0};
            if (fault.reason == OC_REASON_NOT_AUTHORIZED)
                oc_texts_add(&group->denied, *name, found->arena);
            if (fault.reason == OC_REASON_PARTITION_UNAVAILABLE && !group->fault.reason)
                group->fault = (oc_fault){fault.reason, oc_text_copy(found->arena, fault.message)};
        }
    }
    return 0;
}

int oc_kafka_read_groups(oc_broker *broker, oc_groups groups, unsigned flags, oc_arena *arena,
                         oc_error *err) {
    oc_kafka_client *client = oc_kafka_admin(broker);
    survey found = {.arena = arena, .scratch = oc_arena_new(), .flags = flags};
    int rc = groups.len >= MANY_GROUPS ? look_ahead(client, &found, err) : 0;
    if (rc == 0)
        rc = groups.len >= VERY_MANY_GROUPS
                 ? read_in_halves((oc_kafka *)broker, groups, &found, err)
                 : read_each(client, groups, &found, err);
    if (rc == 0)
        rc = find_denied(client, groups, &found, err);
    oc_kafka_calls by_name = {0};
    if (rc == 0 && flags & OC_READ_STABLE)
        rc = oc_kafka_ask_first_commits(&by_name, client, groups, found.scratch, err);
    take_faults(by_name, arena);
    oc_arena_free(found.scratch);
    return rc;
}
