/* The config is the operator's file: it says where the manifests and the ledger are, and which
 * clusters, hooks and receivers exist. Once it is loaded, each ${VAR} and ${file:PATH} has been
 * expanded, each relative path has been resolved from the config's folder, and each secret has been
 * declared to secret.h. A part whose expansion failed keeps the cause in `unresolved`, so that only
 * a command that needs that part fails. Pass it to oc_config_require() before you use the part. */
#pragma once

#include "offsetctl/git.h"
#include "offsetctl/manifest.h"
#include "offsetctl/net.h"

/* Clusters */

typedef struct {
    oc_properties properties; /* These win over the file's. */
    const char *properties_file;
    oc_texts oauth_exec, oauth_pass_env;
} oc_kafka_config;

typedef struct {
    oc_texts name_servers, proxies;
    oc_texts cluster_names; /* None means every cluster of the name servers. */
    const char *access_key, *secret_key, *security_token;
    oc_tls_config tls;
    oc_duration boot_grace; /* 60s by default. */
} oc_rocketmq_config;

typedef enum { OC_BROKER_KAFKA, OC_BROKER_ROCKETMQ } oc_broker_kind;

typedef struct {
    const char *name;
    oc_broker_kind kind;
    oc_kafka_config kafka;
    oc_rocketmq_config rocketmq;
    oc_fault unresolved;
} oc_cluster_config;

/* Policy */

/* An allow list that is given but empty allows nothing. */
typedef struct {
    bool given;
    oc_texts globs;
} oc_allow_list;

typedef struct {
    oc_position at;
    oc_texts paths, groups, clusters; /* What the entry matches; an empty list matches all. */
    oc_allow_list allow_groups, allow_hooks, allow_topics, allow_clusters;
    oc_limits limits;
    bool require_reason;
    int64_t require_approvals;
    oc_texts approvers; /* Logins. With none, anyone counts who may write to the repository. */
} oc_policy_entry;
typedef OC_VEC(oc_policy_entry) oc_policy;

/* Receivers and the forge */

typedef enum {
    OC_RECEIVER_WEBHOOK,
    OC_RECEIVER_SLACK,
    OC_RECEIVER_TEAMS,
    OC_RECEIVER_PAGERDUTY
} oc_receiver_kind;

typedef struct {
    const char *name; /* Unique, and never "forge". */
    oc_receiver_kind kind;
    const char *url, *ca_file;
    oc_texts secrets;            /* A webhook is signed with each. */
    oc_properties headers;       /* For a webhook. */
    const char *token, *channel; /* For Slack, whose `url` is then that of its Web API. */
    const char *routing_key;     /* For PagerDuty. */
    bool needs_person;           /* It gets only incidents, and their ends. */
    oc_texts groups, phases;     /* Filters; an empty list passes all. */
    oc_fault unresolved;
} oc_receiver_config;
typedef OC_VEC(oc_receiver_config) oc_receiver_configs;

typedef enum { OC_FORGE_NONE, OC_FORGE_GITHUB, OC_FORGE_GITLAB, OC_FORGE_GITEA } oc_forge_kind;

typedef struct {
    oc_forge_kind kind;
    const char *api, *repository, *ca_file;
    oc_token_source token;
    const char *source_url;    /* Without `api`, this must be on the forge's public host. */
    const char *source_branch; /* NULL for the repository's default. */
    bool no_outcome_statuses;
    oc_fault unresolved;
    const char *webhook_secret; /* Apart, because `plan --comment` does not need it. */
    oc_fault webhook_secret_unresolved;
} oc_forge_config;

/* Hooks */

/* A command or a URL: one of the two. */
typedef struct {
    oc_texts exec, pass_env;
    const char *url, *ca_file;
    oc_properties headers;
} oc_action_config;

typedef struct {
    const char *namespace_name;
    const char *deployment, *stateful_set, *scaled_object, *kafka_connector; /* Exactly one. */
    const char *server, *token, *token_file, *ca_file; /* No server: in the cluster. */
    bool allow_volume_loss;
} oc_kubernetes_config;

