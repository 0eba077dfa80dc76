/* Reads groups of every type in batches, with a thread for each coordinator. A group's state is
 * read before its commits, so that no member can commit and leave unseen between the two. */
#include "descriptions.h"
#include "direct.h"
#include "offsetctl/base/clock.h"

/* From MANY_GROUPS on, one listing is cheaper than asking for each group's type. */
enum { MANY_GROUPS = 20 };
/* A broker is quicker with several small answers than with one large one. A retry sends one request
 * at a time. */
enum { GROUPS_A_REQUEST = 125, REQUESTS_IN_FLIGHT = 8, GROUPS_A_RETRY = 50 };

typedef enum { NEEDS_DESCRIBING, NEEDS_COMMITS, READ, FAILED } progress;

typedef struct {
    oc_group *group;
    progress progress;
    rd_kafka_resp_err_t error; /* Why it has FAILED. */
    oc_coordinator coordinator;
} query;
typedef OC_VEC(query *) queries;

/* The groups of one coordinator. */
typedef struct {
    oc_wire_connection *connection;
    queries groups;
    unsigned flags;
    int attempt;
    oc_duration patience; /* For each answer. */
    const oc_map *listed; /* Of a listing that has every group, or NULL. */
    oc_map by_name;
    oc_kafka_topic_names topics;
} batch;

static const struct {
    oc_group_type type;
    oc_wire_api describe;
} types[] = {{OC_GROUP_CLASSIC, OC_API_DESCRIBE_CLASSIC},
             {OC_GROUP_CONSUMER, OC_API_DESCRIBE_CONSUMER},
             {OC_GROUP_STREAMS, OC_API_DESCRIBE_STREAMS},
             {OC_GROUP_SHARE, OC_API_DESCRIBE_SHARE}};

static void fail(query *asked, rd_kafka_resp_err_t error) {
    asked->progress = FAILED;
    asked->error = error;
}

static query *waiting_query(const batch *b, const char *name, progress at) {
    query *asked = oc_map_get(&b->by_name, name);
    return asked != NULL && asked->progress == at ? asked : NULL;
}

static oc_duration deadline_of(const batch *b) {
    return oc_clock_uptime() + b->patience;
}

static void take_listed(batch *b, const oc_wire_listed *listed) {
    query *asked = waiting_query(b, listed->name, NEEDS_DESCRIBING);
    if (asked == NULL || !oc_kafka_is_consumer_protocol(listed->protocol))
        return;
    oc_group *group = asked->group;
    group->type = oc_group_type_named(listed->type != NULL ? listed->type : "classic");
    if (group->type != OC_GROUP_UNTYPED &&
        (oc_text_equal(listed->state, "Empty") || b->flags & OC_READ_COMMITS_ONLY)) {
        oc_kafka_take_state(group, listed->state, b->topics.arena);
        oc_kafka_take_expiry(group, listed->protocol);
        asked->progress = NEEDS_COMMITS;
    }
}

static const oc_kafka_listed *as_listed(const oc_map *listed, const query *asked) {
    return oc_map_get(listed, asked->group->name);
}

/* It only saves requests: a group that the listing lacks is asked about by name. */
static int read_listing(batch *b, oc_error *err) {
    if (b->listed != NULL) {
        OC_EACH (asked, b->groups)
            take_listed(b, as_listed(b->listed, *asked)->said);
        return 0;
    }
    oc_wire_listing listing;
    if (oc_wire_ask(&listing, b->connection, OC_API_LIST_GROUPS, NULL, deadline_of(b),
                    b->topics.scratch, err) < 0)
        return -1;
    for (size_t i = 0; listing.error == 0 && i < listing.groups.len; i++)
        take_listed(b, &listing.groups.items[i]);
    return 0;
}

