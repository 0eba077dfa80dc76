/* `plan`: the decisions of a pass, with nothing written and no quiet period. */
#pragma once

#include "offsetctl/config.h"
#include "offsetctl/report.h"

typedef struct {
    const char *path; /* A file or folder on disk; NULL for the source branch. */
    const char *base; /* Keep only what has changed since this revision's branch point; or NULL. */
} oc_preview_options;

/* The report is lent to `show`, whose result is returned. */
typedef int oc_preview_show(const oc_report *report, void *context, oc_error *err);
int oc_preview(const oc_config *config, oc_preview_options options, oc_preview_show *show,
               void *context, oc_error *err);
