/* The config's tables, apart from hooks and receivers. docs/config.md describes each field. */
#include <string.h>

#include "parts.h"

#define CONFIG(member) offsetof(oc_config, member)

/* source and state */

static int finish_auth(void *out, const oc_node *node, oc_yaml_reader *reader) {
    return oc_token_fields_check(&((oc_remote_config *)out)->token, node, reader);
}

#define REMOTE(member) offsetof(oc_remote_config, member)
static const oc_field auth_fields[] = {
    {"username", &oc_type_text, REMOTE(username), OC_MAY_BE_BLANK, NULL},
    OC_TOKEN_FIELDS(REMOTE(token)),
    {"sshKeyFile", &oc_type_path, REMOTE(ssh_key_file), OC_MAY_BE_BLANK, NULL},
    {"sshKeyPassphrase", &oc_type_secret, REMOTE(ssh_key_passphrase), OC_MAY_BE_BLANK, NULL},
    {"knownHostsFile", &oc_type_path, REMOTE(known_hosts_file), OC_MAY_BE_BLANK, NULL},
    {"caFile", &oc_type_path, REMOTE(ca_file), OC_MAY_BE_BLANK, NULL},
    {0}};
static const oc_type auth = {.read = oc_read_object, .fields = auth_fields, .finish = finish_auth};

static int finish_source(void *out, const oc_node *node, oc_yaml_reader *reader) {
    oc_config *config = out;
    const char *path = config->source_path + strspn(config->source_path, "/");
    if (!oc_path_within(&config->source_path, "", path, reader->arena))
        return oc_reject(reader, oc_node_or_parent(node, "path"),
                         "\"path\" must stay inside the repository");
    return 0;
}

static const oc_field source_fields[] = {
    {"url", &oc_type_git_url, CONFIG(source.url), OC_MAY_BE_BLANK, NULL},
    {"branch", &oc_type_text, CONFIG(source.branch), OC_MAY_BE_BLANK, NULL},
    {"path", &(const oc_type){.read = oc_read_text}, CONFIG(source_path), OC_MAY_BE_BLANK, NULL},
    {"auth", &auth, CONFIG(source), OC_MAY_BE_BLANK, NULL},
    {0}};
static const oc_type source = {.read = oc_read_object,
                               .fields = source_fields,
                               .unresolved = CONFIG(source.unresolved),
                               .finish = finish_source};

static const oc_field state_fields[] = {
    {"url", &oc_type_git_url, CONFIG(state.url), OC_MAY_BE_BLANK, NULL},
    {"branch", &oc_type_text, CONFIG(state.branch), OC_MAY_BE_BLANK, NULL},
    {"dir", &oc_type_path, CONFIG(cache_dir), OC_MAY_BE_BLANK, NULL},
    {"auth", &auth, CONFIG(state), OC_MAY_BE_BLANK, NULL},
    {"author", &oc_type_author, CONFIG(commits), OC_MAY_BE_BLANK, NULL},
    {"trailer", &oc_type_trailer, CONFIG(commits.trailer), OC_MAY_BE_BLANK, NULL},
    {"signingKeyFile", &oc_type_path, CONFIG(commits.signing_key_file), OC_MAY_BE_BLANK, NULL},
    {0}};
static const oc_type state = {
    .read = oc_read_object, .fields = state_fields, .unresolved = CONFIG(state.unresolved)};

/* snapshots */

static int read_every(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader) {
    (void)type;
    *(oc_duration *)out = OC_UNSET;
    if (node->type == OC_NODE_TEXT && strcasecmp(node->text, "never") == 0)
        return 0;
    return oc_read_value(out, node, &oc_type_period, reader);
}

static const oc_field snapshots_fields[] = {
    {"every", &(const oc_type){.read = read_every}, CONFIG(snapshots.every), OC_MAY_BE_BLANK, NULL},
    {"keep", &oc_type_period, CONFIG(snapshots.keep), OC_MAY_BE_BLANK, NULL},
    {"groups", &oc_type_texts, CONFIG(snapshots.groups), OC_MAY_BE_BLANK, NULL},
    {"url", &oc_type_git_url, CONFIG(snapshots.remote.url), OC_MAY_BE_BLANK, NULL},
    {"branch", &oc_type_text, CONFIG(snapshots.remote.branch), OC_MAY_BE_BLANK, NULL},
    {"auth", &auth, CONFIG(snapshots.remote), OC_MAY_BE_BLANK, NULL},
    {0}};
