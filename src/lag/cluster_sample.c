/* Reads the groups and then their logs, so that a commit is never newer than its log's end. */
#include "cluster_sample.h"

#include "offsetctl/base/clock.h"

static bool needs_list(oc_texts wanted) {
    return wanted.len == 0 || OC_ANY(name, wanted, oc_is_glob(*name));
}

/* A plain name is asked for even if it is not listed, so that a missing right is not silent. While
 * some broker gives no list, the groups that were `known` before stand in for it. */
static int choose_groups(oc_groups *out, oc_fault *unlisted, oc_broker *broker, oc_texts wanted,
                         oc_texts known, oc_arena *arena, oc_error *err) {
    oc_texts listed = {0};
    if (needs_list(wanted) && broker->ops->list_groups(&listed, broker, arena, err) < 0) {
        if (listed.len == 0)
            return -1;
        *unlisted = (oc_fault){err->reason,
                               oc_format(arena, "some groups may be missing: %s", err->message)};
        OC_EACH (name, known)
            OC_PUSH(arena, listed, oc_text_copy(arena, *name));
        oc_texts_sort_unique(&listed);
    }
    oc_texts names = oc_choose(arena, wanted, listed, false).names;
    OC_RESERVE(arena, *out, names.len);
    OC_EACH (name, names)
        OC_PUSH(arena, *out, (oc_group){.name = *name});
    return 0;
}

static void add_topic(oc_texts *names, const char *name, oc_arena *arena) {
    if (names->len == 0 || !oc_text_equal(*OC_LAST(*names), name))
        OC_PUSH(arena, *names, name);
}

static bool is_retry_topic(const oc_partition *partition) {
    return oc_role_of_topic(partition->topic) == OC_TOPIC_RETRIES;
}

/* A POP consumer's retry topic may hold a backlog before the group has any commit on it. */
static void add_pop_retry_topics(oc_texts *names, const oc_group *group, oc_arena *arena) {
    const char *previous = NULL;
    OC_EACH (commit, group->commits) {
        const oc_partition *queue = &commit->partition;
        if (queue->broker == NULL)
            return;
        if (!is_retry_topic(queue) && !oc_text_equal(queue->topic, previous))
            oc_add_pop_retry_topics(names, group->name, queue->topic, arena);
        previous = queue->topic;
    }
}

static oc_texts topics_of(const oc_group *group, oc_arena *arena) {
    oc_texts names = {0};
    if (group->fault.reason != OC_REASON_NONE)
        return names;
    OC_EACH (commit, group->commits)
        add_topic(&names, commit->partition.topic, arena);
    OC_EACH (member, group->members)
        OC_EACH (partition, member->assigned)
            add_topic(&names, partition->topic, arena);
    if (group->type == OC_GROUP_UNTYPED) /* RocketMQ does not say what its members hold. */
        OC_EACH (topic, group->subscribed)
            add_topic(&names, *topic, arena);
    add_pop_retry_topics(&names, group, arena);
    oc_texts_sort_unique(&names);
    return names;
}

static int read_topics(oc_topics *out, oc_broker *broker, oc_groups groups, bool time_lag,
                       oc_arena *arena, oc_error *err) {
    oc_texts names = {0};
    unsigned flags = OC_READ_HIGH_WATERMARK;
    OC_EACH (group, groups) {
        oc_texts own = topics_of(group, arena);
        OC_EACH (name, own)
            OC_PUSH(arena, names, *name);
        if (time_lag && !group->active) /* To say when its records expire. */
            flags |= OC_READ_SETTINGS;
    }
    oc_texts_sort_unique(&names);
    OC_RESERVE(arena, *out, names.len);
    OC_EACH (name, names)
        OC_PUSH(arena, *out, (oc_topic){.name = *name});
    return out->len > 0 ? broker->ops->read_topics(broker, *out, flags, arena, err) : 0;
}

typedef struct {
    oc_group_sample *sample;
    oc_topics topics;
    oc_arena *arena;
} builder;

static int by_log(const void *a, const void *b) {
    return oc_by_partition(((const oc_partition_sample *)a)->log,
                           ((const oc_partition_sample *)b)->log);
}

static oc_partition_sample *find_row(const oc_group_sample *sample, oc_partition partition) {
    oc_partition_sample key = {.log = &(oc_log_range){.partition = partition}};
    return OC_SEARCH(sample->partitions, &key, by_log);
}

