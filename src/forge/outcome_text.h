/* What a pull request is told after its merge. Pure. */
#pragma once

#include "api.h"

#define OC_OUTCOME_MARKER "<!-- offsetctl/outcome -->\n"

oc_check oc_outcome_check(oc_arena *arena, const oc_event *event);

/* Whether it is worth a comment, and none of `earlier` has said it. */
bool oc_outcome_is_news(const oc_event *event, oc_comments earlier, oc_arena *arena);
/* One comment about all of `events`, which are few enough for their tags and rollbacks to fit. */
const char *oc_outcome_comment(oc_arena *arena, oc_events events);