static const oc_type snapshots = {.read = oc_read_object,
                                  .fields = snapshots_fields,
                                  .unresolved = CONFIG(snapshots.remote.unresolved)};

/* clusters */

static int read_tls(void *out, const oc_node *node, const oc_type *type, oc_yaml_reader *reader) {
    oc_tls_config *config = out;
    config->enabled = true;
    if (node->type == OC_NODE_TEXT)
        return oc_read_value(&config->enabled, node, &oc_type_bool, reader);
    if (oc_read_object(out, node, type, reader) < 0)
        return -1;
    if ((config->cert_file == NULL) != (config->key_file == NULL))
        return oc_reject(reader, node, "\"certFile\" and \"keyFile\" go together: give both");
    return 0;
}

static const oc_field tls_fields[] = {
    {"caFile", &oc_type_path, offsetof(oc_tls_config, ca_file), OC_MAY_BE_BLANK, NULL},
    {"certFile", &oc_type_path, offsetof(oc_tls_config, cert_file), OC_MAY_BE_BLANK, NULL},
    {"keyFile", &oc_type_path, offsetof(oc_tls_config, key_file), OC_MAY_BE_BLANK, NULL},
    {0}};
static const oc_type tls = {.read = read_tls, .fields = tls_fields};

static int finish_rocketmq(void *out, const oc_node *node, oc_yaml_reader *reader) {
    const oc_rocketmq_config *config = out;
    if ((config->access_key == NULL) != (config->secret_key == NULL))
        return oc_reject(reader, node, "\"accessKey\" and \"secretKey\" go together: give both");
    return 0;
}

#define ROCKETMQ(member) offsetof(oc_rocketmq_config, member)
static const oc_field rocketmq_fields[] = {
    {"nameServers", &oc_type_addresses, ROCKETMQ(name_servers), OC_REQUIRED, NULL},
    {"clusterNames", &oc_type_texts, ROCKETMQ(cluster_names), OC_MAY_BE_BLANK, NULL},
    {"proxies", &oc_type_addresses, ROCKETMQ(proxies), OC_MAY_BE_BLANK, NULL},
    {"accessKey", &oc_type_text, ROCKETMQ(access_key), OC_MAY_BE_BLANK, NULL},
    {"secretKey", &oc_type_secret, ROCKETMQ(secret_key), OC_MAY_BE_BLANK, NULL},
    {"securityToken", &oc_type_secret, ROCKETMQ(security_token), OC_MAY_BE_BLANK, NULL},
    {"tls", &tls, ROCKETMQ(tls), OC_OPTIONAL, NULL},
    {"bootGrace", &oc_type_duration, ROCKETMQ(boot_grace), OC_MAY_BE_BLANK, NULL},
    {0}};
static const oc_type rocketmq = {
    .read = oc_read_object, .fields = rocketmq_fields, .finish = finish_rocketmq};

static const oc_field oauth_fields[] = {
    {"exec", &oc_type_command, offsetof(oc_kafka_config, oauth_exec), OC_REQUIRED, NULL},
    {"passEnv", &oc_type_texts, offsetof(oc_kafka_config, oauth_pass_env), OC_OPTIONAL, NULL},
    {0}};
static const oc_type oauth = {.read = oc_read_object, .fields = oauth_fields};

static void begin_cluster(void *out, oc_yaml_reader *reader) {
    oc_cluster_config *config = out;
    config->rocketmq.boot_grace = OC_DEFAULT_BOOT_GRACE;
    reader->unresolved = &config->unresolved;
}

static int finish_cluster(void *out, const oc_node *node, oc_yaml_reader *reader) {
    oc_cluster_config *config = out;
    bool is_kafka = config->kafka.properties.len > 0 || config->kafka.properties_file != NULL;
    bool is_rocketmq = oc_node_get(node, "rocketmq") != NULL;
    if (is_kafka == is_rocketmq || (is_rocketmq && config->kafka.oauth_exec.len > 0))
        return oc_reject(reader, node,
                         "give either \"kafka\" (or \"propertiesFile\") or \"rocketmq\"");
    if (is_rocketmq && config->rocketmq.name_servers.len == 0)
        return oc_reject(reader, node, "\"nameServers\" is empty: add HOST:PORT");
    config->kind = is_kafka ? OC_BROKER_KAFKA : OC_BROKER_ROCKETMQ;
    return 0;
}

