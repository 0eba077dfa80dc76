/* Logs the errors and warnings of passes when they come and go, rather than on every pass. */
#pragma once

#include "offsetctl/reconcile.h"

/* All zeros is empty. */
typedef struct {
    oc_arena *arena;
    OC_VEC(struct oc_logged) known;
} oc_error_log;

void oc_error_log_update(oc_error_log *log, const oc_pass_result *result, oc_duration now);
void oc_error_log_clear(oc_error_log *log);
