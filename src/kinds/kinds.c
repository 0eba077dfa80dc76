/* Every kind of resource, in the order that reports list them. */
#include "offsetctl/kinds.h"

const oc_kind oc_kinds[] = {
    {.name = "OffsetReset", .ledger_folder = "resets/", .once = true},
    {.name = "ConsumerGroup", .ledger_folder = "groups/"},
    {.name = "DeadLetterRecovery", .ledger_folder = "recoveries/", .once = true},
};
