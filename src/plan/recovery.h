/* What the planner does about a DeadLetterRecovery, in the order that it is called. */
#pragma once

#include "offsetctl/plan.h"

/* recovery_lease.c: for a record that is Applying. It needs no broker. */
void oc_plan_lease(oc_plan *plan, oc_plan_item *item);

/* recovery.c */
/* The dead-letter topic, and then those that its letters go to or came from. */
oc_texts oc_recovery_topics(const oc_plan *plan, const oc_plan_item *item, oc_arena *arena);
/* Leaves the item Ready if only its main group stands in the way. */
void oc_plan_recovery(oc_plan *plan, oc_plan_item *item);

/* recovery_conflict.c */
void oc_plan_recovery_conflicts(oc_plan *plan, oc_plan_item *recovery);

/* recovery_lease.c: last of all, turns "apply" into a lease, and settles the figures. */
void oc_plan_recovery_starts(oc_plan *plan, oc_plan_item *item);

/* Among these files. */
/* What this process has under way for the item, whatever its spec was then; or NULL. */
const oc_recovery_state *oc_recovery_state_of(const oc_plan *plan, const oc_plan_item *item);
/* Gives the item a plan that rests. */
oc_recovery_plan *oc_recovery_begin(oc_plan *plan, oc_plan_item *item);
const char *oc_dead_letter_topic(const oc_manifest *manifest, oc_arena *arena);
void oc_recovery_await_survey(oc_plan *plan, oc_plan_item *item);

/* recovery_group.c */
/* NULL once it has refused the item. */
const oc_group *oc_recovery_group(oc_plan *plan, oc_plan_item *item);
/* Refuses progress that has passed over this group's letters. */
bool oc_check_passed_over(oc_plan *plan, oc_plan_item *item, const oc_topic *topic);
oc_moves oc_recorded_progress(const oc_plan *plan, const oc_plan_item *item, const oc_topic *topic);
/* The group's commit, or else what is `recorded`, or else OC_NO_OFFSET. */
int64_t oc_progress_on(oc_plan *plan, oc_plan_item *item, oc_partition partition,
                       const oc_group *progress, oc_moves recorded);

/* Whether the cluster has shown that it has this topic, so that its name is no outside text. */
bool oc_topic_is_confirmed(const oc_plan_item *item, const char *name);
/* recovery_targets.c: fills in the clearance's targets. */
bool oc_check_targets(oc_plan *plan, oc_plan_item *item, const oc_findings *findings);
void oc_warn_of_recovery(oc_plan *plan, oc_plan_item *item, const oc_findings *findings);
