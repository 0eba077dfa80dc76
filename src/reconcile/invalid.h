/* Tells receivers of each error in the manifests, once. An invalid manifest has no record, and must
 * not use up its name, so one record that belongs to no resource remembers what was told. */
#pragma once

#include "update.h"

void oc_invalid_record(oc_update *update, const oc_manifests *manifests);
