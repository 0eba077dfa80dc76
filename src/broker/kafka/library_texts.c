#include "library_texts.h"

#include <string.h>

oc_kafka_trouble oc_kafka_trouble_of(rd_kafka_resp_err_t error, const char *text) {
    /* A connection that breaks during the SASL exchange is reported as a refusal too. */
    bool broke = strstr(text, rd_kafka_err2str(RD_KAFKA_RESP_ERR__TRANSPORT)) != NULL;
    /* New keys from EKS Pod Identity have a new name, which only a new connection may take. */
    broke |= strstr(text, "Cannot change principals") != NULL;
    if (error == RD_KAFKA_RESP_ERR__AUTHENTICATION && !broke)
        return OC_KAFKA_LOGIN_REFUSED;
    return strstr(text, "Connect to") != NULL ? OC_KAFKA_NOT_CONNECTED : OC_KAFKA_CONNECTION_FAILED;
}

int oc_kafka_untimed_length(const char *text) {
    const char *timing = strstr(text, " (after ");
    return (int)(timing != NULL ? (size_t)(timing - text) : strlen(text));
}

/* The library gives this hint itself only if the connection is reset rather than closed. */
const char *oc_kafka_hint_for(const char *trouble) {
    return strstr(trouble, "SSL connection closed by peer") != NULL
               ? "; the listener may be PLAINTEXT, or need a client certificate"
               : "";
}

const char *oc_kafka_refused_protocol(const char *refusal, oc_arena *arena) {
    const char *open = strrchr(refusal, '(');
    return open != NULL ? oc_text_slice(arena, open + 1, strcspn(open + 1, ")")) : refusal;
}

const char *oc_kafka_error_text(rd_kafka_resp_err_t error) {
    const char *text = rd_kafka_err2str(error), *colon = strstr(text, ": ");
    return colon != NULL ? colon + 2 : text;
}