static void take_descriptions(batch *b, oc_wire_descriptions answer, oc_group_type type) {
    OC_EACH (said, answer) {
        query *asked = waiting_query(b, said->name, NEEDS_DESCRIBING);
        rd_kafka_resp_err_t error = said->error;
        if (asked == NULL)
            continue;
        bool is_of_another_type = error == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND ||
                                  error == RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION ||
                                  (error == 0 && oc_text_equal(said->state, "Dead"));
        asked->group->type = is_of_another_type ? OC_GROUP_UNTYPED : type;
        asked->error = RD_KAFKA_RESP_ERR_NO_ERROR;
        if (is_of_another_type)
            continue;
        asked->progress = NEEDS_COMMITS;
        if (error == 0)
            oc_kafka_take_description(asked->group, said, &b->topics);
        /* Kafka withholds members that read a topic which we may not describe. */
        else if (error != RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
                 !(b->flags & OC_READ_COMMITS_ONLY))
            fail(asked, error);
    }
}

static void take_commits(batch *b, oc_wire_groups_commits answer, oc_wire_api api) {
    bool has_lag = api == OC_API_SHARE_OFFSETS && b->connection->versions[api] >= 1;
    OC_EACH (said, answer) {
        query *asked = waiting_query(b, said->name, NEEDS_COMMITS);
        if (asked == NULL)
            continue;
        asked->error = oc_kafka_take_commits(asked->group, said, has_lag, &b->topics);
        if (asked->error == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND && !asked->group->exists)
            asked->error = RD_KAFKA_RESP_ERR_NO_ERROR;
        if (api == OC_API_SHARE_OFFSETS && !has_lag)
            asked->group->unsupported = "it is a share group, and before Kafka 4.2 the broker does "
                                        "not say how much of a log such a group has read";
        asked->progress = asked->error == RD_KAFKA_RESP_ERR_NO_ERROR ? READ : FAILED;
    }
}

static int send_names(batch *b, queries part, oc_wire_api api, oc_error *err) {
    oc_wire_names request = {.require_stable = (b->flags & OC_READ_STABLE) != 0};
    OC_RESERVE(b->topics.scratch, request.groups, part.len);
    OC_EACH (asked, part)
        OC_PUSH(b->topics.scratch, request.groups, (*asked)->group->name);
    return oc_wire_send(b->connection, api, &request, deadline_of(b), err);
}

/* A group that an answer leaves out has failed. It is never taken for absent. */
static int take_answer(batch *b, queries part, oc_wire_api api, oc_group_type type, oc_error *err) {
    oc_arena *scratch = oc_arena_new();
    OC_EACH (asked, part)
        (*asked)->error = RD_KAFKA_RESP_ERR__BAD_MSG;
    oc_wire_groups_commits commits;
    oc_wire_descriptions descriptions;
    bool for_commits = api == OC_API_OFFSET_FETCH || api == OC_API_SHARE_OFFSETS;
    int rc = oc_wire_receive(for_commits ? (void *)&commits : &descriptions, b->connection, api,
                             deadline_of(b), scratch, err);
    if (rc == 0 && for_commits)
        take_commits(b, commits, api);
    else if (rc == 0)
        take_descriptions(b, descriptions, type);
    OC_EACH (asked, part)
        if (rc == 0 && (*asked)->error == RD_KAFKA_RESP_ERR__BAD_MSG)
            (*asked)->progress = FAILED;
    oc_arena_free(scratch);
    return rc;
}

static queries part_of(queries all, size_t from, size_t most) {
    return (queries){all.items + from, OC_MIN(most, all.len - from), 0};
}

static int ask_about(batch *b, queries chosen, oc_wire_api api, oc_group_type type, oc_error *err) {
    size_t most = b->attempt == 0 ? GROUPS_A_REQUEST : GROUPS_A_RETRY;
    size_t ahead = b->attempt == 0 ? most * REQUESTS_IN_FLIGHT : most;
    for (size_t done = 0, sent = 0; done < chosen.len; done += most) {
        for (; sent < OC_MIN(done + ahead, chosen.len); sent += most)
            if (send_names(b, part_of(chosen, sent, most), api, err) < 0)
                return -1;
        if (take_answer(b, part_of(chosen, done, most), api, type, err) < 0)
            return -1;
    }
    return 0;
}

