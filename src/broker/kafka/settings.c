#include "settings.h"

#include <ctype.h>
#include <librdkafka/rdkafka.h>
#include <string.h>

#include "java.h"
#include "offsetctl/base/log.h"
#include "offsetctl/base/secret.h"
#include "offsetctl/base/system.h"

enum { LARGEST_FILE = 1024 * 1024, MOST_SETTINGS = 1000 };

#define GLOBS(array) ((oc_texts){.items = (const char **)(array), .len = OC_COUNT(array)})
#define USE_A_COMMAND "give the cluster oauth: {exec: [COMMAND]}, with a command that prints "

/* A file is often an application's own, so only what it says about connecting is taken. */
static const char *const connection_keys[] = {
    "bootstrap.servers", "security.*",   "ssl.*",         "sasl.*",  "client.id",
    "client.dns.lookup", "enable.ssl.*", "enable.sasl.*", "https.*", "broker.address.family"};

/* They tune Java's client, or belong to another program; the connection is the same without. */
static const char *const idle_keys[] = {"ssl.protocol",
                                        "ssl.enabled.protocols",
                                        "ssl.provider",
                                        "ssl.*manager.algorithm",
                                        "ssl.secure.random.*",
                                        "ssl.client.auth",
                                        "security.providers",
                                        "security.inter.broker.*",
                                        "sasl.login.*",
                                        "sasl.client.callback.*",
                                        "sasl.enabled.mechanisms",
                                        "sasl.mechanism.*",
                                        "sasl.kerberos.ticket.*",
                                        "sasl.oauthbearer.*.claim.name",
                                        "sasl.oauthbearer.jwks.*",
                                        "sasl.oauthbearer.expected.*",
                                        "sasl.oauthbearer.clock.*",
                                        "sasl.oauthbearer.header.*",
                                        "sasl.oauthbearer.jwt.*.class"};

static const char *const secret_keys[] = {"*password*", "*secret*", "*passphrase*", "*key.pem",
                                          "sasl.oauthbearer.config"};

static const char *const common_keys[] = {"bootstrap.servers",
                                          "security.protocol",
                                          "sasl.mechanism",
                                          "sasl.username",
                                          "sasl.password",
                                          "sasl.jaas.config",
                                          "ssl.ca.location",
                                          "ssl.certificate.location",
                                          "ssl.key.location",
                                          "ssl.key.password",
                                          "ssl.keystore.location",
                                          "ssl.keystore.password",
                                          "ssl.keystore.type",
                                          "ssl.truststore.location",
                                          "ssl.truststore.password",
                                          "ssl.truststore.type",
                                          "ssl.endpoint.identification.algorithm"};

static const oc_property aliases[] = {
    {"metadata.broker.list", "bootstrap.servers"},
    {"sasl.mechanisms", "sasl.mechanism"},
    {"sasl.oauthbearer.client.credentials.client.id", "sasl.oauthbearer.client.id"},
    {"sasl.oauthbearer.client.credentials.client.secret", "sasl.oauthbearer.client.secret"}};

const char *oc_kafka_setting_or(oc_properties properties, const char *key, const char *otherwise) {
    const char *value = oc_properties_get(properties, key);
    return value != NULL ? value : otherwise;
}

bool oc_kafka_protocol_has(oc_properties properties, const char *layer) {
    return strstr(oc_kafka_setting_or(properties, "security.protocol", ""), layer) != NULL;
}

const char *oc_kafka_mechanism(oc_properties properties) {
    return oc_kafka_setting_or(properties, "sasl.mechanism", "GSSAPI");
}

static const char *recased(oc_arena *arena, const char *text, int (*change)(int)) {
    char *copy = oc_format(arena, "%s", text);
    for (char *at = copy; *at != '\0'; at++)
        *at = (char)change((unsigned char)*at);
    return copy;
}

/* A later line replaces an earlier one, and an empty value unsets it. */
static void put(oc_kafka_draft *draft, oc_kafka_line line) {
    for (size_t i = 0; i < OC_COUNT(aliases); i++)
        if (oc_text_equal(line.key, aliases[i].key))
            line.key = aliases[i].value;
    if (oc_text_equal(line.key, "security.protocol") || oc_text_equal(line.key, "sasl.mechanism"))
        line.value = recased(draft->arena, line.value, toupper);
    if (oc_text_equal(line.key, "ssl.endpoint.identification.algorithm") && *line.value == '\0')
        line.value = "none";
    oc_kafka_draft_take(draft, line.key);
    if (*line.value != '\0')
        OC_PUSH(draft->arena, draft->lines, line);
}

