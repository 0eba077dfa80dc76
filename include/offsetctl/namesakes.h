/* Manifests that share a name. */
#pragma once

#include "offsetctl/record.h"

/* `manifests`, in which each namesake that the ledger knows, at the path that it knows, is valid
 * after all. So nobody can switch off another team's manifest by taking its name. */
const oc_manifests *oc_manifests_settle_names(const oc_manifests *manifests,
                                              const oc_ledger_view *ledger, oc_arena *arena);
