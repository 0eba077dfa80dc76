#include "java.h"

#include <string.h>
#include <strings.h>

oc_kafka_line *oc_kafka_draft_find(const oc_kafka_draft *draft, const char *key) {
    OC_EACH (line, draft->lines)
        if (line->value != NULL && oc_text_equal(line->key, key))
            return line;
    return NULL;
}

const char *oc_kafka_draft_get(const oc_kafka_draft *draft, const char *key) {
    const oc_kafka_line *line = oc_kafka_draft_find(draft, key);
    return line != NULL ? line->value : NULL;
}

oc_kafka_line oc_kafka_draft_take(oc_kafka_draft *draft, const char *key) {
    oc_kafka_line *line = oc_kafka_draft_find(draft, key), taken = {.key = key};
    if (line != NULL) {
        taken = *line;
        line->value = NULL;
    }
    return taken;
}

void oc_kafka_draft_offer(oc_kafka_draft *draft, const char *key, const char *value) {
    if (value != NULL && oc_kafka_draft_find(draft, key) == NULL)
        OC_PUSH(draft->arena, draft->lines, (oc_kafka_line){.key = key, .value = value});
}

int oc_kafka_draft_refuse(const oc_kafka_draft *draft, oc_kafka_line line, const char *why,
                          oc_error *err) {
    if (line.at.file == NULL)
        return oc_fail(err, OC_REASON_INVALID_CONFIG, "Kafka setting %s: %s", line.key, why);
    return oc_fail(err, OC_REASON_INVALID_CONFIG, "%s: %s: %s",
                   oc_position_text(draft->arena, line.at), line.key, why);
}

/* A value that was continued over lines has lost the line breaks that OpenSSL needs. */
static const char *rewrap_pem(const char *text, oc_arena *arena) {
    if (text == NULL)
        return NULL;
    char *pem = oc_alloc(arena, strlen(text) + 1, 2), *out = pem;
    size_t column = 0;
    while (*text != '\0') {
        const char *close = oc_starts_with(text, "-----") ? strstr(text + 5, "-----") : NULL;
        if (column == 64 || (close != NULL && column > 0)) {
            *out++ = '\n';
            column = 0;
        }
        if (close != NULL) {
            out = mempcpy(out, text, (size_t)(close + 5 - text));
            *out++ = '\n';
            text = close + 5;
        } else if (strchr(" \t\r\n", *text++) == NULL) {
            *out++ = text[-1];
            column++;
        }
    }
    return pem;
}

typedef enum { STORE_JKS, STORE_PKCS12, STORE_PEM } store_kind;

static store_kind kind_of(const char *type, const char *path, store_kind otherwise) {
    const char *dot = strrchr(path, '.'), *word = type != NULL ? type : dot != NULL ? dot + 1 : "";
    if (strcasecmp(word, "pem") == 0 || strcasecmp(word, "crt") == 0)
        return STORE_PEM;
    if (strcasecmp(word, "pkcs12") == 0 || strcasecmp(word, "p12") == 0)
        return STORE_PKCS12;
    return type != NULL || strcasecmp(word, "jks") == 0 ? STORE_JKS : otherwise;
}

static int translate_truststore(oc_kafka_draft *draft, bool in_use, oc_error *err) {
    oc_kafka_line store = oc_kafka_draft_take(draft, "ssl.truststore.location");
    const char *type = oc_kafka_draft_take(draft, "ssl.truststore.type").value;
    const char *pem = oc_kafka_draft_take(draft, "ssl.truststore.certificates").value;
    oc_kafka_draft_take(draft, "ssl.truststore.password");
    if (!in_use || oc_kafka_draft_get(draft, "ssl.ca.location") != NULL ||
        oc_kafka_draft_get(draft, "ssl.ca.pem") != NULL)
        return 0;
    if (store.value != NULL && kind_of(type, store.value, STORE_JKS) != STORE_PEM)
        return oc_kafka_draft_refuse(
            draft, store,
            "only Java reads this trust store. Export it with `keytool -list -rfc -keystore STORE "
            "> ca.pem`, and set ssl.ca.location=ca.pem",
            err);
    oc_kafka_draft_offer(draft, "ssl.ca.location", store.value);
    oc_kafka_draft_offer(draft, "ssl.ca.pem", rewrap_pem(pem, draft->arena));
    return 0;
}