/* Each type has a call of its own, which says that a group of any other type does not exist. */
static int describe(batch *b, oc_error *err) {
    for (size_t i = 0; i < OC_COUNT(types); i++) {
        if (b->connection->versions[types[i].describe] < 0)
            continue;
        queries chosen = {0};
        OC_EACH (asked, b->groups) {
            oc_group_type type = (*asked)->group->type;
            if ((*asked)->progress == NEEDS_DESCRIBING &&
                (type == types[i].type || type == OC_GROUP_UNTYPED))
                OC_PUSH(b->topics.scratch, chosen, *asked);
        }
        if (ask_about(b, chosen, types[i].describe, types[i].type, err) < 0)
            return -1;
    }
    OC_EACH (asked, b->groups) {
        if ((*asked)->progress != NEEDS_DESCRIBING)
            continue;
        (*asked)->group->type = OC_GROUP_UNTYPED;
        oc_kafka_take_state((*asked)->group, "Dead", b->topics.arena);
        (*asked)->progress = NEEDS_COMMITS;
    }
    return 0;
}

static int read_commits(batch *b, oc_error *err) {
    queries ordinary = {0}, shares = {0};
    OC_EACH (asked, b->groups) {
        if ((*asked)->progress != NEEDS_COMMITS)
            continue;
        if ((*asked)->group->type != OC_GROUP_SHARE)
            OC_PUSH(b->topics.scratch, ordinary, *asked);
        else if (b->connection->versions[OC_API_SHARE_OFFSETS] >= 0)
            OC_PUSH(b->topics.scratch, shares, *asked);
        else
            fail(*asked, RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION);
    }
    if (ask_about(b, ordinary, OC_API_OFFSET_FETCH, OC_GROUP_UNTYPED, err) < 0)
        return -1;
    return ask_about(b, shares, OC_API_SHARE_OFFSETS, OC_GROUP_SHARE, err);
}

/* Where groups have types, one with commits that no call knows either changed its type between two
 * calls or has a type that is newer than we are. Event Hubs says the same of a stopped group. */
static void doubt_untyped(const batch *b, query *asked) {
    oc_group *group = asked->group;
    if (group->type != OC_GROUP_UNTYPED || group->commits.len == 0)
        return;
    if (b->connection->versions[OC_API_DESCRIBE_CONSUMER] < 0) {
        group->type = OC_GROUP_CLASSIC;
    } else if (b->attempt == 0) {
        fail(asked, RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS);
    } else {
        group->active = true;
        group->state = "Unknown";
        group->unsupported = "it is of a type that offsetctl does not know, so it cannot see "
                             "whether it is running";
    }
}

static void read_batch(void *item, oc_arena *arena) {
    batch *b = item;
    b->topics = (oc_kafka_topic_names){.arena = arena, .scratch = oc_arena_new()};
    OC_EACH (asked, b->groups) {
        oc_group *group = (*asked)->group;
        *group = (oc_group){.name = group->name, .topics = group->topics};
        (*asked)->progress = NEEDS_DESCRIBING;
        oc_map_put(&b->by_name, group->name, *asked, b->topics.scratch);
    }
    oc_error err = {.reason = OC_REASON_UNSUPPORTED};
    bool read = oc_wire_open(b->connection, deadline_of(b), &err) == 0 &&
                oc_kafka_can_batch(b->connection) &&
                (b->groups.len < MANY_GROUPS || read_listing(b, &err) == 0) &&
                describe(b, &err) == 0 && read_commits(b, &err) == 0;
    /* What was read stands. Share groups come last, and wait for other brokers that may be away. */
    OC_EACH (asked, b->groups) {
        if ((*asked)->progress == READ)
            doubt_untyped(b, *asked);
        else if ((*asked)->progress != FAILED && !read)
            fail(*asked, oc_kafka_code_of(&err));
    }
    oc_arena_free(b->topics.scratch);
}

/* A retry asks anew, since a coordinator may have moved. */
static const oc_map *usable_listing(const oc_kafka *kafka, queries pending, const batch *model) {
    bool is_usable = model->flags & OC_READ_JUST_LISTED && model->attempt == 0 &&
                     !OC_ANY(asked, pending, as_listed(&kafka->listed, *asked) == NULL);
    return is_usable ? &kafka->listed : NULL;
}

