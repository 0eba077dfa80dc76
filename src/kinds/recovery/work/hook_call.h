/* What a command or a URL is given about a dead letter. Pure. */
#pragma once

#include "../types.h"
#include "offsetctl/hooks.h"

/* The body is the record's value. */
oc_action oc_deliver_call(const oc_message *letter, const oc_recovery_order *order,
                          oc_arena *arena);
/* The body is the record's key. */
oc_action oc_unblock_call(const oc_message *letter, const oc_recovery_order *order,
                          oc_arena *arena);
