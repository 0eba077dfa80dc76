/* Takes files one by one, within limits that keep any repository in bounded memory. */
#pragma once

#include "broken.h"
#include "document.h"

typedef struct {
    const char *path;
    oc_arena *arena; /* Dropped if the file turns out to be over a limit. */
    size_t errors, ours;
    bool is_obscure;
    const char *refusal; /* Why none of its manifests may be used, or NULL. */
} oc_loader_file;

typedef struct {
    oc_manifests *out; /* It gets all but the valid manifests, which may yet have namesakes. */
    oc_kind_table kinds;
    OC_VEC(const oc_manifest *) valid;
    oc_csv_files csv_files; /* Its `failure` is also that of reading a manifest. */
    oc_arena *arena, *scratch;
    oc_map topics; /* That the manifests so far name. */
    size_t bytes_kept, broken_text_kept;
    oc_loader_file file;
} oc_loader;

/* The manifests go to `arena`, and the loader is done with once `scratch` is freed. */
oc_loader oc_loader_begin(oc_manifests *out, oc_kind_table kinds, const oc_tree *tree,
                          oc_arena *arena, oc_arena *scratch);
void oc_loader_add_entry(oc_loader *loader, const oc_tree_entry *entry);
/* For a YAML file that has been read already. */
void oc_loader_add_file(oc_loader *loader, oc_memory_file file);
/* Ends `loader` as if it had been given the files of `last`. Errors and limits depend on the order
 * of files, so it is false, and does nothing, if `last` has an error or the two may pass a limit.
 */
bool oc_loader_join(oc_loader *loader, const oc_loader *last);
void oc_loader_add_invalid(oc_loader *loader, const oc_manifest *manifest,
                           const oc_problem *problem);
