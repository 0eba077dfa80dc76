/* What the planner's files share. A check returns false once it has given the item a verdict. */
#pragma once

#include "offsetctl/broker.h"
#include "offsetctl/plan.h"

/* verdict.c */
void oc_item_set(oc_plan *plan, oc_plan_item *item, oc_phase phase, oc_reason reason,
                 const char *format, ...) OC_PRINTF(5, 6);
/* Waiting if the reason passes by itself, and otherwise Blocked, with `at` before the message. The
 * first verdict stands, except that Blocked replaces Waiting. Returns false. */
bool oc_item_refuse(oc_plan *plan, oc_plan_item *item, oc_position at, oc_reason reason,
                    const char *format, ...) OC_PRINTF(5, 6);
bool oc_item_check_fault(oc_plan *plan, oc_plan_item *item, oc_position at, oc_fault fault);
void oc_item_warn(oc_plan *plan, oc_plan_item *item, const char *format, ...) OC_PRINTF(3, 4);
/* Nothing has been held against it so far. */
bool oc_item_is_ready(const oc_plan_item *item);
/* The recorded status, without what is only said for as long as it holds. */
oc_status oc_recorded_status(const oc_record *record);
void oc_plan_wake(oc_plan *plan, oc_time at);
#define OC_NOWHERE ((oc_position){0})

/* policy.c */
oc_problem oc_check_config(const oc_config *config, const oc_manifest *manifest,
                           const char *cluster, oc_arena *arena);
bool oc_rule_matches(const oc_policy_rule *rule, const char *file, const char *cluster,
                     const char *group);
bool oc_check_limits(oc_plan *plan, oc_plan_item *item, const oc_status *figures);

/* clusters.c */
const char *oc_stand_in_name(const oc_plan_input *input);
/* NULL if `name`, which may be NULL itself, names none. */
const oc_cluster_config *oc_plan_cluster(const oc_plan *plan, const char *name);
const char *oc_plan_cluster_name(const oc_plan *plan, const oc_cluster_config *cluster);
bool oc_same_cluster(const oc_plan *plan, const oc_plan_item *item, const char *name);
/* Why nothing that the observation shows can be relied on. */
oc_fault oc_cluster_fault(const oc_plan *plan, const oc_observation *observed);
bool oc_is_broadcasting(const oc_plan *plan, const oc_plan_item *item, const oc_group *group);
void oc_remember_clusters(oc_plan *plan);

/* lookup.c: each gives NULL once it has refused the item. */
const oc_group *oc_item_group(oc_plan *plan, oc_plan_item *item, bool may_be_new);
const oc_group *oc_other_group(oc_plan *plan, oc_plan_item *item, const char *name, oc_position at);
const oc_topic *oc_item_topic(oc_plan *plan, oc_plan_item *item, const char *name, oc_position at);
/* A partition as a manifest names it: its topic is NULL, and its broker may be. */
const oc_log_range *oc_item_log(oc_plan *plan, oc_plan_item *item, const oc_topic *topic,
                                oc_partition named, oc_position at);

/* scope.c */
typedef struct {
    oc_reference topic;
    const oc_target *to;
    const oc_reset_topic *entry; /* NULL for a default topic. */
} oc_scope_topic;
typedef OC_VEC(oc_scope_topic) oc_scope;
/* The topics of a request, with their targets. The observation's groups may be still unread. */
oc_scope oc_request_scope(const oc_plan *plan, const oc_plan_item *item, oc_arena *arena);
/* Those of sorted moves that belong to one topic of the scope. */
typedef OC_VEC(oc_move *) oc_move_refs;
oc_move_refs oc_moves_of(const oc_plan *plan, oc_moves moves, const oc_scope_topic *wanted);
bool oc_is_streams_topic(const char *group, const char *topic);
/* The record that a rollback goes back to, if it has a backup. */
const oc_record *oc_backup_of(const oc_plan *plan, const oc_target *target);

