#include "workload.h"

#include <ctype.h>
#include <inttypes.h>

#define PAUSED_REPLICAS "autoscaling.keda.sh/paused-replicas"
#define NOT_FINISHED "status.phase!=Succeeded,status.phase!=Failed"

static oc_workload named(const char *kind, const char *namespace_name, const char *name) {
    bool is_keda = oc_text_equal(kind, OC_KEDA_SCALED_OBJECT);
    return (oc_workload){.api_version = is_keda ? "keda.sh/v1alpha1" : "apps/v1",
                         .kind = kind,
                         .namespace_name = namespace_name,
                         .name = name};
}

oc_workload oc_workload_of(const oc_kubernetes_config *config) {
    if (config->scaled_object != NULL)
        return named(OC_KEDA_SCALED_OBJECT, config->namespace_name, config->scaled_object);
    if (config->stateful_set != NULL)
        return named("StatefulSet", config->namespace_name, config->stateful_set);
    return named("Deployment", config->namespace_name, config->deployment);
}

bool oc_workload_is_keda(const oc_workload *workload) {
    return oc_text_equal(workload->kind, OC_KEDA_SCALED_OBJECT);
}

static const char *text_or(const oc_json *object, const char *key, const char *fallback) {
    const char *text = oc_json_text(oc_json_get(object, key));
    return text != NULL && *text != '\0' ? text : fallback;
}

oc_workload oc_workload_target(const oc_workload *scaled_object) {
    const oc_json *target = oc_kube_field(scaled_object->object, "spec", "scaleTargetRef");
    return (oc_workload){.api_version = text_or(target, "apiVersion", "apps/v1"),
                         .kind = text_or(target, "kind", "Deployment"),
                         .namespace_name = scaled_object->namespace_name,
                         .name = text_or(target, "name", "")};
}

const char *oc_workload_title(oc_arena *arena, const oc_workload *workload) {
    return oc_format(arena, "%s %s/%s", workload->kind, workload->namespace_name, workload->name);
}

static const char *escaped(oc_arena *arena, const char *text) {
    return oc_url_escape(arena, oc_bytes_of(text));
}