static void add_retry_lag(oc_group_sample *sample, const oc_log_range *log, int64_t committed) {
    if (log->fault.reason == OC_REASON_NONE)
        sample->retry_lag = OC_MAX(sample->retry_lag, 0) +
                            OC_MAX(log->latest - OC_MAX(committed, log->earliest), 0);
}

/* The logs and the commits are both sorted, so one walk pairs them. Returns how many it paired. */
static size_t add_rows(const builder *b, const oc_topic *topic, size_t *next) {
    oc_offsets commits = b->sample->group->commits;
    size_t paired = 0;
    bool has_retries = oc_role_of_topic(topic->name) == OC_TOPIC_RETRIES;
    OC_RESERVE(b->arena, b->sample->partitions, topic->partitions.len);
    OC_EACH (log, topic->partitions) {
        int order = 1;
        while (*next < commits.len && (order = oc_by_partition(&commits.items[*next], log)) < 0)
            ++*next;
        int64_t committed = order == 0 ? commits.items[(*next)++].offset : OC_NO_OFFSET;
        paired += order == 0;
        if (has_retries)
            add_retry_lag(b->sample, log, committed);
        else
            OC_PUSH(b->arena, b->sample->partitions,
                    (oc_partition_sample){
                        .topic = topic,
                        .log = log,
                        .committed = committed,
                        .share_lag = OC_SEARCH(b->sample->group->lags, log, oc_by_partition)});
    }
    return paired;
}

static oc_partition_sample unreadable_row(const builder *b, oc_partition partition) {
    const oc_topic *topic = OC_SEARCH(b->topics, &partition.topic, oc_by_name);
    oc_log_range *log = OC_NEW(b->arena, oc_log_range);
    *log = (oc_log_range){partition, topic->fault, OC_NO_OFFSET, OC_NO_OFFSET, OC_NO_OFFSET};
    if (log->fault.reason == OC_REASON_NONE)
        log->fault = (oc_fault){OC_REASON_UNKNOWN_PARTITION, "the topic has no such partition"};
    return (oc_partition_sample){.topic = topic,
                                 .log = log,
                                 .committed =
                                     oc_offsets_find(b->sample->group->commits, partition)};
}

/* What the group has a commit on or holds gets a row even if its log could not be read. */
static void add_unreadable_rows(const builder *b, bool all_paired) {
    const oc_group *group = b->sample->group;
    oc_partitions missing = {0};
    for (size_t i = 0; !all_paired && i < group->commits.len; i++)
        if (find_row(b->sample, group->commits.items[i].partition) == NULL)
            OC_PUSH(b->arena, missing, group->commits.items[i].partition);
    OC_EACH (member, group->members)
        OC_EACH (partition, member->assigned)
            if (find_row(b->sample, *partition) == NULL)
                OC_PUSH(b->arena, missing, *partition);
    OC_SORT(missing, oc_by_partition);
    OC_EACH (partition, missing) {
        bool repeats = partition > missing.items && oc_by_partition(partition - 1, partition) == 0;
        if (!repeats && !is_retry_topic(partition))
            OC_PUSH(b->arena, b->sample->partitions, unreadable_row(b, *partition));
    }
    if (missing.len > 0)
        OC_SORT(b->sample->partitions, by_log);
}

static void fill_sample(const builder *b) {
    const oc_group *group = b->sample->group;
    if (group->fault.reason != OC_REASON_NONE)
        return;
    oc_texts names = topics_of(group, b->arena);
    size_t next = 0, paired = 0;
    OC_EACH (name, names)
        paired += add_rows(b, OC_SEARCH(b->topics, name, oc_by_name), &next);
    add_unreadable_rows(b, paired == group->commits.len);
    OC_EACH (member, group->members) {
        OC_EACH (partition, member->assigned) {
            oc_partition_sample *row = find_row(b->sample, *partition);
            if (row != NULL)
                row->owner = member;
        }
    }
}

static bool is_before_start(const oc_partition_sample *row) {
    return row->committed != OC_NO_OFFSET && row->committed < row->log->earliest;
}

static bool may_have_purged(const oc_group_sample *sample) {
    return OC_ANY(row, sample->partitions, is_before_start(row)) && sample->group->active;
}

