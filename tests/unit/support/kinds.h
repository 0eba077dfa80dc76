#pragma once

#include "offsetctl/kinds.h"

#define KIND_RESET oc_kind_find(oc_all_kinds, "OffsetReset")
#define KIND_RULES oc_kind_find(oc_all_kinds, "ConsumerGroup")
#define KIND_RECOVERY oc_kind_find(oc_all_kinds, "DeadLetterRecovery")
