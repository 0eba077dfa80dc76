/* Manifests from text, for tests. All lives in test_arena. */
#pragma once

#include "check.h"
#include "offsetctl/kinds.h"

/* The first three lines of a manifest; its spec starts on line 4, column 7. */
#define MANIFEST(kind, name)                                                                       \
    "apiVersion: offsetctl/v1\nkind: " kind "\nmetadata: {name: " name "}\nspec: "

oc_manifests manifests_in_files(const oc_memory_file *files, size_t count);
/* As the file "a.yaml". */
oc_manifests manifests_in(const char *text);
/* The only manifest of a text that has no error. */
const oc_manifest *manifest_in(const char *text);
/* "file:line:column: message" */
const char *problem_text(oc_problem problem);
/* That of the only error. */
const char *only_error(oc_manifests manifests);
