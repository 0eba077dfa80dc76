/* A function that can fail returns 0 or -1, and takes the error to fill in as its last argument. An
 * error has a reason, on which code branches, and a message for people. A fault is the same for one
 * item of a batch, and a problem is an error in a report, with the place in a file that caused it.
 * */
#pragma once

#include "offsetctl/base/arena.h"
#include "offsetctl/base/reason.h"

typedef struct {
    oc_reason reason;
    char message[1024]; /* Inline, so that it outlives any arena. Secrets are masked. */
} oc_error;

/* oc_fail() sets an error and oc_wrap() puts "prefix: " before its message; both give -1. They are
 * macros so that the compiler and the analyser see that. */
#define oc_fail(err, ...) (oc_error_set(err, __VA_ARGS__), oc_minus_one())
#define oc_wrap(err, ...) (oc_error_prefix(err, __VA_ARGS__), oc_minus_one())
void oc_error_set(oc_error *err, oc_reason reason, const char *format, ...) OC_PRINTF(3, 4);
void oc_error_prefix(oc_error *err, const char *format, ...) OC_PRINTF(2, 3);
static inline int oc_minus_one(void) {
    return -1;
}

/* What went wrong with one item of a batch. All zeros means nothing did. */
typedef struct {
    oc_reason reason;
    const char *message;
} oc_fault;
oc_fault oc_fault_of(oc_arena *arena, const oc_error *err);

/* A place in a file, counted from 1. `file` is NULL, and `line` 0, where there is none. */
typedef struct {
    const char *file;
    int line, column;
} oc_position;
const char *oc_position_text(oc_arena *arena, oc_position at); /* "a.yaml:7:3" */

/* One entry of a report's "errors". */
typedef struct {
    oc_position at;
    oc_reason reason;
    const char *message;
} oc_problem;
typedef OC_VEC(oc_problem) oc_problems;
void oc_problems_add(oc_problems *problems, const oc_error *err, oc_arena *arena);
const char *oc_problem_text(oc_arena *arena, const oc_problem *problem); /* "a.yaml:7:3: message" */