/* target.c */
/* The time that a `time` or `ago` target looks up; OC_UNSET for any other. */
oc_time oc_target_time(const oc_plan *plan, const oc_plan_item *item, const oc_target *target);
/* Sets move->target, which may lie outside the log. */
bool oc_target_resolve(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target);
/* Clamps the move to the log, if the target allows it. */
bool oc_target_fit(oc_move *move, oc_plan *plan, oc_plan_item *item, const oc_target *target);
/* Leaves the partition where it is, if it would move against the target's direction. */
void oc_target_keep_direction(oc_move *move, const oc_target *target);
/* Whether the target lists partitions, and this one is not among them. */
bool oc_target_leaves_out(const oc_plan *plan, const oc_target *target, oc_partition partition);
const char *oc_target_text(const oc_plan *plan, const oc_plan_item *item, const oc_target *target);
oc_move oc_move_from(const oc_log_range *log, const oc_group *group);
/* Where to look at the records that a move to the stable end would skip. Gives how many places. */
enum { OC_MOST_SAMPLES = 3 };
size_t oc_sample_skipped(int64_t out[OC_MOST_SAMPLES], const oc_move *move);

/* expect.c */
void oc_check_expected(oc_plan *plan, oc_plan_item *item, const oc_reset_topic *entry,
                       const oc_topic *topic);
/* Starts item->shifts_from with what the ledger has for this spec. */
void oc_recall_shifts(oc_plan *plan, oc_plan_item *item);
/* Refuses a forward shift whose commit has moved since then, and adds one that is new. */
bool oc_check_shift(oc_plan *plan, oc_plan_item *item, const oc_scope_topic *wanted,
                    const oc_move *move);

/* rollback.c */
bool oc_check_backup(oc_plan *plan, oc_plan_item *item, const oc_target *to);
/* Sets `already_read` on the moves that restore the backup of `wanted`. */
void oc_note_already_read(const oc_plan *plan, oc_plan_item *item, const oc_scope_topic *wanted);

/* reset.c, rules.c and intent.c leave an item Ready if only its group stands in the way. */
void oc_plan_reset(oc_plan *plan, oc_plan_item *item);
void oc_plan_rules(oc_plan *plan, oc_plan_item *item);
void oc_plan_retry(oc_plan *plan, oc_plan_item *item);
void oc_plan_settle(oc_plan *plan, oc_plan_item *item);
bool oc_check_topic_id(oc_plan *plan, oc_plan_item *item, const oc_topic *topic,
                       const oc_record *earlier, oc_position at);
/* Sorts and totals the moves, and notes their topics. */
void oc_finish_moves(oc_plan *plan, oc_plan_item *item);

/* warnings.c */
void oc_warn_of_reset(oc_plan *plan, oc_plan_item *item, oc_scope scope);
void oc_warn_of_correction(oc_plan *plan, oc_plan_item *item);
/* The part that needs only the moves. */
void oc_warn_of_moves(oc_plan *plan, oc_plan_item *item);

/* conflict.c */
void oc_plan_conflicts(oc_plan *plan);
bool oc_share_cluster(const oc_plan *plan, const oc_plan_item *a, const oc_plan_item *b);
/* Whether another resource has moved the item's group on one of these partitions since that time,
 * or is about to. */
bool oc_moved_since(const oc_plan *plan, const oc_plan_item *item, oc_moves moves, oc_time since);

/* gate.c */
void oc_plan_gate(oc_plan *plan, oc_plan_item *item);
/* Who keeps the group from being drained. */
oc_fault oc_activity_fault(const oc_observation *observed, const oc_group *group,
                           oc_activity activity, oc_arena *arena);

/* quiet.c: the longer quiet period of a group that has been committing with no members. */
typedef struct {
    oc_duration gap, period;
    oc_time last_commit, until;
} oc_long_quiet;
oc_long_quiet oc_long_quiet_of(const oc_plan *plan, const oc_plan_item *item);

/* pause.c */
bool oc_check_pause(oc_plan *plan, oc_plan_item *item, bool drains);
/* Keeps a status that comes and goes out of the ledger for a while. */
void oc_damp_flapping(oc_plan *plan, oc_plan_item *item);

/* own_start.c: for a ConsumerGroup whose rules have been checked. */
void oc_note_own_starts(oc_plan *plan, oc_plan_item *item);

/* drain.c */
void oc_plan_drain(oc_plan *plan, oc_plan_item *item, oc_activity activity);
oc_hook_inspections oc_plan_holds(oc_plan *plan);
