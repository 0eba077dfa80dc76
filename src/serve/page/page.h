/* The read-only page: its files, which are built into the program, and the JSON that they ask for.
 */
#pragma once

#include "../monitor.h"
#include "../server.h"

typedef struct {
    oc_status status;  /* With only the first of its moves... */
    size_t move_count; /* ...of this many. */
    const char *commit, *author;
    oc_time changed_at; /* Its phase's start, or 0. */
    oc_time moved_at;   /* When it last moved its group's offsets, or 0. */
    bool has_backup;
} oc_page_resource;
typedef OC_VEC(oc_page_resource) oc_page_resources;

typedef struct {
    const char *revision;
    oc_time passed_at; /* 0 before the first pass. */
    oc_problems errors;
    oc_page_resources resources; /* What needs a person first, then the latest. */
    size_t resource_count;       /* Some that are over may be left out of the list. */
} oc_page_pass;

/* What the page shows of a pass, copied into `arena`. */
oc_page_pass oc_page_pass_of(const oc_report *report, oc_time now, oc_arena *arena);

typedef struct {
    oc_time now;
    oc_monitor_view lag;
    oc_page_pass pass;
} oc_page_view;

/* Answers a GET of "/" or of what is under "/page/", and is false for any other path. `query` is
 * decoded. The response lives in `arena`, and borrows nothing from `view`. */
bool oc_page_answer(oc_response *out, const oc_page_view *view, const char *path,
                    oc_properties query, oc_arena *arena);
