/* A catch-up checks these before it sends anything: nothing has failed, the permit holds, the main
 * group was seen drained a moment ago, and the rate allows it. All calls are safe on any thread. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "index.h"
#include "work.h"

typedef struct {
    oc_letter_index *index;
    oc_broker *broker;
    oc_offsets main_commits;
    const char *topic_id;
    _Atomic oc_duration permit;
    atomic_bool halted;
    atomic_bool closed; /* For good: it was halted, or has a fault. */
    atomic_size_t looks_at_topic;
    _Atomic int64_t failed_unblocks; /* Of skipped letters. */

    pthread_mutex_t lock; /* For the broker, the keys' marks, and all below. */
    oc_error fault;
    oc_offset stopped_at;      /* The letter that the fault is about, if any. */
    oc_duration trusted_until; /* When to look at the cluster again. */
    oc_duration started, spent_looking;
    bool disturbed;    /* A look has failed, so no key is known to be clear. */
    oc_spans beyond;   /* What has been written since the end was noted. */
    int64_t next_turn; /* In microseconds of uptime. */
    int64_t kept_blocked;
} oc_send_checks;

void oc_checks_init(oc_send_checks *checks, oc_letter_index *index, oc_broker *broker,
                    const oc_baseline *baseline, oc_arena *arena);
void oc_checks_destroy(oc_send_checks *checks);

/* Nothing is sent after these. The first fault is kept, unless a later one needs a person and it
 * does not. */
void oc_checks_fail(oc_send_checks *checks, const oc_error *err);
void oc_checks_fail_at(oc_send_checks *checks, const oc_message *letter, const oc_error *err);
bool oc_checks_have_permit(const oc_send_checks *checks);

/* Whether the main group is still drained. If not, nothing is sent from now on. */
bool oc_checks_look(oc_send_checks *checks);
/* Waits for the next record's turn. False if that is not before `until`, or must not be sent. */
bool oc_checks_admit(oc_send_checks *checks, oc_duration until);

typedef enum { OC_UNBLOCK_NOW, OC_UNBLOCK_NOT_YET, OC_UNBLOCK_NEVER } oc_unblocking;
/* For a key whose last record is delivered. That record may finish even after a fault. */
oc_unblocking oc_checks_unblocking(oc_send_checks *checks, const oc_key *key);