/* Kafka Streams deletes what it has read, and may do so between our two reads. That is no loss. */
static int recheck_losses(oc_cluster_sample *out, oc_broker *broker, oc_arena *arena,
                          oc_error *err) {
    oc_groups again = {0};
    OC_EACH (sample, out->groups)
        if (may_have_purged(sample))
            OC_PUSH(arena, again, (oc_group){.name = sample->group->name});
    if (again.len == 0)
        return 0;
    if (broker->ops->read_groups(broker, again, OC_READ_COMMITS_ONLY, arena, err) < 0)
        return -1;
    OC_EACH (sample, out->groups) {
        const oc_group *group = OC_SEARCH(again, sample->group, oc_by_name);
        if (group == NULL || group->fault.reason != OC_REASON_NONE)
            continue;
        OC_EACH (row, sample->partitions) {
            int64_t committed = oc_offsets_find(group->commits, row->log->partition);
            if (is_before_start(row) && committed >= row->log->earliest)
                row->committed = OC_MIN(committed, row->log->high_watermark);
        }
    }
    return 0;
}

/* A stopped RocketMQ broker vanishes with its queues and commits, which looks like less lag. */
static int find_lost_broker(oc_fault *lost, oc_broker *broker, oc_texts expected, oc_arena *arena,
                            oc_error *err) {
    oc_cluster_info info = {0};
    if (expected.len > 0 && broker->ops->identify(&info, broker, arena, err) < 0)
        return -1;
    OC_EACH (name, expected)
        if (!oc_texts_have(info.brokers, *name))
            *lost = (oc_fault){OC_REASON_PARTITION_UNAVAILABLE,
                               oc_format(arena,
                                         "broker \"%s\" is away, and any group may have queues on "
                                         "it. If it is gone for good, run offsetctl init --repin",
                                         *name)};
    return 0;
}

/* The groups that were `known` before stay, since some may have been only on that broker. */
static oc_groups unknown_groups(oc_groups read, oc_texts known, oc_fault lost, oc_arena *arena) {
    oc_texts names = {0};
    OC_EACH (group, read)
        OC_PUSH(arena, names, group->name);
    OC_EACH (name, known)
        OC_PUSH(arena, names, oc_text_copy(arena, *name));
    oc_texts_sort_unique(&names);
    oc_groups groups = {0};
    OC_EACH (name, names)
        OC_PUSH(arena, groups, (oc_group){.name = *name, .fault = lost});
    return groups;
}

int oc_sample_cluster(oc_cluster_sample *out, oc_broker *broker, const oc_lag_query *query,
                      oc_texts known, oc_arena *arena, oc_error *err) {
    *out = (oc_cluster_sample){0};
    oc_groups groups = {0};
    oc_topics topics = {0};
    unsigned flags = needs_list(query->groups) ? OC_READ_JUST_LISTED : 0;
    oc_fault lost = {0}; /* It is looked for twice, as a broker may come or go between the reads. */
    if (find_lost_broker(&lost, broker, query->brokers, arena, err) < 0 ||
        choose_groups(&groups, &out->unlisted, broker, query->groups, known, arena, err) < 0 ||
        (groups.len > 0 && broker->ops->read_groups(broker, groups, flags, arena, err) < 0) ||
        read_topics(&topics, broker, groups, query->time_lag, arena, err) < 0 ||
        find_lost_broker(&lost, broker, query->brokers, arena, err) < 0)
        return -1;
    if (lost.reason != OC_REASON_NONE)
        groups = unknown_groups(groups, known, lost, arena);
    oc_group_sample blank = {.at = oc_clock_uptime(), .now = oc_clock_now(), .retry_lag = OC_UNSET};
    OC_RESERVE(arena, out->groups, groups.len);
    OC_EACH (group, groups) {
        if (!group->exists && group->fault.reason == OC_REASON_NONE)
            continue;
        blank.group = group;
        OC_PUSH(arena, out->groups, blank);
        fill_sample(&(builder){OC_LAST(out->groups), topics, arena});
    }
    bool any_missing = out->groups.len < groups.len && query->groups.len > 0;
    if (any_missing) /* It serves only to suggest a name, so a part of it will do. */
        (void)broker->ops->list_groups(&out->listed, broker, arena, err);
    return recheck_losses(out, broker, arena, err);
}