static const char *object_path(const oc_workload *workload, oc_arena *arena) {
    char *plural = oc_format(arena, "%ss", workload->kind);
    for (char *letter = plural; *letter != '\0'; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return oc_format(arena, "/apis/%s/namespaces/%s/%s/%s", workload->api_version,
                     escaped(arena, workload->namespace_name), escaped(arena, plural),
                     escaped(arena, workload->name));
}

static const char *path_of(const oc_workload *workload, oc_arena *arena) {
    const char *path = object_path(workload, arena);
    return oc_workload_is_keda(workload) ? path : oc_format(arena, "%s/scale", path);
}

int oc_workload_loses_volumes(bool *out, const oc_workload *workload, oc_kube *kube,
                              oc_error *err) {
    const oc_json *object = NULL;
    if (oc_text_equal(workload->kind, "StatefulSet") &&
        oc_kube_get(&object, kube, object_path(workload, kube->arena), err) < 0)
        return -1;
    const oc_json *policy = oc_kube_field(object, "spec", "persistentVolumeClaimRetentionPolicy");
    *out = oc_text_equal(text_or(policy, "whenScaled", NULL), "Delete") &&
           oc_json_len(oc_kube_field(object, "spec", "volumeClaimTemplates")) > 0;
    return 0;
}

int oc_workload_read(oc_workload *workload, oc_kube *kube, oc_error *err) {
    if (oc_kube_get(&workload->object, kube, path_of(workload, kube->arena), err) < 0)
        return -1;
    workload->uid = text_or(oc_json_get(workload->object, "metadata"), "uid", "");
    if (!oc_workload_is_keda(workload)) {
        /* At zero the field is left out. */
        workload->replicas = oc_json_int(oc_kube_field(workload->object, "spec", "replicas"), 0);
        return 0;
    }
    const oc_json *annotations = oc_kube_field(workload->object, "metadata", "annotations");
    if (!oc_parse_int(&workload->replicas, text_or(annotations, PAUSED_REPLICAS, "")))
        workload->replicas = OC_NOT_PAUSED;
    return 0;
}

int oc_workload_set(const oc_workload *workload, int64_t replicas, bool dry_run, oc_kube *kube,
                    oc_error *err) {
    oc_capture capture;
    oc_json_writer json = {.out = oc_capture_begin(&capture)};
    oc_json_open_object(&json, NULL);
    oc_json_open_object(&json, "metadata");
    oc_json_put_text(&json, "resourceVersion",
                     oc_json_text(oc_kube_field(workload->object, "metadata", "resourceVersion")));
    if (oc_workload_is_keda(workload)) {
        oc_json_open_object(&json, "annotations");
        oc_json_put_text(&json, PAUSED_REPLICAS,
                         replicas < 0 ? NULL : oc_format(kube->arena, "%" PRId64, replicas));
        oc_json_close_object(&json);
    } else {
        oc_json_close_object(&json);
        oc_json_open_object(&json, "spec");
        oc_json_put_int(&json, "replicas", replicas);
    }
    oc_json_close_object(&json);
    oc_json_close_object(&json);
    oc_bytes patch = oc_capture_end(&capture, kube->arena);
    return oc_kube_patch(kube, path_of(workload, kube->arena), patch, dry_run, err);
}

/* A Deployment or a Rollout names each ReplicaSet after itself and the hash that its pods carry.
 * One without such a hash has been adopted, by a workload whose selector it matches. */
static bool is_own_replica_set(const char *name, const oc_json *labels, const oc_workload *workload,
                               oc_arena *arena) {
    const char *hash =
        text_or(labels, "pod-template-hash", text_or(labels, "rollouts-pod-template-hash", NULL));
    return hash == NULL || oc_text_equal(name, oc_format(arena, "%s-%s", workload->name, hash));
}

/* Selectors may overlap. How a custom workload owns its pods is not known, so any may be its own.
 */
static bool is_own_pod(const oc_json *metadata, const oc_workload *workload, oc_arena *arena) {
    const oc_json *owners = oc_json_get(metadata, "ownerReferences");
    for (size_t i = 0; i < oc_json_len(owners); i++) {
        const oc_json *owner = oc_json_at(owners, i);
        if (oc_text_equal(text_or(owner, "uid", NULL), workload->uid))
            return true;
        if (oc_text_equal(text_or(owner, "kind", NULL), "ReplicaSet"))
            return !oc_text_equal(workload->kind, "StatefulSet") &&
                   is_own_replica_set(text_or(owner, "name", ""), oc_json_get(metadata, "labels"),
                                      workload, arena);
    }
    return !oc_text_equal(workload->api_version, "apps/v1");
}

/* A Deployment reports no replicas while its pods are still terminating, and still consuming. */
int oc_workload_pods(oc_texts *out, const oc_workload *workload, oc_kube *kube, oc_error *err) {
    oc_arena *arena = kube->arena;
    const char *selector = text_or(oc_json_get(workload->object, "status"), "selector", NULL);
    if (selector == NULL)
        return oc_fail(err, OC_REASON_HOOK_FAILED, "%s does not say which pods are its own",
                       oc_workload_title(arena, workload));
    const char *path =
        oc_format(arena, "/api/v1/namespaces/%s/pods?labelSelector=%s&fieldSelector=%s",
                  escaped(arena, workload->namespace_name), escaped(arena, selector),
                  escaped(arena, NOT_FINISHED));
    const oc_json *list = NULL;
    if (oc_kube_list_metadata(&list, kube, path, err) < 0)
        return -1;
    const oc_json *pods = oc_json_get(list, "items");
    *out = (oc_texts){0};
    for (size_t i = 0; i < oc_json_len(pods); i++) {
        const oc_json *metadata = oc_json_get(oc_json_at(pods, i), "metadata");
        if (is_own_pod(metadata, workload, arena))
            OC_PUSH(arena, *out, text_or(metadata, "name", "?"));
    }
    return 0;
}

const char *oc_workload_save(oc_arena *arena, const oc_workload *workload) {
    oc_capture capture;
    oc_json_writer json = {.out = oc_capture_begin(&capture)};
    oc_json_open_object(&json, NULL);
    oc_json_put_text(&json, "kind", workload->kind);
    oc_json_put_text(&json, "namespace", workload->namespace_name);
    oc_json_put_text(&json, "name", workload->name);
    oc_json_put_text(&json, "uid", workload->uid);
    oc_json_put_count(&json, "replicas", workload->replicas);
    if (workload->target_replicas > 0)
        oc_json_put_int(&json, "targetReplicas", workload->target_replicas);
    oc_json_close_object(&json);
    return oc_capture_end(&capture, arena).data;
}

static const char *copy_of(const oc_json *object, const char *key, oc_arena *arena) {
    return oc_text_copy(arena, text_or(object, key, NULL));
}

int oc_workload_load(oc_workload *out, const char *saved, oc_arena *arena, oc_error *err) {
    oc_json *json = NULL;
    bool parsed = saved != NULL && oc_json_parse(&json, oc_bytes_of(saved), err) == 0;
    *out = named(copy_of(json, "kind", arena), copy_of(json, "namespace", arena),
                 copy_of(json, "name", arena));
    out->uid = copy_of(json, "uid", arena);
    out->replicas = oc_json_int(oc_json_get(json, "replicas"), OC_NOT_PAUSED);
    out->target_replicas = oc_json_int(oc_json_get(json, "targetReplicas"), 0);
    oc_json_free(json);
    if (parsed && out->kind != NULL && out->namespace_name != NULL && out->name != NULL)
        return 0;
    return oc_fail(
        err, OC_REASON_HOOK_FAILED,
        "it was not a Kubernetes hook when it stopped the consumers; put its config back "
        "until they have been started");
}