/* Quotes around a value are a habit from the shell, but a secret may really have them. */
static const char *unquoted(const oc_kafka_line *line, oc_arena *arena) {
    bool quoted = oc_glob_name("\"*\"", line->value) || oc_glob_name("'*'", line->value);
    if (!quoted || oc_glob_any(GLOBS(secret_keys), line->key))
        return line->value;
    return oc_text_slice(arena, line->value + 1, strlen(line->value) - 2);
}

static int put_file(oc_kafka_draft *draft, const char *path, oc_bytes text, oc_error *err) {
    oc_kafka_lines lines = {0};
    if (oc_kafka_parse_properties(&lines, text, path, draft->arena, err) < 0)
        return -1;
    if (lines.len > MOST_SETTINGS)
        return oc_fail(err, OC_REASON_INVALID_CONFIG, "%s has more than 1,000 settings", path);
    OC_EACH (line, lines) {
        line->key = recased(draft->arena, line->key, tolower);
        line->value = unquoted(line, draft->arena);
        bool connects = oc_glob_any(GLOBS(connection_keys), line->key);
        if (connects && oc_glob_name("*${*:*}*", line->value))
            return oc_kafka_draft_refuse(draft, *line,
                                         "only Java has config providers. Set this under the "
                                         "cluster's kafka: instead, with ${VAR} or ${file:PATH}",
                                         err);
        if (connects)
            put(draft, *line);
        else if (oc_nearest(draft->arena, line->key, GLOBS(common_keys)).len > 0)
            oc_log(OC_LOG_WARNING, "%s: this setting is passed over%s",
                   oc_position_text(draft->arena, line->at),
                   oc_suggest(draft->arena, line->key, GLOBS(common_keys)));
    }
    return 0;
}

static bool protocol_has(const oc_kafka_draft *draft, const char *layer) {
    const char *protocol = oc_kafka_draft_get(draft, "security.protocol");
    return protocol != NULL && strstr(protocol, layer) != NULL;
}

static oc_kafka_line line_of(const oc_kafka_draft *draft, const char *key) {
    const oc_kafka_line *line = oc_kafka_draft_find(draft, key);
    return line != NULL ? *line : (oc_kafka_line){.key = key};
}

/* The command takes the place of whatever login the settings describe. */
static int log_in_by_command(oc_kafka_draft *draft, oc_error *err) {
    OC_EACH (line, draft->lines)
        if (oc_starts_with(line->key, "sasl."))
            line->value = NULL;
    oc_kafka_draft_offer(draft, "sasl.mechanism", "OAUTHBEARER");
    oc_kafka_draft_offer(draft, "security.protocol", "SASL_SSL");
    if (!protocol_has(draft, "SASL"))
        return oc_kafka_draft_refuse(draft, line_of(draft, "security.protocol"),
                                     "oauth needs SASL_SSL or SASL_PLAINTEXT", err);
    return 0;
}

static int log_in_by_settings(oc_kafka_draft *draft, oc_error *err) {
    bool in_use = protocol_has(draft, "SASL");
    oc_kafka_line mechanism = line_of(draft, "sasl.mechanism");
    if (in_use && oc_text_equal(mechanism.value, "AWS_MSK_IAM"))
        return oc_kafka_draft_refuse(draft, mechanism,
                                     "only Java has AWS_MSK_IAM. MSK takes the same identity over "
                                     "OAUTHBEARER: " USE_A_COMMAND
                                     "a token from aws-msk-iam-sasl-signer",
                                     err);
    if (oc_kafka_translate_login(draft, in_use, err) < 0)
        return -1;
    if (in_use && mechanism.value == NULL && oc_kafka_draft_get(draft, "sasl.username") != NULL)
        return oc_kafka_draft_refuse(draft, mechanism,
                                     "set it to PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512", err);
    if (!in_use || !oc_text_equal(mechanism.value, "OAUTHBEARER"))
        return 0;
    if (oc_kafka_draft_get(draft, "sasl.oauthbearer.token.endpoint.url") != NULL)
        oc_kafka_draft_offer(draft, "sasl.oauthbearer.method", "oidc");
    if (oc_kafka_draft_get(draft, "sasl.oauthbearer.method") == NULL &&
        oc_kafka_draft_get(draft, "enable.sasl.oauthbearer.unsecure.jwt") == NULL)
        return oc_kafka_draft_refuse(draft, mechanism,
                                     "nothing gives it a token. Set "
                                     "sasl.oauthbearer.token.endpoint.url, or " USE_A_COMMAND "one",
                                     err);
    return 0;
}