#define CLUSTER(member) offsetof(oc_cluster_config, member)
static const oc_field cluster_fields[] = {
    {"kafka", &oc_type_properties, CLUSTER(kafka.properties), OC_MAY_BE_BLANK, NULL},
    {"propertiesFile", &oc_type_path, CLUSTER(kafka.properties_file), OC_MAY_BE_BLANK, NULL},
    {"oauth", &oauth, CLUSTER(kafka), OC_MAY_BE_BLANK, NULL},
    {"rocketmq", &rocketmq, CLUSTER(rocketmq), OC_OPTIONAL, NULL},
    {0}};
static const oc_type cluster = {.read = oc_read_object,
                                .fields = cluster_fields,
                                .begin = begin_cluster,
                                .finish = finish_cluster};
static const oc_type clusters = {
    .read = oc_read_named, .item = &cluster, .item_size = sizeof(oc_cluster_config)};

/* policy */

static void begin_entry(void *out, oc_yaml_reader *reader) {
    (void)reader;
    ((oc_policy_entry *)out)->limits = (oc_limits){OC_UNSET, OC_UNSET};
}

/* People write a login as they would mention it. */
static int check_approvers(oc_policy_entry *config, const oc_node *node, oc_yaml_reader *reader) {
    const oc_node *list = oc_node_get(node, "approvers");
    if (list == NULL)
        return 0;
    if (oc_node_get(node, "requireApprovals") == NULL)
        return oc_reject(reader, list, "\"approvers\" needs \"requireApprovals\" beside it");
    oc_texts logins = {0};
    OC_EACH (each, config->approvers) {
        const char *login = *each + (**each == '@');
        if (*login == '\0' || strpbrk(login, "/@*?, ") != NULL)
            return oc_reject(
                reader, list,
                "\"%s\" is not one person's login: list each by itself, with no teams, "
                "addresses or globs",
                oc_yaml_show(reader, *each));
        if (!oc_has_login(logins, login))
            OC_PUSH(reader->arena, logins, login);
    }
    config->approvers = logins;
    if ((int64_t)logins.len < config->require_approvals)
        return oc_reject(reader, list,
                         "\"approvers\" has fewer people than \"requireApprovals\" needs");
    return 0;
}

static int finish_entry(void *out, const oc_node *node, oc_yaml_reader *reader) {
    oc_policy_entry *config = out;
    config->at = oc_yaml_position(reader, node);
    OC_EACH (path, config->paths) {
        const char *glob = *path + strspn(*path, "/");
        glob = oc_format(reader->scratch, "%s%s", glob, oc_ends_with(*path, "/") ? "**" : "");
        if (!oc_path_within(path, "", glob, reader->arena))
            return oc_reject(reader, node, "\"paths\" must stay inside the repository");
    }
    return check_approvers(config, node, reader);
}

#define ENTRY(member) offsetof(oc_policy_entry, member)
static const oc_field entry_fields[] = {
    {"paths", &oc_type_texts, ENTRY(paths), OC_OPTIONAL, NULL},
    {"groups", &oc_type_texts, ENTRY(groups), OC_OPTIONAL, NULL},
    {"clusters", &oc_type_texts, ENTRY(clusters), OC_OPTIONAL, NULL},
    {"allowGroups", &oc_type_allow_list, ENTRY(allow_groups), OC_OPTIONAL, NULL},
    {"allowHooks", &oc_type_allow_list, ENTRY(allow_hooks), OC_OPTIONAL, NULL},
    {"allowTopics", &oc_type_allow_list, ENTRY(allow_topics), OC_OPTIONAL, NULL},
    {"allowClusters", &oc_type_allow_list, ENTRY(allow_clusters), OC_OPTIONAL, NULL},
    {"maxSkipped", &oc_type_count, ENTRY(limits.max_skipped), OC_OPTIONAL, NULL},
    {"maxReplayed", &oc_type_count, ENTRY(limits.max_replayed), OC_OPTIONAL, NULL},
    {"requireReason", &oc_type_bool, ENTRY(require_reason), OC_OPTIONAL, NULL},
    {"requireApprovals", &oc_type_count, ENTRY(require_approvals), OC_OPTIONAL, NULL},
    {"approvers", &oc_type_texts, ENTRY(approvers), OC_OPTIONAL, NULL},
    {0}};
static const oc_type entry = {
    .read = oc_read_object, .fields = entry_fields, .begin = begin_entry, .finish = finish_entry};
static const oc_type policy = {
    .read = oc_read_list, .item = &entry, .item_size = sizeof(oc_policy_entry)};

/* forge */

