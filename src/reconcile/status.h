/* Finding records by the name that a person gives. */
#pragma once

#include "offsetctl/model.h"

typedef OC_VEC(const oc_record *) oc_records_found;

/* `name` is NAME or KIND/NAME. Fails with UnknownRequest if there is none. */
int oc_find_records(oc_records_found *out, const oc_ledger_view *view, const char *name,
                    oc_arena *arena, oc_error *err);
