/* What a Kubernetes hook stops. Each kind has one setting that is turned to 0 and back: the
 * replicas of a Deployment or StatefulSet, or the pause annotation of a KEDA ScaledObject. */
#pragma once

#include "kube_api.h"
#include "offsetctl/config.h"

#define OC_KEDA_SCALED_OBJECT "ScaledObject"
#define OC_NOT_PAUSED (-1)

typedef struct {
    const char *api_version, *kind, *namespace_name, *name;
    /* From oc_workload_read(): */
    const char *uid;
    int64_t replicas; /* For a ScaledObject, those that it is paused at, or OC_NOT_PAUSED. */
    const oc_json *object;
    int64_t target_replicas; /* Saved with a ScaledObject: what its target had before the stop. */
} oc_workload;

oc_workload oc_workload_of(const oc_kubernetes_config *config);
bool oc_workload_is_keda(const oc_workload *workload);
/* What a ScaledObject that has been read scales. */
oc_workload oc_workload_target(const oc_workload *scaled_object);
const char *oc_workload_title(oc_arena *arena, const oc_workload *workload);

int oc_workload_read(oc_workload *workload, oc_kube *kube, oc_error *err);
/* Fails with the status OC_KUBE_CONFLICT if it has changed since it was read. */
int oc_workload_set(const oc_workload *workload, int64_t replicas, bool dry_run, oc_kube *kube,
                    oc_error *err);
/* Whether scaling it down deletes its volumes. Not for a ScaledObject. */
int oc_workload_loses_volumes(bool *out, const oc_workload *workload, oc_kube *kube, oc_error *err);
/* Its pods that may still be running, terminating ones included. Not for a ScaledObject. */
int oc_workload_pods(oc_texts *out, const oc_workload *workload, oc_kube *kube, oc_error *err);

/* As text for the ledger. It names the workload, so that the right one is started again even if
 * the config has changed since. */
const char *oc_workload_save(oc_arena *arena, const oc_workload *workload);
int oc_workload_load(oc_workload *out, const char *saved, oc_arena *arena, oc_error *err);
