/* A remote's URL, taken apart. */
#pragma once

#include "offsetctl/base/error.h"
#include "offsetctl/base/text.h"

typedef enum { OC_VIA_PATH, OC_VIA_PLAIN, OC_VIA_TLS, OC_VIA_SSH } oc_transport;

typedef struct {
    oc_transport transport;
    const char *url;   /* As it was given; for a local remote, its absolute path. */
    const char *shown; /* Without credentials. */
    /* The same for the usual spellings of one remote, and when a credential is rotated. */
    const char *identity;
} oc_address;

/* Declares a credential in the URL to secret.h. */
int oc_address_parse(oc_address *out, const char *url, oc_arena *arena, oc_error *err);
