/* Every kind of resource, in the order that reports list them. */
#include "offsetctl/kinds.h"

extern const oc_planner oc_reset_planner, oc_rules_planner, oc_recovery_planner;

const oc_kind oc_kinds[] = {
    {.name = "OffsetReset", .ledger_folder = "resets/", .once = true, .planner = &oc_reset_planner},
    {.name = "ConsumerGroup", .ledger_folder = "groups/", .planner = &oc_rules_planner},
    {.name = "DeadLetterRecovery",
     .ledger_folder = "recoveries/",
     .once = true,
     .delivers = true,
     .planner = &oc_recovery_planner},
};

const oc_kind_table oc_all_kinds = {oc_kinds, OC_COUNT(oc_kinds), 0};
