/* What tells one forge's API from another's. */
#pragma once

#include "offsetctl/config.h"

typedef enum { OC_CHECK_PENDING, OC_CHECK_SUCCESS, OC_CHECK_FAILURE } oc_check_state;

typedef struct {
    const char *name;
    const char *public_host, *public_ssh_host, *public_api; /* NULL if there is no such service. */
    const char *api_path;                                   /* On any other server. */
    const char *token_header, *token_prefix;
    const char *token_variable, *rights; /* Where a CI job has the token, and what it needs. */
    oc_property version_header;          /* Or all NULL. */
    oc_duration between_writes;
    const char *states[OC_CHECK_FAILURE + 1];
    /* A pull request's comments are at PULL_REQUESTS/NUMBER/COMMENTS. */
    const char *pull_requests, *comments, *oldest_first, *author_key;
    /* A commit's pull requests are at COMMITS/ID/MERGED_BY. */
    const char *commits, *merged_by;
} oc_forge_service;

const oc_forge_service *oc_forge_service_of(oc_forge_kind kind);
