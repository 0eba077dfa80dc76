/* What a CI job's variables say about its pull request. */
#pragma once

#include "offsetctl/config.h"

typedef struct {
    oc_forge_config forge; /* The config's, completed. */
    int64_t pull_request;
    const char *commit; /* Its head. */
    const char *link;   /* To the job's log, or NULL. */
    const char *ref;    /* Holds the commit, where the forge has to be told; or NULL. */
} oc_ci_job;

int oc_ci_job_find(oc_ci_job *out, const oc_forge_config *config, oc_arena *arena, oc_error *err);
