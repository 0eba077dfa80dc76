/* The tables follow the schemas in Kafka's clients/src/main/resources/common/message. */
#include "messages.h"

#include <stddef.h>

#define TABLE(...) ((const oc_wire_field[]){__VA_ARGS__, {0}})
#define NOTHING ((const oc_wire_field[]){{0}})
#define FIELD(type, owner, member) {OC_WIRE_##type, offsetof(owner, member), NULL, 0, 0}
#define FIELD_SINCE(version, type, owner, member)                                                  \
    {OC_WIRE_##type, offsetof(owner, member), NULL, 0, version}
/* The field is the struct that is being read or written, or its first member. */
#define WHOLE(type) {OC_WIRE_##type, 0, NULL, 0, 0}
#define UNUSED(type) {OC_WIRE_##type, OC_WIRE_UNUSED, NULL, 0, 0}
#define UNUSED_OF(type, ...) {OC_WIRE_##type, OC_WIRE_UNUSED, TABLE(__VA_ARGS__), 0, 0}
#define NESTED(type, owner, member, table) {OC_WIRE_##type, offsetof(owner, member), table, 0, 0}
#define ARRAY(type, owner, member, table)                                                          \
    {OC_WIRE_##type, offsetof(owner, member), table, sizeof *((owner *)0)->member.items, 0}
#define WHOLE_ARRAY(item, table) {OC_WIRE_STRUCTS, 0, table, sizeof(item), 0}
#define THROTTLE UNUSED(INT32)

// clang-format off
static const oc_wire_field a_text[] = {WHOLE(TEXT), {0}};
static const oc_wire_field a_number[] = {WHOLE(INT32), {0}};
/* Each group, with all of its topics. */
static const oc_wire_field group_and_all[] = {WHOLE(TEXT), UNUSED(NULL), {0}};

static const oc_wire_field version[] = {
    FIELD(INT16, oc_wire_version, key),
    FIELD(INT16, oc_wire_version, oldest),
    FIELD(INT16, oc_wire_version, newest), {0}};
static const oc_wire_field versions[] = {
    FIELD(INT16, oc_wire_versions, error),
    ARRAY(STRUCTS, oc_wire_versions, offered, version), {0}};

static const oc_wire_field mechanisms[] = {
    FIELD(INT16, oc_wire_mechanisms, error),
    ARRAY(VALUES, oc_wire_mechanisms, offered, a_text), {0}};

static const oc_wire_field challenge[] = {
    FIELD(INT16, oc_wire_challenge, error),
    FIELD(TEXT, oc_wire_challenge, message),
    FIELD(BYTES, oc_wire_challenge, bytes),
    FIELD(INT64, oc_wire_challenge, lifetime), {0}};

static const oc_wire_field no_topics[] = {
    UNUSED(STRUCTS), UNUSED(BOOL), UNUSED(BOOL), UNUSED(BOOL), /* topics, creation, rights */ {0}};
static const oc_wire_field broker[] = {
    UNUSED(INT32), /* id */
    FIELD(TEXT, oc_wire_broker, host),
    FIELD(INT32, oc_wire_broker, port),
    UNUSED(TEXT), /* rack */ {0}};
static const oc_wire_field cluster[] = {
    THROTTLE,
    ARRAY(STRUCTS, oc_wire_cluster, brokers, broker),
    FIELD(TEXT, oc_wire_cluster, id),
    UNUSED(INT32), /* controller */
    {OC_WIRE_STRUCTS, OC_WIRE_UNUSED, NOTHING, 0, 0}, UNUSED(INT32), /* topics, rights */ {0}};

static const oc_wire_field no_filters[] = {
    UNUSED(VALUES), {OC_WIRE_VALUES, OC_WIRE_UNUSED, NULL, 0, 5}, /* states, types */ {0}};
static const oc_wire_field listed[] = {
    FIELD(TEXT, oc_wire_listed, name),
    FIELD(TEXT, oc_wire_listed, protocol),
    FIELD(TEXT, oc_wire_listed, state),
    FIELD_SINCE(5, TEXT, oc_wire_listed, type), {0}};
static const oc_wire_field listing[] = {
    THROTTLE,
    FIELD(INT16, oc_wire_listing, error),
    ARRAY(STRUCTS, oc_wire_listing, groups, listed), {0}};

static const oc_wire_field find_groups[] = {
    UNUSED(INT8), /* 0 says that the keys are groups. */
    ARRAY(VALUES, oc_wire_names, groups, a_text), {0}};
static const oc_wire_field coordinator[] = {
    FIELD(TEXT, oc_wire_broker, group),
    FIELD(INT32, oc_wire_broker, id),
    FIELD(TEXT, oc_wire_broker, host),
    FIELD(INT32, oc_wire_broker, port),
    FIELD(INT16, oc_wire_broker, error),
    UNUSED(TEXT), /* message */ {0}};
static const oc_wire_field coordinators[] = {
    THROTTLE, WHOLE_ARRAY(oc_wire_broker, coordinator), {0}};

static const oc_wire_field fetch_commits[] = {
    ARRAY(STRUCTS, oc_wire_names, groups, group_and_all),
    FIELD(BOOL, oc_wire_names, require_stable), {0}};
static const oc_wire_field commit[] = {
    FIELD(INT32, oc_wire_commit, id),
    FIELD(INT64, oc_wire_commit, offset),
    FIELD(INT32, oc_wire_commit, leader_epoch),
    FIELD(BYTES, oc_wire_commit, metadata),
    FIELD(INT16, oc_wire_commit, error), {0}};
static const oc_wire_field topic_commits[] = {
    FIELD(TEXT, oc_wire_topic_commits, name),
    ARRAY(STRUCTS, oc_wire_topic_commits, partitions, commit), {0}};
static const oc_wire_field group_commits[] = {
    FIELD(TEXT, oc_wire_group_commits, name),
    ARRAY(STRUCTS, oc_wire_group_commits, topics, topic_commits),
    FIELD(INT16, oc_wire_group_commits, error), {0}};
static const oc_wire_field groups_commits[] = {
    THROTTLE, WHOLE_ARRAY(oc_wire_group_commits, group_commits), {0}};

static const oc_wire_field place_to_find[] = {
    FIELD(INT32, oc_wire_log_place, id),
    FIELD(INT32, oc_wire_log_place, leader_epoch),
    FIELD(INT64, oc_wire_log_place, time), {0}};
static const oc_wire_field topic_to_search[] = {
    FIELD(TEXT, oc_wire_topic_places, name),
    ARRAY(STRUCTS, oc_wire_topic_places, partitions, place_to_find), {0}};
static const oc_wire_field find_places[] = {
    FIELD(INT32, oc_wire_log_places, replica),
    FIELD(BOOL, oc_wire_log_places, committed_only),
    ARRAY(STRUCTS, oc_wire_log_places, topics, topic_to_search), {0}};
static const oc_wire_field place[] = {
    FIELD(INT32, oc_wire_log_place, id),
    FIELD(INT16, oc_wire_log_place, error),
    FIELD(INT64, oc_wire_log_place, time),
    FIELD(INT64, oc_wire_log_place, offset),
    FIELD(INT32, oc_wire_log_place, leader_epoch), {0}};
static const oc_wire_field topic_places[] = {
    FIELD(TEXT, oc_wire_topic_places, name),
    ARRAY(STRUCTS, oc_wire_topic_places, partitions, place), {0}};
static const oc_wire_field places[] = {
    THROTTLE, ARRAY(STRUCTS, oc_wire_log_places, topics, topic_places), {0}};

static const oc_wire_field describe_groups[] = {
    ARRAY(VALUES, oc_wire_names, groups, a_text), UNUSED(BOOL), /* rights */ {0}};

static const oc_wire_field assigned[] = {
    FIELD(TEXT, oc_wire_assigned, name),
    ARRAY(VALUES, oc_wire_assigned, partitions, a_number), {0}};
const oc_wire_field oc_wire_classic_subscription[] = {
    UNUSED(INT16), /* version */ ARRAY(VALUES, oc_wire_member, subscribed, a_text), {0}};
const oc_wire_field oc_wire_classic_assignment[] = {
    UNUSED(INT16), /* version */ WHOLE_ARRAY(oc_wire_assigned, assigned), {0}};
static const oc_wire_field classic_member[] = {
    FIELD(TEXT, oc_wire_member, id),
    FIELD(TEXT, oc_wire_member, instance_id),
    FIELD(TEXT, oc_wire_member, client_id),
    FIELD(TEXT, oc_wire_member, host),
    FIELD(BYTES, oc_wire_member, classic_subscription),
    FIELD(BYTES, oc_wire_member, classic_assignment), {0}};
static const oc_wire_field classic_group[] = {
    FIELD(INT16, oc_wire_description, error),
    FIELD(TEXT, oc_wire_description, name),
    FIELD(TEXT, oc_wire_description, state),
    FIELD(TEXT, oc_wire_description, protocol),
    UNUSED(TEXT), /* assignor */
    ARRAY(STRUCTS, oc_wire_description, members, classic_member),
    UNUSED(INT32), /* rights */ {0}};
static const oc_wire_field classic_groups[] = {
    THROTTLE, WHOLE_ARRAY(oc_wire_description, classic_group), {0}};

/* How the description of each newer type starts. */
#define GROUP_HEAD                                                                                 \
    FIELD(INT16, oc_wire_description, error),                                                      \
    UNUSED(TEXT), /* message */                                                                    \
    FIELD(TEXT, oc_wire_description, name),                                                        \
    FIELD(TEXT, oc_wire_description, state),                                                       \
    UNUSED(INT32), UNUSED(INT32) /* epochs */

static const oc_wire_field assigned_with_id[] = {
    UNUSED(UUID),
    FIELD(TEXT, oc_wire_assigned, name),
    ARRAY(VALUES, oc_wire_assigned, partitions, a_number), {0}};
static const oc_wire_field assignment[] = {WHOLE_ARRAY(oc_wire_assigned, assigned_with_id), {0}};
static const oc_wire_field consumer_member[] = {
    FIELD(TEXT, oc_wire_member, id),
    FIELD(TEXT, oc_wire_member, instance_id),
    UNUSED(TEXT), UNUSED(INT32), /* rack, epoch */
    FIELD(TEXT, oc_wire_member, client_id),
    FIELD(TEXT, oc_wire_member, host),
    ARRAY(VALUES, oc_wire_member, subscribed, a_text),
    UNUSED(TEXT), /* pattern */
    NESTED(STRUCT, oc_wire_member, assignment, assignment),
    {OC_WIRE_STRUCT, OC_WIRE_UNUSED, assignment, 0, 0}, /* target */ {0}};
static const oc_wire_field consumer_group[] = {
    GROUP_HEAD, UNUSED(TEXT), /* assignor */
    ARRAY(STRUCTS, oc_wire_description, members, consumer_member),
    UNUSED(INT32), /* rights */ {0}};
static const oc_wire_field consumer_groups[] = {
    THROTTLE, WHOLE_ARRAY(oc_wire_description, consumer_group), {0}};

static const oc_wire_field share_member[] = {
    FIELD(TEXT, oc_wire_member, id),
    UNUSED(TEXT), UNUSED(INT32), /* rack, epoch */
    FIELD(TEXT, oc_wire_member, client_id),
    FIELD(TEXT, oc_wire_member, host),
    ARRAY(VALUES, oc_wire_member, subscribed, a_text),
    NESTED(STRUCT, oc_wire_member, assignment, assignment), {0}};
static const oc_wire_field share_group[] = {
    GROUP_HEAD, UNUSED(TEXT), /* assignor */
    ARRAY(STRUCTS, oc_wire_description, members, share_member),
    UNUSED(INT32), /* rights */ {0}};
static const oc_wire_field share_groups[] = {
    THROTTLE, WHOLE_ARRAY(oc_wire_description, share_group), {0}};

static const oc_wire_field internal_topic[] = {
    FIELD(TEXT, oc_wire_internal_topic, name),
    UNUSED(INT32), UNUSED(INT16), /* partitions, replicas */
    UNUSED_OF(STRUCTS, UNUSED(TEXT), UNUSED(TEXT)), /* settings */ {0}};
static const oc_wire_field subtopology[] = {
    FIELD(TEXT, oc_wire_subtopology, name),
    ARRAY(VALUES, oc_wire_subtopology, sources, a_text),
    UNUSED_OF(VALUES, WHOLE(TEXT)), /* sinks */
    {OC_WIRE_STRUCTS, OC_WIRE_UNUSED, internal_topic, 0, 0}, /* changelogs */
    ARRAY(STRUCTS, oc_wire_subtopology, repartitioned, internal_topic), {0}};
static const oc_wire_field topology[] = {
    UNUSED(INT32), /* epoch */ WHOLE_ARRAY(oc_wire_subtopology, subtopology), {0}};
static const oc_wire_field tasks[] = {
    WHOLE_ARRAY(oc_wire_assigned, assigned), /* active */
    {OC_WIRE_STRUCTS, OC_WIRE_UNUSED, assigned, 0, 0}, /* standby */
    {OC_WIRE_STRUCTS, OC_WIRE_UNUSED, assigned, 0, 0}, /* warming up */ {0}};
static const oc_wire_field streams_member[] = {
    FIELD(TEXT, oc_wire_member, id),
    UNUSED(INT32), /* epoch */
    FIELD(TEXT, oc_wire_member, instance_id),
    UNUSED(TEXT), /* rack */
    FIELD(TEXT, oc_wire_member, client_id),
    FIELD(TEXT, oc_wire_member, host),
    UNUSED(INT32), UNUSED(TEXT), /* the topology's epoch, process */
    UNUSED_OF(NULLABLE_STRUCT, UNUSED(TEXT), UNUSED(INT16)), /* endpoint */
    UNUSED_OF(STRUCTS, UNUSED(TEXT), UNUSED(TEXT)), /* tags */
    UNUSED_OF(STRUCTS, UNUSED(TEXT), UNUSED(INT32), UNUSED(INT64)), /* the tasks' offsets */
    UNUSED_OF(STRUCTS, UNUSED(TEXT), UNUSED(INT32), UNUSED(INT64)), /* and their ends */
    NESTED(STRUCT, oc_wire_member, assignment, tasks),
    {OC_WIRE_STRUCT, OC_WIRE_UNUSED, tasks, 0, 0}, /* target */
    UNUSED(BOOL), /* classic */ {0}};
static const oc_wire_field streams_group[] = {
    GROUP_HEAD,
    NESTED(NULLABLE_STRUCT, oc_wire_description, topology, topology),
    ARRAY(STRUCTS, oc_wire_description, members, streams_member),
    UNUSED(INT32), /* rights */ {0}};
static const oc_wire_field streams_groups[] = {
    THROTTLE, WHOLE_ARRAY(oc_wire_description, streams_group), {0}};

static const oc_wire_field fetch_starts[] = {
    ARRAY(STRUCTS, oc_wire_names, groups, group_and_all), {0}};
static const oc_wire_field start[] = {
    FIELD(INT32, oc_wire_commit, id),
    FIELD(INT64, oc_wire_commit, offset),
    UNUSED(INT32), /* leader epoch */
    FIELD_SINCE(1, INT64, oc_wire_commit, lag),
    FIELD(INT16, oc_wire_commit, error),
    UNUSED(TEXT), /* message */ {0}};
static const oc_wire_field topic_starts[] = {
    FIELD(TEXT, oc_wire_topic_commits, name),
    UNUSED(UUID),
    ARRAY(STRUCTS, oc_wire_topic_commits, partitions, start), {0}};
static const oc_wire_field group_starts[] = {
    FIELD(TEXT, oc_wire_group_commits, name),
    ARRAY(STRUCTS, oc_wire_group_commits, topics, topic_starts),
    FIELD(INT16, oc_wire_group_commits, error),
    UNUSED(TEXT), /* message */ {0}};
static const oc_wire_field groups_starts[] = {
    THROTTLE, WHOLE_ARRAY(oc_wire_group_commits, group_starts), {0}};

static const oc_wire_field new_start[] = {
    FIELD(INT32, oc_wire_commit, id),
    FIELD(INT64, oc_wire_commit, offset), {0}};
static const oc_wire_field topic_new_starts[] = {
    FIELD(TEXT, oc_wire_topic_commits, name),
    ARRAY(STRUCTS, oc_wire_topic_commits, partitions, new_start), {0}};
static const oc_wire_field alter_starts[] = {
    FIELD(TEXT, oc_wire_group_commits, name),
    ARRAY(STRUCTS, oc_wire_group_commits, topics, topic_new_starts), {0}};
static const oc_wire_field altered[] = {
    FIELD(INT32, oc_wire_commit, id),
    FIELD(INT16, oc_wire_commit, error),
    UNUSED(TEXT), /* message */ {0}};
static const oc_wire_field topic_altered[] = {
    FIELD(TEXT, oc_wire_topic_commits, name),
    UNUSED(UUID),
    ARRAY(STRUCTS, oc_wire_topic_commits, partitions, altered), {0}};
static const oc_wire_field group_altered[] = {
    THROTTLE,
    FIELD(INT16, oc_wire_group_commits, error),
    UNUSED(TEXT), /* message */
    ARRAY(STRUCTS, oc_wire_group_commits, topics, topic_altered), {0}};

#define DESCRIBE(key, version, groups)                                                             \
    {key, version, version, true, describe_groups, groups, sizeof(oc_wire_descriptions)}

const oc_wire_message oc_wire_messages[OC_API_COUNT] = {
    [OC_API_VERSIONS] = {18, 0, 0, false, NOTHING, versions, sizeof(oc_wire_versions)},
    [OC_API_SASL_HANDSHAKE] = {17, 1, 1, false, a_text, mechanisms, sizeof(oc_wire_mechanisms)},
    [OC_API_SASL_AUTHENTICATE] =
        {36, 1, 1, false, TABLE(WHOLE(BYTES)), challenge, sizeof(oc_wire_challenge)},
    [OC_API_METADATA] = {3, 9, 9, true, no_topics, cluster, sizeof(oc_wire_cluster)},
    [OC_API_LIST_GROUPS] = {16, 4, 5, true, no_filters, listing, sizeof(oc_wire_listing)},
    [OC_API_FIND_COORDINATOR] =
        {10, 4, 4, true, find_groups, coordinators, sizeof(oc_wire_coordinators)},
    [OC_API_OFFSET_FETCH] =
        {9, 8, 8, true, fetch_commits, groups_commits, sizeof(oc_wire_groups_commits)},
    [OC_API_LIST_OFFSETS] = {2, 6, 6, true, find_places, places, sizeof(oc_wire_log_places)},
    [OC_API_DESCRIBE_CLASSIC] = DESCRIBE(15, 5, classic_groups),
    [OC_API_DESCRIBE_CONSUMER] = DESCRIBE(69, 0, consumer_groups),
    [OC_API_DESCRIBE_STREAMS] = DESCRIBE(89, 0, streams_groups),
    [OC_API_DESCRIBE_SHARE] = DESCRIBE(77, 1, share_groups),
    [OC_API_SHARE_OFFSETS] =
        {90, 0, 1, true, fetch_starts, groups_starts, sizeof(oc_wire_groups_commits)},
    [OC_API_ALTER_SHARE_OFFSETS] =
        {91, 0, 0, true, alter_starts, group_altered, sizeof(oc_wire_group_commits)},
};
// clang-format on