static const oc_kafka_place *locate(oc_kafka *kafka, oc_wire_connection *any, queries pending,
                                    const batch *model, oc_arena *arena) {
    oc_kafka_place *places = oc_alloc(arena, pending.len, sizeof *places);
    if (model->listed != NULL) {
        for (size_t i = 0; i < pending.len; i++)
            places[i].connection = as_listed(model->listed, pending.items[i])->coordinator;
        return places;
    }
    oc_texts names = {0};
    OC_EACH (asked, pending)
        OC_PUSH(arena, names, (*asked)->group->name);
    oc_kafka_find_coordinators(places, kafka, any, names, deadline_of(model));
    return places;
}

/* One attempt at each of `pending`. Returns whether every coordinator could batch. */
static bool read_round(oc_kafka *kafka, oc_wire_connection *any, queries pending, batch model,
                       oc_arena *arena) {
    oc_arena *scratch = oc_arena_new();
    model.listed = usable_listing(kafka, pending, &model);
    const oc_kafka_place *places = locate(kafka, any, pending, &model, scratch);
    OC_VEC(batch) batches = {0};
    for (size_t i = 0; i < pending.len; i++) {
        fail(pending.items[i], places[i].error);
        pending.items[i]->coordinator = places[i].coordinator;
        batch *own = NULL;
        OC_EACH (each, batches)
            own = each->connection == places[i].connection ? each : own;
        if (own == NULL && places[i].connection != NULL) {
            model.connection = places[i].connection;
            OC_PUSH(scratch, batches, model);
            own = OC_LAST(batches);
        }
        if (own != NULL)
            OC_PUSH(scratch, own->groups, pending.items[i]);
    }
    oc_kafka_each_broker(read_batch, batches.items, batches.len, sizeof *batches.items, arena);
    bool all_can = true;
    OC_EACH (each, batches)
        all_can &= each->connection->stream == NULL || oc_kafka_can_batch(each->connection);
    oc_arena_free(scratch);
    return all_can;
}

int oc_kafka_read_directly(bool *done, oc_kafka *kafka, oc_groups groups, unsigned flags,
                           oc_arena *arena, oc_error *err) {
    oc_kafka_client *admin = &kafka->admin;
    oc_arena *scratch = oc_arena_new();
    query *all = oc_alloc(scratch, groups.len, sizeof *all);
    queries pending = {0};
    oc_map first = {0};
    for (size_t i = 0; i < groups.len; i++) {
        all[i] = (query){.group = &groups.items[i], FAILED, RD_KAFKA_RESP_ERR__TIMED_OUT};
        if (oc_map_get(&first, groups.items[i].name) != NULL)
            continue;
        oc_map_put(&first, groups.items[i].name, &all[i], scratch);
        OC_PUSH(scratch, pending, &all[i]);
    }

    int rc = 0;
    *done = true;
    for (int attempt = 0; pending.len > 0 && oc_clock_uptime() < admin->deadline; attempt++) {
        oc_wire_connection *any = NULL;
        rc = oc_kafka_reach(&any, kafka, attempt, err);
        batch model = {.flags = flags, .attempt = attempt};
        model.patience = oc_kafka_patience(kafka, attempt);
        if (any != NULL && !read_round(kafka, any, pending, model, arena))
            oc_kafka_note_old_broker(kafka);
        if (any == NULL || kafka->obstacle != NULL) {
            *done = false;
            break;
        }
        size_t left = 0;
        OC_EACH (asked, pending)
            if ((*asked)->progress == FAILED && oc_kafka_is_passing((*asked)->error))
                pending.items[left++] = *asked;
        if (left < pending.len && attempt > 0)
            oc_kafka_note_progress(admin);
        pending.len = left;
        if (left > 0)
            oc_kafka_back_off(attempt + 1, admin->deadline);
    }
    OC_EACH (group, groups) {
        const query *asked = oc_map_get(&first, group->name);
        oc_texts topics = group->topics;
        *group = asked->progress == READ
                     ? *asked->group
                     : (oc_group){.name = group->name,
                                  .fault = oc_kafka_group_fault(group->name, asked->error, arena)};
        group->topics = topics;
        group->coordinator = asked->coordinator;
    }
    oc_kafka_forget_listing(kafka);
    oc_arena_free(scratch);
    return rc;
}
