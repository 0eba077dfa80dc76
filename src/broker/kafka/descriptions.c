#include "descriptions.h"

/* No real member has as many partitions, and an answer must not multiply itself in memory. */
enum { MOST_ASSIGNED = 1000 * 1000, LONGEST_WORD = 100 };

const char *oc_kafka_topic_name(oc_kafka_topic_names *names, const char *name) {
    const char *copy = oc_map_get(&names->known, name);
    if (copy == NULL) {
        copy = oc_text_copy(names->arena, name);
        oc_map_put(&names->known, copy, copy, names->scratch);
    }
    return copy;
}

bool oc_kafka_is_consumer_protocol(const char *protocol) {
    return *protocol == '\0' || oc_text_equal(protocol, "consumer") ||
           oc_text_equal(protocol, "streams") || oc_text_equal(protocol, "share");
}

void oc_kafka_take_foreign(oc_group *group, const char *protocol, oc_arena *arena) {
    group->exists = true;
    group->state = "Unknown";
    group->unsupported = oc_text_equal(protocol, "connect")
                             ? "it is a Kafka Connect worker group; a sink connector's offsets are "
                               "in the group connect-NAME"
                             : oc_format(arena, "it is not a group of consumers, but of \"%s\"",
                                         oc_text_clean(arena, protocol, LONGEST_WORD));
}

void oc_kafka_take_state(oc_group *group, const char *state, oc_arena *arena) {
    bool dead = oc_text_equal(state, "Dead"), empty = oc_text_equal(state, "Empty");
    group->state = empty ? "Empty" : oc_text_clean(arena, state, LONGEST_WORD);
    group->active = group->members.len > 0 || !(dead || empty);
    group->exists |= group->active || !dead;
    group->rebalancing = group->active && !oc_text_equal(state, "Stable");
}

void oc_kafka_take_expiry(oc_group *group, const char *protocol) {
    group->expires_since_empty =
        group->type == OC_GROUP_CLASSIC && !group->active && oc_text_equal(protocol, "consumer");
}

static void assign(oc_member *member, const char *topic, const oc_wire_assigned *from, size_t *room,
                   oc_kafka_topic_names *names) {
    const char *name = oc_kafka_topic_name(names, topic);
    for (size_t i = 0; i < from->partitions.len && *room > 0; i++, --*room)
        OC_PUSH(names->arena, member->assigned,
                (oc_partition){.topic = name, .id = from->partitions.items[i]});
}

/* A Streams task reads one partition of each topic that its subtopology reads. */
static void assign_tasks(oc_member *member, const oc_wire_assigned *tasks,
                         oc_wire_topology topology, size_t *room, oc_kafka_topic_names *names) {
    const oc_wire_subtopology *part = OC_SEARCH(topology, tasks, oc_by_name);
    if (part == NULL || tasks->partitions.len == 0)
        return;
    for (size_t i = 0; i < part->sources.len && *room > 0; i++)
        assign(member, part->sources.items[i], tasks, room, names);
    for (size_t i = 0; i < part->repartitioned.len && *room > 0; i++)
        assign(member, part->repartitioned.items[i].name, tasks, room, names);
}

/* A classic member's assignment is whatever its leader wrote, so one that makes no sense is none.
 */
static oc_wire_assignment classic_assignment(oc_bytes bytes, oc_arena *arena) {
    oc_wire_assignment assignment = {0};
    oc_error ignored;
    return oc_wire_decode(&assignment, oc_wire_classic_assignment, &bytes, (oc_wire_format){0},
                          arena, &ignored) == 0
               ? assignment
               : (oc_wire_assignment){0};
}

static void subscribe(oc_group *group, oc_texts topics, oc_kafka_topic_names *names) {
    OC_EACH (topic, topics)
        OC_PUSH(names->scratch, group->subscribed, oc_kafka_topic_name(names, *topic));
}

/* The topics that a member holds stand in for a pattern, which only the broker can resolve. They
 * say nothing while the group rebalances, or if no member holds any. */
void oc_kafka_take_subscriptions(oc_group *group, oc_kafka_topic_names *names) {
    OC_EACH (member, group->members)
        OC_EACH (held, member->assigned)
            if (held == member->assigned.items || held[-1].topic != held->topic)
                OC_PUSH(names->scratch, group->subscribed, held->topic);
    oc_texts_sort_unique(&group->subscribed);
    OC_UNSHARE(names->arena, group->subscribed);
    group->subscriptions_known = group->subscribed.len > 0 && group->members.len > 0 &&
                                 oc_text_equal(group->state, "Stable");
}

