/* Who consumes as a group. No single request knows: see docs/rocketmq.md. */
#include "groups.h"
#include "offsetctl/base/clock.h"

static const char broadcasting_note[] =
    "its clients are broadcasting: each keeps its own offsets in "
    "~/.rocketmq_offsets/CLIENT_ID/GROUP/offsets.json, and a reset on the broker does nothing for "
    "them";

/* A broker dates its config when it starts, and again at each change. Its runtime statistics have
 * the start itself, but to give them a 5.x broker walks the million slots of its timer wheel. */
static int read_start(oc_time *out, const oc_rmq_call *call, oc_error *err) {
    if (oc_rmq_check(call, err) < 0)
        return -1;
    const char *text = oc_properties_get(call->reply.fields, "version");
    oc_rmq_value version;
    if (text == NULL || oc_rmq_body_parse(&version, oc_bytes_of(text), err) < 0 ||
        !oc_rmq_int(out, oc_rmq_get(version, "timestamp")) || *out <= 0)
        return oc_rmq_malformed(call, "the version of its config", err);
    return 0;
}

typedef struct {
    oc_time started;
    oc_duration last_seen, trusted_from; /* On oc_clock_uptime(). */
} start;

/* Our wall clock is compared with the broker's only when a start is first seen, so a step of it
 * changes nothing later. A new start also came after the last sight of the one before. */
static bool is_young(oc_rmq_client *client, const char *broker, oc_time started) {
    oc_duration grace = client->config->boot_grace, now = oc_clock_uptime();
    start *known = oc_map_get(&client->starts, broker);
    if (known == NULL) {
        known = OC_NEW(client->arena, start);
        known->last_seen = now - grace;
        oc_map_put(&client->starts, oc_text_copy(client->arena, broker), known, client->arena);
    }
    if (known->started != started) {
        oc_duration age = OC_MIN(OC_MAX(oc_clock_now() - started, 0), now - known->last_seen);
        known->started = started;
        known->trusted_from = now - age + grace;
    }
    known->last_seen = now;
    return now < known->trusted_from;
}

/* A broker learns of its clients from their heartbeats, so a young one may not know them all. */
static oc_fault doubt_about_brokers(oc_rmq_client *client, oc_rmq_rosters rosters,
                                    oc_arena *arena) {
    oc_duration grace = client->config->boot_grace;
    if (grace == 0)
        return (oc_fault){0};
    oc_rmq_calls calls = {0};
    OC_EACH (roster, rosters)
        oc_rmq_add(&calls, roster->broker.master, OC_RMQ_GET_CONFIG, NULL, arena);
    oc_rmq_exchange(client, calls, arena);
    oc_time newest = 0;
    const char *youngest = NULL;
    for (size_t i = 0; i < calls.len; i++) {
        oc_time started = 0;
        oc_error err;
        if (read_start(&started, &calls.items[i], &err) < 0) {
            oc_error_prefix(&err,
                            "cannot tell when broker \"%s\" started (bootGrace: 0s does not ask)",
                            rosters.items[i].broker.name);
            return oc_fault_of(arena, &err);
        }
        if (is_young(client, rosters.items[i].broker.name, started) && started > newest) {
            youngest = rosters.items[i].broker.name;
            newest = started;
        }
    }
    if (youngest == NULL)
        return (oc_fault){0};
    return (oc_fault){OC_REASON_BROKER_STARTING,
                      oc_format(arena,
                                "broker \"%s\" was started or reconfigured at %s, and may not know "
                                "its consumers for %s",
                                youngest, oc_time_text(arena, newest),
                                oc_duration_text(arena, grace))};
}

static void add_subscriptions(oc_group *group, oc_rmq_value table, oc_arena *arena) {
    for (oc_rmq_entry entry = {.of = table}; oc_rmq_next(&entry);) {
        const char *topic = oc_rmq_text(arena, entry.key);
        if (topic != NULL)
            OC_PUSH(arena, group->subscribed, topic);
    }
    oc_texts_sort_unique(&group->subscribed);
}

static int add_members(oc_group *group, const oc_rmq_call *call, oc_arena *arena, oc_error *err) {
    oc_rmq_value body;
    if (oc_rmq_answered(call, OC_RMQ_NOBODY_ONLINE))
        return 0;
    if (oc_rmq_table(&body, call, NULL, err) < 0)
        return -1;
    oc_rmq_value connections = oc_rmq_get(body, "connectionSet");
    if (!oc_rmq_is_array(connections))
        return oc_rmq_malformed(call, "a group's members", err);
    const char *mode = oc_rmq_text(arena, oc_rmq_get(body, "messageModel"));
    for (oc_rmq_entry entry = {.of = connections}; oc_rmq_next(&entry);) {
        const char *id = oc_rmq_text(arena, oc_rmq_get(entry.value, "clientId"));
        const char *host = oc_rmq_text(arena, oc_rmq_get(entry.value, "clientAddr"));
        if (id == NULL)
            return oc_rmq_malformed(call, "a group's member", err);
        OC_PUSH(arena, group->members,
                (oc_member){.id = id, .client_id = id, .host = host != NULL ? host : ""});
        group->broadcasting |= oc_text_equal(mode, "BROADCASTING");
        group->clustering |= oc_text_equal(mode, "CLUSTERING");
    }
    if (oc_text_equal(mode, "CLUSTERING"))
        add_subscriptions(group, oc_rmq_get(body, "subscriptionTable"), arena);
    return 0;
}

