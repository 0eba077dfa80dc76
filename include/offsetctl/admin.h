/* What a person does to the ledger directly. Reports live in `arena` and borrow from `ledger`. */
#pragma once

#include "offsetctl/ledger.h"
#include "offsetctl/report.h"

/* Creates the ledger and pins the clusters. The requests that are in the repository already become
 * Skipped, unless `run_existing`. A ledger that exists is left as it is. */
int oc_admin_init(oc_report *out, oc_ledger *ledger, const oc_config *config, bool run_existing,
                  oc_arena *arena, oc_error *err);
/* Accepts the cluster as it is now: its id, and on RocketMQ its routes. */
int oc_admin_repin(oc_report *out, oc_ledger *ledger, const oc_config *config, const char *cluster,
                   oc_arena *arena, oc_error *err);
/* Accepts the config's source as the ledger's repository. */
int oc_admin_repin_source(oc_report *out, oc_ledger *ledger, const oc_config *config,
                          oc_arena *arena, oc_error *err);

typedef enum { OC_RESOLVE_APPLIED, OC_RESOLVE_SKIPPED, OC_RESOLVE_RETRY } oc_resolution;
typedef struct {
    const char *name; /* NAME, or KIND/NAME. */
    oc_resolution as;
    const char *by, *note; /* The note may be NULL. */
} oc_ruling;
int oc_admin_resolve(oc_report *out, oc_ledger *ledger, const oc_config *config,
                     const oc_ruling *ruling, oc_arena *arena, oc_error *err);

/* Every record, or those that `name` stands for: NAME or KIND/NAME. The source adds what never
 * reached the ledger: invalid manifests, and a named one that no controller has seen. */
int oc_admin_status(oc_report *out, oc_ledger *ledger, const oc_config *config, const char *name,
                    oc_arena *arena, oc_error *err);
