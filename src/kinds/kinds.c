/* Every kind of resource, in the order that reports list them. */
#include "offsetctl/kinds.h"

#include "offsetctl/kinds/recovery.h"
#include "offsetctl/kinds/reset.h"
#include "offsetctl/kinds/rules.h"

extern const oc_planner oc_reset_planner, oc_rules_planner, oc_recovery_planner;
extern const oc_worker oc_recovery_worker;

const oc_kind oc_kinds[] = {
    {.name = "OffsetReset",
     .ledger_folder = "resets/",
     .spec = &oc_reset_spec_part,
     .words = &oc_reset_words,
     .once = true,
     .planner = &oc_reset_planner},
    {.name = "ConsumerGroup",
     .ledger_folder = "groups/",
     .spec = &oc_rules_spec_part,
     .words = &oc_rules_words,
     .planner = &oc_rules_planner},
    {.name = "DeadLetterRecovery",
     .ledger_folder = "recoveries/",
     .spec = &oc_recovery_spec_part,
     .words = &oc_recovery_words,
     .once = true,
     .delivers = true,
     .planner = &oc_recovery_planner,
     .worker = &oc_recovery_worker},
};

const oc_kind_table oc_all_kinds = {oc_kinds, OC_COUNT(oc_kinds), 0};
