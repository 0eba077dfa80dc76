/* The CSV files that `file` targets name. */
#pragma once

#include "field.h"
#include "offsetctl/manifest.h"
#include "offsetctl/map.h"

/* Each is parsed once, however many manifests name it. Start with {tree, scratch}. */
typedef struct {
    const oc_tree *tree;
    oc_arena *scratch;
    oc_map parsed;
    size_t rows_used;
} oc_csv_files;

/* Fills in target->offsets with the rows of target->name that are for `group`. */
int oc_csv_fill_target(oc_target *target, const char *group, oc_csv_files *files,
                       oc_reader *reader);
