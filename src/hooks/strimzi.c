/* Strimzi's operator resumes a connector that was stopped over REST, so this hook asks the operator
 * instead, through the KafkaConnector's spec.state. */
#include <strings.h>

#include "connect_api.h"
#include "kube_api.h"
#include "offsetctl/base/log.h"

#define GROUP "/apis/kafka.strimzi.io"
#define STOPPED "stopped"
#define NOT_RECONCILED "strimzi.io/pause-reconciliation"

typedef struct {
    const char *namespace_name, *name, *uid;
    const char *state; /* NULL where the spec has none. */
    /* From read_resource(): */
    const char *path;
    const oc_json *object;
} kafka_connector;

static const char *text_at(const oc_json *object, const char *section, const char *key) {
    return oc_json_text(oc_kube_field(object, section, key));
}

static const char *title_of(const kafka_connector *connector, oc_arena *arena) {
    return oc_format(arena, "KafkaConnector %s/%s", connector->namespace_name, connector->name);
}

/* Strimzi serves v1beta2, v1 or both, and an upgrade may come between a stop and its start. */
static int read_resource(kafka_connector *connector, oc_kube *kube, oc_error *err) {
    oc_arena *arena = kube->arena;
    const oc_json *group = NULL;
    if (oc_kube_get(&group, kube, GROUP, err) < 0)
        return oc_wrap(err, "cannot find Strimzi's API");
    const char *version = text_at(group, "preferredVersion", "version");
    connector->path = oc_format(arena, GROUP "/%s/namespaces/%s/kafkaconnectors/%s",
                                oc_url_escape(arena, oc_bytes_of(version)),
                                oc_url_escape(arena, oc_bytes_of(connector->namespace_name)),
                                oc_url_escape(arena, oc_bytes_of(connector->name)));
    if (oc_kube_get(&connector->object, kube, connector->path, err) < 0)
        return -1;
    connector->uid = text_at(connector->object, "metadata", "uid");
    connector->state = text_at(connector->object, "spec", "state");
    return 0;
}

/* A NULL state takes the field out. */
static int set_state(const kafka_connector *connector, const char *state, bool dry_run,
                     oc_kube *kube, oc_error *err) {
    oc_capture capture;
    oc_json_writer json = {.out = oc_capture_begin(&capture)};
    oc_json_open_object(&json, NULL);
    oc_json_open_object(&json, "metadata");
    oc_json_put_text(&json, "resourceVersion",
                     text_at(connector->object, "metadata", "resourceVersion"));
    oc_json_close_object(&json);
    oc_json_open_object(&json, "spec");
    oc_json_put_text(&json, "state", state);
    oc_json_close_object(&json);
    oc_json_close_object(&json);
    return oc_kube_patch(kube, connector->path, oc_capture_end(&capture, kube->arena), dry_run,
                         err);
}

static const char *save(const kafka_connector *connector, oc_arena *arena) {
    oc_capture capture;
    oc_json_writer json = {.out = oc_capture_begin(&capture)};
    oc_json_open_object(&json, NULL);
    oc_json_put_text(&json, "kafkaConnector", connector->name);
    oc_json_put_text(&json, "namespace", connector->namespace_name);
    oc_json_put_text(&json, "uid", connector->uid);
    oc_json_put_text(&json, "state", connector->state);
    oc_json_close_object(&json);
    return oc_capture_end(&capture, arena).data;
}

static int load(kafka_connector *out, const char *restore, oc_kube *kube, oc_error *err) {
    oc_json *json = NULL;
    if (restore != NULL && oc_json_parse(&json, oc_bytes_of(restore), err) == 0)
        OC_PUSH(kube->arena, kube->answers, json);
    *out = (kafka_connector){.name = oc_json_text(oc_json_get(json, "kafkaConnector")),
                             .namespace_name = oc_json_text(oc_json_get(json, "namespace")),
                             .uid = oc_json_text(oc_json_get(json, "uid")),
                             .state = oc_json_text(oc_json_get(json, "state"))};
    if (out->name != NULL && out->namespace_name != NULL)
        return 0;
    return oc_fail(err, OC_REASON_HOOK_FAILED,
                   "it had no `kafkaConnector` when it stopped the consumers; put its config back "
                   "until they have been started");
}

