/* The work of a recovery is first a survey, and then a catch-up. Neither knows of git or of passes.
 * Each goes in short steps, and a step returns how long to rest before the next, or OC_WORK_DONE.
 * Each borrows what it is given until it is freed, and uses the broker only within a step. */
#pragma once

#include "../types.h"

#define OC_WORK_DONE INT64_C(-1)

/* Calls nothing. Fails with HookFailed for a hook that cannot work as it is set up. */
int oc_recovery_check_hooks(const oc_recovery_order *order, oc_arena *arena, oc_error *err);

/* Reads the dead letters to learn each key's last record. Its memory grows with the keys. */
typedef struct oc_survey oc_survey;

/* `counted` is the progress that the ledger has counted, where that may be behind; else empty. */
oc_survey *oc_survey_new(const oc_recovery_order *order, oc_broker *broker, oc_spans spans,
                         oc_offsets counted);
/* Makes a finished survey read on to later ends. False if `spans` differ in any other way. */
bool oc_survey_extend(oc_survey *survey, oc_spans spans);
oc_duration oc_survey_step(oc_survey *survey);
/* After the last step. A survey that failed or was halted is of no further use. */
int oc_survey_summary(oc_letter_summary *out, const oc_survey *survey, oc_arena *arena,
                      oc_error *err);
void oc_survey_free(oc_survey *survey);
/* These two are safe on any thread. */
void oc_survey_halt(oc_survey *survey);
int64_t oc_survey_records_read(const oc_survey *survey);

/* Delivers what a survey found, unblocks the keys, and commits the progress. */
typedef struct oc_catch_up oc_catch_up;

/* Copies `baseline`, and uses the survey up. It sends nothing until it has a permit. */
oc_catch_up *oc_catch_up_new(oc_survey *survey, const oc_baseline *baseline);
oc_duration oc_catch_up_step(oc_catch_up *catch_up);
void oc_catch_up_free(oc_catch_up *catch_up);

/* The rest are safe on any thread. */
/* Lets it send until oc_clock_uptime() reaches `until`. Then it rests until the next permit. */
void oc_catch_up_permit(oc_catch_up *catch_up, oc_duration until);
/* Asks it to end after the calls in flight, and to commit them if its permit still holds. */
void oc_catch_up_halt(oc_catch_up *catch_up);
oc_delivery_progress oc_catch_up_progress(oc_catch_up *catch_up, oc_arena *arena);
