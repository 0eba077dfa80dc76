/* This module keeps a controller going. One loop sleeps until a pass is due, runs it, and ends when
 * its command says so: `run` on a signal, and `reconcile` once nothing waits. Beside that loop,
 * `run` has a monitor, which samples each cluster's lag on a thread of its own, and an HTTP server
 * for the page, the metrics, the probes and a forge's webhook. The loop and the monitor publish
 * results that never change afterwards. The server renders those without holding a lock, so a
 * scrape delays neither a pass nor a sample. Both functions catch signals, so call them before any
 * job starts. */
#pragma once

#include "offsetctl/config.h"
#include "offsetctl/reconcile.h"

/* `reconcile` */

/* Runs passes until nothing waits, `wait` is over or a signal comes. Whatever `wait` says, it sees
 * through what it has begun, such as a quiet period or a drain. */
void oc_serve_until_settled(oc_controller *controller, oc_duration interval, oc_duration wait);

/* `run` */

typedef struct {
    /* Called at the start, and again on each SIGHUP. */
    int (*load_config)(oc_config *out, const void *context, oc_arena *arena, oc_error *err);
    const void *context;
    const char *listen, *webhook_listen; /* Each wins over the config's; or NULL. */
} oc_serve_options;

/* Runs until SIGTERM or SIGINT. Fails only if it cannot start, or has to leave consumers stopped.
 */
int oc_serve(const oc_serve_options *options, oc_error *err);

const char *oc_server_library_version(void);
