/* The controller as a service: passes on a schedule, the HTTP routes, and signals. */
#pragma once

#include "offsetctl/config.h"

typedef struct {
    /* Called at the start, and again on each SIGHUP. */
    int (*load_config)(oc_config *out, const void *context, oc_arena *arena, oc_error *err);
    const void *context;
    const char *listen, *webhook_listen; /* Each wins over the config's; or NULL. */
} oc_serve_options;

/* Runs until SIGTERM or SIGINT; call it before any thread is started. Fails only if it cannot
 * start, or if it has to leave consumers stopped. */
int oc_serve(const oc_serve_options *options, oc_error *err);

const char *oc_server_library_version(void);
