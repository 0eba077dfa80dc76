/* A deliverer sends what a buffer holds, either through a hook or to a topic. */
#pragma once

#include "buffer.h"
#include "checks.h"

typedef struct oc_deliverer oc_deliverer;
struct oc_deliverer {
    /* Settles letters until the buffer runs dry, the checks refuse, or the uptime reaches `until`.
     * Nothing is in flight afterwards. A failure is reported to the checks. */
    void (*deliver)(oc_deliverer *deliverer, oc_duration until);
    void (*close)(oc_deliverer *deliverer);
};

/* Each borrows its arguments, and lives in `arena`. */
oc_deliverer *oc_hook_deliverer_new(oc_letter_buffer *buffer, oc_send_checks *checks,
                                    oc_arena *arena);
oc_deliverer *oc_republisher_new(oc_letter_buffer *buffer, oc_send_checks *checks, oc_texts targets,
                                 oc_arena *arena);
