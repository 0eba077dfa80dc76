/* These functions read files and run child processes. Each has a limit on the bytes that it keeps,
 * and a child also has one on its time. */
#pragma once

#include "offsetctl/base/text.h"
#include "offsetctl/base/time.h"

/* The whole file, with a NUL after it. One that is larger than `max_bytes` is refused. */
int oc_file_read(oc_bytes *out, const char *path, size_t max_bytes, oc_arena *arena, oc_error *err);
/* The same through oc_text_decode(), for a file that a person may have saved. */
int oc_file_read_text(oc_bytes *out, const char *path, size_t max_bytes, oc_arena *arena,
                      oc_error *err);

/* The system's CA bundle: $SSL_CERT_FILE, else the distribution's; NULL if there is none. The
 * libraries' built-in paths belong to the machine that built them. */
const char *oc_system_ca_file(void);

typedef struct {
    oc_texts argv;     /* Looked up on PATH, and given no shell. */
    oc_texts env;      /* NAME=value, on top of ours. */
    oc_texts pass_env; /* Names of withheld variables that it gets all the same. */
    oc_bytes input;
    oc_duration timeout; /* After it, the child's whole process group is killed. */
} oc_process;

typedef struct {
    int status;           /* 128 + N after signal N. */
    oc_bytes out, errors; /* The first 64 KiB of each. */
} oc_process_result;

/* Keeps one of our environment variables from every later child, since it may hold a secret. */
void oc_process_withhold(const char *variable);

/* Fails if the child could not be started, if its exit status is unknown, or if it timed out
 * (OC_REASON_TIMED_OUT). Its process group is killed if we die before it has exited. */
int oc_process_run(oc_process_result *out, const oc_process *process, oc_arena *arena,
                   oc_error *err);
