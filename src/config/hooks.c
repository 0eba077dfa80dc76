/* The config's `hooks`. */
#include <string.h>

#include "parts.h"

#define ACTION(member) offsetof(oc_action_config, member)
static const oc_field action_fields[] = {
    {"exec", &oc_type_command, ACTION(exec), OC_ONE_OF, NULL},
    {"passEnv", &oc_type_texts, ACTION(pass_env), OC_OPTIONAL, NULL},
    {"url", &oc_type_url, ACTION(url), OC_ONE_OF, NULL},
    {"headers", &oc_type_properties, ACTION(headers), OC_MAY_BE_BLANK, NULL},
    {"caFile", &oc_type_path, ACTION(ca_file), OC_MAY_BE_BLANK, NULL},
    {0}};

static int finish_action(void *out, const oc_node *node, oc_yaml_reader *reader) {
    const oc_action_config *config = out;
    if (config->pass_env.len > 0 && oc_node_get(node, "exec") == NULL)
        return oc_reject(reader, node, "\"passEnv\" belongs beside an \"exec\"");
    return 0;
}

static const oc_type action = {
    .read = oc_read_object, .fields = action_fields, .finish = finish_action};

#define KUBERNETES(member) offsetof(oc_kubernetes_config, member)
static const oc_field kubernetes_fields[] = {
    {"namespace", &oc_type_text, KUBERNETES(namespace_name), OC_OPTIONAL, NULL},
    {"deployment", &oc_type_text, KUBERNETES(deployment), OC_ONE_OF, NULL},
    {"statefulSet", &oc_type_text, KUBERNETES(stateful_set), OC_ONE_OF, NULL},
    {"scaledObject", &oc_type_text, KUBERNETES(scaled_object), OC_ONE_OF, NULL},
    {"kafkaConnector", &oc_type_text, KUBERNETES(kafka_connector), OC_ONE_OF, NULL},
    {"server", &oc_type_url, KUBERNETES(server), OC_MAY_BE_BLANK, NULL},
    {"token", &oc_type_secret, KUBERNETES(token), OC_MAY_BE_BLANK, NULL},
    {"tokenFile", &oc_type_path, KUBERNETES(token_file), OC_MAY_BE_BLANK, NULL},
    {"caFile", &oc_type_path, KUBERNETES(ca_file), OC_MAY_BE_BLANK, NULL},
    {"allowVolumeLoss", &oc_type_bool, KUBERNETES(allow_volume_loss), OC_OPTIONAL, NULL},
    {0}};
static const oc_type kubernetes = {.read = oc_read_object, .fields = kubernetes_fields};

#define CONNECT(member) offsetof(oc_connect_config, member)
static const oc_field connect_fields[] = {
    {"url", &oc_type_url, CONNECT(url), OC_REQUIRED, NULL},
    {"connector", &oc_type_text, CONNECT(connector), OC_REQUIRED, NULL},
    {"headers", &oc_type_properties, CONNECT(headers), OC_MAY_BE_BLANK, NULL},
    {"caFile", &oc_type_path, CONNECT(ca_file), OC_MAY_BE_BLANK, NULL},
    {0}};
static const oc_type kafka_connect = {.read = oc_read_object, .fields = connect_fields};

static int finish_redis(void *out, const oc_node *node, oc_yaml_reader *reader) {
    const oc_redis_config *config = out;
    oc_url_declare_password(config->url, reader->scratch);
    if (config->del != NULL && strstr(config->del, "{key}") == NULL &&
        !oc_config_is_unresolved(reader))
        return oc_reject(reader, oc_node_or_parent(node, "del"),
                         "\"del\" must have {key} in it, like \"blocked:{key}\"");
    return 0;
}

#define REDIS(member) offsetof(oc_redis_config, member)
static const oc_field redis_fields[] = {
    {"url", &oc_type_text, REDIS(url), OC_REQUIRED, NULL},
    {"username", &oc_type_text, REDIS(username), OC_MAY_BE_BLANK, NULL},
    {"password", &oc_type_secret, REDIS(password), OC_MAY_BE_BLANK, NULL},
    {"caFile", &oc_type_path, REDIS(ca_file), OC_MAY_BE_BLANK, NULL},
    {"del", &oc_type_text, REDIS(del), OC_ONE_OF, NULL},
    {"srem", &oc_type_text, REDIS(srem), OC_ONE_OF, NULL},
    {0}};
static const oc_type redis = {
    .read = oc_read_object, .fields = redis_fields, .finish = finish_redis};

static int finish_hook(void *out, const oc_node *node, oc_yaml_reader *reader) {
    oc_hook_config *config = out;
    bool stops = oc_node_get(node, "stop") != NULL;
    if (stops != (oc_node_get(node, "start") != NULL))
        return oc_reject(reader, node, "\"stop\" and \"start\" go together: give both");
    if (config->action.url == NULL &&
        (config->action.headers.len > 0 || config->action.ca_file != NULL))
        return oc_reject(reader, node, "\"headers\" and \"caFile\" belong beside a \"url\"");
    if (stops)
        config->kind = OC_HOOK_STOP_START;
    else if (config->connect.url != NULL)
        config->kind = OC_HOOK_CONNECT;
    else if (config->redis.url != NULL)
        config->kind = OC_HOOK_REDIS;
    else
        config->kind =
            oc_node_get(node, "kubernetes") != NULL ? OC_HOOK_KUBERNETES : OC_HOOK_ACTION;
    return finish_action(&config->action, node, reader);
}

#define HOOK(member) offsetof(oc_hook_config, member)
static const oc_field hook_fields[] = {
    {"kubernetes", &kubernetes, HOOK(kubernetes), OC_ONE_OF, NULL},
    {"allowVolumeLoss", &oc_type_bool, HOOK(kubernetes.allow_volume_loss), OC_OPTIONAL, NULL},
    {"connect", &kafka_connect, HOOK(connect), OC_ONE_OF, NULL},
    {"stop", &action, HOOK(stop), OC_ONE_OF, NULL},
    {"start", &action, HOOK(start), OC_OPTIONAL, NULL},
    {"exec", &oc_type_command, HOOK(action.exec), OC_ONE_OF, NULL},
    {"passEnv", &oc_type_texts, HOOK(action.pass_env), OC_OPTIONAL, NULL},
    {"url", &oc_type_url, HOOK(action.url), OC_ONE_OF, NULL},
    {"headers", &oc_type_properties, HOOK(action.headers), OC_MAY_BE_BLANK, NULL},
    {"caFile", &oc_type_path, HOOK(action.ca_file), OC_MAY_BE_BLANK, NULL},
    {"redis", &redis, HOOK(redis), OC_ONE_OF, NULL},
    {"timeout", &oc_type_period, HOOK(timeout), OC_MAY_BE_BLANK, NULL},
    {0}};
static const oc_type hook = {.read = oc_read_object,
                             .fields = hook_fields,
                             .unresolved = HOOK(unresolved),
                             .finish = finish_hook};

const oc_type oc_type_hooks = {
    .read = oc_read_named, .item = &hook, .item_size = sizeof(oc_hook_config)};
