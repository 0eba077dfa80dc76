/* The CSV files that `file` targets name. */
#pragma once

#include "offsetctl/base/map.h"
#include "offsetctl/manifest/fields.h"

/* Each is parsed once, however many manifests name it. Start with {tree, arena, scratch}. */
typedef struct {
    const oc_tree *tree;
    oc_arena *arena, *scratch;
    oc_map parsed;
    size_t rows_used, bytes_kept;
    oc_fault failure; /* The tree could not be read, which says nothing about any file. */
} oc_csv_files;

/* Fills in target->offsets with the rows of target->name that are for `group`. */
int oc_csv_fill_target(oc_target *target, const char *group, oc_csv_files *files,
                       oc_yaml_reader *reader);
