#include "settings.h"

const char *oc_kafka_setting(oc_properties properties, const char *key) {
    const char *value = NULL;
    OC_EACH (property, properties)
        if (oc_text_equal(property->key, key))
            value = property->value;
    return value;
}

int oc_kafka_settings(oc_properties *out, const oc_kafka_config *config, oc_arena *arena,
                      oc_error *err) {
    if (config->properties_file != NULL || config->oauth_exec.len > 0)
        return oc_fail(err, OC_REASON_INVALID_CONFIG,
                       "this build takes only librdkafka properties");
    *out = config->properties;
    OC_UNSHARE(arena, *out);
    return 0;
}