static int accept_line(oc_properties *out, const oc_kafka_draft *draft, oc_kafka_line line,
                       rd_kafka_conf_t *trial, oc_error *err) {
    if (oc_glob_any(GLOBS(secret_keys), line.key))
        oc_secret_declare(line.value);
    char why[512];
    rd_kafka_conf_res_t result = rd_kafka_conf_set(trial, line.key, line.value, why, sizeof why);
    if (result == RD_KAFKA_CONF_UNKNOWN)
        return oc_kafka_draft_refuse(
            draft, line,
            oc_format(draft->arena, "librdkafka has no such setting%s",
                      oc_suggest(draft->arena, line.key, GLOBS(common_keys))),
            err);
    if (result != RD_KAFKA_CONF_OK)
        return oc_kafka_draft_refuse(draft, line, why, err);
    OC_PUSH(draft->arena, *out, (oc_property){line.key, line.value});
    return 0;
}

static int accept_all(oc_properties *out, const oc_kafka_draft *draft, oc_error *err) {
    rd_kafka_conf_t *trial = rd_kafka_conf_new();
    int rc = 0;
    *out = (oc_properties){0};
    OC_EACH (line, draft->lines)
        if (rc == 0 && line->value != NULL && !oc_glob_any(GLOBS(idle_keys), line->key))
            rc = accept_line(out, draft, *line, trial, err);
    rd_kafka_conf_destroy(trial);
    return rc;
}

int oc_kafka_settings_from(oc_properties *out, const oc_kafka_config *config, oc_bytes file,
                           oc_arena *arena, oc_error *err) {
    oc_kafka_draft draft = {.arena = arena};
    if (file.data != NULL && put_file(&draft, config->properties_file, file, err) < 0)
        return -1;
    OC_EACH (property, config->properties)
        put(&draft, (oc_kafka_line){.key = property->key, .value = property->value});
    if ((config->oauth_exec.len > 0 ? log_in_by_command : log_in_by_settings)(&draft, err) < 0 ||
        oc_kafka_translate_stores(&draft, protocol_has(&draft, "SSL"), err) < 0)
        return -1;
    if (protocol_has(&draft, "SSL") && oc_kafka_draft_get(&draft, "ssl.ca.pem") == NULL)
        oc_kafka_draft_offer(&draft, "ssl.ca.location", oc_system_ca_file());
    if (oc_kafka_draft_get(&draft, "sasl.oauthbearer.token.endpoint.url") != NULL &&
        oc_kafka_draft_get(&draft, "https.ca.pem") == NULL)
        oc_kafka_draft_offer(&draft, "https.ca.location", oc_system_ca_file());
    /* We join no group, and an application's own must not be touched by a handle of ours. */
    oc_kafka_draft_take(&draft, "group.id");
    if (accept_all(out, &draft, err) < 0)
        return -1;
    if (oc_kafka_draft_get(&draft, "bootstrap.servers") == NULL)
        return oc_kafka_draft_refuse(&draft, line_of(&draft, "bootstrap.servers"),
                                     "it is missing; give HOST:PORT", err);
    return 0;
}

int oc_kafka_settings(oc_properties *out, const oc_kafka_config *config, oc_arena *arena,
                      oc_error *err) {
    oc_bytes file = {0};
    if (config->properties_file != NULL &&
        oc_file_read(&file, config->properties_file, LARGEST_FILE, arena, err) < 0) {
        err->reason = OC_REASON_INVALID_CONFIG;
        return -1;
    }
    return oc_kafka_settings_from(out, config, file, arena, err);
}
