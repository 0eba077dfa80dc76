/* The story of a history, with the product's own log in its place. Replaces log.h. */
#include <stdlib.h>

#include "offsetctl/base/log.h"
#include "process.h"

OC_PRINTF(2, 0) static void print_line(const char *prefix, const char *format, va_list args) {
    const sim_process *process = sim_own_process();
    printf("%8.3f  %-12s %s", (double)sim_now() / OC_SECOND, process != NULL ? process->name : "",
           prefix);
    vprintf(format, args);
    putchar('\n');
    fflush(stdout); /* A sanitizer may be next. */
}

void sim_trace(const char *format, ...) {
    va_list args;
    va_start(args, format);
    print_line("", format, args);
    va_end(args);
}

void sim_violate(const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(history.outcome->violation, sizeof history.outcome->violation, format, args);
    va_end(args);
    SIM_TRACE("VIOLATION %s", history.outcome->violation);
    sim_halt();
    sim_sleep(SIM_FOREVER);
    abort();
}

void oc_log(oc_log_level level, const char *format, ...) {
    if (!history.traced || level == OC_LOG_DEBUG)
        return;
    va_list args;
    va_start(args, format);
    print_line("logs: ", format, args);
    va_end(args);
}

void oc_progress(const char *format, ...) {
    (void)format;
}

void oc_progress_end(void) {}