static oc_texts subscription_of(const oc_wire_member *said, oc_arena *arena) {
    oc_wire_member classic = {0};
    oc_bytes bytes = said->classic_subscription;
    oc_error ignored;
    return bytes.len > 0 && oc_wire_decode(&classic, oc_wire_classic_subscription, &bytes,
                                           (oc_wire_format){0}, arena, &ignored) == 0
               ? classic.subscribed
               : said->subscribed;
}

void oc_kafka_take_description(oc_group *group, const oc_wire_description *from,
                               oc_kafka_topic_names *names) {
    oc_arena *arena = names->arena;
    if (from->protocol != NULL && *from->protocol != '\0' &&
        !oc_text_equal(from->protocol, "consumer")) {
        oc_kafka_take_foreign(group, from->protocol, arena);
        return;
    }
    size_t room = MOST_ASSIGNED;
    OC_SORT(from->topology, oc_by_name);
    OC_EACH (said, from->members) {
        bool is_static = said->instance_id != NULL && *said->instance_id != '\0';
        oc_member member = {.id = oc_text_copy(arena, said->id),
                            .client_id = oc_text_copy(arena, said->client_id),
                            .host = oc_text_copy(arena, said->host + (*said->host == '/')),
                            .instance_id = is_static ? oc_text_copy(arena, said->instance_id) : 0};
        oc_wire_assignment assignment =
            group->type == OC_GROUP_CLASSIC
                ? classic_assignment(said->classic_assignment, names->scratch)
                : said->assignment;
        OC_EACH (part, assignment) {
            if (group->type == OC_GROUP_STREAMS)
                assign_tasks(&member, part, from->topology, &room, names);
            else
                assign(&member, part->name, part, &room, names);
        }
        OC_SORT(member.assigned, oc_by_partition);
        OC_PUSH(arena, group->members, member);
        subscribe(group, subscription_of(said, names->scratch), names);
    }
    for (size_t i = 0; from->members.len > 0 && i < from->topology.len; i++)
        subscribe(group, from->topology.items[i].sources, names);
    OC_SORT(group->members, oc_by_name);
    oc_kafka_take_state(group, from->state, arena);
    oc_kafka_take_expiry(group, from->protocol);
    oc_kafka_take_subscriptions(group, names);
}

static int by_id(const void *left, const void *right) {
    const oc_wire_commit *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

/* The broker shuffles them. They mostly have no gap, and then each number is its own place. */
static void sort_commits(oc_wire_commit *items, size_t len) {
    for (size_t i = 0; i < len; i++) {
        for (size_t place; (place = (size_t)items[i].id) < len && items[place].id != items[i].id;) {
            oc_wire_commit other = items[place];
            items[place] = items[i];
            items[i] = other;
        }
    }
    oc_sort(items, len, sizeof *items, by_id);
}

int16_t oc_kafka_take_commits(oc_group *group, const oc_wire_group_commits *from, bool has_lag,
                              oc_kafka_topic_names *names) {
    int16_t error = from->error;
    size_t count = 0;
    OC_EACH (topic, from->topics) {
        OC_EACH (said, topic->partitions) {
            if (error == 0)
                error = said->error;
            count += said->offset >= 0;
        }
    }
    if (error != 0)
        return error;

    oc_arena *arena = names->arena;
    OC_RESERVE(arena, group->commits, count);
    OC_SORT(from->topics, oc_by_name);
    OC_EACH (topic, from->topics) {
        const char *name = oc_kafka_topic_name(names, topic->name);
        sort_commits(topic->partitions.items, topic->partitions.len);
        OC_EACH (said, topic->partitions) {
            if (said->offset < 0)
                continue;
            oc_offset commit = {{.topic = name, .id = said->id}, said->offset, NULL};
            oc_commit_data data = {said->metadata, OC_MAX(said->leader_epoch, -1)};
            if (group->type != OC_GROUP_SHARE && (data.metadata.len > 0 || data.leader_epoch >= 0))
                commit.data = oc_commit_data_copy(arena, &data);
            group->commits.items[group->commits.len++] = commit;
            if (has_lag && said->lag >= 0)
                OC_PUSH(arena, group->lags, (oc_offset){commit.partition, said->lag, NULL});
        }
    }
    group->exists |= count > 0;
    return 0;
}