typedef struct {
    const char *url, *connector, *ca_file;
    oc_properties headers;
} oc_connect_config;

typedef struct {
    const char *url, *username, *password, *ca_file;
    const char *del, *srem; /* Exactly one: a key with {key} in it, or a set. */
} oc_redis_config;

typedef enum {
    OC_HOOK_KUBERNETES, /* drains */
    OC_HOOK_STOP_START, /* drains */
    OC_HOOK_CONNECT,    /* drains */
    OC_HOOK_ACTION,     /* delivers or unblocks */
    OC_HOOK_REDIS       /* unblocks */
} oc_hook_kind;
#define OC_DRAIN_HOOKS (1U << OC_HOOK_KUBERNETES | 1U << OC_HOOK_STOP_START | 1U << OC_HOOK_CONNECT)

typedef struct {
    const char *name;
    oc_hook_kind kind;
    oc_kubernetes_config kubernetes;
    oc_connect_config connect;
    oc_action_config stop, start, action;
    oc_redis_config redis;
    oc_duration timeout; /* For one call: 2m by default for stop and start, else `timeout`. */
    oc_fault unresolved;
} oc_hook_config;

/* Snapshots */

typedef struct {
    oc_remote_config remote; /* Filled in from `state` where it is silent. */
    oc_duration every;       /* OC_UNSET for `never`. */
    oc_duration keep;
    oc_texts groups; /* Globs. With none, the groups that have a standing rule are meant. */
} oc_snapshots_config;

/* The whole config */

typedef struct {
    oc_remote_config source;    /* A NULL branch is the remote's HEAD. */
    const char *source_path;    /* As in tree.h: "" for the root. */
    oc_remote_config state;     /* Filled in from `source` where it is silent. */
    bool source_is_replaced;    /* By --repo, while the ledger stays where the config has it. */
    oc_commit_settings commits; /* Of the ledger and of the snapshots. */
    const char *cache_dir;
    oc_duration interval, quiet_period, apply_timeout, timeout;
    OC_VEC(oc_cluster_config) clusters;
    bool cluster_from_flags; /* The only cluster stands in for the one that the manifests name. */
    const char *address_from_flags; /* That cluster's. */
    oc_snapshots_config snapshots;
    oc_policy policy;
    oc_receiver_configs receivers;
    oc_forge_config forge;
    OC_VEC(oc_hook_config) hooks;
    const char *listen;
    const char *webhook_listen; /* Or NULL. */
    oc_texts allow_hosts;       /* Globs for the names by which `listen` may be asked. */
    const char *public_url; /* Where people reach the page, with no slash at its end; or NULL. */
    bool exporter_metrics;  /* Whether /metrics has those with the names of kafka_exporter. */
    bool from_file;         /* Else it has only what the flags and the defaults give. */
} oc_config;

static inline oc_git_settings oc_config_git(const oc_config *config) {
    return (oc_git_settings){&config->source,           &config->state,
                             config->cache_dir,         config->timeout,
                             &config->snapshots.remote, config->commits};
}

/* What the command line says; any may be NULL. */
typedef struct {
    const char *file;
    const char *bootstrap_server, *command_config; /* Kafka */
    const char *name_server;                       /* RocketMQ */
    const char *repo;
} oc_config_flags;

/* Fails with OC_REASON_INVALID_CONFIG, and a message that starts with file:line:column. */
int oc_config_load(oc_config *out, const oc_config_flags *flags, oc_arena *arena, oc_error *err);
/* NULL if there is none of that name. A NULL name asks for the only cluster. */
const oc_cluster_config *oc_config_cluster(const oc_config *config, const char *name);
oc_texts oc_config_cluster_names(const oc_config *config, oc_arena *arena);
const oc_hook_config *oc_config_hook(const oc_config *config, const char *name);
/* Turns a part's `unresolved` into an error; 0 if it is fine. */
int oc_config_require(oc_fault unresolved, oc_error *err);
