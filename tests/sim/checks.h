/* The judge. It is told what really happens, and ends the history when a promise is broken. */
#pragma once

#include "world.h"

/* An intent that has reached the ledger, and what came of it. */
typedef struct sim_attempt sim_attempt;

/* Offsets on their way to the broker. */
typedef struct {
    sim_group *group;
    bool has[SIM_PARTITIONS];
    int64_t offsets[SIM_PARTITIONS];
    sim_attempt *attempt; /* Set by sim_check_send(). */
    bool puts_back;
} sim_write;

/* check_resets.c */
void sim_check_resets_begin(void);
void sim_check_reset_record(const oc_record *was, const oc_record *is, sim_process *author);
void sim_check_send(sim_write *write);
/* Before the offsets change. */
void sim_check_landing(const sim_write *write);
/* After a group's commits or members have changed. */
void sim_check_group(const sim_group *group);

/* check_recoveries.c */
void sim_check_recovery_record(const oc_record *was, const oc_record *is, sim_process *author);
void sim_check_delivery(const sim_letter *letter);
void sim_check_unblocking(int key);
void sim_check_progress(const sim_write *write);

/* check_ledger.c. `was` is NULL for a new record. */
void sim_check_record(const oc_record *was, const oc_record *is, sim_process *author);
/* What has not come to rest yet, as a violation; NULL if all has. */
const char *sim_unrest(void);
bool sim_is_ruling(const oc_record *was, const oc_record *is);
