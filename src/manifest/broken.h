/* What the loader remembers of documents and files that gave no manifest. */
#pragma once

#include "offsetctl/manifest.h"

typedef struct {
    const char *path;
    oc_bytes text;     /* Kept only if it has an error. */
    bool may_hold_any; /* Its text was too much to keep. */
} oc_obscure_file;

struct oc_broken_files {
    oc_broken_requests documents;  /* Whose kind and name could be read. */
    OC_VEC(oc_obscure_file) files; /* That may hold a resource whose name we could not read. */
    OC_VEC(const oc_manifest *) namesakes; /* Valid but for their names. */
};

/* An oc_compare for manifests. */
int oc_by_kind_and_name(const void *a, const void *b);