static int finish_forge(void *out, const oc_node *node, oc_yaml_reader *reader) {
    oc_forge_config *config = out;
    if (oc_node_get(node, "type") != NULL)
        config->kind += OC_FORGE_GITHUB; /* The choices leave out OC_FORGE_NONE. */
    else if (config->webhook_secret == NULL || node->members.len > 1)
        return oc_reject(reader, node, "\"type\" is missing: give github, gitlab or gitea");
    if (config->token.app.id != NULL && config->kind != OC_FORGE_GITHUB)
        return oc_reject(reader, oc_node_or_parent(node, "githubApp"),
                         "\"githubApp\" needs the type github");
    return oc_token_fields_check(&config->token, node, reader);
}

static int read_webhook_secret(void *out, const oc_node *node, const oc_type *type,
                               oc_yaml_reader *reader) {
    (void)type;
    oc_forge_config *config = out;
    reader->unresolved = &config->webhook_secret_unresolved;
    return oc_read_value((void *)&config->webhook_secret, node, &oc_type_secret, reader);
}

static int read_negated(void *out, const oc_node *node, const oc_type *type,
                        oc_yaml_reader *reader) {
    (void)type;
    bool *value = out;
    int rc = oc_read_value(value, node, &oc_type_bool, reader);
    *value = !*value;
    return rc;
}

static const oc_type negated = {.read = read_negated};
static const oc_type forge_kind = {
    .read = oc_read_choice, .choices = (const char *const[]){"github", "gitlab", "gitea", NULL}};
#define FORGE(member) offsetof(oc_forge_config, member)
static const oc_field forge_fields[] = {
    {"type", &forge_kind, FORGE(kind), OC_OPTIONAL, NULL},
    {"api", &oc_type_url, FORGE(api), OC_MAY_BE_BLANK, NULL},
    {"repository", &oc_type_text, FORGE(repository), OC_MAY_BE_BLANK, NULL},
    OC_TOKEN_FIELDS(FORGE(token)),
    {"caFile", &oc_type_path, FORGE(ca_file), OC_MAY_BE_BLANK, NULL},
    {"outcomeStatuses", &negated, FORGE(no_outcome_statuses), OC_OPTIONAL, NULL},
    {"webhookSecret", &(const oc_type){.read = read_webhook_secret}, 0, OC_OPTIONAL, NULL},
    {0}};
static const oc_type forge = {.read = oc_read_object,
                              .fields = forge_fields,
                              .unresolved = FORGE(unresolved),
                              .finish = finish_forge};

static const oc_field config_fields[] = {
    {"source", &source, 0, OC_MAY_BE_BLANK, NULL},
    {"state", &state, 0, OC_MAY_BE_BLANK, NULL},
    {"snapshots", &snapshots, 0, OC_MAY_BE_BLANK, NULL},
    {"interval", &oc_type_period, CONFIG(interval), OC_MAY_BE_BLANK, NULL},
    {"quietPeriod", &oc_type_duration, CONFIG(quiet_period), OC_MAY_BE_BLANK, NULL},
    {"applyTimeout", &oc_type_period, CONFIG(apply_timeout), OC_MAY_BE_BLANK, NULL},
    {"timeout", &oc_type_period, CONFIG(timeout), OC_MAY_BE_BLANK, NULL},
    {"clusters", &clusters, CONFIG(clusters), OC_MAY_BE_BLANK, NULL},
    {"policy", &policy, CONFIG(policy), OC_MAY_BE_BLANK, NULL},
    {"notify", &oc_type_receivers, CONFIG(receivers), OC_MAY_BE_BLANK, NULL},
    {"forge", &forge, CONFIG(forge), OC_MAY_BE_BLANK, NULL},
    {"hooks", &oc_type_hooks, CONFIG(hooks), OC_MAY_BE_BLANK, NULL},
    {"listen", &oc_type_text, CONFIG(listen), OC_MAY_BE_BLANK, NULL},
    {"webhookListen", &oc_type_text, CONFIG(webhook_listen), OC_MAY_BE_BLANK, NULL},
    {"publicUrl", &oc_type_public_url, CONFIG(public_url), OC_MAY_BE_BLANK, NULL},
    {"kafkaExporterMetrics", &oc_type_bool, CONFIG(exporter_metrics), OC_OPTIONAL, NULL},
    {"allowHosts", &oc_type_texts, CONFIG(allow_hosts), OC_OPTIONAL, NULL},
    {0}};
const oc_type oc_type_config = {.read = oc_read_object, .fields = config_fields};