static int translate_keystore(oc_kafka_draft *draft, bool in_use, oc_error *err) {
    oc_kafka_line store = oc_kafka_draft_take(draft, "ssl.keystore.location");
    const char *type = oc_kafka_draft_take(draft, "ssl.keystore.type").value;
    const char *password = oc_kafka_draft_take(draft, "ssl.keystore.password").value;
    const char *key = oc_kafka_draft_take(draft, "ssl.keystore.key").value;
    const char *chain = oc_kafka_draft_take(draft, "ssl.keystore.certificate.chain").value;
    if (!in_use || oc_kafka_draft_get(draft, "ssl.key.location") != NULL)
        return 0;
    oc_kafka_draft_offer(draft, "ssl.key.pem", rewrap_pem(key, draft->arena));
    oc_kafka_draft_offer(draft, "ssl.certificate.pem", rewrap_pem(chain, draft->arena));
    if (store.value == NULL)
        return 0;
    switch (kind_of(type, store.value, STORE_PKCS12)) {
    case STORE_PEM:
        oc_kafka_draft_offer(draft, "ssl.key.location", store.value);
        oc_kafka_draft_offer(draft, "ssl.certificate.location", store.value);
        return 0;
    case STORE_PKCS12:
        oc_kafka_draft_offer(draft, "ssl.keystore.location", store.value);
        oc_kafka_draft_offer(draft, "ssl.keystore.password", password != NULL ? password : "");
        return 0;
    case STORE_JKS:
        break;
    }
    return oc_kafka_draft_refuse(
        draft, store,
        "only Java reads this key store. Convert it with `keytool -importkeystore -srckeystore "
        "STORE -destkeystore client.p12 -deststoretype PKCS12`, and set "
        "ssl.keystore.location=client.p12 and ssl.keystore.type=PKCS12",
        err);
}

int oc_kafka_translate_stores(oc_kafka_draft *draft, bool in_use, oc_error *err) {
    if (translate_truststore(draft, in_use, err) < 0 || translate_keystore(draft, in_use, err) < 0)
        return -1;
    oc_kafka_line suites = oc_kafka_draft_take(draft, "ssl.cipher.suites");
    if (in_use && suites.value != NULL && oc_starts_with(suites.value, "TLS_"))
        return oc_kafka_draft_refuse(draft, suites,
                                     "give OpenSSL's names, which `openssl ciphers -stdname` "
                                     "shows, with colons between; or leave it out",
                                     err);
    oc_kafka_draft_offer(draft, suites.key, suites.value);
    return 0;
}

static const struct {
    const char *module, *option, *key;
    bool needed;
} login_options[] = {
    {"PlainLoginModule", "username", "sasl.username", true},
    {"PlainLoginModule", "password", "sasl.password", true},
    {"ScramLoginModule", "username", "sasl.username", true},
    {"ScramLoginModule", "password", "sasl.password", true},
    {"OAuthBearerLoginModule", "clientId", "sasl.oauthbearer.client.id", false},
    {"OAuthBearerLoginModule", "clientSecret", "sasl.oauthbearer.client.secret", false},
    {"OAuthBearerLoginModule", "scope", "sasl.oauthbearer.scope", false},
    {"Krb5LoginModule", "principal", "sasl.kerberos.principal", false},
    {"Krb5LoginModule", "keyTab", "sasl.kerberos.keytab", false},
};

static const char *extensions_of(oc_properties options, oc_arena *arena) {
    const char *list = NULL, *prefix = "extension_";
    OC_EACH (option, options)
        if (oc_starts_with(option->key, prefix))
            list = oc_format(arena, "%s%s%s=%s", list != NULL ? list : "", list != NULL ? "," : "",
                             option->key + strlen(prefix), option->value);
    return list;
}

/* Returns why it cannot be used, or NULL. */
static const char *take_login(oc_kafka_draft *draft, const oc_kafka_jaas *jaas) {
    bool known = false;
    for (size_t i = 0; i < OC_COUNT(login_options); i++) {
        if (!oc_text_equal(login_options[i].module, jaas->module))
            continue;
        known = true;
        const char *option = login_options[i].option, *key = login_options[i].key;
        oc_kafka_draft_offer(draft, key, oc_properties_get(jaas->options, option));
        if (login_options[i].needed && oc_kafka_draft_get(draft, key) == NULL)
            return oc_format(draft->arena,
                             "it has no %s; a line that goes on must end with a backslash", option);
    }
    if (!known)
        return "only Java can run this login module. Use PLAIN or SCRAM, or give the cluster "
               "oauth: {exec: [COMMAND]}, with a command that prints a token";
    if (oc_text_equal(oc_properties_get(jaas->options, "tokenauth"), "true"))
        return "librdkafka has no delegation tokens; use a SCRAM user";
    oc_kafka_draft_offer(draft, "sasl.oauthbearer.extensions",
                         extensions_of(jaas->options, draft->arena));
    return NULL;
}

int oc_kafka_translate_login(oc_kafka_draft *draft, bool in_use, oc_error *err) {
    enum { LONGEST_LOGIN = 16384 };
    oc_kafka_line line = oc_kafka_draft_take(draft, "sasl.jaas.config");
    if (!in_use || line.value == NULL)
        return 0;
    if (strlen(line.value) > LONGEST_LOGIN)
        return oc_kafka_draft_refuse(draft, line, "it is longer than 16,384 bytes", err);
    oc_kafka_jaas jaas;
    if (oc_kafka_parse_jaas(&jaas, line.value, draft->arena, err) < 0)
        return oc_kafka_draft_refuse(draft, line, oc_text_copy(draft->arena, err->message), err);
    const char *why = take_login(draft, &jaas);
    return why != NULL ? oc_kafka_draft_refuse(draft, line, why, err) : 0;
}
