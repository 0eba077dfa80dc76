/* The two ways to deliver what a window holds. */
#pragma once

#include "gate.h"
#include "window.h"

typedef struct oc_courier oc_courier;
struct oc_courier {
    /* Settles letters until the window runs dry, the gate refuses, or the uptime reaches `until`.
     * Nothing is in flight afterwards. A failure is told to the gate. */
    void (*deliver)(oc_courier *courier, oc_duration until);
    void (*close)(oc_courier *courier);
};

/* Each borrows its arguments, and lives in `arena`. */
oc_courier *oc_hook_courier(oc_window *window, oc_gate *gate, oc_arena *arena);
oc_courier *oc_republishing_courier(oc_window *window, oc_gate *gate, oc_texts targets,
                                    oc_arena *arena);
