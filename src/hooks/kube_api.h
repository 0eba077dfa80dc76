/* A short conversation with a Kubernetes API server, under one deadline. */
#pragma once

#include "offsetctl/base/json.h"
#include "offsetctl/config.h"
#include "offsetctl/hooks.h"
#include "offsetctl/net.h"

typedef struct {
    oc_kubernetes_config config; /* With what a pod knows filled in. */
    bool in_cluster;
    oc_duration deadline; /* On the boot clock. */
    oc_http *http;
    oc_arena *arena;
    OC_VEC(oc_json *) answers;
    int status; /* Of the last request, if it was Kubernetes that answered; else 0. */
} oc_kube;

enum { OC_KUBE_FORBIDDEN = 403, OC_KUBE_NOT_FOUND = 404, OC_KUBE_CONFLICT = 409 };

/* Close it after a failure too. */
int oc_kube_open(oc_kube *out, const oc_kubernetes_config *config, oc_duration timeout,
                 oc_arena *arena, oc_error *err);
void oc_kube_close(oc_kube *kube);

/* An answer is lent until the conversation is closed. */
int oc_kube_get(const oc_json **out, oc_kube *kube, const char *path, oc_error *err);
int oc_kube_list_metadata(const oc_json **out, oc_kube *kube, const char *path, oc_error *err);
int oc_kube_patch(oc_kube *kube, const char *path, oc_bytes patch, bool dry_run, oc_error *err);

/* Makes an attempt, which reads and then patches, again for as long as others write in between. */
typedef int oc_kube_attempt(oc_kube *kube, void *context, oc_error *err);
int oc_kube_retry_conflicts(oc_kube_attempt *attempt, oc_kube *kube, void *context, oc_error *err);

/* object[section][key], such as metadata and uid; NULL if it is absent. */
const oc_json *oc_kube_field(const oc_json *object, const char *section, const char *key);

/* kubernetes.c has the steps of hooks.h for a Kubernetes hook. `restore` is from
 * oc_kubernetes_inspect(). */

int oc_kubernetes_inspect(const char **restore, oc_kube *kube, oc_error *err);
int oc_kubernetes_stop(oc_kube *kube, const char *restore, oc_error *err);
int oc_kubernetes_check(oc_hook_state *out, const char **detail, oc_kube *kube, const char *restore,
                        oc_error *err);
int oc_kubernetes_start(oc_kube *kube, const char *restore, oc_error *err);

/* strimzi.c has the same steps for a `kafkaConnector`. */

int oc_strimzi_inspect(const char **restore, oc_kube *kube, oc_error *err);
int oc_strimzi_stop(oc_kube *kube, const char *restore, oc_error *err);
int oc_strimzi_check(oc_hook_state *out, const char **detail, oc_kube *kube, const char *restore,
                     oc_error *err);
int oc_strimzi_start(oc_kube *kube, const char *restore, oc_error *err);
