/* Every kind of resource, in the order that reports list them. */
#include "offsetctl/kinds.h"

const oc_kind oc_kinds[] = {
    {.name = "OffsetReset", .ledger_folder = "resets/", .once = true},
    {.name = "ConsumerGroup", .ledger_folder = "groups/"},
    {.name = "DeadLetterRecovery", .ledger_folder = "recoveries/", .once = true, .delivers = true},
};

const oc_kind_table oc_all_kinds = {oc_kinds, OC_COUNT(oc_kinds), 0};
