#include "offsetctl/base/error.h"

#include <string.h>

#include "offsetctl/base/secret.h"
#include "offsetctl/base/text.h"

static const char *const reason_names[OC_REASON_COUNT] = {
#define REASON_NAME(id, name, phase, traits) [OC_REASON_##id] = (name),
    OC_REASONS(REASON_NAME)
#undef REASON_NAME
};

const char *oc_reason_name(oc_reason reason) {
    return reason_names[reason];
}

bool oc_reason_has(oc_reason reason, oc_reason_trait trait) {
    static const unsigned all[OC_REASON_COUNT] = {
#define REASON_TRAITS(id, name, phase, traits) [OC_REASON_##id] = (traits),
        OC_REASONS(REASON_TRAITS)
#undef REASON_TRAITS
    };
    return (all[reason] & trait) != 0;
}

bool oc_reason_parse(oc_reason *out, const char *name) {
    for (oc_reason reason = OC_REASON_NONE; reason < OC_REASON_COUNT; reason++) {
        if (oc_text_equal(reason_names[reason], name)) {
            *out = reason;
            return true;
        }
    }
    return false;
}

/* Masks before it cuts, so that half of a secret cannot be left at the end. */
static void set_message(oc_error *err, char *text) {
    oc_secret_mask(text);
    snprintf(err->message, sizeof err->message, "%s", text);
}

void oc_error_set(oc_error *err, oc_reason reason, const char *format, ...) {
    oc_arena *scratch = oc_arena_new();
    va_list args;
    va_start(args, format);
    set_message(err, oc_vformat(scratch, format, args));
    va_end(args);
    err->reason = reason;
    oc_arena_free(scratch);
}

void oc_error_prefix(oc_error *err, const char *format, ...) {
    oc_arena *scratch = oc_arena_new();
    va_list args;
    va_start(args, format);
    set_message(err, oc_format(scratch, "%s: %s", oc_vformat(scratch, format, args), err->message));
    va_end(args);
    oc_arena_free(scratch);
}

oc_fault oc_fault_of(oc_arena *arena, const oc_error *err) {
    return (oc_fault){err->reason, oc_text_copy(arena, err->message)};
}

const char *oc_position_text(oc_arena *arena, oc_position at) {
    if (at.line > 0)
        return oc_format(arena, "%s:%d:%d", at.file, at.line, at.column);
    return at.file != NULL ? at.file : "";
}

void oc_problems_add(oc_problems *problems, const oc_error *err, oc_arena *arena) {
    OC_EACH (known, *problems)
        if (known->at.file == NULL && oc_text_equal(known->message, err->message))
            return;
    oc_problem problem = {.reason = err->reason, .message = oc_text_copy(arena, err->message)};
    OC_PUSH(arena, *problems, problem);
}

const char *oc_problem_text(oc_arena *arena, const oc_problem *problem) {
    if (problem->at.file == NULL)
        return problem->message;
    return oc_format(arena, "%s: %s", oc_position_text(arena, problem->at), problem->message);
}
