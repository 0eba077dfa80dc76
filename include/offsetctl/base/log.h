/* Logs and progress go to stderr. Each line is cleaned, and the secrets in it are masked. Any
 * thread may call these functions. */
#pragma once

#include <stdio.h>

#include "offsetctl/base/arena.h"

typedef enum { OC_LOG_DEBUG, OC_LOG_INFO, OC_LOG_WARNING, OC_LOG_ERROR } oc_log_level;
typedef enum { OC_LOG_PLAIN, OC_LOG_TIMED, OC_LOG_JSON } oc_log_format;

void oc_log_configure(oc_log_level least, oc_log_format format);
void oc_log(oc_log_level level, const char *format, ...) OC_PRINTF(2, 3);

/* One line that is redrawn on a terminal and gives way to any log line; elsewhere, nothing. */
void oc_progress(const char *format, ...) OC_PRINTF(1, 2);
void oc_progress_end(void);

/* Whether `stream` is a terminal whose user has not set NO_COLOR. */
bool oc_wants_colour(FILE *stream);