/* A dry run meets RBAC and the admission webhooks just as the real patch will. */
static int rehearse(oc_kube *kube, void *wanted, oc_error *err) {
    return read_resource(wanted, kube, err) < 0 ? -1 : set_state(wanted, STOPPED, true, kube, err);
}

int oc_strimzi_inspect(const char **restore, oc_kube *kube, oc_error *err) {
    kafka_connector connector = {.namespace_name = kube->config.namespace_name,
                                 .name = kube->config.kafka_connector};
    if (oc_kube_retry_conflicts(rehearse, kube, &connector, err) < 0)
        return -1;
    const char *ignored =
        text_at(oc_json_get(connector.object, "metadata"), "annotations", NOT_RECONCILED);
    if (ignored != NULL && strcasecmp(ignored, "true") == 0)
        return oc_fail(err, OC_REASON_HOOK_FAILED,
                       "Strimzi would not stop %s; remove its annotation " NOT_RECONCILED,
                       title_of(&connector, kube->arena));
    *restore = save(&connector, kube->arena);
    return 0;
}

static int stop_once(oc_kube *kube, void *context, oc_error *err) {
    const kafka_connector *saved = context;
    kafka_connector now = *saved;
    if (read_resource(&now, kube, err) < 0)
        return -1;
    if (!oc_text_equal(now.uid, saved->uid))
        return oc_fail(err, OC_REASON_HOOK_FAILED, "%s has just been replaced",
                       title_of(saved, kube->arena));
    /* One that was stopped would not be started again, so the check reports it if it runs by now.
     */
    if (oc_text_equal(now.state, STOPPED) || oc_text_equal(saved->state, STOPPED))
        return 0;
    return set_state(&now, STOPPED, false, kube, err);
}

int oc_strimzi_stop(oc_kube *kube, const char *restore, oc_error *err) {
    kafka_connector saved;
    return load(&saved, restore, kube, err) < 0
               ? -1
               : oc_kube_retry_conflicts(stop_once, kube, &saved, err);
}

int oc_strimzi_check(oc_hook_state *out, const char **detail, oc_kube *kube, const char *restore,
                     oc_error *err) {
    kafka_connector now;
    if (load(&now, restore, kube, err) < 0 || read_resource(&now, kube, err) < 0)
        return -1;
    const char *title = title_of(&now, kube->arena);
    if (!oc_text_equal(now.state, STOPPED)) {
        *out = OC_HOOK_OVERRIDDEN;
        *detail = oc_format(kube->arena,
                            "%s no longer has `state: stopped`; Argo CD and Flux put it back while "
                            "`state` is in git",
                            title);
        return 0;
    }
    bool is_current = oc_json_int(oc_kube_field(now.object, "status", "observedGeneration"), -1) >=
                      oc_json_int(oc_kube_field(now.object, "metadata", "generation"), 0);
    oc_connector_status status =
        oc_connector_status_of(oc_kube_field(now.object, "status", "connectorStatus"));
    bool stopped = is_current && status.state == OC_CONNECTOR_STOPPED && status.tasks == 0;
    *out = stopped ? OC_HOOK_STOPPED : OC_HOOK_STOPPING;
    *detail = stopped ? "" : oc_format(kube->arena, "Strimzi has not stopped %s yet", title);
    return 0;
}

static int start_once(oc_kube *kube, void *context, oc_error *err) {
    const kafka_connector *saved = context;
    kafka_connector now = *saved;
    int rc = read_resource(&now, kube, err);
    if (rc < 0 && kube->status != OC_KUBE_NOT_FOUND)
        return -1;
    if (rc < 0 || !oc_text_equal(now.uid, saved->uid)) {
        oc_log(OC_LOG_WARNING, "%s was deleted while it was stopped, so it is left as it is",
               title_of(saved, kube->arena));
        return 0;
    }
    if (!oc_text_equal(now.state, STOPPED) || oc_text_equal(saved->state, STOPPED))
        return 0;
    return set_state(&now, saved->state, false, kube, err);
}

int oc_strimzi_start(oc_kube *kube, const char *restore, oc_error *err) {
    kafka_connector saved;
    return load(&saved, restore, kube, err) < 0
               ? -1
               : oc_kube_retry_conflicts(start_once, kube, &saved, err);
}
