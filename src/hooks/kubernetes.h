/* The steps of hooks.h for a Kubernetes hook. `restore` is from oc_kubernetes_inspect(). */
#pragma once

#include "kube_api.h"
#include "offsetctl/hooks.h"

int oc_kubernetes_inspect(const char **restore, oc_kube *kube, oc_error *err);
int oc_kubernetes_stop(oc_kube *kube, const char *restore, oc_error *err);
int oc_kubernetes_check(oc_hook_state *out, const char **detail, oc_kube *kube, const char *restore,
                        oc_error *err);
int oc_kubernetes_start(oc_kube *kube, const char *restore, oc_error *err);
