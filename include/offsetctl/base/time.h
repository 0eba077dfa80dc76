/* Times and durations are counted in milliseconds. These functions turn them into text and back.
 * They never read the clock, which is in clock.h. */
#pragma once

#include "offsetctl/base/error.h"

/* For a time, a limit or a threshold that was not given. */
#define OC_UNSET INT64_C(-1)

typedef int64_t oc_time;     /* Milliseconds since 1970 UTC; 0 means "never" or "not known". */
typedef int64_t oc_duration; /* Milliseconds. */

#define OC_SECOND INT64_C(1000)
#define OC_MINUTE (60 * OC_SECOND)
#define OC_HOUR (60 * OC_MINUTE)
#define OC_DAY (24 * OC_HOUR)

/* RFC 3339 with a space or T, fractions, +05:30 or +0530; or epoch milliseconds. A zone is needed.
 */
int oc_time_parse(oc_time *out, const char *text, oc_error *err);
/* RFC 3339 in UTC, with milliseconds only if there are any. */
const char *oc_time_text(oc_arena *arena, oc_time time);
/* Writes the same with no NUL, and gives its end. */
enum { OC_TIME_ROOM = sizeof "2026-12-24T09:00:00.000Z" };
char *oc_append_time(char *to, oc_time time);

/* 500ms, 90m, 1d12h, 1.5h, 2w, 0; or ISO 8601, such as PT2H and P1DT2H. Never negative. */
int oc_duration_parse(oc_duration *out, const char *text, oc_error *err);
/* Exact, and readable by oc_duration_parse(): "1d12h", "1s500ms". */
const char *oc_duration_text(oc_arena *arena, oc_duration duration);
/* Only the two largest units, for people: "3h12m". */
const char *oc_duration_rough(oc_arena *arena, oc_duration duration);