static void ask_members(oc_rmq_calls *calls, const char *address, oc_groups groups,
                        oc_arena *arena) {
    OC_EACH (group, groups)
        if (group->fault.reason == OC_REASON_NONE)
            oc_rmq_add(calls, address, OC_RMQ_GET_MEMBERS,
                       OC_RMQ_FIELDS({"consumerGroup", group->name}), arena)
                ->subject = group;
}

static int members_on_masters(oc_rmq_client *client, oc_rmq_rosters rosters, oc_groups groups,
                              oc_arena *arena, oc_error *err) {
    oc_rmq_calls calls = {0};
    OC_EACH (roster, rosters)
        ask_members(&calls, roster->broker.master, groups, arena);
    oc_rmq_exchange(client, calls, arena);
    OC_EACH (call, calls) {
        oc_group *group = call->subject;
        if (add_members(group, call, arena, err) == 0)
            continue;
        if (err->reason != OC_REASON_NOT_AUTHORIZED)
            return -1;
        group->fault = oc_fault_of(arena, err);
    }
    return 0;
}

/* A proxy that is down leaves the lag readable, but nobody can say that a group is drained. */
static void members_on_proxies(oc_rmq_client *client, oc_groups groups, oc_arena *arena) {
    oc_rmq_calls calls = {0};
    OC_EACH (proxy, client->config->proxies)
        ask_members(&calls, *proxy, groups, arena);
    oc_rmq_exchange(client, calls, arena);
    OC_EACH (call, calls) {
        oc_group *group = call->subject;
        oc_error err;
        if (add_members(group, call, arena, &err) < 0) {
            oc_error_prefix(&err, "cannot ask a proxy for its consumers");
            group->unsure = oc_fault_of(arena, &err);
        }
    }
}

static void ask_pollers(oc_rmq_calls *calls, oc_rmq_rosters rosters, oc_group *group,
                        oc_arena *arena) {
    oc_texts topics = group->topics;
    OC_UNSHARE(arena, topics);
    OC_EACH (commit, group->commits)
        if (oc_role_of_topic(commit->partition.topic) != OC_TOPIC_RETRIES)
            OC_PUSH(arena, topics, commit->partition.topic);
    oc_texts_sort_unique(&topics);
    OC_EACH (roster, rosters) {
        /* The request would create the group on a broker that lacks it. */
        if (roster->version < OC_RMQ_V5_0 || oc_map_get(&roster->groups, group->name) == NULL)
            continue;
        OC_EACH (topic, topics)
            oc_rmq_add(
                calls, roster->broker.master, OC_RMQ_GET_POLLERS,
                OC_RMQ_FIELDS({"consumerGroup", group->name}, {"topic", *topic}, {"queueId", "-1"}),
                arena)
                ->subject = group;
    }
}

/* A gRPC consumer behind a proxy that we were not told of shows only as a request that waits for
 * messages. A refusal means that the topic or the group cannot be consumed there. */
static int find_pollers(oc_rmq_client *client, oc_rmq_rosters rosters, oc_groups groups,
                        oc_arena *arena, oc_error *err) {
    oc_rmq_calls calls = {0};
    OC_EACH (group, groups)
        if (group->fault.reason == OC_REASON_NONE && group->members.len == 0)
            ask_pollers(&calls, rosters, group, arena);
    oc_rmq_exchange(client, calls, arena);
    OC_EACH (call, calls) {
        oc_group *group = call->subject;
        int64_t waiting = 0;
        if (!call->reply.is_reply || oc_rmq_answered(call, OC_RMQ_BUSY))
            return oc_rmq_check(call, err);
        if (oc_rmq_answered(call, OC_RMQ_OK) &&
            !oc_rmq_reply_count(&waiting, &call->reply, "pollingNum"))
            return oc_rmq_malformed(call, "pollingNum", err);
        group->active |= waiting > 0;
    }
    return 0;
}

static void conclude(oc_group *group, oc_fault doubt) {
    /* A client is connected to every broker, so it was listed by each. */
    OC_SORT(group->members, oc_by_name);
    size_t kept = 0;
    OC_EACH (member, group->members)
        if (kept == 0 || !oc_text_equal(member->id, group->members.items[kept - 1].id))
            group->members.items[kept++] = *member;
    group->members.len = kept;
    group->state = group->members.len > 0 ? "Online" : group->active ? "Polling" : "Offline";
    group->active |= group->members.len > 0;
    group->exists |= group->active;
    if (group->broadcasting) {
        group->clustering = false; /* Half-way through a switch. */
        group->unsupported = broadcasting_note;
    }
    if (group->unsure.reason == OC_REASON_NONE)
        group->unsure = doubt;
}

int oc_rmq_read_members(oc_rmq_client *client, oc_rmq_rosters rosters, oc_groups groups,
                        oc_arena *arena, oc_error *err) {
    if (members_on_masters(client, rosters, groups, arena, err) < 0 ||
        find_pollers(client, rosters, groups, arena, err) < 0)
        return -1;
    /* After the members, so that a restart between the two questions is noticed. */
    oc_fault doubt = doubt_about_brokers(client, rosters, arena);
    members_on_proxies(client, groups, arena);
    OC_EACH (group, groups)
        conclude(group, doubt);
    return 0;
}
