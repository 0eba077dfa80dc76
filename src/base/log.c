#include "offsetctl/base/log.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/base/json.h"
#include "offsetctl/base/secret.h"

enum { LONGEST_LINE = 4096 };

static const char *const level_names[] = {"debug", "info", "warning", "error"};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static oc_log_level least_level = OC_LOG_INFO;
static oc_log_format line_format = OC_LOG_PLAIN;
static bool progress_shown;

void oc_log_configure(oc_log_level least, oc_log_format format) {
    least_level = least;
    line_format = format;
}

static bool is_terminal(FILE *stream) {
    return isatty(fileno(stream)) && !oc_text_equal(getenv("TERM"), "dumb");
}

bool oc_wants_colour(FILE *stream) {
    const char *no_colour = getenv("NO_COLOR");
    return (no_colour == NULL || *no_colour == '\0') && is_terminal(stream);
}

static void erase_progress(void) {
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}

static const char *format_line(oc_arena *arena, oc_log_level level, const char *message) {
    if (line_format == OC_LOG_PLAIN)
        return level == OC_LOG_INFO ? message
                                    : oc_format(arena, "%s: %s", level_names[level], message);
    const char *now = oc_time_text(arena, oc_clock_now());
    if (line_format == OC_LOG_TIMED)
        return oc_format(arena, "%-24s %-7s %s", now, level_names[level], message);
    oc_capture capture;
    oc_json_writer json = {.out = oc_capture_begin(&capture)};
    oc_json_open_object(&json, NULL);
    oc_json_put_text(&json, "time", now);
    oc_json_put_text(&json, "level", level_names[level]);
    oc_json_put_text(&json, "message", message);
    oc_json_close_object(&json);
    return oc_capture_end(&capture, arena).data;
}

OC_PRINTF(3, 0) static const char *safe_text(oc_arena *arena, size_t width, const char *format,
                                             va_list args) {
    char *text = oc_vformat(arena, format, args);
    oc_secret_mask(text);
    return oc_text_clean(arena, text, width);
}

void oc_log(oc_log_level level, const char *format, ...) {
    if (level < least_level)
        return;
    oc_arena *scratch = oc_arena_new();
    va_list args;
    va_start(args, format);
    const char *line = format_line(scratch, level, safe_text(scratch, LONGEST_LINE, format, args));
    va_end(args);
    pthread_mutex_lock(&lock);
    erase_progress();
    fprintf(stderr, "%s\n", line);
    pthread_mutex_unlock(&lock);
    oc_arena_free(scratch);
}

void oc_progress(const char *format, ...) {
    if (line_format != OC_LOG_PLAIN || least_level > OC_LOG_INFO || !is_terminal(stderr))
        return;
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    oc_arena *scratch = oc_arena_new();
    va_list args;
    va_start(args, format);
    const char *line =
        safe_text(scratch, window.ws_col > 8 ? window.ws_col - 1U : 79, format, args);
    va_end(args);
    pthread_mutex_lock(&lock);
    fprintf(stderr, "\r%s\033[K", line);
    progress_shown = true;
    pthread_mutex_unlock(&lock);
    oc_arena_free(scratch);
}

void oc_progress_end(void) {
    pthread_mutex_lock(&lock);
    erase_progress();
    pthread_mutex_unlock(&lock);
}
