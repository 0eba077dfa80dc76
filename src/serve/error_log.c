#include "error_log.h"

#include <ctype.h>

#include "offsetctl/base/log.h"

/* How long one wording of an error is remembered while others of its reason go on. */
#define MEMORY (10 * OC_MINUTE)

typedef struct oc_logged {
    const char *key, *line;
    oc_reason reason; /* None for a warning. */
    bool in_file;
    oc_duration seen_at;
} logged;

typedef struct {
    oc_error_log next;
    oc_map before, present;
    bool reasons[OC_REASON_COUNT];
} update;

/* Libraries put times and counts in their messages, as words of their own: "after 5003 ms". */
static const char *without_figures(const char *line, oc_arena *arena) {
    char *key = oc_format(arena, "%s", line), *to = key;
    for (const char *from = line; *from != '\0'; from++)
        if (!isdigit((unsigned char)*from) || to == key || to[-1] != ' ')
            *to++ = *from;
    *to = '\0';
    return key;
}

static void see(update *u, logged entry) {
    oc_arena *arena = u->next.arena;
    entry.key = without_figures(entry.line, arena);
    u->reasons[entry.reason] = true;
    if (oc_map_get(&u->present, entry.key) != NULL)
        return;
    if (oc_map_get(&u->before, entry.key) == NULL)
        oc_log(entry.reason != OC_REASON_NONE ? OC_LOG_ERROR : OC_LOG_WARNING, "%s", entry.line);
    oc_map_put(&u->present, entry.key, entry.key, arena);
    OC_PUSH(arena, u->next.known, entry);
}

/* Only a pass that went to the remote has tried everything. And a dead server fails in several
 * ways by turns, so an error is not over while its reason is still there. */
static void miss(update *u, logged entry, bool fetched, oc_duration now) {
    bool is_error = entry.reason != OC_REASON_NONE;
    bool reworded = is_error && !entry.in_file && u->reasons[entry.reason];
    if (!fetched || (reworded && now - entry.seen_at < MEMORY)) {
        entry.key = oc_text_copy(u->next.arena, entry.key);
        entry.line = oc_text_copy(u->next.arena, entry.line);
        OC_PUSH(u->next.arena, u->next.known, entry);
    } else if (is_error && !reworded) {
        oc_log(OC_LOG_INFO, "cleared: %s", entry.line);
    }
}

void oc_error_log_update(oc_error_log *log, const oc_pass_result *result, oc_duration now) {
    oc_arena *arena = oc_arena_new();
    update u = {.next.arena = arena};
    OC_EACH (entry, log->known)
        oc_map_put(&u.before, entry->key, entry, arena);
    OC_EACH (problem, result->report.errors)
        see(&u, (logged){.line = oc_text_copy(arena, oc_problem_text(arena, problem)),
                         .reason = problem->reason,
                         .in_file = problem->at.file != NULL,
                         .seen_at = now});
    OC_EACH (warning, result->report.warnings)
        see(&u, (logged){.line = oc_text_copy(arena, *warning), .seen_at = now});
    OC_EACH (entry, log->known)
        if (oc_map_get(&u.present, entry->key) == NULL)
            miss(&u, *entry, result->fetched, now);
    oc_error_log_clear(log);
    *log = u.next;
}

void oc_error_log_clear(oc_error_log *log) {
    oc_arena_free(log->arena);
    *log = (oc_error_log){0};
}
