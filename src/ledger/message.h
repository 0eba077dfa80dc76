/* A ledger commit's message, which makes `git log` the audit trail. Pure. */
#pragma once

#include "offsetctl/ledger.h"

/* Says how `change` differs from `before`. */
const char *oc_ledger_message(oc_arena *arena, const oc_ledger_change *change,
                              const oc_ledger_view *before);
